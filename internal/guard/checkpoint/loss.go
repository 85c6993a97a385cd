package checkpoint

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/guard/checkpoint/content"
	"github.com/interlock/interlock/internal/guard/facts"
	"github.com/interlock/interlock/internal/guard/model"
)

// lossSearch finds the work that a call has removed or overwritten unforeseen, and that has no other copy.
// It runs after most calls, so its cheap tests come first.
type lossSearch struct {
	*Workspace
	span    *Span
	session *session
	git     *gitCopies
}

// losses returns a notice, or nothing.
func (w *Workspace) losses(call *openCall, session *session, deadline time.Time) string {
	timeline := attribute(w.records(call.started))
	at := slices.IndexFunc(timeline.Spans, func(span *Span) bool { return span.started == call.started })
	if at < 0 {
		return ""
	}
	s := lossSearch{w, timeline.Spans[at], session, w.newGitCopies(deadline)}
	var files, ofGit []Change
	for _, change := range Net(timeline.Changes, func(change *Attributed) bool {
		return change.seq > call.checked && slices.Contains(change.By, s.span)
	}) {
		if _, _, inGit := SplitGit(change.Path); inGit {
			ofGit = append(ofGit, change)
		} else {
			files = append(files, change)
		}
	}
	history := s.lostHistory(ofGit, files)
	return s.describe(s.lostFiles(files, ofGit), history)
}

