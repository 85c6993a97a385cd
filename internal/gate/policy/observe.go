package policy

import (
	"maps"
	"slices"
	"strings"
)

// ObserveAll stands for every rule that can be observed.
const ObserveAll = "all"

// Observes reports whether one of the tool's rules, or a budget over it, only records what it would have done.
func (t *Tool) Observes(rule string) bool {
	own := "tools." + t.Name
	return slices.ContainsFunc(t.observe, func(listed string) bool {
		return listed == ObserveAll || listed == rule || listed == own && strings.HasPrefix(rule, own+".")
	})
}

// observable lists the tool's rules that can be observed. Identity and the schema never can.
func (t *Tool) observable() []string {
	own := "tools." + t.Name
	rules := []string{own}
	if t.Amount != nil && t.Amount.Max != nil {
		rules = append(rules, own+".amount.max")
	}
	if len(t.Tiers) > 0 {
		rules = append(rules, own+".approval")
	}
	rules = append(rules, t.FlowRules()...)
	for _, limit := range t.Caps {
		rules = append(rules, limit.Rule)
	}
	for _, condition := range t.Conditions {
		if condition != nil && !condition.Binding {
			rules = append(rules, own+".conditions."+condition.Name)
		}
	}
	return rules
}

func (l *loader) observe(at place) {
	p := l.policy
	known := []string{ObserveAll}
	for _, name := range slices.Sorted(maps.Keys(p.Budgets)) {
		known = append(known, budgetRules+name)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		if tool := p.Tools[name]; tool != nil {
			tool.observe = p.Observe
			known = append(known, tool.observable()...)
		}
	}
	for i, rule := range p.Observe {
		if strings.EqualFold(rule, ObserveAll) {
			p.Observe[i] = ObserveAll
		}
		l.require(slices.Contains(known, p.Observe[i]), at.At(i), "%q is no rule that can be observed; these are: %s",
			rule, strings.Join(known, ", "))
	}
}
