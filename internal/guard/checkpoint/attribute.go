package checkpoint

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/interlock/interlock/internal/guard/model"
)

const (
	// longestCall is how long a call is taken to last when nothing reports its end.
	longestCall = 10 * time.Minute
	// Leeway is how far the times that an agent reports may be from those at which its call really ran.
	Leeway = 3 * time.Second
)

// Span is a call with the checkpoints around it.
type Span struct {
	Call
	Start, End time.Time
	// Ended is false when no event came after the call, so that its end is assumed.
	Ended   bool
	Stopped bool      // the guard did not let it run
	Omitted []Omitted // the first few things that the checkpoint before it does not hold
	// First is the index in the timeline of the first change after its start.
	First int

	started, last int64     // it covers the checkpoints after started, up to last
	until         time.Time // what was made later is not its work
	began         time.Time // when it began to run, if the agent has said
	missed, asked bool
	refused       bool // the person was asked, and nothing shows that it ran
	named, above  map[string]bool
}

// Attributed is a change with whoever made it.
type Attributed struct {
	Change
	// By is the calls that may have made it, one for each session. It is empty for a change of the person's.
	By []*Span
	// Unsure is set when it may as well be somebody else's.
	Unsure bool

	seq int64
}

// Timeline is a workspace's calls and changes, oldest first.
type Timeline struct {
	Spans   []*Span
	Changes []Attributed
}

// Timeline reads the whole history.
func (w *Workspace) Timeline() *Timeline {
	search := lossSearch{Workspace: w, git: w.newGitCopies(time.Now().Add(time.Minute))}
	return attributeWith(w.records(0), search.destroyed)
}

// SameSession reports whether two calls belong to one session.
func (c *Call) SameSession(other *Call) bool {
	return c.Session == other.Session && c.Agent == other.Agent
}

// attribute reads no content, so it may doubt more changes than Timeline does.
func attribute(records []*record) *Timeline {
	return attributeWith(records, func(Change) bool { return false })
}

func attributeWith(records []*record, destroyed func(Change) bool) *Timeline {
	timeline := &Timeline{Spans: spansOf(records)}
	waiting := timeline.Spans
	var running []*Span
	for _, r := range records {
		if r.seq == 0 {
			continue
		}
		for len(waiting) > 0 && waiting[0].started < r.seq {
			waiting[0].First = len(timeline.Changes)
			running, waiting = append(running, waiting[0]), waiting[1:]
		}
		running = slices.DeleteFunc(running, func(span *Span) bool { return span.Stopped || span.last < r.seq })
		for _, change := range r.changes {
			timeline.Changes = append(timeline.Changes, authorsOf(change, r.seq, running))
		}
	}
	for _, span := range waiting {
		span.First = len(timeline.Changes)
	}
	timeline.findRefusals(destroyed)
	for i := range timeline.Changes {
		change := &timeline.Changes[i]
		change.Unsure = len(change.By) > 1 || len(change.By) == 1 && change.By[0].mayBeByPerson(change.Change)
	}
	return timeline
}

// findRefusals marks the calls that the person seems to have refused, since no agent has an event for that.
func (t *Timeline) findRefusals(destroyed func(Change) bool) {
	reportsEnds := map[string]bool{}
	for _, span := range t.Spans {
		reportsEnds[span.Agent] = reportsEnds[span.Agent] || span.Ended
	}
	for _, span := range t.Spans {
		if !span.asked || span.End.After(span.Start) || span.Ended {
			continue
		}
		atRisk, committed := setOf(span.AtRisk), false
		var changed []Change
		for _, change := range t.Changes[span.First:] {
			if change.seq > span.last {
				break
			}
			if atRisk[change.Path] && !change.SameFile {
				changed = append(changed, change.Change)
			}
			committed = committed || change.Before.Kind == Absent && GitObject(change.Path)
		}
		// Edits that were committed look like edits that were reverted.
		ran := slices.ContainsFunc(changed, func(change Change) bool {
			return change.After.Kind == Absent || !committed && destroyed(change)
		})
		// The person may well go on editing the files that they have just kept from the call.
		span.refused = !ran && (reportsEnds[span.Agent] || len(atRisk) > 0 && len(changed) == 0)
	}
}

