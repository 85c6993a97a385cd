package behaviour

import (
	"maps"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// History is what earlier pieces of a command did that neither the disk nor the variables show. The zero History is
// that nothing happened. One that the Machine gave is shared, and must not be changed.
type History struct {
	Worktrees     map[string]*Worktree // by root
	SecretsLoaded bool                 // a secret file has been sourced
	Compiled      string               // the program that was last compiled
	// Switched is the cluster context and the cloud profile that were last made the default.
	Switched [model.TargetKinds]string
}

// Worktree is what git commands did to one work tree.
type Worktree struct {
	Staged, Saved model.Saved // how much was added to the index, and how much was committed or stashed
	Stashed       bool        // the top stash entry is one that the command made
	Applied       string      // the stash entry that was applied, and so is safe to drop
	Branch        string      // the branch that was checked out

	KeptBy  map[string]string // for a branch, another that now holds its commits too
	Keeps   map[string]string // for a branch, the dropped one whose commits it alone holds
	Dropped map[string]bool   // the branches that were deleted or moved
}

// Equal reports whether two histories say the same.
func (h History) Equal(other History) bool {
	return h.SecretsLoaded == other.SecretsLoaded && h.Switched == other.Switched && h.Compiled == other.Compiled &&
		maps.EqualFunc(h.Worktrees, other.Worktrees, (*Worktree).equal)
}

func (w *Worktree) equal(other *Worktree) bool {
	return w.Staged == other.Staged && w.Saved == other.Saved && w.Stashed == other.Stashed &&
		w.Applied == other.Applied &&
		w.Branch == other.Branch && maps.Equal(w.KeptBy, other.KeptBy) && maps.Equal(w.Keeps, other.Keeps) &&
		maps.Equal(w.Dropped, other.Dropped)
}

// Merge is a history that holds whichever of the two ways the shell went.
func (h History) Merge(other History) History {
	merged := History{SecretsLoaded: h.SecretsLoaded || other.SecretsLoaded, Worktrees: maps.Clone(h.Worktrees)}
	maps.DeleteFunc(merged.Worktrees, func(root string, tree *Worktree) bool {
		return other.Worktrees[root] == nil || !tree.equal(other.Worktrees[root])
	})
	if h.Switched == other.Switched {
		merged.Switched = h.Switched
	}
	if h.Compiled == other.Compiled {
		merged.Compiled = h.Compiled
	}
	return merged
}

// Compiles says that a file is a program made from source, if the command succeeds.
func (c *Recorder) Compiles(file model.Word) {
	if file.Certain() {
		next := c.Machine.History()
		next.Compiled = c.Machine.Path(c.At(file))
		c.Out.History = &next
	}
}

// GitRoot is the top of the work tree, or the directory itself outside one.
func (c *Recorder) GitRoot() model.Word {
	dir := c.Machine.Path(c.Here())
	if strings.Contains(dir, model.Hole) {
		return model.UnknownWord(0)
	}
	if root := c.Machine.Facts().Repo(dir).Root; root != "" {
		return model.Literal(root)
	}
	return model.Literal(dir)
}

// Worktree is what earlier pieces did to the current work tree.
func (c *Recorder) Worktree() Worktree {
	trees := c.Machine.History().Worktrees
	if len(trees) == 0 {
		return Worktree{}
	}
	if tree := trees[c.GitRoot().Text]; tree != nil {
		return *tree
	}
	return Worktree{}
}

// NextWorktree is the current work tree as later pieces will see it, for the caller to change.
func (c *Recorder) NextWorktree() *Worktree {
	root := c.GitRoot().Text
	if c.Out.History == nil {
		before, next := c.Worktree(), c.Machine.History()
		before.KeptBy, before.Keeps = copyOf(before.KeptBy), copyOf(before.Keeps)
		before.Dropped = copyOf(before.Dropped)
		next.Worktrees = copyOf(next.Worktrees)
		next.Worktrees[root] = &before
		c.Out.History = &next
	}
	return c.Out.History.Worktrees[root]
}

// copyOf is maps.Clone, except that the copy is never nil.
func copyOf[V any](original map[string]V) map[string]V {
	copied := make(map[string]V, len(original))
	maps.Copy(copied, original)
	return copied
}