// Net joins the chosen changes of each path into one, in the order of the paths. It leaves out those that cancel.
func Net(changes []Attributed, chosen func(*Attributed) bool) (net []Change) {
	index := map[string]int{}
	for i := range changes {
		change := &changes[i]
		at, seen := index[change.Path]
		switch {
		case !chosen(change):
		case seen:
			net[at].After = change.After
		default:
			index[change.Path], net = len(net), append(net, change.Change)
		}
	}
	slices.SortFunc(net, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.DeleteFunc(net, func(change Change) bool { return change.Before == change.After })
}

func (s *lossSearch) foreseen() func(file string) bool {
	listed := setOf(slices.Concat(s.span.Named, s.span.AtRisk))
	return func(file string) bool { return listed[file] }
}

func (s *lossSearch) lostFiles(changes, ofGit []Change) []Change {
	foreseen := s.foreseen()
	changes = slices.DeleteFunc(changes, func(change Change) bool {
		if s.session.remembers(change.Path, change.Before) {
			s.session.replace(change.Path, change.Before, change.After)
			return true
		}
		return change.Before.Kind != File || change.Before.Size == 0 || foreseen(change.Path) ||
			byProduct(change.Path) || !s.destroyed(change)
	})
	changes = slices.DeleteFunc(changes, func(change Change) bool {
		return s.git.inIndex(fileVersion{change.Path, change.Before})
	})
	if len(changes) == 0 {
		return nil
	}
	for _, change := range changes {
		if change.After.Kind == File {
			s.session.firstTime(change.Path, change.After) // what is there now is the session's own
		}
	}
	return s.withoutOwnOrCommitted(s.withoutOutput(s.withoutCopies(changes)), s.revisions(ofGit))
}

// byProduct is true of files that programs make and remove as they run.
func byProduct(file string) bool {
	name := path.Base(file)
	return model.Cache(name) || model.In(".log .pid .lock", path.Ext(name)) ||
		strings.HasSuffix(name, "-wal") || strings.HasSuffix(name, "-shm") || strings.HasSuffix(name, "-journal")
}

// destroyed is true of a file that has gone, that has lost most of what it held, or whose edits were reverted.
// An edit or a reformatting is no loss.
func (s *lossSearch) destroyed(change Change) bool {
	before, after := change.Before, change.After
	switch {
	case after.Kind != File:
		return true
	case before.Content == after.Content:
		return false
	case !before.Held() || !after.Held() || max(before.Size, after.Size) > largestRead,
		time.Now().After(s.git.machine.Deadline):
		return after.Size < before.Size/2
	}
	old, oldErr := s.Read(before)
	now, err := s.Read(after)
	if oldErr != nil || err != nil || bytes.HasPrefix(now, old) {
		return false
	}
	kept := shareKept(old, now)
	return kept < 0.5 || kept < 1 && (&model.Places{}).Secret(change.Path) ||
		s.git.inIndex(fileVersion{change.Path, after})
}

// shareKept estimates how much of old is still in now, by samples, and whatever the spacing.
func shareKept(old, now []byte) float64 {
	const sampleSize, mostSamples = 12, 64
	blank := func(b byte) bool { return b <= ' ' }
	old, now = slices.DeleteFunc(old, blank), slices.DeleteFunc(now, blank)
	samples, found := 0, 0
	for at := 0; at < len(old); at += max(sampleSize, len(old)/mostSamples) {
		if bytes.Contains(now, old[at:min(at+sampleSize, len(old))]) {
			found++
		}
		samples++
	}
	if samples == 0 {
		return 1
	}
	return float64(found) / float64(samples)
}

// withoutCopies leaves out what was moved, or stands elsewhere in the workspace too.
func (s *lossSearch) withoutCopies(changes []Change) []Change {
	elsewhere := map[content.ID]bool{}
	for _, change := range changes {
		elsewhere[change.Before.Content] = false
	}
	for _, body := range s.listings.byPath {
		for _, each := range body.entries().all() {
			if _, wanted := elsewhere[each.Content]; wanted {
				elsewhere[each.Content] = true
			}
		}
	}
	return slices.DeleteFunc(changes, func(change Change) bool { return elsewhere[change.Before.Content] })
}

// withoutOutput leaves out what git ignores and a build is likely to have made. It is saved all the same.
func (s *lossSearch) withoutOutput(changes []Change) []Change {
	ignored := map[string]bool{}
	return slices.DeleteFunc(changes, func(change Change) bool {
		root := s.git.rootOf(change.Path)
		if root == "" || irreplaceable(change.Path) {
			return false
		}
		output := ""
		for file := change.Path; len(file) > len(root); file = path.Dir(file) {
			if model.Output(path.Base(file)) {
				output = file
			}
		}
		if output == "" {
			return s.compiled(change.Before)
		}
		if _, asked := ignored[output]; !asked {
			ignored[output] = s.git.machine.Ignored(facts.Portable(change.Path)) &&
				!amongIgnored(s.git.machine, output)
		}
		return ignored[output]
	})
}

func (s *lossSearch) compiled(v Version) bool {
	if v.Perm&0o100 == 0 || v.Size > 8*largestRead {
		return false
	}
	data, err := s.Read(v)
	return err == nil && facts.Compiled(data)
}

func (s *lossSearch) withoutOwnOrCommitted(changes []Change, revisions []string) []Change {
	if len(changes) == 0 {
		return nil
	}
	timeline := attribute(s.records(s.session.first))
	traced, start := newOrigins(timeline, &s.span.Call), len(timeline.Changes)
	for _, span := range timeline.Spans {
		if span.started == s.span.started {
			start = span.First
		}
	}
	sources := map[string][]fileVersion{}
	var all []fileVersion
	for _, change := range changes {
		file := fileVersion{change.Path, change.Before}
		sources[file.path] = slices.DeleteFunc(traced.of(file, start, map[int]bool{}), s.git.inIndex)
		if len(sources[file.path]) > 0 {
			all = append(append(all, file), sources[file.path]...)
		}
	}
	committed := s.git.inCommits(all, revisions)
	return slices.DeleteFunc(changes, func(change Change) bool {
		return committed[fileVersion{change.Path, change.Before}] ||
			!slices.ContainsFunc(sources[change.Path], func(source fileVersion) bool { return !committed[source] })
	})
}

func (s *lossSearch) describe(files []Change, history []string) string {
	var removed, overwritten, unsaved []string
	for _, change := range files {
		switch {
		case !change.Before.Held():
			unsaved = append(unsaved, change.Path)
		case change.After.Kind == Absent:
			removed = append(removed, change.Path)
		default:
			overwritten = append(overwritten, change.Path)
		}
	}
	root, done := s.span.Roots[0], []string(nil)
	if len(removed) > 0 {
		done = append(done, "removed "+listPaths(removed, root))
	}
	if len(overwritten) > 0 {
		done = append(done, "overwrote "+listPaths(overwritten, root))
	}
	done = append(done, history...)
	call, notice := "Interlock: the call `"+model.Shorten(s.span.Text)+"` ", ""
	if len(done) > 0 {
		command := "interlock undo " + s.span.ID
		if len(overwritten)+len(history) > 0 {
			command += " --replace"
		}
		notice = call + strings.Join(done, ", and ") + ". That work had no other copy. If this was not meant, `" +
			command + "` brings it back."
		call = " It also "
	}
	if len(unsaved) > 0 {
		notice += call + "destroyed " + listPaths(unsaved, root) + ", which the checkpoint had left out."
	}
	return notice
}

func listPaths(paths []string, root string) string {
	const mostNamed = 8
	var names []string
	for _, file := range paths[:min(len(paths), mostNamed)] {
		names = append(names, model.Shorten(strings.TrimPrefix(file, root+"/")))
	}
	if len(paths) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-mostNamed)
	}
	return strings.Join(names, ", ")
}
