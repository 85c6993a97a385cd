package exposure

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/gate/policy"
)

// Warnings lists what is valid in a policy and probably not meant: money with no bound, and rules that can never
// decide.
func Warnings(p *policy.Policy) []string {
	warnings := []string{}
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if len(p.Observe) > 0 {
		warn("OBSERVE MODE: these rules let through what they would deny or hold: %s", strings.Join(p.Observe, ", "))
	}
	if len(p.Issuers) == 0 {
		warn("there are no issuers, so nobody can sign in except under --dev")
	}
	if len(p.Tools) == 0 {
		warn("there are no tools, so every call is denied")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		tool := p.Tools[name]
		if tool.Amount == nil {
			continue
		}
		switch alone := []*policy.Tool{tool}; {
		case !tool.Money():
		case Bound(alone, Member, Day).Most == nil:
			warn("nothing bounds what one member can take through %s with no approval; see `interlock exposure`", name)
		case Bound(alone, Overall, Day).Most == nil:
			warn("nothing bounds what many members can take through %s with no approval; see `interlock exposure`",
				name)
		}
		if codes := currenciesWithNoRate(tool); len(codes) > 0 {
			warn("every call to %s in %s is denied, until its amount has `rates` for them", name,
				strings.Join(codes, ", "))
		}
		_, schemaMax := tool.AmountRange()
		for i, tier := range tool.Tiers {
			for _, most := range []*int64{tool.Amount.Max, schemaMax} {
				if tier.Above != nil && most != nil && *tier.Above >= *most {
					warn("tools.%s.approval[%d] never applies, since no amount above %d is allowed", name, i, *most)
					break
				}
			}
		}
	}
	return append(warnings, warnOfUntrustedValues(p)...)
}

// currenciesWithNoRate are those that a call may name, and that the contract cannot count.
func currenciesWithNoRate(tool *policy.Tool) []string {
	field := tool.CurrencyField()
	if field == nil {
		return nil
	}
	counted := append(slices.Collect(maps.Keys(tool.Amount.Rates)), tool.Amount.Currency)
	return slices.DeleteFunc(slices.Clone(field.Enum), func(code string) bool {
		return slices.ContainsFunc(counted, func(known string) bool { return strings.EqualFold(known, code) })
	})
}
