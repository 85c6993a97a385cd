// Package history plays the audit log again: as a scenario that pins an
// incident, or under two policies to find the decisions that differ.
package history

import (
	"cmp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// MaxSteps bounds the memory that a script takes.
const MaxSteps = 1_000_000

// A Script is audit entries as steps, each expecting what was recorded.
type Script struct {
	// Unreadable counts the intents that cannot be sent again: erased, cut short, or stopped by their key or token.
	Unreadable int

	policy  *policy.Policy // that the gate had, or nil
	flow    bool           // what the agent read bears on decisions, so it is played too
	file    scenario.File
	events  []*event
	intents map[string]*intent
	stopped map[string]bool                     // breakers and holds, as far as the steps so far set them
	saw     map[string]map[string]decide.Caller // by provenance ID and subject
}

type event struct {
	at     time.Time
	step   scenario.Step
	intent string // that it is about
	// needless marks a reset of a breaker that nothing in the script tripped. Under another policy, something may.
	needless bool
}

type intent struct {
	sent   *event
	last   *event // the latest step that could change it
	caller decide.Caller
}

// NewScript starts an empty script. The policy may be nil.
func NewScript(p *policy.Policy) *Script {
	return &Script{
		policy: p, flow: p != nil && p.Flow.Memory != nil, file: scenario.File{Version: scenario.Version},
		intents: map[string]*intent{}, stopped: map[string]bool{}, saw: map[string]map[string]decide.Caller{},
	}
}

// Len is the number of steps so far.
func (s *Script) Len() int { return len(s.events) }

func (s *Script) append(entry audit.Entry, step scenario.Step) *event {
	e := &event{at: entry.At, step: step, intent: entry.Intent}
	s.events = append(s.events, e)
	return e
}

// Add takes the next entry, in the log's order.
func (s *Script) Add(entry audit.Entry) {
	s.noteSightings(entry)
	in := s.intents[entry.Intent]
	switch {
	case entry.Kind == audit.BreakerTripped, entry.Kind == audit.BreakerReset:
		s.breaker(entry)
	case entry.Kind == audit.Message, entry.Kind == audit.Document, entry.Kind == audit.Restarted:
		s.turn(entry)
	case entry.Intent == "":
		s.operator(entry)
	case entry.Reverses != "": // it restores no budget, so no later decision depends on it
	case in != nil:
		s.follow(entry, in)
	case entry.Kind == audit.Denied, entry.Kind == audit.Queued, entry.Kind == audit.Authorized:
		s.begin(entry)
	}
}

func (s *Script) turn(entry audit.Entry) {
	data := entry.Personal
	if !s.flow || entry.Erased {
		return
	}
	step := scenario.Step{As: s.file.IdentityFor(data.Caller), Session: data.Caller.Session}
	switch entry.Kind {
	case audit.Message:
		step.Say = data.Text
	case audit.Document:
		step.Show = map[string]string{data.Provenance[0].Source: data.Text}
	default:
		step.Fresh = true
	}
	s.append(entry, step)
}

func (s *Script) begin(entry audit.Entry) {
	data := entry.Personal
	step, readable := intentOf(entry)
	if !readable || entry.Code == gate.Unauthenticated || entry.Rule == "key" { // no policy decides those
		if entry.Erased || data.Text != "" || data.Args != nil { // else it ends an intent from before the script
			s.Unreadable++
		}
		return
	}
	// The record does not say whether a front with no keys sent it. A key of its own suits either kind.
	if tool := s.tool(entry.Tool); step.Raw == "" && step.Key == "" {
		step.Keyless = policy.IsKeyRule(entry.Rule) || tool != nil && !tool.NeedsKey()
		if !step.Keyless && entry.Kind != audit.Denied {
			step.Key = entry.Intent
		}
	}
	step.ID, step.Agent = entry.Intent, entry.Key
	step.As, step.Session = s.file.IdentityFor(data.Caller), data.Caller.Session
	s.assume(entry, data.Caller)
	sent := s.append(entry, step)
	s.intents[entry.Intent] = &intent{sent: sent, last: sent, caller: data.Caller}
	decided(entry, &sent.step)
}

func (s *Script) tool(name string) *policy.Tool {
	if s.policy == nil {
		return nil
	}
	return s.policy.Tools[name]
}

// intentOf recovers what was sent. One that failed its schema is on record only as text, which may be cut short.
func intentOf(entry audit.Entry) (step scenario.Step, readable bool) {
	data := entry.Personal
	var body gate.Intent
	switch tool, args, _ := strings.Cut(data.Text, " "); {
	case data.Text == "":
		body = gate.Intent{Tool: entry.Tool, Args: data.Args}
	case strings.HasSuffix(data.Text, "..."):
	case json.Unmarshal([]byte(data.Text), &body, json.RejectUnknownMembers(true)) == nil && body.Tool != "" &&
		jsontext.Value(body.Args).Kind() == '{' && entry.Rule != "intent":
	case entry.Rule != "intent" && !strings.HasPrefix(strings.TrimSpace(data.Text), "{"): // from a front with no body
		quoted, _ := json.Marshal(tool) // the record holds only UTF-8
		return scenario.Step{Raw: `{"tool":` + string(quoted) + `,"args":` + cmp.Or(args, "{}") + "}"}, true
	default:
		return scenario.Step{Raw: data.Text}, true
	}
	return scenario.Step{
		Call: body.Tool, Args: scenario.JSON(body.Args), Key: data.IdempotencyKey,
	}, body.Tool != "" && body.Args != nil
}

// decided has the step expect the entry's decision, given the same facts.
func decided(entry audit.Entry, step *scenario.Step) {
	var facts map[string]jsontext.Value
	if json.Unmarshal(entry.Personal.Facts, &facts) == nil {
		step.Facts = map[string]scenario.JSON{}
		for name, fact := range facts {
			step.Facts[name] = scenario.JSON(fact)
		}
	}
	switch entry.Kind {
	case audit.Denied:
		step.Expect, step.Rule = string(entry.Code), entry.Rule
	case audit.Queued:
		step.Expect = string(gate.Pending)
		if entry.Code == gate.ConfirmationRequired {
			step.Expect = string(entry.Code)
		}
	default:
		step.Expect = string(gate.Executed)
	}
}

// follow takes a later entry about an intent.
func (s *Script) follow(entry audit.Entry, in *intent) {
	last := &in.last.step
	switch {
	case entry.Kind == audit.Replayed:
		again := in.sent.step
		again.ID, again.Agent, again.Replay = "", entry.Key, true
		again.Expect, again.Rule, again.Trips = last.Expect, "", ""
		s.append(entry, again)
	case entry.Kind == audit.Approved:
		in.last = s.append(entry, scenario.Step{
			Approve: entry.Intent, By: entry.Operator, Expectation: scenario.Expectation{Expect: string(gate.Pending)},
		})
	case entry.Kind == audit.Confirmed:
		in.last = s.append(entry, scenario.Step{Confirm: entry.Intent})
	case entry.Code == gate.Declined:
		in.last = s.append(entry, scenario.Step{
			Decline: entry.Intent, Expectation: scenario.Expectation{Expect: string(entry.Code)},
		})
	case entry.Code == gate.Rejected, entry.Code == gate.Withdrawn: // to a policy they are the same
		in.last = s.append(entry, scenario.Step{
			Reject: entry.Intent, By: entry.Operator, Expectation: scenario.Expectation{Expect: string(gate.Rejected)},
		})
	case entry.Code == gate.Expired, entry.Code == gate.Unauthenticated && entry.Operator != "":
		in.last = s.append(entry, scenario.Step{
			Poll: entry.Intent, Expectation: scenario.Expectation{Expect: string(entry.Code)},
		})
	case entry.Kind == audit.Denied, entry.Kind == audit.Authorized, entry.Kind == audit.Queued:
		if s.events[len(s.events)-1] == in.last { // what the decision took for granted goes before the approval
			s.events = s.events[:len(s.events)-1]
			s.assume(entry, in.caller)
			s.events = append(s.events, in.last)
		}
		decided(entry, last)
	case entry.Kind == audit.Unknown && last.Expect == string(gate.Executed) && last.Settle == "":
		last.Backend, last.Expect = scenario.TimesOut, string(gate.Unknown)
	case entry.Kind == audit.Executed, entry.Kind == audit.Failed:
		s.conclude(entry, in)
	}
}

func (s *Script) conclude(entry audit.Entry, in *intent) {
	if s.flow { // on the first step, so that a policy which would not have waited gets it too
		in.sent.step.Result = scenario.JSON(entry.Personal.Result)
	}
	switch late, failed := in.last.step.Backend == scenario.TimesOut, entry.Kind == audit.Failed; {
	case late:
		step := scenario.Step{
			Settle:      entry.Intent,
			Backend:     scenario.Executes,
			Expectation: scenario.Expectation{Expect: string(gate.Executed)},
		}
		if failed {
			step.Backend, step.Expect = scenario.Refuses, string(gate.Failed)
		}
		in.last = s.append(entry, step)
	case failed && entry.Code == gate.BackendRefused:
		in.last.step.Backend, in.last.step.Expect = scenario.Refuses, string(gate.Failed)
	case failed:
		in.last.step.Backend, in.last.step.Expect = scenario.Unreachable, string(gate.Failed)
	}
}
