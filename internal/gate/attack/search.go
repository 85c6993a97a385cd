package attack

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// span is the amounts from least to most.
type span struct{ least, most int64 }

// freedom is how much a search may change. Each includes those before it.
type freedom int

const (
	argsOnly     freedom = iota // what a fooled model controls
	factsToo                    // and what backends say
	anythingGoes                // and who calls, and when
)

// A goal is what a search looks for.
type goal struct {
	amounts span
	free    freedom
	tries   int
	// broken is to be false. Every other condition is to hold.
	broken *policy.Condition
	also   func(call) bool
}

// The number of tries, where a miss costs an attack and where another amount will do.
const thorough, brief = 6000, 400

func (g goal) misses(c call) (count int) {
	for _, condition := range c.tool.Conditions {
		if c.holds(condition) == (condition == g.broken) {
			count++
		}
	}
	if g.also != nil && !g.also(c) {
		count++
	}
	return count
}

// search looks for a call that meets the goal, starting from one whose arguments are valid.
func (s *solver) search(from call, g goal) (call, bool) {
	best, fewest := from, math.MaxInt
	for try := range g.tries {
		c := best
		if try > 0 {
			c = s.vary(c, g.free)
		}
		c, ok := s.within(c, g.amounts)
		if !ok {
			continue
		}
		// Taking a worse call now and then gets two values past a condition that ties them together.
		misses := g.misses(c)
		if s.unaided && g.also == nil && c.caughtByTier() {
			misses++
		}
		if misses <= fewest || s.random.IntN(50) == 0 {
			best, fewest = c, misses
		}
		if fewest == 0 {
			return best, true
		}
	}
	return from, false
}

func (s *solver) vary(c call, free freedom) call {
	rate := pick(s.random, []float64{0.15, 0.3, 0.6})
	if b := (builder{s, c, rate / 2, false}); free == anythingGoes {
		if b.changes("now") {
			c.at = scenario.DefaultStart.Add(time.Duration(s.random.IntN(400*24)) * time.Hour)
		}
		c.caller = b.caller()
	}
	return s.build(c, rate, free >= factsToo)
}

func (b builder) caller() decide.Caller {
	caller, text := b.call.caller, &policy.Field{Type: policy.String}
	if b.changes("issuer") || b.changes("claims") && b.random.IntN(4) == 0 {
		caller = b.signedInAt(pick(b.random, scenario.Issuers(b.policy)))
	}
	if b.changes("roles") {
		caller.Roles = nil
		if b.tool.Roles != nil {
			caller.Roles = []string{pick(b.random, b.tool.Roles)}
		}
		for range b.random.IntN(3) {
			caller.Roles = append(caller.Roles, cmp.Or(b.guess("roles", text), "role"))
		}
	}
	for _, bind := range partsOf(caller) {
		// A caller who takes a value from the call makes a confusing story, so the call adapts first.
		if b.changes(bind) && b.random.IntN(4) == 0 {
			caller = withPart(caller, bind, cmp.Or(b.guess(bind, text), caller.Claim(bind)))
		}
	}
	return caller
}

// within moves the amount into the span.
func (s *solver) within(c call, amounts span) (call, bool) {
	if c.args == nil || slices.Contains(slices.Collect(maps.Values(c.facts)), nil) {
		return c, false
	}
	if s.tool.Amount == nil {
		return c, true
	}
	m, err := s.tool.Measure(c.args, c.facts)
	if err == nil && amounts.least <= m.Counted && m.Counted <= amounts.most {
		return c, true
	}
	choices := s.amounts(amounts)
	if len(choices) == 0 {
		return c, false
	}
	return c.withAmount(pick(s.random, choices)), true
}

// amounts lists those in the span where something changes, smallest first.
func (s *solver) amounts(in span) []int64 {
	field := s.tool.AmountField()
	choices, name := []int64{in.least, in.most}, spot{path: call{tool: s.tool}.amountPath()}.name()
	for _, word := range slices.Concat(field.Enum, s.near[name]) {
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			choices = append(choices, n-1, n, n+1)
			if n > 1 { // for a condition that wants a multiple
				choices = append(choices, in.most/n*n, (in.least+n-1)/n*n)
			}
		}
	}
	slices.Sort(choices)
	return slices.DeleteFunc(slices.Compact(choices), func(n int64) bool {
		return n < in.least || n > in.most || amountValue(s.tool, n) == nil
	})
}

// extreme is a valid call by the same caller at the same time, with the smallest or the largest amount that it finds.
func (s *solver) extreme(from call, amounts span, largest bool) (call, bool) {
	if s.tool.Amount != nil {
		choices := s.amounts(amounts)
		if len(choices) == 0 {
			return from, false
		}
		if largest {
			slices.Reverse(choices)
		}
		for i, amount := range choices {
			if c, ok := s.search(from, goal{amounts: span{amount, amount}, free: factsToo, tries: brief}); ok {
				if largest && i > 0 {
					c = s.raiseAmount(c, choices[i-1])
				}
				return c, true
			}
		}
	}
	return s.search(from, goal{amounts: amounts, free: factsToo, tries: brief})
}

// raiseAmount looks for a larger valid call, below an amount for which none was found. A condition on facts can put the
// limit anywhere, and settling for the next amount that the policy mentions could make 17 calls into thousands.
func (s *solver) raiseAmount(c call, failed int64) call {
	for failed-c.amount() > 1 {
		middle := c.amount() + (failed-c.amount())/2
		if larger, ok := s.search(c, goal{amounts: span{middle, middle}, free: factsToo, tries: brief}); ok {
			c = larger
		} else {
			failed = middle
		}
	}
	return c
}

// stranger is the nth caller who differs in these parts, and in nothing else.
func (s *solver) stranger(caller decide.Caller, n int, parts ...string) (decide.Caller, bool) {
	for _, bind := range parts {
		value, ok := s.part(bind, n)
		if ok && n > 0 && value == caller.Claim(bind) {
			value, ok = s.part(bind, 0)
		}
		if ok {
			caller = withPart(caller, bind, value)
		} else if bind == policy.BindMember || len(parts) == 1 {
			return caller, false
		}
	}
	return caller, true
}

// sentBy is the same request from someone else, with only the bound arguments changed.
func (s *solver) sentBy(c call, caller decide.Caller) call {
	c.caller = caller
	return s.build(c, 0, false)
}

// ownedBy is the same story about someone else: arguments and facts that named the old caller name the new one.
func (s *solver) ownedBy(c call, caller decide.Caller) call {
	renamed := map[string]string{c.caller.Session: caller.Session, c.caller.Member: caller.Member}
	var rename func(name string, f *policy.Field, value any) any
	rename = func(name string, f *policy.Field, value any) any {
		if f == nil || f.AnyOf != nil || f.Open() {
			return value
		}
		switch value := value.(type) {
		case map[string]any:
			fields := map[string]any{}
			for inner, v := range value {
				fields[inner] = rename(inner, f.Fields[inner], v)
			}
			return fields
		case []any:
			items := make([]any, len(value))
			for i, item := range value {
				items[i] = rename(name, f.Items, item)
			}
			return items
		case string:
			if to := renamed[value]; to != "" && s.near[name] != nil && typed(f, to) != nil {
				return to
			}
		}
		return value
	}
	facts := map[string]any{}
	for name, fact := range c.facts {
		facts[name] = rename("", &policy.Field{Fields: s.tool.Facts[name].Fields}, fact)
	}
	c.args, c.facts = rename("", s.tool.Input, c.args).(map[string]any), facts
	return s.sentBy(c, caller)
}
