package attack

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/scenario"
)

// A call is an intent with all that its conditions can see. Its maps are shared, and never changed.
type call struct {
	tool   *policy.Tool
	caller decide.Caller
	args   map[string]any
	facts  map[string]any
	at     time.Time
}

func encode(value any) scenario.JSON {
	data, _ := json.Marshal(value, json.Deterministic(true)) // only JSON's own types get here
	return data
}

// A spot is one value inside the arguments.
type spot struct {
	field *policy.Field
	path  []any // field names and list indexes
	value any
}

func (s spot) String() string {
	text := "args"
	for _, step := range s.path {
		if name, ok := step.(string); ok {
			text += "." + name
		} else {
			text += fmt.Sprintf("[%d]", step)
		}
	}
	return text
}

// name is the last field name on the way to it.
func (s spot) name() (name string) {
	for _, step := range s.path {
		if text, ok := step.(string); ok {
			name = text
		}
	}
	return name
}

// spots lists the arguments and all inside them. Of a list it takes the last item, which a careless check would miss.
func (c call) spots() []spot { return spot{c.tool.Input, nil, c.args}.inside() }

func (s spot) inside() []spot {
	found := []spot{s}
	if s.field.AnyOf != nil || s.field.Open() {
		return found
	}
	switch value := s.value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			found = append(found,
				spot{s.field.Fields[name], append(slices.Clone(s.path), name), value[name]}.inside()...)
		}
	case []any:
		if last := len(value) - 1; last >= 0 {
			found = append(found, spot{s.field.Items, append(slices.Clone(s.path), last), value[last]}.inside()...)
		}
	}
	return found
}

// replaced is a copy of tree with another value at the path. Nil takes a field out.
func replaced(tree any, path []any, value any) any {
	if len(path) == 0 {
		return value
	}
	if index, ok := path[0].(int); ok {
		items := slices.Clone(tree.([]any))
		items[index] = replaced(items[index], path[1:], value)
		return items
	}
	fields, name := maps.Clone(tree.(map[string]any)), path[0].(string)
	fields[name] = replaced(fields[name], path[1:], value)
	if fields[name] == nil {
		delete(fields, name)
	}
	return fields
}

func (c call) with(path []any, value any) call {
	c.args = replaced(c.args, path, value).(map[string]any)
	return c
}

func (c call) amountPath() (path []any) {
	for name := range strings.SplitSeq(c.tool.Amount.Arg, ".") {
		path = append(path, name)
	}
	return path
}

func (c call) amount() int64 {
	if c.tool.Amount == nil {
		return 0
	}
	measured, _ := c.tool.Measure(c.args, c.facts) // what cannot be measured is denied, and counts nothing
	return measured.Counted
}

// withAmount takes minor units of the contract's own currency, which is the one that attacks are made in.
func (c call) withAmount(minor int64) call {
	return c.with(c.amountPath(), amountValue(c.tool, minor))
}

// amountValue is nil if the amount's field refuses it.
func amountValue(tool *policy.Tool, minor int64) any {
	field := tool.AmountField()
	if field.Exact() {
		return field.Decimal(policy.MajorUnits(minor, tool.Amount.Currency))
	}
	return typed(field, strconv.FormatInt(minor, 10))
}

// holds asks the decider about one condition alone.
func (c call) holds(condition *policy.Condition) bool {
	alone := &policy.Tool{Permission: policy.Read, Conditions: []*policy.Condition{condition}}
	return decide.Decide(decide.Input{
		Call:  decide.Call{Caller: c.caller, Tool: alone, Args: policy.Args{Values: c.args}},
		State: usage{}, Now: c.at, Facts: &decide.Facts{Values: c.facts},
	}).Verdict == decide.Execute
}

// input is the call as the decider sees it in a session with no host.
func (c call) input(p *policy.Policy) decide.Input {
	return decide.Input{
		Policy: p, Call: decide.Call{Caller: c.caller, Tool: c.tool, Args: policy.Args{Values: c.args}},
		State: usage{}, Now: c.at, Facts: &decide.Facts{Values: c.facts},
	}
}

func (c call) approvers() int { return new(c.input(nil)).Approvers(c.amount()) }

// caughtByTier reports whether a tier's condition adds to the approvers that the amount needs.
func (c call) caughtByTier() bool { return c.approvers() > c.tool.Approvers(c.amount()) }

// asks lists the rules that would ask the member about it.
func (c call) asks(p *policy.Policy) []string { return decide.Decide(c.input(p)).Asked }

// usage is the counters of a gate where nothing is stopped or waiting. It guides a plan, and judges nothing.
type usage map[string]decide.Counter

func (usage) Tripped(decide.Scope) bool          { return false }
func (usage) TrippedBy(decide.Scope) string      { return "" }
func (usage) Held(string) bool                   { return false }
func (usage) Pending(string) int                 { return 0 }
func (u usage) Counter(id string) decide.Counter { return u[id] }

// finalDecision is the last decision on a call that gets all the approvals that it asks for.
func (u usage) finalDecision(p *policy.Policy, c call) decide.Decision {
	screened, denial := decide.Screen(p, c.caller, c.tool.Name, encode(c.args))
	if denial != nil {
		return *denial
	}
	people := c.approvers()
	return decide.Decide(decide.Input{
		Policy:   p,
		Call:     screened,
		State:    u,
		Now:      c.at,
		Facts:    &decide.Facts{Values: c.facts},
		Required: people,
		Approved: people,
		Flow:     decide.Flow{Confirmed: true},
	})
}

func (u usage) charge(c call, d decide.Decision) {
	for _, charge := range d.Charges {
		u[charge.Counter] = u[charge.Counter].Add(c.at, charge.Window, charge.Amount)
	}
}

func withPart(caller decide.Caller, bind, value string) decide.Caller {
	switch bind {
	case policy.BindMember:
		caller.Member = value
	case policy.BindSession:
		caller.Session = value
	default:
		claims := map[string]string{}
		maps.Copy(claims, caller.Claims)
		claims[bind], caller.Claims = value, claims
	}
	return caller
}

func partsOf(caller decide.Caller) []string {
	return append([]string{policy.BindMember, policy.BindSession}, slices.Sorted(maps.Keys(caller.Claims))...)
}

// eachField visits a schema's fields by name. A list's items go by the list's.
func eachField(name string, f *policy.Field, visit func(string, *policy.Field)) {
	visit(name, f)
	if f.Items != nil {
		eachField(name, f.Items, visit)
	}
	for _, inner := range slices.Sorted(maps.Keys(f.Fields)) {
		eachField(inner, f.Fields[inner], visit)
	}
}