// spansOf finds where each call ends: at the event after it or, without one, at its session's next checkpoint.
func spansOf(records []*record) (spans []*Span) {
	byStart := map[int64]*Span{}
	var open []*Span
	for _, r := range records {
		if r.seq != 0 {
			open = slices.DeleteFunc(open, func(span *Span) bool {
				if !span.Ended {
					span.last = r.seq
				}
				return span.Ended || span.SameSession(&r.call) || r.time.After(span.until)
			})
		}
		about := byStart[r.started]
		switch {
		case r.cause == callStarts:
			span := &Span{Call: r.call, Start: r.time, End: r.time, Omitted: r.omitted, started: r.seq, last: r.seq}
			span.until = r.time.Add(longestCall)
			spans, open, byStart[r.seq] = append(spans, span), append(open, span), span
		case r.cause == callMissed:
			span := &Span{Call: r.call, Start: r.time, End: r.time, Ended: true, missed: true}
			span.started, span.last = r.seq-1, r.seq
			spans = append(spans, span)
		case about == nil:
		case r.cause == callEnded:
			about.Ended, about.End, about.last = true, r.time, r.seq
		case r.cause == callEnding:
			about.End, about.until = r.time, r.time
		case r.cause == callStopped:
			about.Stopped = true
		case r.cause == callAsked:
			about.asked = true
		case r.cause == callBegan:
			about.began = r.time
		}
	}
	return spans
}

// Names reports whether the guard saw that the call would change a path, or a folder above it.
func (s *Span) Names(file string) bool {
	if s.named == nil {
		s.named, s.above = setOf(s.Named), map[string]bool{}
		for _, named := range s.Named {
			for dir := path.Dir(named); dir != path.Dir(dir); dir = path.Dir(dir) {
				s.above[dir] = true
			}
		}
	}
	for ; len(s.named) > 0 && file != path.Dir(file); file = path.Dir(file) {
		if s.named[file] {
			return true
		}
	}
	return false
}

// How strong a call's claim to a change is.
const (
	noClaim = iota
	mayHaveRun
	wasRunning
	namesIt
)

func (s *Span) claim(change Change) int {
	named := s.Names(change.Path) || change.Before.Kind == Absent && s.above[change.Path]
	switch {
	case !slices.ContainsFunc(s.Roots, func(root string) bool { return model.Within(change.Path, root) }):
		return noClaim
	case s.OnlyNamed && !named, !s.Ended && change.At.After(s.until):
		return noClaim
	case named && s.Ended:
		return namesIt
	case s.Ended:
		return wasRunning
	}
	return mayHaveRun
}

// mayBeByPerson is true where the call's checkpoints may take in some of the person's time, and it had no reason to
// make the change.
func (s *Span) mayBeByPerson(change Change) bool {
	switch {
	case s.missed, s.refused:
		return true
	case s.Names(change.Path), s.above[change.Path]:
		return false
	case change.At.After(s.Start) && change.At.Before(s.began.Add(-Leeway)):
		return true // what a moved folder holds has an earlier time still
	}
	return s.MostlyNamed && (!s.Ended || s.asked || s.End.Sub(s.Start) > Leeway)
}

func authorsOf(change Change, seq int64, running []*Span) Attributed {
	result := Attributed{Change: change, seq: seq}
	if change.SameFile {
		return result
	}
	strongest := noClaim
	for _, span := range slices.Backward(running) {
		claim := span.claim(change)
		switch cmp.Compare(claim, strongest) {
		case 1:
			strongest, result.By = claim, []*Span{span}
		case 0:
			// Of calls that are only assumed to be running, the latest is the likeliest.
			listed := slices.ContainsFunc(result.By, func(other *Span) bool { return other.SameSession(&span.Call) })
			if claim > mayHaveRun && !listed {
				result.By = append(result.By, span)
			}
		}
	}
	return result
}

// In returns the call of a session that may have made the change, or nil.
func (a *Attributed) In(session *Call) *Span {
	for _, span := range a.By {
		if span.SameSession(session) {
			return span
		}
	}
	return nil
}

// Unchecked reports whether the call ran, and no checkpoint has been taken since it started.
func (s *Span) Unchecked() bool { return !s.Stopped && s.last == s.started }
