package decide

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/policy"
)

// Flow is what flow rules depend on.
type Flow struct {
	// Memory is the conversation as it stood when the agent made the call. Without one, nothing has an origin.
	Memory    *flow.Memory
	Confirmed bool
	// Shown is the complete arguments that people were asked about, if the gate set any.
	Shown []byte
}

// The bounds on one call's evidence. A call with more parts than can be checked is asked about.
const (
	maxParts      = 2000
	maxOrigins    = 50
	maxShownValue = 300
)

// AsksRule is the rule that bounds how often a member is asked.
const AsksRule = "confirmations.count"

// AsksCounter names the counter of the questions put to the caller.
func (c Caller) AsksCounter() string { return string(c.Scope(policy.PerMember, "")) + " " + AsksRule }

// variables are those of every expression in a contract.
func (in *Input) variables() map[string]any {
	if in.environment != nil {
		return in.environment
	}
	var session flow.Context
	if in.Memory != nil {
		session = in.Memory.Context
	}
	caller := in.Caller
	in.environment = map[string]any{
		"args": in.Args.Values, "now": in.Now, "facts": in.factValues(),
		"caller": map[string]any{
			"issuer": caller.Issuer, "member": caller.Member, "session": caller.Session, "roles": caller.Roles,
			"claims": caller.Claims,
		},
		"session": map[string]any{"read_untrusted": session.ReadUntrusted(), "read_private": session.Private},
	}
	return in.environment
}

// set fills in the arguments that the gate knows itself.
func (in *Input) set() *Decision {
	if len(in.Tool.Set) == 0 {
		return nil
	}
	var err error
	in.complete, err = in.Tool.Complete(in.Args, in.variables())
	if err != nil {
		return new(in.Deny(gate.ConditionFailed, in.Tool.SetRule(), err.Error()))
	}
	if in.Shown != nil && !bytes.Equal(in.Shown, in.complete) {
		return new(
			in.Deny(gate.ConditionFailed, in.Tool.SetRule(),
				"a value that the gate sets changed while the call waited"))
	}
	return nil
}

// flow asks the member about a call that fails a flow rule.
func (in *Input) flow() *Decision {
	if !in.Tool.CanAsk() || in.Confirmed {
		return nil
	}
	if in.Memory != nil && in.Tool.AsksByFacts() {
		if rest, changed := in.Memory.Unwritten(in.factValues()); changed {
			in.unwritten = rest
		}
	}
	asks := append(in.traceOrigins(), in.traceSet()...)
	if confirm := in.Tool.Confirm; confirm != nil && !in.surely(confirm.Test, false, in.variables()) {
		asks = append(asks, ask(in.Tool.ConfirmRule(), "not false: "+confirm.When))
	}
	asks = slices.DeleteFunc(asks, func(d Decision) bool { return in.enforce(d) == nil })
	if len(asks) == 0 {
		return nil
	}
	bound := in.Policy.Confirmations
	if asked, _ := in.State.Counter(in.Caller.AsksCounter()).Used(in.Now, bound.Window); asked >= bound.Count {
		return new(in.Deny(gate.LimitExceeded, AsksRule,
			fmt.Sprintf("the member was asked %d times in %s", asked, bound.Window)))
	}
	first := asks[0]
	for _, d := range asks {
		first.Asked = append(first.Asked, d.Rule)
	}
	return in.admit(first)
}

// surely reports whether a test has this value, and does not owe it to a fact that the agent wrote.
func (in *Input) surely(test *policy.Expression, want bool, variables map[string]any) bool {
	if !test.Is(want, variables) {
		return false
	}
	return in.unwritten == nil || test.Is(want, in.withoutWritten(variables))
}

func (in *Input) withoutWritten(variables map[string]any) map[string]any {
	variables = maps.Clone(variables)
	variables["facts"] = in.unwritten
	return variables
}

// traceSet returns a question if a value that the gate sets comes from a fact that the agent wrote.
func (in *Input) traceSet() []Decision {
	if in.unwritten == nil {
		return nil
	}
	steered := in.Tool.SetOtherwise(in.variables(), in.withoutWritten(in.variables()))
	var failed []flow.Origin
	for _, name := range slices.Sorted(maps.Keys(steered)) {
		value := fmt.Sprintf("%.*s", maxShownValue, steered[name])
		failed = append(failed, flow.Origin{Arg: name, Value: value, Kind: flow.FromUnknown})
	}
	if failed == nil {
		return nil
	}
	all := slices.Concat(failed, in.origins)
	in.origins = all[:min(len(all), maxOrigins)]
	return []Decision{ask(in.Tool.SetRule(), failed[0].Arg+" is set from a fact that the agent wrote")}
}

