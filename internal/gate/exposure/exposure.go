// Package exposure bounds what a policy lets leave with no person involved.
//
// A limit of S in a sliding window W admits at most S×⌈H/W⌉ in any period H,
// since so many windows tile the period. Every call is charged to each limit
// that covers its tool. So any set of limits that covers all the tools of one
// unit bounds their total, and the figure is the cheapest such set.
package exposure

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/policy"
)

// Scope is whose calls a figure adds up.
type Scope string

// Period is how long a figure adds them up for.
type Period string

// The scopes and periods.
const (
	Member  Scope = "member"
	Overall Scope = "overall"

	Hour Period = "hour"
	Day  Period = "day"
)

// Length is the period as a duration.
func (p Period) Length() time.Duration {
	if p == Hour {
		return time.Hour
	}
	return 24 * time.Hour
}

// A Report is a policy's exposure. Amounts are in the policy's own minor units.
type Report struct {
	Policy string `json:"policy"` // the file's SHA-256
	Units  []Unit `json:"units"`
	// Unmeasured lists the writes that need no approval and declare no amount.
	Unmeasured []string `json:"unmeasured"`
	// Injection lists what untrusted text can still do with nobody asked.
	Injection []Reach `json:"injection"`
}

// A Unit is one currency, or one unit such as points. Units are never added together.
type Unit struct {
	Name    string   `json:"unit"`
	Money   bool     `json:"money"`
	Calls   []Call   `json:"calls"`
	Figures []Figure `json:"figures"`
}

// A Call is the most that one call to a tool moves with no approval.
type Call struct {
	Tool string `json:"tool"`
	Most *int64 `json:"most"` // nil when nothing caps it
	Rule string `json:"rule,omitzero"`
}

// A Figure is one bound, with its arithmetic.
type Figure struct {
	Scope  Scope    `json:"scope"`
	Period Period   `json:"period"`
	Most   *big.Int `json:"most"` // the terms' sum, or nil when it is unbounded
	Terms  []Term   `json:"terms,omitzero"`
	// Members multiplies the terms, when a known number of members gives the lower bound.
	Members int64 `json:"members,omitzero"`
	// Unbounded lists the tools that nothing bounds.
	Unbounded []string `json:"unbounded,omitzero"`
}

// A Term is one limit's share: Amount × Calls × Windows.
type Term struct {
	Rule    string   `json:"rule"`
	Tools   []string `json:"tools"`
	Amount  int64    `json:"amount"`         // the limit's sum, or with Calls the most for one call
	Calls   *int64   `json:"calls,omitzero"` // the limit's count
	Windows int64    `json:"windows"`
	Window  string   `json:"window"`
	Most    *big.Int `json:"most"`
}

// Of works out a policy's exposure. Members is how many can sign in, or 0 for any number.
func Of(p *policy.Policy, members int64) Report {
	report := Report{Policy: p.Hash, Units: []Unit{}, Unmeasured: []string{}, Injection: Injection(p)}
	byUnit := map[string][]*policy.Tool{}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		switch tool := p.Tools[name]; {
		case tool.Amount != nil:
			unit := tool.Amount.Currency + tool.Amount.Unit
			byUnit[unit] = append(byUnit[unit], tool)
		case tool.Permission != policy.Read && (tool.Approvers(0) == 0 || tool.Observes("tools."+name+".approval")):
			report.Unmeasured = append(report.Unmeasured, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byUnit)) {
		tools := byUnit[name]
		unit := Unit{Name: name, Money: slices.ContainsFunc(tools, (*policy.Tool).Money)}
		for _, tool := range tools {
			unit.Calls = append(unit.Calls, PerCall(tool))
		}
		for _, scope := range []Scope{Member, Overall} {
			for _, period := range []Period{Hour, Day} {
				figure := Bound(tools, scope, period)
				if scope == Overall && members > 0 {
					figure = figure.orEach(Bound(tools, Member, period), members)
				}
				unit.Figures = append(unit.Figures, figure)
			}
		}
		report.Units = append(report.Units, unit)
	}
	return report
}

func (f Figure) orEach(one Figure, members int64) Figure {
	if one.Most == nil {
		return f
	}
	one.Scope, one.Members, one.Most = Overall, members, new(big.Int).Mul(one.Most, big.NewInt(members))
	if f.Most != nil && f.Most.Cmp(one.Most) <= 0 {
		return f
	}
	return one
}

// Limits lists all that bound the tool's automatic calls.
func Limits(tool *policy.Tool) []*policy.Limit {
	limits := slices.Clone(tool.Caps)
	for _, budget := range tool.Budgets {
		limits = append(limits, &budget.Limit)
	}
	return slices.DeleteFunc(limits, func(limit *policy.Limit) bool { return tool.Observes(limit.Rule) })
}

