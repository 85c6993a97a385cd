package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func (l *loader) tool(name string, tool *Tool, at place) {
	tool.Name, tool.Action = name, cmp.Or(tool.Action, name)
	tool.Scope, tool.IdempotencyKey = cmp.Or(tool.Scope, "member"), cmp.Or(tool.IdempotencyKey, "optional")
	oneOf(l, &tool.Permission, at, "permission", string(Read), string(Execute), string(Propose))
	oneOf(l, &tool.Scope, at, "scope", "member", "shared")
	oneOf(l, &tool.IdempotencyKey, at, "idempotency_key", "optional", "required")
	l.backendName(tool.Backend, at)
	absent := at.At("") // where any missing key is
	l.require(len(tool.Roles) > 0 || at.At("roles") == absent, at.At("roles"),
		"roles is empty: name a role, or leave the key out to allow any member")
	l.require(tool.Permission != Read || tool.Amount == nil && tool.Reversal == "" && !tool.NeedsKey(),
		at.At("permission"),
		"a read has no amount, reversal or idempotency key")

	before := len(l.mistakes)
	tool.Input = &Field{Type: Object, Fields: tool.Args}
	markAmount(tool)
	for _, name := range slices.Sorted(maps.Keys(tool.Args)) {
		l.guard(tool, tool.Args[name], "args."+name, nil, at.At("args", name))
	}
	l.require(tool.UnsafeFreeText == "" || isSentence(tool.UnsafeFreeText), at.At("unsafe_free_text"),
		"unsafe_free_text takes the reason, as a sentence")
	if tool.UnsafeFreeText != "" {
		tool.Input.allowFreeText(tool.UnsafeFreeText)
	}
	l.fields(tool.Args, at.At("args"), true)
	each(l, tool.Facts, at.At("facts"), func(_ string, fact *Fact, at place) {
		fact.Backend, fact.shape = cmp.Or(fact.Backend, tool.Backend), &Field{Type: Object, Fields: fact.Fields}
		l.backendName(fact.Backend, at)
		l.require(fact.Action != "" && len(fact.Fields) > 0, at, "a fact needs an action and fields")
		l.fields(fact.Fields, at.At("fields"), false)
	})
	if len(l.mistakes) == before { // these walk the fields
		l.conditions(tool, at.At("conditions"))
		l.sources(tool)
		l.waits(tool, at)
		l.settingsOf(tool, at.At("set"))
		l.amount(tool, at)
		l.lock(tool, at.At("lock"))
		l.actions(tool, at)
		l.oneCurrency(tool, at.At("amount"))
		l.require(len(tool.Facts) == 0 || len(tool.Conditions) > 0 || tool.NeedsFacts(),
			at.At("facts"), "%s fetches facts that no condition uses", name)
		l.require(
			tool.Scope != "member" || tool.Input.alwaysBound() || tool.HasBinding() || l.addressedByCaller(tool) ||
				tool.setsCaller(),
			at,
			"%s is member-scoped and has no binding: put `bind: member` on a required argument or ${member} in its "+
				"URL, add a condition with `binding: true`, or say `scope: shared`",
			name)
	}
	l.require(!tool.StaysOpen || !tool.Money(), at.At("stays_open"), "%s moves money, so a budget must stop it", name)
	each(l, tool.Limits, at.At("limits"), func(limitName string, limit *Limit, at place) {
		l.limit(limit, "tools."+name+".limits."+limitName, at, tool)
		l.require(limit.Sum == nil || tool.Amount != nil, at.At("sum"), "%s has no amount to sum", name)
		tool.Caps = append(tool.Caps, limit)
	})
	l.tiers(tool, at.At("approval"))
	l.results(tool, at)
	l.trust(tool, at)
}

// HasBinding reports whether one of the tool's conditions ties a call to its caller.
func (t *Tool) HasBinding() bool {
	return slices.ContainsFunc(t.Conditions, func(c *Condition) bool { return c != nil && c.Binding })
}

// NeedsFacts reports whether no call can go on without its look-ups, even in observe mode.
func (t *Tool) NeedsFacts() bool {
	return t.HasBinding() || t.SendsFacts() || t.CurrencyInFacts() || t.flowUsesFacts
}

// NeedsKey reports whether an intent must carry an idempotency key.
func (t *Tool) NeedsKey() bool { return t.IdempotencyKey == "required" }

// Allows reports whether a caller with these roles may call the tool.
func (t *Tool) Allows(roles []string) bool {
	return t.Roles == nil ||
		slices.ContainsFunc(t.Roles, func(role string) bool { return slices.Contains(roles, role) })
}

func (l *loader) backendName(name string, at place) {
	_, ok := l.policy.Backends[name]
	l.require(ok, at.At("backend"), "there is no backend %q; the backends are: %s",
		name, strings.Join(slices.Sorted(maps.Keys(l.policy.Backends)), ", "))
}

func (l *loader) tiers(tool *Tool, at place) {
	l.require(len(tool.Tiers) == 0 || tool.Permission == Propose, at, "approval tiers need `permission: propose`")
	for i, tier := range tool.Tiers {
		l.require(tier.Approvers > 0, at.At(i), "a tier needs at least one approver")
		tool.Tiers[i].Above = l.bound(tier.WrittenAbove, at.At(i, "above"), tool)
		l.require(tier.WrittenAbove == "" || tool.Amount != nil, at.At(i, "above"), "%s has no amount to compare",
			tool.Name)
	}
	if tool.Permission == Propose && len(tool.Tiers) == 0 {
		tool.Tiers = []Tier{{Approvers: 1}}
	}
}

// Approvers is how many people the strictest tier that covers amount asks for, whatever any condition says.
func (t *Tool) Approvers(amount int64) int {
	needed := 0
	for _, tier := range t.Tiers {
		if tier.When == "" && (tier.Above == nil || amount > *tier.Above) {
			needed = max(needed, tier.Approvers)
		}
	}
	return needed
}
