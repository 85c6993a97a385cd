package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/loopback"
	"github.com/interlock/interlock/internal/yamlfile"
)

// DevIssuer is the name of the built-in issuer, which no policy may use.
const DevIssuer = "dev"

// Load reads and checks a policy file. It reads no secret.
func Load(path string) (*Policy, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is [Load] for a file's content. It reports every mistake that it can,
// each with its line.
func Parse(path string, data []byte) (*Policy, error) {
	p := &Policy{
		Approvals:     Approvals{ExpireAfter: 24 * time.Hour, MaxPending: 10},
		Denials:       Denials{Count: 10, PageAfter: 3, Window: 10 * time.Minute},
		Alerts:        Alerts{GroupInterval: 30 * time.Second},
		Flow:          Flow{Remember: 24 * time.Hour},
		Confirmations: Confirmations{ExpireAfter: time.Hour, Count: 30, Window: time.Hour},
	}
	at, err := yamlfile.Parse(path, data, p)
	if err != nil {
		return nil, err
	}
	if p.Version != Version {
		return nil, at.At("version").Errorf("a policy must say `version: %d`", Version)
	}
	sum := sha256.Sum256(data)
	p.Hash = hex.EncodeToString(sum[:])

	l := &loader{policy: p, dir: filepath.Dir(path), name: regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$`)}
	each(l, p.Issuers, at.At("issuers"), l.issuer)
	each(l, p.Backends, at.At("backends"), l.backend)
	each(l, p.Models, at.At("models"), l.model)
	l.mcpFront(at)
	each(l, p.Tools, at.At("tools"), l.tool)
	each(l, p.Budgets, at.At("budgets"), l.budget)
	each(l, p.Alerts.Sinks, at.At("alerts", "sinks"), l.sink)
	l.settings(at)
	l.console(&p.Console, at.At("console"))
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		if tool := p.Tools[name]; tool != nil {
			l.cover(tool, at.At("tools", name))
		}
	}
	l.flow(at)
	l.observe(at.At("observe"))
	if err := l.report(); err != nil {
		return nil, err
	}
	return p, nil
}

type place = yamlfile.Place

// loader fills in defaults, compiles, and collects mistakes.
type loader struct {
	policy   *Policy
	dir      string
	name     *regexp.Regexp
	mistakes []mistake
}

func each[T any](l *loader, entries map[string]*T, at place, check func(string, *T, place)) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		l.require(l.name.MatchString(name), at.At(name), "the name %q must be 1 to 128 letters, digits, _ . or -", name)
		if l.require(entries[name] != nil, at.At(name), "%s is empty", name) {
			check(name, entries[name], at.At(name))
		}
	}
}

func oneOf[T ~string](l *loader, value *T, at place, key string, choices ...string) bool {
	*value = T(strings.ToLower(string(*value)))
	return l.require(slices.Contains(choices, string(*value)), at.At(key), "%s must be one of %s, not %q",
		key, strings.Join(choices, ", "), *value)
}

func (l *loader) settings(at place) {
	p := l.policy
	l.require(p.Approvals.ExpireAfter > 0, at.At("approvals", "expire_after"), "expire_after must be above zero")
	l.require(p.Approvals.MaxPending > 0, at.At("approvals", "max_pending"), "max_pending must be above zero")
	l.require(p.Denials.Count > 0 && p.Denials.Window > 0, at.At("high_risk_denials"),
		"count and window must be above zero")
	l.require(p.Denials.PageAfter > 0, at.At("high_risk_denials", "page_after"), "page_after must be above zero")
	l.require(p.Alerts.GroupInterval > 0, at.At("alerts", "group_interval"), "group_interval must be above zero")
	for key, period := range map[string]time.Duration{
		"personal_data": p.Retention.PersonalData, "entries": p.Retention.Entries,
	} {
		l.require(period == 0 || period >= 24*time.Hour, at.At("retention", key),
			"%s must be at least 24h, because idempotency keys are forgotten with it", key)
	}
	if p.Notify != nil {
		l.webhook(p.Notify, at.At("notify"))
	}
}

func (l *loader) backend(name string, backend *Backend, at place) {
	backend.Timeout = cmp.Or(backend.Timeout, 15*time.Second)
	l.require(backend.Timeout > 0 && backend.Timeout <= 5*time.Minute, at.At("timeout"),
		"timeout must be above zero and at most 5m")
	l.kind(name, backend, at)
}

func (l *loader) webhook(webhook *Webhook, at place) {
	l.address(webhook.URL, webhook.AllowHTTP, at.At("url"))
	l.secret(&webhook.Secret, at.At("secret"))
}

func (l *loader) address(text string, allowHTTP bool, at place) {
	address, err := url.Parse(text)
	if !l.require(err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http"), at,
		"a URL that starts with https:// is needed here") {
		return
	}
	l.require(address.User == nil, at, "a URL must not hold credentials")
	l.require(address.Scheme == "https" || allowHTTP || loopback.Is(address.Hostname()), at,
		"http is for loopback only; use https")
}

func scopes() []string {
	return []string{string(PerSession), string(PerMember), string(PerTool), string(PerGlobal)}
}

func (l *loader) limit(limit *Limit, rule string, at place, tools ...*Tool) {
	limit.Rule, limit.Sum = rule, l.bound(limit.WrittenSum, at.At("sum"), tools...)
	oneOf(l, &limit.Per, at, "per", scopes()...)
	l.require(limit.Window > 0, at.At("window"), "a window above zero is needed, such as 1m or 24h")
	l.require(limit.Count != nil || limit.WrittenSum != "", at, "a count, a sum or both are needed")
	for key, bound := range map[string]*int64{"count": limit.Count, "sum": limit.Sum} {
		l.require(bound == nil || *bound >= 0 && *bound <= maxInteger, at.At(key), "%s must be from 0 to %d",
			key, int64(maxInteger))
	}
}

func (l *loader) budget(name string, budget *Budget, at place) {
	budget.Overflow = cmp.Or(budget.Overflow, OverflowTrips)
	oneOf(l, &budget.Overflow, at, "overflow", string(OverflowTrips), string(OverflowWaits))
	budget.WarnAt = cmp.Or(budget.WarnAt, 80)
	l.require(budget.WarnAt >= 1 && budget.WarnAt <= 100, at.At("warn_at"), "warn_at is a percentage, from 1 to 100")
	l.require(len(budget.Tools) > 0, at, "budget %s must list its tools", name)
	var covered []*Tool
	units := map[string]bool{}
	for i, toolName := range budget.Tools {
		tool, here := l.policy.Tools[toolName], at.At("tools", i)
		if !l.require(tool != nil, here, "there is no tool %q", toolName) ||
			!l.require(!slices.Contains(tool.Budgets, budget), here, "%s is listed twice", toolName) {
			continue
		}
		tool.Budgets, covered = append(tool.Budgets, budget), append(covered, tool)
		l.require(tool.Permission != Read || budget.Overflow == OverflowTrips, here,
			"%s is a read, which cannot wait for an approver", toolName)
		if budget.WrittenSum != "" && l.require(tool.Amount != nil, here, "%s has no amount to sum", toolName) {
			units[tool.Amount.Currency+tool.Amount.Unit] = true
		}
	}
	l.limit(&budget.Limit, budgetRules+name, at, covered...)
	l.require(len(units) <= 1, at.At("tools"), "one sum cannot add up %s",
		strings.Join(slices.Sorted(maps.Keys(units)), " and "))
}

// cover orders a tool's budgets so that a breach trips the narrowest breaker.
func (l *loader) cover(tool *Tool, at place) {
	slices.SortStableFunc(tool.Budgets, func(a, b *Budget) int {
		return slices.Index(scopes(), string(a.Per)) - slices.Index(scopes(), string(b.Per))
	})
	l.require(!tool.Money() || len(tool.Budgets) > 0, at,
		"%s moves money and has no budget: list it in an entry of `budgets`", tool.Name)
}
