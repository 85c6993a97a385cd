package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
	"github.com/interlock/interlock/internal/gate/store"
)

// Direction is which way a decision moved.
type Direction string

// The directions.
const (
	Looser   Direction = "looser"
	Stricter Direction = "stricter"
	Other    Direction = "other" // denied for another cause, or replayed under only one
	// Undetermined is a decision that needs facts which the record does not hold.
	Undetermined Direction = "undetermined"
)

// A Change is one intent that two policies decide differently.
type Change struct {
	At        time.Time        `json:"at"`
	Intent    string           `json:"intent"`
	Member    string           `json:"member"`
	Call      string           `json:"call"`
	Approval  bool             `json:"on_approval,omitzero"` // both queue it, and they differ once it is approved
	Old       scenario.Outcome `json:"old"`
	New       scenario.Outcome `json:"new"`
	Direction Direction        `json:"direction"`
}

// A Difference is what a new policy would have changed.
type Difference struct {
	Intents    int `json:"intents"`
	Unreadable int `json:"unreadable"`
	// Unlike counts the intents that even the old policy decides otherwise than the record says.
	Unlike  int               `json:"unlike_the_record"`
	Counts  map[Direction]int `json:"counts"`
	Changes []Change          `json:"changes"`
}

// Diff plays the log under both policies, with people doing just what they did.
// It reports the intents from since on, and starts early enough to fill the budgets.
func Diff(ctx context.Context, log Log, since time.Time, before, after *policy.Policy) (Difference, error) {
	script, filter := NewScript(before), store.Filter{}
	script.flow = script.flow || after.Flow.Memory != nil
	if !since.IsZero() {
		filter.Since = since.Add(-max(Memory(before), Memory(after)))
	}
	add := func(entry audit.Entry) bool {
		script.Add(entry)
		return script.Len() <= MaxSteps
	}
	if err := log(filter, add); err != nil {
		return Difference{}, err
	}
	if script.Len() > MaxSteps {
		return Difference{}, fmt.Errorf("that is over %d intents and actions; take a shorter time with --since",
			MaxSteps)
	}
	var old, changed []scenario.Outcome
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { old, err = script.play(ctx, before, before); return err })
	group.Go(func() (err error) { changed, err = script.play(ctx, before, after); return err })
	if err := group.Wait(); err != nil {
		return Difference{}, err
	}
	return script.compare(since, old, changed), nil
}

func (s *Script) play(ctx context.Context, recorded, p *policy.Policy) (_ []scenario.Outcome, err error) {
	if len(s.events) == 0 {
		return nil, nil
	}
	file := s.file
	file.Identities = maps.Clone(file.Identities)
	for name, id := range file.Identities { // an issuer that was only renamed still signs its members in
		for newName, issuer := range p.Issuers {
			if was := recorded.Issuers[id.Issuer]; was != nil && was.URL == issuer.URL {
				file.Identities[name] = scenario.Identity{
					Member: id.Member, Issuer: newName, Roles: id.Roles, Claims: id.Claims,
				}
			}
		}
	}
	stage, err := scenario.Open(ctx, p, &file, s.events[0].at)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stage.Close()) }()
	outcomes := make([]scenario.Outcome, len(s.events))
	for i, e := range s.events {
		if wait := e.at.Sub(stage.Now()); wait > 0 {
			if _, err := stage.Play(ctx, scenario.Step{Wait: wait}); err != nil {
				return nil, err
			}
		}
		outcomes[i], err = stage.Play(ctx, e.step)
		if err != nil {
			return nil, fmt.Errorf("replaying %s: %w", e.intent, err)
		}
	}
	return outcomes, nil
}

func (s *Script) compare(since time.Time, old, changed []scenario.Outcome) Difference {
	d, reported := Difference{
		Unreadable: s.Unreadable, Counts: map[Direction]int{}, Changes: []Change{},
	}, map[string]bool{}
	for i, e := range s.events {
		step, was, is := e.step, old[i], changed[i]
		if e.at.Before(since) || !step.Sends() && step.Approve == "" {
			continue
		}
		if step.ID != "" {
			d.Intents++
			if step.Expect != string(was.Status) && step.Expect != string(was.Code) {
				d.Unlike++
			}
		}
		if reported[e.intent] ||
			was.Status == is.Status && was.Code == is.Code && was.Approvers == is.Approvers &&
				was.Replay == is.Replay && !lacksFacts(step, is, was) {
			continue
		}
		in := s.intents[e.intent]
		reported[e.intent] = true
		d.Counts[direction(step, was, is)]++
		d.Changes = append(d.Changes, Change{
			At:        e.at,
			Intent:    e.intent,
			Member:    in.caller.Subject(),
			Call:      cmp.Or(in.sent.step.Raw, in.sent.step.Call+" "+string(in.sent.step.Args)),
			Approval:  step.Approve != "",
			Old:       was,
			New:       is,
			Direction: direction(step, was, is),
		})
	}
	return d
}

// lacksFacts reports whether a look-up failed only because its answer is not on record.
func lacksFacts(step scenario.Step, is, was scenario.Outcome) bool {
	return policy.IsFactsRule(is.Rule) && is.Rule != step.Rule && is.Rule != was.Rule
}

func direction(step scenario.Step, was, is scenario.Outcome) Direction {
	// How many people stand between the intent and its backend.
	people := func(o scenario.Outcome) int {
		if o.Status == gate.Denied || o.Refusal != "" {
			return math.MaxInt
		}
		if o.Code == gate.ConfirmationRequired {
			return max(1, o.Approvers)
		}
		return o.Approvers
	}
	switch {
	case lacksFacts(step, is, was):
		return Undetermined
	case people(is) < people(was):
		return Looser
	case people(is) > people(was):
		return Stricter
	}
	return Other
}
