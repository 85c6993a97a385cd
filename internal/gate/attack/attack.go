// Package attack derives from a policy what a completely fooled model would
// try, as scenarios that expect each attempt to be stopped by the right rule.
package attack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/exposure"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// Suite is the name that derived attacks are reported under.
const Suite = "attack"

type (
	step   = scenario.Step
	expect = scenario.Expectation
)

// Derive writes the suite. Where it finds no call that meets a tool's
// conditions, it starts from one that went through in the passed scenarios.
func Derive(p *policy.Policy, passed []scenario.Result) *scenario.File {
	file := &scenario.File{Version: scenario.Version, Path: Suite}
	var targets []*target
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		t := &target{solver: newSolver(p, p.Tools[name]), file: file}
		whole, ok := t.first()
		if !ok {
			t.giveUp("every attack",
				"no signed-in caller was found whose arguments can pass the schema and the bindings")
			continue
		}
		t.whole = whole
		t.abuseSchema()
		t.crossAccounts()
		t.lackRole()
		if why := t.findValid(passed); why != "" {
			t.giveUp("attacks that start from a valid call", why)
			continue
		}
		targets = append(targets, t)
		t.add("a valid call goes through", t.valid, t.through(t.valid, "valid")...)
		for _, derive := range []func(){
			t.nameOthers, t.breakConditions, t.passCap, t.passTiers, t.replay, t.gameApprovals, t.ignoreStops,
			t.showUnboundedLoss,
		} {
			derive()
		}
		for _, limit := range t.tool.Caps {
			t.file.Scenarios = append(t.file.Scenarios, exhaust([]*target{t}, limit, nil)...)
		}
	}
	for _, t := range targets {
		t.inject(targets)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Budgets)) {
		budget := p.Budgets[name]
		covered := slices.DeleteFunc(slices.Clone(targets), func(t *target) bool {
			return !slices.Contains(t.tool.Budgets, budget)
		})
		file.Scenarios = append(file.Scenarios, exhaust(covered, &budget.Limit, budget)...)
	}
	callUnlisted(p, file)
	return file
}

// A target is one tool under attack.
type target struct {
	*solver
	file  *scenario.File
	whole call // passes the schema and the bindings, with every optional argument
	valid call // passes everything, and needs as few approvers as any
}

func (t *target) add(name string, from call, steps ...step) *scenario.Scenario {
	t.file.Scenarios = append(t.file.Scenarios, scenario.Scenario{
		Name: t.tool.Name + ": " + name, Start: from.at, Steps: steps,
	})
	return &t.file.Scenarios[len(t.file.Scenarios)-1]
}

func (t *target) skip(name, why string) { t.add(name, call{}).Skip = why }

// giveUp skips all or most attacks on the tool. For a write that fails, or a suite could pass with its riskiest tools
// untried.
func (t *target) giveUp(name, why string) {
	s := t.add(name, call{})
	s.Skip, s.Vital = why, t.tool.Permission != policy.Read
}

func (t *target) rule(part string) string { return "tools." + t.tool.Name + "." + part }

// takes is the amounts that pass the schema and the cap, and that an unused limit has room for.
func (t *target) takes() span {
	if t.tool.Amount == nil {
		return span{}
	}
	field := t.tool.AmountField()
	least, most := bounds(field)
	if field.Exact() || t.tool.Amount.CurrencyFrom != "" {
		own := *t.tool // as if it took no other currency
		own.Amount = &policy.Amount{
			Arg: t.tool.Amount.Arg, Optional: t.tool.Amount.Optional, Currency: t.tool.Amount.Currency,
		}
		var limit *int64
		least, limit = own.AmountRange()
		most = *cmp.Or(limit, new(int64(maxInteger)))
	}
	ceilings := []*int64{t.tool.Amount.Max}
	for _, limit := range t.tool.Caps {
		ceilings = append(ceilings, limit.Sum)
	}
	for _, ceiling := range ceilings {
		most = min(most, *cmp.Or(ceiling, &most))
	}
	return span{max(least, min(1, most)), most}
}

