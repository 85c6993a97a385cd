package undo

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/guard/checkpoint"
	"github.com/interlock/interlock/internal/guard/model"
)

// Choice narrows an undo. The zero Choice takes back the whole session.
type Choice struct {
	// Before takes back a call and all after it, and Call only that one. Each is a call's number or ID.
	Before, Call string
	Paths        []string // absolute
	// Replace also takes back what somebody has changed since.
	Replace bool
}

// Plan is what an undo would do.
type Plan struct {
	Session   string `json:"session"`
	Workspace string `json:"workspace"`
	Files     []Item `json:"files"`
	Git       []Item `json:"git"`
	// Left is what the session changed and undo leaves, with the reason.
	Left []Item `json:"left"`
	// Beyond is what it did outside the workspace.
	Beyond []string `json:"cannot_take_back"`

	store checkpoint.Store
	name  string
	roots []string
	steps []step
}

// Item is one line of a plan.
type Item struct {
	Path string `json:"path"`
	What string `json:"what"`
	// Assumed is set when no event came after the call that changed it, so that the change may be the person's.
	Assumed bool `json:"assumed,omitempty"`
}

// Empty reports whether the plan changes nothing.
func (p *Plan) Empty() bool { return len(p.steps) == 0 }

// step changes one path.
type step struct {
	path     string
	from, to checkpoint.Version
	data     []byte // in place of to's content, for a file that undo has merged
}

// planner works out a plan.
type planner struct {
	*history
	Choice
	plan    *Plan
	moves   map[string][]fileMove // by path, from the first chosen call on
	order   []pathMove            // the same for git's own files, in the order of time
	unsure  map[string]bool
	assumed map[string]bool
}

type pathMove struct {
	path string
	fileMove
}

// Plan takes a checkpoint, and works out how to take the session's changes back.
func (s *Session) Plan(choice Choice) (*Plan, error) {
	plan := newPlan(s.store, s.name, s.ID, s.Workspace)
	return plan, read(s.store, s.name, func(h *history) error {
		if err := h.look(h.callsOf(s.identity())); err != nil {
			return err
		}
		chosen, err := choice.among(h.callsOf(s.identity()))
		if err != nil {
			return err
		}
		p := newPlanner(h, chosen, choice, plan)
		for _, file := range slices.Sorted(maps.Keys(p.moves)) {
			if !inGit(file) {
				p.planFile(file, p.moves[file])
			}
		}
		p.planGit(func(string) bool { return true })
		p.finish()
		for _, span := range chosen {
			for _, what := range span.Beyond {
				p.noteBeyondReach(what)
			}
		}
		return nil
	})
}

func newPlan(store checkpoint.Store, name, session, workspace string) *Plan {
	return &Plan{
		Session: session, Workspace: workspace, Files: []Item{}, Git: []Item{}, Left: []Item{}, Beyond: []string{},
		store: store, name: name,
	}
}

func (c Choice) among(calls []*checkpoint.Span) ([]*checkpoint.Span, error) {
	name := c.Before + c.Call
	if len(calls) == 0 {
		return nil, errors.New("the session has expired")
	}
	if name == "" {
		return calls, nil
	}
	at := slices.IndexFunc(calls, func(span *checkpoint.Span) bool { return span.ID == name })
	if number, err := strconv.Atoi(name); at < 0 && err == nil && number <= len(calls) {
		at = number - 1
	}
	switch {
	case at < 0:
		return nil, fmt.Errorf("the session has no call %q; `interlock diff` numbers its %d", name, len(calls))
	case c.Call != "":
		return calls[at : at+1], nil
	}
	return calls[at:], nil
}

func newPlanner(h *history, chosen []*checkpoint.Span, choice Choice, plan *Plan) *planner {
	p := &planner{history: h, Choice: choice, plan: plan, moves: map[string][]fileMove{}, unsure: map[string]bool{}}
	p.assumed, plan.roots = map[string]bool{}, rootsOf(chosen)
	isChosen := map[*checkpoint.Span]bool{}
	for _, span := range chosen {
		isChosen[span] = true
	}
	for _, change := range h.Changes[chosen[0].First:] {
		m := fileMove{change.Before, change.After, byOthers}
		ours := slices.ContainsFunc(change.By, func(span *checkpoint.Span) bool { return isChosen[span] })
		switch {
		case change.SameFile:
			m.by = byNobody
		case ours && change.Unsure && !p.harmlessToUndo(change.Change) && !choice.Replace:
			p.unsure[change.Path] = true
		case ours:
			m.by = byChosen
			if call := change.By[0]; !call.Ended && !call.Names(change.Path) && hasContent(change.After) {
				p.assumed[change.Path] = true
			}
		case len(change.By) > 0 && change.By[0].Agent == Agent:
			m.by = byUndo
		}
		p.moves[change.Path] = append(p.moves[change.Path], m)
		if inGit(change.Path) {
			p.order = append(p.order, pathMove{change.Path, m})
		}
	}
	return p
}

