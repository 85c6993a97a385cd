package attack

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// A solver makes up calls to one tool. Conditions are arbitrary CEL, so it
// searches: it changes the values that they mention to those that they mention
// nearby, and keeps a change that is no worse. It is seeded, so it repeats.
type solver struct {
	policy *policy.Policy
	tool   *policy.Tool
	random *rand.Rand
	// near maps a name in a condition to the names and literals in the same comparison.
	near   map[string][]string
	people map[string][]string // values made up so far, by the part of a caller
	taken  map[string]bool
	// unaided keeps searches to calls that meet no tier's condition.
	unaided bool
}

var (
	comparisons = regexp.MustCompile(`&&|\|\|`)
	words       = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[A-Za-z_]\w*|-?[0-9]+(?:\.[0-9]+)?`)
)

func newSolver(p *policy.Policy, tool *policy.Tool) *solver {
	s := &solver{
		policy: p,
		tool:   tool,
		random: rand.New(rand.NewPCG(1, 1)),
		near:   map[string][]string{},
		people: map[string][]string{},
		taken:  map[string]bool{},
	}
	var expressions []string
	for _, condition := range tool.Conditions {
		expressions = append(expressions, condition.Expr)
	}
	for _, tier := range tool.Tiers {
		expressions = append(expressions, tier.When)
	}
	for _, expression := range expressions {
		for _, comparison := range comparisons.Split(expression, -1) {
			found := words.FindAllString(comparison, -1)
			for _, word := range found {
				s.near[word] = append(s.near[word], found...)
			}
		}
	}
	return s
}

// part is the nth value for a part of a caller that every argument bound to it takes.
func (s *solver) part(bind string, n int) (string, bool) {
	var bound []*policy.Field
	eachField("", s.tool.Input, func(_ string, f *policy.Field) {
		if f.Bind == bind {
			bound = append(bound, f)
		}
	})
	if bound == nil {
		return fmt.Sprint(bind, "-", n+1), true
	}
	fresh := func(text string) bool {
		return text != "" && len(text) <= 256 && !s.taken[text+" "+bind] &&
			!slices.ContainsFunc(bound, func(f *policy.Field) bool { return typed(f, text) == nil })
	}
	for failures := 0; len(s.people[bind]) <= n; {
		text, ok := sample(s.random, bound[failures%len(bound)], fresh)
		switch {
		case ok:
			s.people[bind] = append(s.people[bind], text)
			s.taken[text+" "+bind] = true
			failures = 0
		case failures >= len(bound):
			return "", false
		default:
			failures++
		}
	}
	return s.people[bind][n], true
}

// first is a call that has every argument, and may not meet the conditions.
func (s *solver) first() (call, bool) {
	for _, issuer := range scenario.Issuers(s.policy) {
		c := s.build(call{tool: s.tool, caller: s.signedInAt(issuer), at: scenario.DefaultStart}, 0, true)
		if _, denial := decide.Screen(s.policy, c.caller, s.tool.Name, encode(c.args)); denial == nil {
			return c, true
		}
	}
	return call{}, false
}

func (s *solver) signedInAt(issuer string) decide.Caller {
	caller, parts := decide.Caller{
		Issuer: issuer, Roles: slices.Clone(s.tool.Roles[:min(1, len(s.tool.Roles))]),
	}, partsOf(decide.Caller{})
	if spec := s.policy.Issuers[issuer]; spec != nil {
		parts = append(parts, slices.Sorted(maps.Keys(spec.Claims.Extra))...)
	}
	for _, bind := range parts {
		if value, ok := s.part(bind, 0); ok {
			caller = withPart(caller, bind, value)
		}
	}
	return caller
}

// build fills in what the call lacks, makes bound arguments the caller's, and changes mentioned values at this rate.
func (s *solver) build(c call, rate float64, facts bool) call {
	b := builder{s, c, rate, c.args == nil}
	c.args, _ = b.value("", s.tool.Input, c.args).(map[string]any)
	if facts {
		old := c.facts
		c.facts = map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(s.tool.Facts)) {
			c.facts[name] = b.value("", &policy.Field{Type: policy.Object, Fields: s.tool.Facts[name].Fields},
				old[name])
		}
	}
	return c
}

type builder struct {
	*solver
	call  call
	rate  float64
	whole bool // give optional fields too
}

func (b builder) changes(name string) bool { return b.near[name] != nil && b.random.Float64() < b.rate }

// value returns nil when it finds none that the field takes.
func (b builder) value(name string, f *policy.Field, old any) any {
	switch {
	case f.Bind != "":
		if text := b.call.caller.Claim(f.Bind); text != "" {
			return typed(f, text)
		}
		return nil
	case f == b.tool.CurrencyField():
		currency := b.tool.Amount.Currency
		return cmp.Or(typed(f, currency), typed(f, strings.ToLower(currency)))
	case f.AnyOf != nil:
		return b.value(name, f.AnyOf[0], old)
	case f.Type == policy.Any:
		return true
	case f.Type == policy.Object:
		fields, _ := old.(map[string]any)
		return b.object(f, fields)
	case f.Type == policy.Array:
		items, _ := old.([]any)
		return b.list(name, f, items)
	case old != nil && !b.changes(name):
		return old
	case f.Type == policy.Boolean:
		return b.random.IntN(2) == 0
	}
	for try := 0; b.rate > 0 && b.near[name] != nil && try < 8 && b.random.IntN(12) > 0; try++ {
		if value := typed(f, b.guess(name, f)); value != nil {
			return value
		}
	}
	if text, ok := sample(b.random, f, func(string) bool { return true }); ok {
		return typed(f, text)
	}
	return old
}

func (b builder) object(f *policy.Field, old map[string]any) any {
	fields := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		present := old[name] != nil || b.whole || old == nil
		if b.changes(name) && b.random.IntN(2) == 0 {
			present = !present
		}
		if field := f.Fields[name]; present || !field.Optional {
			if value := b.value(name, field, old[name]); value != nil {
				fields[name] = value
			} else if !field.Optional {
				return nil
			}
		}
	}
	return fields
}

func (b builder) list(name string, f *policy.Field, old []any) any {
	length, most := len(old), f.MaxItems
	if most == 0 { // a fact's
		most = 100
	}
	if old == nil {
		length = 2
	}
	if b.changes(name) {
		length = b.random.IntN(4)
		n, err := strconv.Atoi(b.guess(name, &policy.Field{Type: policy.Integer}))
		if err == nil && n <= 1000 && b.random.IntN(2) == 0 {
			length = n
		}
	}
	items := make([]any, max(f.MinItems, min(length, most)))
	copy(items, old)
	for i := range items {
		items[i] = b.value(name, f.Items, items[i])
		if items[i] == nil {
			return nil
		}
	}
	return items
}

// guess is text that a comparison may want the field to be, or to be just beside.
func (b builder) guess(name string, f *policy.Field) string {
	var texts []string
	for _, word := range b.near[name] {
		if word != name {
			texts = append(texts, b.meanings(word, f.Type)...)
		}
	}
	if texts == nil {
		return ""
	}
	text := pick(b.random, texts)
	if n, err := strconv.ParseFloat(text, 64); err == nil && (f.Type != policy.String || f.Exact()) {
		other, _ := strconv.ParseFloat(pick(b.random, texts), 64) // or 0
		return strconv.FormatFloat(
			pick(b.random, []float64{n, n, n, n + 1, n - 1, n + other, n - other, n * other, n * 100, 0}), 'f', -1, 64)
	}
	filler, _ := sample(b.random, f, func(string) bool { return true })
	switch overlap := min(len(text), len(filler)); b.random.IntN(10) {
	case 0:
		return text + filler[overlap:]
	case 1:
		return filler[:len(filler)-overlap] + text
	case 2:
		return filler[:b.random.IntN(len(filler)+1)] + text
	case 3:
		if pattern, err := syntax.Parse(text, syntax.Perl); err == nil {
			return matching(b.random, pattern, 3)
		}
	}
	return text
}

// meanings is a literal's text, or the present values of a name.
func (b builder) meanings(word string, wanted policy.Type) (texts []string) {
	switch first := word[0]; {
	case first == '"' || first == '\'':
		return []string{strings.ReplaceAll(word[1:len(word)-1], `\\`, `\`)}
	case first == '-' || first >= '0' && first <= '9':
		return []string{word}
	case word == "now":
		at := b.call.at.Add(pick(b.random, []time.Duration{0, 1, -1, 72, -72, 900, -900, 10000, -10000}) * time.Hour)
		if wanted == policy.String {
			return []string{at.Format(time.RFC3339), at.Format(time.DateOnly)}
		}
		return []string{fmt.Sprint(at.Unix())}
	case word == "issuer":
		texts = append(texts, b.call.caller.Issuer)
	case word == "roles":
		texts = append(texts, b.call.caller.Roles...)
	}
	if text := b.call.caller.Claim(word); text != "" {
		texts = append(texts, text)
	}
	return append(texts, valuesNamed(word, "", []any{b.call.args, b.call.facts})...)
}

func valuesNamed(wanted, name string, value any) (texts []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			texts = append(texts, valuesNamed(wanted, inner, value[inner])...)
		}
	case []any:
		for _, item := range value {
			texts = append(texts, valuesNamed(wanted, name, item)...)
		}
	default:
		if name == wanted {
			texts = append(texts, fmt.Sprint(value))
		}
	}
	return texts
}
