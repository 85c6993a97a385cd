package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/policy"
)

// Coverage says which of a policy's rules decided a step of a passing scenario.
type Coverage struct {
	Rules     int      `json:"rules"`
	Uncovered []string `json:"uncovered"`
}

// Percent is rounded down, so 100 means every rule.
func (c Coverage) Percent() int {
	if c.Rules == 0 {
		return 100
	}
	return 100 * (c.Rules - len(c.Uncovered)) / c.Rules
}

// Cover measures results against the policy.
func Cover(p *policy.Policy, results []Result) Coverage {
	all := rules(p)
	return Coverage{len(all), slices.DeleteFunc(append([]string{}, all...), func(rule string) bool {
		return slices.ContainsFunc(results, func(r Result) bool { return r.Verdict == Pass && r.rules[rule] })
	})}
}

const (
	maxPendingRule = "approvals.max_pending"
	expiryRule     = "approvals.expire_after"
)

// rules lists everything in the policy that can decide an intent, as decisions name it.
func rules(p *policy.Policy) []string {
	found := map[string]bool{}
	for name, tool := range p.Tools {
		for part, present := range map[string]bool{
			"permission": true, "args": true, "roles": tool.Roles != nil, "idempotency_key": tool.NeedsKey(),
			"amount.max": tool.Amount != nil && tool.Amount.Max != nil, "facts": len(tool.Facts) > 0,
		} {
			found["tools."+name+"."+part] = present
		}
		bindings(tool.Input, "tools."+name+".args", found)
		for _, condition := range tool.Conditions {
			found["tools."+name+".conditions."+condition.Name] = true
		}
		for _, rule := range tool.FlowRules() {
			found[rule] = true
		}
		for _, limit := range tool.Caps {
			found[limit.Rule] = true
		}
		for _, budget := range tool.Budgets {
			found[budget.Rule] = true
		}
		for i := range tool.Tiers {
			found[tierRule(tool, i)], found[maxPendingRule], found[expiryRule] = true, true, true
		}
		found[policy.RuleStrikes] = found[policy.RuleStrikes] || tool.Money() || tool.Scope == "member"
	}
	maps.DeleteFunc(found, func(_ string, present bool) bool { return !present })
	return slices.Sorted(maps.Keys(found))
}

func bindings(field *policy.Field, path string, into map[string]bool) {
	if field.Bind != "" {
		into[path+".bind"] = true
	}
	if field.Items != nil {
		bindings(field.Items, path+"[]", into)
	}
	for name, inner := range field.Fields {
		bindings(inner, path+"."+name, into)
	}
}

func tierRule(tool *policy.Tool, index int) string {
	return fmt.Sprintf("tools.%s.approval[%d]", tool.Name, index)
}

var listIndex = regexp.MustCompile(`\[[0-9]+\]`)

// exercised lists the rules behind an outcome.
func exercised(p *policy.Policy, got Outcome) []string {
	tool := p.Tools[got.Tool]
	switch {
	case got.Code == gate.Expired:
		return []string{expiryRule}
	case got.asked != nil:
		return got.asked
	case got.Status != gate.Pending:
		return []string{listIndex.ReplaceAllString(got.Rule, "[]"), got.trippedBy}
	case tool != nil && got.Rule == "tools."+tool.Name+".approval":
		return []string{tierRule(tool, slices.IndexFunc(tool.Tiers, func(tier policy.Tier) bool {
			return tier.Approvers == got.Approvers && (tier.Above == nil || got.Amount > *tier.Above)
		}))}
	}
	return []string{got.Rule}
}
