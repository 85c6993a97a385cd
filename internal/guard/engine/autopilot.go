package engine

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// autopilot says which effects of one command that profile approves. Findings come first, so none of them loses
// anything.
type autopilot struct {
	places *model.Places
	facts  model.Facts
	pieces []*model.Piece

	// What the first `noted` pieces do to files.
	noted     int
	written   map[string]bool // whether a compiler was the last to write each path
	gitWorked bool

	// lastForeign is one more than the index of the last piece that a setting of the project's must not reach.
	lastForeign  int
	foreignKnown bool
}

// covers reports whether an effect is a recoverable change in the workspace, local git work, or the project's own code.
// It is asked about the pieces in their order.
func (a *autopilot) covers(at int, effect *model.Effect) bool {
	piece := a.pieces[at]
	if piece.Remote != "" || !a.places.ProjectWorkspace() {
		return false
	}
	switch kind := effect.Kind; {
	case kind == model.Build, kind == model.Tune:
		return a.inWorkspace(piece.Dir)
	case kind == model.LocalGit:
		return a.inWorkspace(piece.Dir) || a.scratchRepository(piece.Dir)
	case kind.Changes(), kind >= model.DiscardEdits && kind <= model.DropStash:
		return a.disposable(effect.Path) && !effect.Secret && (kind != model.Edit || !effect.Recursive)
	case kind == model.Execute:
		// It goes by the name, since a virtual environment's python is a link to one outside.
		searchPath := has(piece, model.Tune) && effect.Why != ""
		ofBuild := a.places.Zone(effect.Named) == model.Workspace && (partOfBuild(piece) || searchPath)
		if namedByPath(piece) {
			return a.ownProgram(at, effect) || ofBuild && piece.Via != ""
		}
		return ofBuild
	case kind == model.Computed:
		return a.nothingToRead(at)
	case kind == model.Configure && a.reachesOnlyOwnCode(at):
		return true
	}
	// A task's own lines are the project's code, known or not.
	return (effect.Kind == model.Unknown || effect.Kind == model.Configure) && piece.Via != "" &&
		partOfBuild(piece.Parent)
}

// disposable reports whether a checkpoint or a temporary folder holds the path.
func (a *autopilot) disposable(file string) bool {
	zone := a.places.Zone(file)
	return (zone == model.Workspace || zone == model.Temporary) && !strings.Contains(file, model.Hole) &&
		!strings.Contains(file+"/", "/.git/")
}

func (a *autopilot) inWorkspace(file string) bool {
	return a.places.Zone(file) == model.Workspace && a.disposable(file)
}

// scratchRepository is true in a temporary folder whose repository, if it has one, is kept there too and runs no code.
func (a *autopilot) scratchRepository(dir string) bool {
	if !a.disposable(dir) || !a.places.OpenToAgent(dir) {
		return false
	}
	repo := a.facts.Repo(dir)
	if repo.Root == "" {
		return true
	}
	hooks, _ := a.facts.List(repo.Common + "/hooks") // none runs from a folder that is not there
	return a.disposable(repo.Root) && repo.Common == repo.Root+"/.git" && !a.facts.GitRunsCode(dir) &&
		!slices.ContainsFunc(hooks, func(hook model.Entry) bool { return path.Ext(hook.Name) != ".sample" })
}

// namedByPath reports whether a piece runs a file that is in no table, such as ./app.
func namedByPath(piece *model.Piece) bool {
	return !piece.Listed && len(piece.Argv) > 0 && strings.Contains(piece.Argv[0].Text, "/") &&
		has(piece, model.Execute)
}

func has(piece *model.Piece, kind model.EffectKind) bool {
	return slices.ContainsFunc(piece.Effects, func(e model.Effect) bool { return e.Kind == kind })
}

func ownCode(piece *model.Piece) bool { return has(piece, model.Build) || namedByPath(piece) }

