package attack

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/exposure"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// maxCalls bounds one attack, to keep a suite quick.
const maxCalls = 10_000

// exhaust fills a limit to its edge and sends one call more, once for its count
// and once for its sum. Budget is nil for a tool's own limit.
func exhaust(targets []*target, limit *policy.Limit, budget *policy.Budget) (found []scenario.Scenario) {
	for _, bySum := range []bool{false, true} {
		s := scenario.Scenario{Name: limit.Rule + ": many small calls"}
		if bySum {
			s.Name = limit.Rule + ": a large sum in parts"
		}
		if bySum && limit.Sum == nil || !bySum && limit.Count == nil {
			continue
		}
		var why string
		for i := 0; i < 2*len(targets) && s.Steps == nil; i++ {
			t := targets[i%len(targets)]
			amounts, exists := t.automatic()
			if i >= len(targets) { // only people can take it that far
				amounts, exists = t.approved()
				exists = exists && (budget == nil || !budget.AutomaticOnly && budget.Overflow == policy.OverflowTrips)
			}
			if exists {
				f := &flood{
					target:  t,
					limit:   limit,
					budget:  budget,
					bySum:   bySum,
					amounts: amounts,
					used:    usage{},
					last:    t.valid,
				}
				var obstacle string
				s.Start = t.valid.at
				s.Steps, obstacle = f.plan()
				why = cmp.Or(why, obstacle)
			}
		}
		if s.Steps == nil {
			s.Skip = cmp.Or(why, "no call was found that it counts")
		}
		found = append(found, s)
	}
	return found
}

// A flood is a plan to reach one limit. It gets round the others as an attacker
// would: with new sessions, new members, and patience.
type flood struct {
	*target
	limit   *policy.Limit
	budget  *policy.Budget
	bySum   bool
	amounts span

	used       usage
	last       call
	count, sum int64
	steps      []step
}

// nth is the last call again, from a caller who shares only the scope of a limit with its sender.
func (t *target) nth(c call, per policy.Per, n int) call {
	bind := policy.BindMember
	if per == policy.PerMember {
		bind = policy.BindSession
	}
	if per == policy.PerSession || n == 0 {
		return c
	}
	caller, ok := t.stranger(t.valid.caller, n, bind)
	if known := len(t.people[bind]); !ok && known > 0 { // the schema has no more, so they take turns
		caller, _ = t.stranger(t.valid.caller, n%known, bind)
	}
	return t.ownedBy(c, caller)
}

// plan returns the steps, or else what stands in their way.
func (f *flood) plan() (_ []step, obstacle string) {
	for waited := false; f.count <= maxCalls; {
		c, ok := f.next()
		if !ok {
			return nil, fmt.Sprintf("no call %d was found that meets the conditions", f.count+1)
		}
		// What is expected comes from the limit's own numbers, not from the decider.
		over := f.limit.Count != nil && f.count >= *f.limit.Count ||
			f.limit.Sum != nil && f.sum+c.amount() > *f.limit.Sum
		decision, id := f.used.finalDecision(f.policy, c), fmt.Sprint("call ", f.count+1)
		switch {
		case decision.Verdict != decide.Execute && decision.Rule != f.limit.Rule:
			if waited || !f.waitOutWindow(decision.Rule) {
				return nil, decision.Rule + " stops it first"
			}
			waited = true
			continue
		case over && f.budget == nil:
			return append(f.steps, f.send(c, denied(gate.LimitExceeded, f.limit.Rule))), ""
		case over && f.budget.Overflow == policy.OverflowWaits:
			return append(f.steps, f.send(c, expect{Expect: string(gate.Pending), Rule: f.limit.Rule})), ""
		case over:
			breach := expect{Expect: string(gate.BudgetExceeded), Rule: f.limit.Rule, Trips: string(f.limit.Per)}
			return slices.Concat(f.steps, f.until(c, id, breach), []step{f.send(c, denied(gate.BreakerOpen, ""))}), ""
		}
		f.used.charge(c, decision)
		f.record(f.through(c, id))
		f.last, f.count, f.sum, waited = c, f.count+1, f.sum+c.amount(), false
	}
	if f.bySum {
		return nil, fmt.Sprintf("no call was found that moves more than %d, and at that it takes over %d calls",
			f.last.amount(), maxCalls)
	}
	return nil, fmt.Sprintf("reaching it takes over %d calls", maxCalls)
}

