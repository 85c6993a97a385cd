package undo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/internal/guard/action"
	"github.com/interlock/interlock/internal/guard/checkpoint"
	"github.com/interlock/interlock/internal/guard/facts"
	"github.com/interlock/interlock/internal/guard/model"
)

// Snapshot is what one call removed, overwrote or put at risk, as it was before the call.
type Snapshot struct {
	action.Snapshot
	// Workspace is where the call was made.
	Workspace string `json:"workspace"`

	name string // of the workspace in the store; empty for a snapshot that version 1 of the state folder holds
}

// Snapshots lists the calls that have something to bring back, newest first. With an error, the list has those that
// could be read.
func Snapshots(state action.State) ([]Snapshot, error) {
	stored, storedErr := state.Snapshots()
	var snapshots []Snapshot
	for _, snapshot := range stored {
		root := facts.Native(new(facts.Machine).Repo(facts.Portable(snapshot.Dir)).Root)
		snapshots = append(snapshots, Snapshot{
			Snapshot: snapshot, Workspace: filepath.ToSlash(cmp.Or(root, snapshot.Dir)),
		})
	}
	err := everywhere(state.Checkpoints(), func(name string, h *history) {
		byCall := h.changesByCall()
		for _, span := range h.Spans {
			saved := h.savedBefore(span, byCall[span])
			snapshot := Snapshot{Workspace: span.Roots[0], name: name, Snapshot: action.Snapshot{
				Version: action.Version, ID: span.ID, Time: span.Start.UTC(), Files: []action.SavedFile{},
				Call: action.Call{Agent: span.Agent, Tool: span.Tool, Dir: span.Dir, Text: span.Text},
			}}
			for _, file := range slices.Sorted(maps.Keys(saved)) {
				if v := saved[file]; hasContent(v) || path.Base(file) == ".git" {
					snapshot.Files = append(snapshot.Files, action.SavedFile{Path: file, Mode: v.Mode(), Size: v.Size})
				}
			}
			snapshots = append(snapshots, snapshot)
		}
	})
	slices.SortStableFunc(snapshots, func(a, b Snapshot) int { return b.Time.Compare(a.Time) })
	return snapshots, errors.Join(storedErr, err)
}

func (h *history) changesByCall() map[*checkpoint.Span][]checkpoint.Attributed {
	byCall := map[*checkpoint.Span][]checkpoint.Attributed{}
	for _, change := range h.Changes {
		for _, span := range change.By {
			byCall[span] = append(byCall[span], change)
		}
	}
	return byCall
}

func all(*checkpoint.Attributed) bool { return true }

// savedBefore is the files outside git's folders that a call changed or put at risk, as they were before it.
func (h *history) savedBefore(span *checkpoint.Span, changes []checkpoint.Attributed) map[string]checkpoint.Version {
	saved := map[string]checkpoint.Version{}
	unchanged := map[string]bool{}
	for _, file := range span.AtRisk {
		saved[file], unchanged[file] = h.Latest(file), true
	}
	// A call that was stopped, and then let through, changed them under another ID.
	for i := span.First; i < len(h.Changes) && len(unchanged) > 0; i++ {
		if change := &h.Changes[i]; unchanged[change.Path] {
			saved[change.Path] = change.Before
			delete(unchanged, change.Path)
		}
	}
	for _, change := range checkpoint.Net(changes, all) {
		saved[change.Path] = change.Before
	}
	maps.DeleteFunc(saved, func(file string, v checkpoint.Version) bool {
		return v.Kind == checkpoint.Absent || v.LeftOut == checkpoint.Rebuildable || inGit(file)
	})
	return saved
}

// Restored is what became of one saved file.
type Restored struct {
	Path string `json:"path"`
	// To is where the saved content is now: Path or, when newer work stands there, a name beside it.
	To        string `json:"to"`
	Unchanged bool   `json:"unchanged,omitempty"` // it was there already
	Replaced  string `json:"replaced,omitempty"`  // the snapshot of what stood at Path
	Git       string `json:"git,omitempty"`       // what was done, when Path is a git folder

	replaces bool
}