// PerCall finds the lowest cap on one automatic call to a tool that has an amount.
func PerCall(tool *policy.Tool) Call {
	call, field, prefix := Call{Tool: tool.Name}, tool.AmountField(), "tools."+tool.Name+"."
	lower := func(most *int64, rule string) {
		if most != nil && (call.Most == nil || *most < *call.Most) {
			call.Most, call.Rule = new(max(*most, 0)), rule
		}
	}
	for _, tier := range tool.Tiers {
		if tier.When != "" {
			continue // a call may avoid it
		}
		if !tool.Observes(prefix + "approval") {
			lower(cmp.Or(tier.Above, new(int64)), prefix+"approval")
		}
	}
	if !tool.Observes(prefix + "amount.max") {
		lower(tool.Amount.Max, prefix+"amount.max")
	}
	least, most := tool.AmountRange()
	lower(most, prefix+"args."+tool.Amount.Arg)
	for _, limit := range Limits(tool) {
		lower(limit.Sum, limit.Rule)
		if limit.Count != nil && *limit.Count == 0 {
			lower(limit.Count, limit.Rule)
		}
	}
	if field.Enum != nil && !field.Exact() && tool.Amount.CurrencyFrom == "" {
		var largest int64
		for _, choice := range field.Enum {
			// the loader checked them
			if n, _ := strconv.ParseInt(choice, 10, 64); call.Most == nil || n <= *call.Most {
				largest = max(largest, n)
			}
		}
		lower(&largest, prefix+"args."+tool.Amount.Arg)
	}
	if call.Most != nil && *call.Most < least {
		*call.Most = 0
	}
	return call
}

// unaidedTool is a tool that can move something unaided.
type unaidedTool struct {
	Call
	limits []*policy.Limit // those that hold in the figure's scope
}

// Bound works out one figure for tools of one unit.
func Bound(tools []*policy.Tool, scope Scope, period Period) Figure {
	figure := Figure{Scope: scope, Period: period}
	var unaided []unaidedTool
	for _, tool := range tools {
		m := unaidedTool{Call: PerCall(tool)}
		// Anyone can open another session, and overall, another account.
		m.limits = slices.DeleteFunc(Limits(tool), func(l *policy.Limit) bool {
			return l.Per == policy.PerSession || l.Per == policy.PerMember && scope == Overall ||
				l.Sum == nil && m.Most == nil
		})
		switch {
		case m.Most != nil && *m.Most == 0:
		case len(m.limits) == 0:
			figure.Unbounded = append(figure.Unbounded, tool.Name)
		default:
			unaided = append(unaided, m)
		}
	}
	if figure.Unbounded == nil {
		// A tool with any sum has a cap, so each mover has one. The largest goes first, to price a shared count.
		slices.SortStableFunc(unaided, func(a, b unaidedTool) int { return cmp.Compare(*b.Most, *a.Most) })
		best := (&search{period.Length(), map[string]cover{}}).cheapest(unaided)
		figure.Most, figure.Terms = best.most, best.terms
	}
	return figure
}

type cover struct {
	most  *big.Int
	terms []Term
}

type search struct {
	period time.Duration
	known  map[string]cover
}

// maxStates bounds the search. Past it the figure still holds, and may not be the lowest.
const maxStates = 20_000

func (s *search) cheapest(unaided []unaidedTool) cover {
	if len(unaided) == 0 {
		return cover{most: new(big.Int)}
	}
	var state strings.Builder
	for _, m := range unaided {
		state.WriteString(m.Tool + " ")
	}
	best, known := s.known[state.String()]
	if known {
		return best
	}
	for _, limit := range unaided[0].limits {
		if best.most != nil && len(s.known) > maxStates {
			break
		}
		var covered []string
		rest := s.cheapest(slices.DeleteFunc(slices.Clone(unaided), func(m unaidedTool) bool {
			shares := m.Tool == unaided[0].Tool || limit.Per != policy.PerTool && slices.Contains(m.limits, limit)
			if shares {
				covered = append(covered, m.Tool)
			}
			return shares
		}))
		term := s.term(limit, *unaided[0].Most, covered)
		if most := new(big.Int).Add(term.Most, rest.most); best.most == nil || most.Cmp(best.most) < 0 {
			best = cover{most, append([]Term{term}, rest.terms...)}
		}
	}
	s.known[state.String()] = best
	return best
}

func (s *search) term(limit *policy.Limit, perCall int64, tools []string) Term {
	window := max(limit.Window.Truncate(time.Microsecond), time.Nanosecond) // counters keep microseconds
	term := Term{Rule: limit.Rule, Tools: tools, Windows: int64((s.period-1)/window) + 1, Window: short(limit.Window)}
	if limit.Count != nil {
		term.Amount, term.Calls, term.Most = perCall, limit.Count, new(big.Int).Mul(big.NewInt(perCall),
			big.NewInt(*limit.Count))
	}
	if limit.Sum != nil && (term.Most == nil || big.NewInt(*limit.Sum).Cmp(term.Most) <= 0) {
		term.Amount, term.Calls, term.Most = *limit.Sum, nil, big.NewInt(*limit.Sum)
	}
	term.Most.Mul(term.Most, big.NewInt(term.Windows))
	return term
}

// short writes 24h for 24h0m0s.
func short(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return fmt.Sprint(int64(d/time.Hour), "h")
	case d%time.Minute == 0:
		return fmt.Sprint(int64(d/time.Minute), "m")
	}
	return d.String()
}