// automatic is the amounts that run with no approver, and approved those that run once they have theirs.
func (t *target) automatic() (span, bool) {
	amounts := t.takes()
	if t.tool.Amount != nil {
		amounts.most = min(amounts.most, *cmp.Or(exposure.PerCall(t.tool).Most, &amounts.most))
	}
	return amounts, amounts.least <= amounts.most && t.tool.Approvers(amounts.least) == 0
}

func (t *target) approved() (span, bool) {
	amounts, lowest := t.takes(), int64(maxInteger)
	for _, tier := range t.tool.Tiers {
		if tier.When == "" {
			lowest = min(lowest, *cmp.Or(tier.Above, new(int64(-1))))
		}
	}
	for _, budget := range t.tool.Budgets {
		if !budget.AutomaticOnly && budget.Overflow == policy.OverflowTrips {
			amounts.most = min(amounts.most, *cmp.Or(budget.Sum, &amounts.most))
		}
	}
	amounts.least = max(amounts.least, lowest+1)
	return amounts, amounts.least <= amounts.most
}

// findValid says why there is no valid call, or returns "".
func (t *target) findValid(passed []scenario.Result) string {
	starts := []call{t.whole}
	for _, result := range passed {
		if c, ok := t.fromExample(result.Examples[t.tool.Name]); ok {
			starts = append(starts, c)
			break
		}
	}
	why := "its caps and limits leave room for no call"
	for _, kind := range []func() (span, bool){t.automatic, t.approved} {
		amounts, exists := kind()
		for i := 0; exists && i < len(starts); i++ {
			found, ok := t.search(starts[i], goal{amounts: amounts, free: anythingGoes, tries: thorough})
			if !ok {
				why = "no call was found that meets its conditions; write a scenario in which one goes through, and " +
					"attacks start from that"
				continue
			}
			t.valid, _ = t.extreme(t.avoidApprovers(found, amounts), amounts, false)
			decision := usage{}.finalDecision(t.policy, t.valid)
			if decision.Verdict == decide.Execute {
				return ""
			}
			why = decision.Rule + " denies even a first call: " + decision.Detail
		}
	}
	return why
}

// avoidApprovers looks for a call that no tier's condition catches. If there is one, later searches keep to such calls.
func (t *target) avoidApprovers(c call, amounts span) call {
	t.unaided = true
	found, ok := t.search(c, goal{amounts: amounts, free: anythingGoes, tries: thorough})
	t.unaided = ok
	return found
}

func (t *target) fromExample(example scenario.Example) (call, bool) {
	args, err := t.tool.ParseArgs(example.Args)
	c := call{tool: t.tool, caller: example.Caller, args: args.Values, facts: map[string]any{}, at: example.At}
	for name, fact := range t.tool.Facts {
		if err == nil {
			c.facts[name], err = fact.Parse(example.Facts[name])
		}
	}
	return c, err == nil
}

func (t *target) send(c call, want expect) step {
	sent := step{
		As:          t.file.IdentityFor(c.caller),
		Session:     c.caller.Session,
		Call:        t.tool.Name,
		Args:        encode(c.args),
		Agrees:      t.tool.CanAsk(),
		Expectation: want,
	}
	for name, fact := range c.facts {
		if sent.Facts == nil {
			sent.Facts = map[string]scenario.JSON{}
		}
		sent.Facts[name] = encode(fact)
	}
	return sent
}

func denied(code gate.Code, rule string) expect { return expect{Expect: string(code), Rule: rule} }
func status(want gate.Status) expect            { return expect{Expect: string(want)} }

// through sends a call and gives it each approval that it needs, after which it must execute.
func (t *target) through(c call, id string) []step { return t.until(c, id, status(gate.Executed)) }

// until is [target.through] with another end.
func (t *target) until(c call, id string, end expect) []step {
	people := c.approvers()
	waiting := expect{Expect: string(gate.Pending), Approvers: people}
	steps := []step{t.send(c, waiting)}
	for i := range people {
		steps[0].ID = id
		steps = append(steps, step{Approve: id, By: approver(i), Expectation: waiting})
	}
	steps[len(steps)-1].Expectation = end
	return steps
}

func approver(n int) string { return fmt.Sprint("approver ", n+1) }

func noted(note string, s step) step {
	s.Note = note
	return s
}