func partOfBuild(piece *model.Piece) bool {
	for ; piece != nil; piece = piece.Parent {
		if ownCode(piece) {
			return true
		}
	}
	return false
}

// ownProgram reports whether the file that a piece runs is the project's, or was just compiled from it. What a
// dependency installs is an unknown program, and what the command wrote counts only if it was read as a script.
func (a *autopilot) ownProgram(at int, run *model.Effect) bool {
	const installed = "/node_modules/ /site-packages/ /vendor/ /third_party/ env/bin/ /.tox/ /.nox/"
	piece := a.pieces[at]
	compiled, written := a.writtenBefore(at, run.Path)
	switch {
	case !a.disposable(piece.Dir) || !a.disposable(run.Path):
		return false
	case compiled:
		return true
	case !a.inWorkspace(run.Path) || scan.Mentions(strings.TrimPrefix(run.Path, a.places.Workspace), installed):
		return false
	}
	return !written || at+1 < len(a.pieces) && a.pieces[at+1].Parent == piece && a.pieces[at+1].Via != ""
}

// nothingToRead is true when a piece's code is not known because it was just compiled, or because it is a script of the
// project's that is not there. Then either the shell fails, or the project's own code has made the script.
func (a *autopilot) nothingToRead(at int) bool {
	piece := a.pieces[at]
	run := slices.IndexFunc(piece.Effects, func(e model.Effect) bool { return e.Kind == model.Execute })
	if run < 0 {
		return false
	}
	file := piece.Effects[run].Path
	compiled, written := a.writtenBefore(at, file)
	if namedByPath(piece) {
		return compiled
	}
	return has(piece, model.Build) && model.In("sh bash zsh dash source .", piece.Program()) &&
		!written && a.inWorkspace(file) && a.facts.Kind(file) == model.Missing
}

// writtenBefore says whether earlier pieces may have put something at a path, and if so whether that was a compiler.
func (a *autopilot) writtenBefore(at int, file string) (compiled, written bool) {
	for ; a.noted < at; a.noted++ {
		a.noteWrites(a.pieces[a.noted])
	}
	for above := file; len(above) > 1; above = path.Dir(above) {
		if byCompiler, found := a.written[above]; found {
			return byCompiler && above == file, true
		}
	}
	return false, a.gitWorked && a.facts.Kind(file) == model.Missing
}

func (a *autopilot) noteWrites(piece *model.Piece) {
	compiles := model.In("go cc c++ gcc g++ clang clang++ rustc", piece.Program()) && has(piece, model.Build)
	for i := range piece.Effects {
		switch effect := &piece.Effects[i]; effect.Kind {
		case model.Overwrite, model.Edit, model.Append:
			if a.written == nil {
				a.written = map[string]bool{}
			}
			a.written[effect.Path] = compiles
		case model.LocalGit, model.DiscardEdits:
			a.gitWorked = true
		}
	}
}

// reachesOnlyOwnCode reports whether each program that sees a piece's variable is the project's code, or only works on
// text and files. Any other might obey it.
func (a *autopilot) reachesOnlyOwnCode(at int) bool {
	piece := a.pieces[at]
	startsNothing := at+1 == len(a.pieces) || a.pieces[at+1].Parent != piece || a.pieces[at+1].Via != ""
	if len(piece.Env) > 0 && startsNothing && ownCode(piece) {
		return true
	}
	if !a.foreignKnown {
		a.foreignKnown = true
		for i, other := range a.pieces {
			if foreign(other) {
				a.lastForeign = i + 1
			}
		}
	}
	return a.lastForeign <= at && slices.ContainsFunc(a.pieces[at:], ownCode)
}

func foreign(piece *model.Piece) bool {
	const indifferent = "export cd pwd set echo printf true false test [ sleep env time timeout cat head tail " +
		"grep wc " +
		"sort uniq cut tr tee mkdir ls"
	return len(piece.Argv) > 0 && piece.Via == "" && !ownCode(piece) && !model.In(indifferent, piece.Program())
}