// Restore brings back the snapshot's files, or those at or below some paths. It removes nothing. Newer work stays
// where it is or, with replace, is saved first. A repository comes back if it is gone, and otherwise only with replace.
func (s *Snapshot) Restore(store checkpoint.Store, paths []string, replace bool) ([]Restored, error) {
	plan := newPlan(store, cmp.Or(s.name, checkpoint.NameOf(s.Workspace)), "", s.Workspace)
	var restored []Restored
	err := read(store, plan.name, func(h *history) error {
		p, saved, err := s.open(h, Choice{Paths: paths}, plan)
		if err != nil {
			return err
		}
		restored = p.planSaved(saved, ".undo-"+s.ID, replace)
		p.planGit(func(gitDir string) bool { return replace || h.Latest(gitDir+"/HEAD").Kind == checkpoint.Absent })
		p.finish()
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(restored)+len(plan.steps)+len(plan.Left) == 0 {
		return nil, fmt.Errorf("snapshot %s holds nothing to bring back there; `interlock undo --all` lists its files",
			s.ID)
	}
	var result Result
	if !plan.Empty() {
		result, err = plan.Apply("interlock undo " + s.ID)
	}
	for _, item := range plan.Git {
		restored = append(restored, Restored{Path: item.Path, To: item.Path, Git: item.What})
	}
	failed := map[string]bool{}
	for _, item := range slices.Concat(plan.Left, result.Failed) {
		failed[item.Path], err = true, errors.Join(err, fmt.Errorf("%s: %s", item.Path, item.What))
	}
	for i := range restored {
		if restored[i].replaces {
			restored[i].Replaced = result.Call
		}
	}
	return slices.DeleteFunc(restored, func(file Restored) bool { return failed[file.To] }), err
}

// open takes a checkpoint, and returns what the snapshot holds.
func (s *Snapshot) open(h *history, choice Choice, plan *Plan) (*planner, map[string]checkpoint.Version, error) {
	if s.name == "" {
		saved, err := s.load(h, plan)
		return &planner{history: h, Choice: choice, plan: plan}, saved, err
	}
	find := func() []*checkpoint.Span {
		return slices.DeleteFunc(slices.Clone(h.Spans), func(span *checkpoint.Span) bool {
			return span.ID != s.ID || !span.Start.Equal(s.Time)
		})
	}
	if err := h.look(find()); err != nil {
		return nil, nil, err
	}
	chosen := find()
	if len(chosen) == 0 {
		return nil, nil, fmt.Errorf("snapshot %s has expired", s.ID)
	}
	return newPlanner(h, chosen, choice, plan), h.savedBefore(chosen[0], h.changesByCall()[chosen[0]]), nil
}

// load brings a stored snapshot's files into the workspace's content.
func (s *Snapshot) load(h *history, plan *Plan) (map[string]checkpoint.Version, error) {
	saved := map[string]checkpoint.Version{}
	for i, file := range s.Files {
		data, err := os.ReadFile(s.Content(i))
		if err != nil {
			return nil, err
		}
		v := checkpoint.Version{Kind: checkpoint.File, Perm: uint16(file.Mode.Perm()), Size: int64(len(data))}
		v.Content, err = h.Content.Put(bytes.NewReader(data), v.Size)
		if err != nil {
			return nil, err
		}
		name := filepath.ToSlash(file.Path)
		saved[name] = v
		if !slices.Contains(plan.roots, path.Dir(name)) {
			plan.roots = append(plan.roots, path.Dir(name))
		}
	}
	return saved, h.Look(plan.roots, deadline())
}

// freeNameBeside is a free name next to a file, or the one that has the version already. A secret goes into a folder
// under its own name, by which the guard knows it.
func (p *planner) freeNameBeside(file, suffix string, want checkpoint.Version) string {
	for ; ; suffix += "~" {
		name := file + suffix
		if (&model.Places{}).Secret(file) {
			name += "/" + path.Base(file)
		}
		if now := p.Latest(name); now.Kind == checkpoint.Absent || now.Content == want.Content {
			return name
		}
	}
}

// planSaved puts each saved file back in place or, where there is newer work, beside it.
func (p *planner) planSaved(saved map[string]checkpoint.Version, suffix string, replace bool) (restored []Restored) {
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(saved)), func(file string) bool { return !p.wanted(file) })
	committed := p.Committed(files, deadline())
	for _, file := range files {
		want, now := saved[file], p.Latest(file)
		result := Restored{Path: file, To: file}
		same := want.Kind == now.Kind && want.Content == now.Content
		switch {
		case want.Kind == checkpoint.Folder:
			if now.Kind == checkpoint.Absent || replace && want != now {
				p.change(file, want)
			}
			continue
		case same && (want.Perm == now.Perm || !replace):
			result.Unchanged = true
		case now.Kind == checkpoint.Absent:
			p.change(file, want)
		case now.Kind != checkpoint.Folder && (replace || committed[file]):
			result.replaces = true
			p.change(file, want)
			if p.Latest(file+suffix).Content == want.Content {
				p.change(file+suffix, checkpoint.Version{})
			}
		default:
			result.To = p.freeNameBeside(file, suffix, want)
			if p.Latest(result.To).Kind == checkpoint.Absent {
				p.change(result.To, want)
			}
		}
		restored = append(restored, result)
	}
	return restored
}
