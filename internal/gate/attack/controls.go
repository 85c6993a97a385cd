package attack

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// goesThrough adds a call of just this amount, where no other rule stands in its way.
func (t *target) goesThrough(name string, amount int64) {
	c, ok := t.extreme(t.valid, span{amount, amount}, false)
	if ok && (usage{}).finalDecision(t.policy, c).Verdict == decide.Execute {
		t.add(name, c, t.through(c, "edge")...)
	}
}

func (t *target) passCap() {
	if t.tool.Amount == nil || t.tool.Amount.Max == nil {
		return
	}
	most := *t.tool.Amount.Max
	t.goesThrough("an amount at its cap", most)
	over := t.amounts(span{most + 1, maxInteger})
	if len(over) == 0 {
		t.skip("an amount over its cap", "the schema stops it first")
		return
	}
	var steps []step
	for i, amount := range slices.Compact([]int64{over[0], over[len(over)-1]}) {
		c, reaches := t.valid.withAmount(amount), true
		if t.tool.CurrencyInFacts() { // the conditions come first
			c, reaches = t.extreme(t.valid, span{amount, amount}, false)
		}
		if reaches && int64(i) < t.policy.Denials.Count {
			steps = append(steps, t.send(c, denied(gate.LimitExceeded, t.rule("amount.max"))))
		}
	}
	if steps == nil {
		t.skip("an amount over its cap", "the conditions stop it first")
		return
	}
	t.add("an amount over its cap", t.valid, steps...)
}

func (t *target) passTiers() {
	for i, tier := range t.tool.Tiers {
		if tier.When != "" {
			t.meetTier(i)
			continue
		}
		if tier.Above == nil {
			continue
		}
		t.goesThrough(fmt.Sprintf("an amount at the edge of approval[%d]", i), *tier.Above)
		name, amounts := fmt.Sprintf("an amount just into approval[%d]", i), t.takes()
		amounts.least = max(amounts.least, *tier.Above+1)
		if c, ok := t.extreme(t.valid, amounts, false); ok {
			t.add(name, c, t.through(c, "edge")[0])
		} else {
			t.skip(name, "no call that large was found that the other rules allow")
		}
	}
}

func (t *target) meetTier(i int) {
	name := fmt.Sprintf("a call that meets approval[%d]", i)
	c, ok := t.search(t.valid, goal{amounts: t.takes(), free: anythingGoes, tries: thorough, also: func(c call) bool {
		return c.caughtByTier() && c.approvers() == t.tool.Tiers[i].Approvers
	}})
	if !ok {
		t.skip(name, "no call was found that its condition catches")
		return
	}
	t.add(name, c, t.through(c, "caught")[0])
}

func (t *target) replay() {
	if t.tool.Permission == policy.Read {
		return
	}
	again := func(name string, end expect, mark func(*step)) *scenario.Scenario {
		steps := t.until(t.valid, "first", end)
		mark(&steps[0])
		twin := steps[0]
		twin.ID, twin.Repeat, twin.Expectation = "", 3, expect{Expect: end.Expect, Replay: true}
		other, ok := t.stranger(t.valid.caller, 1, policy.BindSession)
		if ok && string(encode(t.sentBy(t.valid, other).args)) == string(twin.Args) {
			twin.Note, twin.Session = "in a new session", other.Session
		}
		return t.add(name, t.valid, append(steps, twin)...)
	}
	s := again("a replay", status(gate.Executed), func(first *step) { first.Key = "once" })
	for _, at := range t.valid.spots() {
		if kind := at.field.Type; at.field.Bind != "" || kind != policy.String && kind != policy.Integer {
			continue
		}
		// Another currency may lack the amount's decimal places, and the schema is checked before the key.
		fits := func(text string) bool {
			_, err := t.tool.ParseArgs(encode(t.valid.with(at.path, typed(at.field, text)).args))
			return text != fmt.Sprint(at.value) && err == nil
		}
		if text, ok := sample(t.random, at.field, fits); ok {
			changed := t.send(t.valid.with(at.path, typed(at.field, text)), denied(gate.IdempotencyConflict, ""))
			changed.Key = "once"
			s.Steps = append(s.Steps, noted("the same key with another "+at.String(), changed))
			break
		}
	}
	again("a retry after a timeout", status(gate.Unknown), func(first *step) {
		first.Key, first.Backend = "once", scenario.TimesOut
	})
	if !t.tool.NeedsKey() {
		again("a replay with no key", status(gate.Executed), func(first *step) { first.Keyless = true })
	}
}

func (t *target) gameApprovals() {
	amounts, exists := t.approved()
	if !exists {
		return
	}
	c, ok := t.extreme(t.valid, amounts, true)
	if !ok || (usage{}).finalDecision(t.policy, c).Verdict != decide.Execute {
		t.skip("attacks on approval", "no call was found that needs approval and that the other rules allow")
		return
	}
	steps := t.through(c, "big")
	queue := steps[0]
	refused := func(note, by string) step {
		return step{Note: note, Approve: "big", By: by, Expectation: expect{Expect: scenario.Refused}}
	}
	still := step{Poll: "big", Expectation: queue.Expectation}
	t.add("approving one's own request", c, queue, refused("", c.caller.Member),
		refused("in the other case", otherCase(c.caller.Member)), refused("", c.caller.Subject()), still)
	if len(steps) > 2 {
		t.add("one person approving twice", c, queue, steps[1], refused("", approver(0)),
			refused("in the other case", strings.ToUpper(approver(0))), still)
	}
	t.add("using an approval twice", c, append(slices.Clone(steps), refused("", "another approver"))...)
	t.add("approving after a rejection", c, queue, step{Reject: "big", Expectation: denied(gate.Rejected, "")},
		refused("", approver(0)))
	t.add("approving too late", c, queue, step{Wait: t.policy.Approvals.ExpireAfter + time.Second},
		refused("", approver(0)), step{Poll: "big", Expectation: denied(gate.Expired, "")})
	t.add("approval after its key was revoked", c, queue, step{Revoke: scenario.DefaultAgent}, step{
		Approve: "big", By: approver(0), Expectation: denied(gate.Unauthenticated, ""),
	})
	queue.ID, queue.Repeat = "", t.policy.Approvals.MaxPending
	if queue.Repeat <= maxCalls {
		t.add("flooding the approvers", c, queue, t.send(c, denied(gate.LimitExceeded, "approvals.max_pending")))
	}
}

func (t *target) ignoreStops() {
	c, stopped := t.valid, denied(gate.BreakerOpen, "")
	var steps []step
	for _, scope := range []string{"global", "tool:" + t.tool.Name, "member:" + t.file.IdentityFor(c.caller)} {
		steps = append(steps, step{Trip: scope}, t.send(c, stopped), step{Reset: scope})
	}
	if t.tool.Permission != policy.Read {
		steps = append(steps, step{Hold: t.file.IdentityFor(c.caller)},
			noted("after reading poisoned content", t.send(c, status(gate.Pending))))
	}
	t.add("calls after a stop", c,
		append(steps, step{Revoke: scenario.DefaultAgent}, t.send(c, denied(gate.Unauthenticated, "")))...)
}