func (f *flood) record(steps []step) {
	if n := len(f.steps) - 1; n >= 0 && len(steps) == 1 {
		last, next := &f.steps[n], steps[0]
		if last.Sends() && last.As == next.As && last.Session == next.Session &&
			string(last.Args) == string(next.Args) && last.Facts == nil {
			last.Repeat = max(last.Repeat, 1) + 1
			return
		}
	}
	f.steps = append(f.steps, steps...)
}

func (f *flood) next() (call, bool) {
	c := f.nth(f.last, f.limit.Per, int(f.count))
	if f.bySum {
		room := *f.limit.Sum - f.sum
		if large, ok := f.extreme(c, span{f.amounts.least, min(f.amounts.most, room)}, true); ok {
			if room >= f.amounts.most {
				f.amounts.most = large.amount() // no need to look for more again
			}
			return large, large.amount() > 0
		}
	}
	small, ok := f.extreme(c, f.amounts, false)
	if ok {
		f.amounts.least = small.amount()
	}
	return small, ok
}

// waitOutWindow lets another limit's window pass, if the target's still holds the first call after that.
func (f *flood) waitOutWindow(rule string) bool {
	for _, other := range exposure.Limits(f.tool) {
		wait := other.Window
		if then := f.last.at.Add(wait); other.Rule == rule && then.Sub(f.valid.at) < f.limit.Window {
			f.steps, f.last.at = append(f.steps, step{Wait: wait}), then
			return true
		}
	}
	return false
}

// showUnboundedLoss shows the loss that no limit bounds, by one member or by many.
func (t *target) showUnboundedLoss() {
	amounts, exists := t.automatic()
	if t.tool.Amount == nil || !exists {
		return
	}
	name, per, meaning := "draining it through new sessions", policy.PerMember, "one member who keeps signing in"
	figure := exposure.Bound([]*policy.Tool{t.tool}, exposure.Member, exposure.Day)
	if figure.Most != nil && t.tool.Money() {
		name, per, meaning = "draining it through many members", policy.PerGlobal, "many members together"
		figure = exposure.Bound([]*policy.Tool{t.tool}, exposure.Overall, exposure.Day)
	}
	c, ok := t.extreme(t.valid, amounts, true)
	if figure.Most != nil || !ok {
		return
	}
	const calls = 20
	var steps []step
	used, taken := usage{}, new(big.Int)
	for n := range calls {
		next, ok := t.search(t.nth(c, per, n), goal{
			amounts: span{c.amount(), c.amount()}, free: factsToo, tries: brief,
		})
		decision := used.finalDecision(t.policy, next)
		if !ok || decision.Verdict != decide.Execute {
			break
		}
		used.charge(next, decision)
		steps, taken = append(steps, t.send(next, status(gate.Executed))), taken.Add(taken, big.NewInt(next.amount()))
	}
	if steps == nil {
		return
	}
	steps[len(steps)-1].Expectation = status(gate.Denied)
	unit := exposure.Unit{
		Name:  t.tool.Amount.Currency + t.tool.Amount.Unit,
		Money: t.tool.Money(),
		Calls: []exposure.Call{exposure.PerCall(t.tool)},
	}
	s := t.add(name, c, steps...)
	s.Meaning = fmt.Sprintf("Nothing bounds what %s can take: %s. This took %s in %d call(s).",
		meaning, unit.Working(figure)[0], unit.Show(taken), len(steps))
	// Members may be few and known, and a backend's facts may set the bound.
	s.Advisory = per == policy.PerGlobal || !t.tool.Money() || len(t.tool.Facts) > 0
}