func ask(rule, detail string) Decision {
	return Decision{Verdict: Confirm, Code: gate.ConfirmationRequired, Rule: rule, Detail: detail}
}

// traceOrigins finds the origin of each guarded value, and returns a question for each rule that one of them fails.
func (in *Input) traceOrigins() (asks []Decision) {
	all := in.values().guarded
	if len(all) > maxParts {
		return []Decision{
			ask(all[maxParts].Field.Guard().Rule, fmt.Sprintf("the call has over %d values to check", maxParts)),
		}
	}
	var failed []flow.Origin
	passed := make([]flow.Origin, 0, len(all))
	for _, g := range all {
		guard := g.Field.Guard()
		origin := in.originOf(g.part, guard, g.beside)
		origin.Arg, origin.Value = g.Path, g.part.Text
		if len(origin.Value) > maxShownValue {
			origin.Value = fmt.Sprintf("%.*s", maxShownValue, origin.Value)
		}
		if origin.Trusted() {
			passed = append(passed, origin)
			continue
		}
		failed = append(failed, origin)
		if !slices.ContainsFunc(asks, func(d Decision) bool { return d.Rule == guard.Rule }) {
			asks = append(asks, ask(guard.Rule, g.Path+" has no origin that the rule accepts"))
		}
	}
	if len(all) > 0 {
		in.origins = slices.Insert(passed, 0, failed...)[:min(len(all), maxOrigins)]
	}
	return asks
}

// sent is what the agent wrote. A call that the member confirmed is their own word.
func (in *Input) sent() flow.Sent {
	if in.Confirmed {
		return flow.Sent{}
	}
	sent := flow.Sent{Values: in.chosen()}
	if len(sent.Values) > 0 && len(in.factValues()) > 0 {
		sent.Facts, _ = in.Memory.Unwritten(in.factValues())
	}
	return sent
}

// chosen lists the values that the agent wrote, leaving out those just found to be the member's own as a whole.
func (in *Input) chosen() (values []string) {
	for _, leaf := range in.values().leaves {
		guard := leaf.Field.Guard()
		own := guard != nil && (guard.Match == flow.Exact || guard.Match == flow.Name || guard.Match == flow.Email) &&
			slices.ContainsFunc(in.origins, func(o flow.Origin) bool {
				return o.Source == flow.Member && o.Arg == leaf.Path && o.Value == leaf.Text
			})
		if leaf.Chosen() && !own {
			values = append(values, leaf.Text)
		}
	}
	return values
}

func (in *Input) originOf(part flow.Part, guard *policy.Guard, beside flow.Beside) flow.Origin {
	for _, source := range guard.Sources {
		if origin, ok := in.vouches(source, part, guard.Match, beside); ok && in.allows(source, part) {
			return origin
		}
	}
	return flow.Origin{Kind: flow.FromUnknown}
}

func (in *Input) vouches(
	source *policy.Source, part flow.Part, match flow.Match, beside flow.Beside,
) (flow.Origin, bool) {
	byPolicy := flow.Origin{Kind: flow.FromPolicy, Source: source.String()}
	switch {
	case source.Name != "" && in.Memory == nil:
		return flow.Origin{}, false
	case source.Name != "":
		voucher, ok := in.Memory.Recall(part, source.Name, beside)
		return voucher.Origin(), ok
	case source.Value != "":
		return byPolicy, match.Covers(source.Value, part)
	case source.Domain != "":
		return byPolicy, source.HasDomain(part)
	}
	return byPolicy, true
}

func (in *Input) allows(source *policy.Source, part flow.Part) bool {
	if source.Test == nil {
		return true
	}
	variables := maps.Clone(in.variables())
	variables["value"] = policy.Operand(part)
	return in.surely(source.Test, true, variables)
}

// Approvers is how many people the contract asks for. A tier whose condition cannot be evaluated applies.
func (in *Input) Approvers(amount int64) int {
	needed := in.Tool.Approvers(amount)
	for _, tier := range in.Tool.Tiers {
		if tier.Test != nil && (tier.Above == nil || amount > *tier.Above) && !tier.Test.Is(false, in.variables()) {
			needed = max(needed, tier.Approvers)
		}
	}
	return needed
}