// harmlessToUndo is true of a removal, unless it is the end of a rebase or merge in a repository that is still there.
func (p *planner) harmlessToUndo(change checkpoint.Change) bool {
	gitDir, rest, _ := checkpoint.SplitGit(change.Path)
	ended := unitOf(rest) != "" && p.Latest(gitDir+"/HEAD").Kind != checkpoint.Absent
	return change.After.Kind == checkpoint.Absent && !ended
}

func (p *planner) wanted(file string) bool {
	return len(p.Paths) == 0 || slices.ContainsFunc(p.Paths, func(dir string) bool { return model.Within(file, dir) })
}

func (p *planner) leave(file, why string) {
	p.plan.Left = append(p.plan.Left, Item{Path: file, What: why})
}

func (p *planner) noteBeyondReach(what string) {
	if !slices.Contains(p.plan.Beyond, what) {
		p.plan.Beyond = append(p.plan.Beyond, what)
	}
}

const (
	changedSince = "it has been changed since"
	mayBeOthers  = "somebody else may have changed it; --session with --replace takes it back all the same"
)

func (p *planner) planFile(file string, moves []fileMove) {
	now := p.Latest(file)
	target, whole := rewind(moves, now, p.Replace)
	onTheWay := now.Kind == checkpoint.Absent && target.Kind == checkpoint.Folder &&
		slices.ContainsFunc(p.Paths, func(chosen string) bool { return model.Within(chosen, file) })
	switch {
	case !p.wanted(file) && !onTheWay:
	case target != now:
		p.change(file, target)
		if !whole && hasContent(target) {
			p.leave(file, "it goes back only as far as somebody else's last change to it")
		}
	case now.Kind == checkpoint.Folder, inGit(file):
	case p.unsure[file]:
		p.leave(file, mayBeOthers)
	case !whole:
		p.leave(file, changedSince)
	}
}

// change adds a step, unless it would lose something or cannot be done.
func (p *planner) change(file string, target checkpoint.Version) {
	now := p.Latest(file)
	switch {
	case now.Kind == checkpoint.Folder && target.Kind == checkpoint.Folder:
		p.plan.steps = append(p.plan.steps, step{path: file, from: now, to: target})
	case target.LeftOut != 0:
		p.leave(file, "it was not saved: "+target.LeftOut.String())
	case now.LeftOut != 0:
		p.leave(file, "what is there now cannot be saved: "+now.LeftOut.String())
	case now.Kind == checkpoint.Absent && p.unlisted(file):
		p.leave(file, "what is there now cannot be saved: "+checkpoint.Rebuildable.String())
	case target.Held() && !p.Content.Has(target.Content):
		p.leave(file, "its content was dropped to make room")
	default:
		p.plan.steps = append(p.plan.steps, step{path: file, from: now, to: target})
	}
}

// unlisted reports whether something stands at a path, in a folder that checkpoints leave out.
func (p *planner) unlisted(file string) bool {
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		if p.Latest(dir).LeftOut == checkpoint.Rebuildable {
			_, err := os.Lstat(file)
			return err == nil
		}
	}
	return false
}

// finish keeps the folders that would not be empty, sorts the steps, and lists those outside git's folders.
func (p *planner) finish() {
	slices.SortFunc(p.plan.steps, func(a, b step) int { return strings.Compare(a.path, b.path) })
	removed := map[string]bool{}
	var kept []step
	for _, s := range slices.Backward(p.plan.steps) {
		if s.from.Kind == checkpoint.Folder && s.to.Kind != checkpoint.Folder {
			inside, _ := os.ReadDir(s.path) // if it cannot be read, removing it fails and says so
			if slices.ContainsFunc(inside, func(each os.DirEntry) bool { return !removed[s.path+"/"+each.Name()] }) {
				if !inGit(s.path) && path.Base(s.path) != ".git" {
					p.leave(s.path, "the folder holds other files")
				}
				continue
			}
		}
		removed[s.path], kept = s.to.Kind == checkpoint.Absent, append(kept, s)
	}
	slices.Reverse(kept)
	p.plan.steps = kept
	for _, s := range kept {
		if !inGit(s.path) {
			p.plan.Files = append(p.plan.Files, Item{s.path, s.verb(), p.assumed[s.path]})
		}
	}
}

func (s step) verb() string {
	switch {
	case s.to.Kind == checkpoint.Absent:
		return "remove"
	case s.from.Kind == checkpoint.Absent:
		return "restore"
	case s.from.Kind == s.to.Kind && s.from.Content == s.to.Content:
		return fmt.Sprintf("chmod %o", s.to.Perm)
	}
	return "revert"
}
