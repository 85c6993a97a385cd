package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/exposure"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
	"github.com/interlock/interlock/internal/gate/store"
)

// A Log calls each with the entries that match a filter, oldest first, until it returns false.
type Log func(filter store.Filter, each func(audit.Entry) bool) error

// Memory is how far back an intent can bear on a decision by a limit, a budget or the queue.
func Memory(p *policy.Policy) time.Duration {
	longest := max(p.Approvals.ExpireAfter, p.Denials.Window)
	if p.Flow.Memory != nil {
		longest = max(longest, p.Flow.Remember)
	}
	for _, tool := range p.Tools {
		for _, limit := range exposure.Limits(tool) {
			longest = max(longest, limit.Window)
		}
	}
	return longest
}

// maxContext is the most entries that a test takes in besides its own conversation.
const maxContext = 5000

// A Test is an incident as a scenario file.
type Test struct {
	YAML []byte
	// Doubts says why the test may not show the incident as it was.
	Doubts []string
}

// AsTest writes a conversation as a scenario that expects the recorded decisions.
// Those can rest on earlier calls, so it takes the least context that reproduces
// them under the policy: none, its members' other calls, or everyone's. Failing
// that, or with no policy, it takes its members' calls.
func AsTest(ctx context.Context, log Log, correlation string, p *policy.Policy) (Test, error) {
	entries, members := map[int64]audit.Entry{}, map[string]bool{}
	span := store.Filter{}
	err := log(store.Filter{Correlation: correlation}, func(entry audit.Entry) bool {
		entries[entry.Seq], members[entry.Subject()] = entry, true
		span.Since, span.Before = cmp.Or(span.Since, entry.At), entry.Seq
		return len(entries) < scenario.MaxActions/2
	})
	if err != nil {
		return Test{}, err
	}
	memory, most := 24*time.Hour, len(entries)+maxContext
	if p != nil {
		memory = Memory(p)
	}
	span.Since = span.Since.Add(-memory)
	delete(members, "")

	var fallback Test
	for i, whose := range [][]string{nil, slices.Sorted(maps.Keys(members)), {""}} {
		for _, span.Member = range whose {
			err := log(span, func(entry audit.Entry) bool {
				entries[entry.Seq] = entry
				return len(entries) < most
			})
			if err != nil {
				return Test{}, err
			}
		}
		if p == nil && i == 0 {
			continue
		}
		test, reproduces, err := write(ctx, entries, correlation, p)
		if err != nil || reproduces || p == nil {
			return test, err
		}
		if i == 1 {
			fallback = test
		}
	}
	return fallback, nil
}

func write(
	ctx context.Context, entries map[int64]audit.Entry, correlation string, p *policy.Policy,
) (test Test, reproduces bool, err error) {
	script, own := NewScript(p), map[string]bool{}
	for _, seq := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[seq]
		script.Add(entry)
		own[entry.Intent] = own[entry.Intent] || entry.Correlation == correlation && script.intents[entry.Intent] != nil
	}
	if !slices.Contains(slices.Collect(maps.Values(own)), true) {
		return test, false, errors.New(
			"the conversation has no intent that can be sent again: there was none, or it was erased, cut short, or " +
				"stopped by its key or token")
	}
	if script.Unreadable > 0 {
		test.Doubts = append(test.Doubts,
			fmt.Sprintf("%d intent(s) are left out: erased, cut short, or stopped by their key or token",
				script.Unreadable))
	}
	body, err := script.scenario("incident "+correlation, own).YAML()
	if err != nil {
		return test, false, err
	}
	test.YAML = append([]byte("# From the audit log, so it holds members' data. Each step expects what was recorded:\n"+
		"# change those that should have gone otherwise, and then the policy.\n"), body...)
	if p == nil {
		return test, false, nil
	}
	file, err := scenario.Parse("the test", test.YAML)
	if err != nil {
		return test, false, err
	}
	results, err := file.Run(ctx, p)
	if err == nil && results[0].Verdict != scenario.Pass {
		test.Doubts = append(test.Doubts, "this policy does not decide as the record says: "+results[0].Message)
		return test, false, nil
	}
	return test, true, err
}

// scenario leaves out what a reader does not need: unused IDs, the only agent's name, and fractions of seconds.
func (s *Script) scenario(name string, own map[string]bool) *scenario.File {
	used, agents := map[string]bool{}, map[string]bool{}
	for _, e := range s.events {
		step := e.step
		used[cmp.Or(step.Approve, step.Reject, step.Poll, step.Settle)], used[step.Revoke] = true, true
	}
	now := s.events[0].at.UTC().Truncate(time.Second)
	test := scenario.Scenario{Name: name, Start: now}
	for _, e := range s.events {
		step := e.step
		agents[step.Agent] = true
		if e.needless || step.Revoke != "" && !agents[step.Revoke] {
			continue
		}
		if wait := e.at.Truncate(time.Second).Sub(now); wait > 0 {
			test.Steps, now = append(test.Steps, scenario.Step{Wait: wait}), now.Add(wait)
		}
		if !used[step.ID] {
			step.ID = ""
		}
		if !used[step.Agent] {
			step.Agent = ""
		}
		if step.Sends() && !own[e.intent] {
			step.Note = "in another conversation"
		}
		test.Steps = append(test.Steps, step)
	}
	file := s.file
	file.Scenarios = []scenario.Scenario{test}
	return &file
}
