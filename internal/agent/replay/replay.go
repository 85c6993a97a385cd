// Package replay holds past commands against the shell guard, to show what it
// would have approved, asked and denied. It runs none of them, and changes nothing.
package replay

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/model"
)

// Report is what the guard would have done, given the disk as it is now.
type Report struct {
	Commands    int          `json:"commands"`
	Approved    int          `json:"approved"`
	Silent      int          `json:"silent"` // left to the agent's own prompt
	Asked       int          `json:"asked"`
	Denied      int          `json:"denied"`
	Stops       []Stop       `json:"stops"` // the most frequent first
	Suggestions []Suggestion `json:"suggestions"`
	Drafts      []Draft      `json:"programs"` // the most used first
}

// Stop is a command that would have been asked about or denied.
type Stop struct {
	Verdict   string `json:"verdict"`
	Validator string `json:"validator"`
	Command   string `json:"command"`
	Reason    string `json:"reason"`
	Count     int    `json:"count"`
}

// Replay adds up commands one at a time.
type Replay struct {
	options          engine.Options
	guards           map[string]*engine.Guard
	report           Report
	stops            map[Stop]int
	approvalsByRules approvalsByRules
	unknown          unknownPrograms
}

// New starts a replay. A command whose directory is gone or not known is judged in options.Dir.
func New(options engine.Options) (*Replay, error) {
	guard, err := engine.New(options)
	return &Replay{
		options:          options,
		guards:           map[string]*engine.Guard{"": guard},
		stops:            map[Stop]int{},
		approvalsByRules: approvalsByRules{},
		unknown:          unknownPrograms{},
	}, err
}

// Add judges one command as a hook would, once undo has saved what it can.
func (r *Replay) Add(command Command) {
	guard, err := r.guardIn(command.Dir)
	var decision *engine.Decision
	if err != nil {
		decision = engine.Failure(err)
	} else {
		decision = guard.Explain(command.Text)
	}
	decision.Saved()
	r.report.Commands++
	switch {
	case decision.Approved:
		r.report.Approved++
		return
	case decision.Verdict == model.Allow:
		r.report.Silent++
		r.approvalsByRules.add(decision)
		r.unknown.add(decision, guard.Config)
		return
	case decision.Verdict == model.Ask:
		r.report.Asked++
	default:
		r.report.Denied++
	}
	deciding := decision.Deciding()
	r.stops[Stop{
		Verdict:   decision.Verdict.String(),
		Validator: deciding.Validator,
		Command:   model.Shorten(engine.Clean(command.Text)),
		Reason:    engine.Clean(deciding.Reason),
	}]++
}

func (r *Replay) guardIn(dir string) (*engine.Guard, error) {
	if r.guards[dir] == nil {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			r.guards[dir] = r.guards[""]
			return r.guards[dir], nil //nolint:nilerr // the project has moved since
		}
		options := r.options
		options.Dir = dir
		guard, err := engine.New(options)
		if err != nil {
			return nil, err
		}
		r.guards[dir] = guard
	}
	return r.guards[dir], nil
}

// Count is how many commands have been added.
func (r *Replay) Count() int { return r.report.Commands }

// Report sums up.
func (r *Replay) Report() Report {
	report := r.report
	report.Stops, report.Suggestions, report.Drafts = []Stop{}, r.approvalsByRules.best(), r.unknown.drafts()
	for _, stop := range slices.SortedFunc(maps.Keys(r.stops), func(a, b Stop) int {
		return cmp.Or(r.stops[b]-r.stops[a], cmp.Compare(b.Verdict, a.Verdict), cmp.Compare(a.Command, b.Command),
			cmp.Compare(a.Reason, b.Reason))
	}) {
		stop.Count = r.stops[stop]
		report.Stops = append(report.Stops, stop)
	}
	return report
}
