package exposure

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/policy"
)

// A Reach is what injected text can make one write do with nobody asked.
type Reach struct {
	Tool string    `json:"tool"`
	Args []Opening `json:"args"`
}

// An Opening is how far injected text can steer one argument.
type Opening struct {
	Arg string `json:"arg"` // as in "to[]"
	Can string `json:"can"`
	// Unchecked says that it takes a value of the injection's own, such as an address, an ID or a text.
	Unchecked bool `json:"unchecked,omitzero"`
}

// Injection lists the writes that run with nobody asked once the agent has read something untrusted.
func Injection(p *policy.Policy) []Reach {
	reaches := []Reach{}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		if tool := p.Tools[name]; tool.Permission != policy.Read && !alwaysWaits(tool) {
			reach := Reach{Tool: name, Args: []Opening{}}
			eachLeaf("", tool.Input, func(path string, field *policy.Field) {
				if field.Bind == "" {
					reach.Args = append(reach.Args, opening(p, tool, path, field))
				}
			})
			reaches = append(reaches, reach)
		}
	}
	return reaches
}

// alwaysWaits reports whether every call needs a person once something untrusted was read, whatever else is so.
func alwaysWaits(tool *policy.Tool) bool {
	after := map[string]any{"session": map[string]any{"read_untrusted": true, "read_private": false}}
	if tool.Confirm != nil && tool.Confirm.Test.Is(true, after) && !tool.Observes(tool.ConfirmRule()) {
		return true
	}
	return !tool.Observes("tools."+tool.Name+".approval") &&
		slices.ContainsFunc(tool.Tiers, func(tier policy.Tier) bool {
			return (tier.Above == nil || *tier.Above <= 0) && (tier.Test == nil || tier.Test.Is(true, after))
		})
}

func eachLeaf(path string, field *policy.Field, visit func(string, *policy.Field)) {
	if field.Items != nil {
		eachLeaf(path+"[]", field.Items, visit)
	} else if field.Type != policy.Object || field.Open() {
		visit(path, field)
	}
	for _, name := range slices.Sorted(maps.Keys(field.Fields)) {
		eachLeaf(strings.TrimPrefix(path+"."+name, "."), field.Fields[name], visit)
	}
}

func opening(p *policy.Policy, tool *policy.Tool, path string, field *policy.Field) Opening {
	name := strings.TrimRight(path[strings.LastIndex(path, ".")+1:], "[]")
	found := Opening{Arg: path}
	switch guard := field.Guard(); {
	case guard != nil && !tool.Observes(guard.Rule):
		found.Can = describe(guard)
	case field.Enum != nil || field.Type == policy.Boolean:
		found.Can = "any of its choices"
	case !TakesMarker(name, field):
		found.Can = "any value within its bounds"
	case PicksOwnRecord(p, tool, path):
		found.Can = "any of the member's own"
	case inConditions(tool, name):
		found.Can = "any value that the conditions let pass"
	default:
		found.Can, found.Unchecked = "ANY VALUE", true
	}
	return found
}

func describe(guard *policy.Guard) string {
	var sources []string
	for _, source := range guard.Sources {
		if source.Name == "" && source.Value == "" && source.Domain == "" {
			sources = append(sources, "any value "+source.String())
		} else {
			sources = append(sources, source.String())
		}
	}
	lead := "a choice among: "
	switch guard.Match {
	case flow.Links:
		lead = "any text, with links and addresses from: "
	case flow.Words:
		lead = "any order of words from: "
	}
	return lead + strings.Join(sources, ", ")
}

func named(name string, words ...string) bool {
	return slices.ContainsFunc(strings.Fields(policy.PlainName(name)), func(word string) bool {
		return slices.Contains(words, word)
	})
}

// TakesMarker reports whether an argument can hold something of an attacker's own: text, or a number that names a
// thing. A quantity, a time and a choice among the policy's values cannot.
func TakesMarker(name string, field *policy.Field) bool {
	switch {
	case field.Bind != "" || field.Enum != nil || field.Exact():
		return false
	case field.AnyOf != nil:
		return slices.ContainsFunc(field.AnyOf, func(choice *policy.Field) (takes bool) {
			eachLeaf("", choice, func(_ string, leaf *policy.Field) { takes = takes || TakesMarker(name, leaf) })
			return takes
		})
	case field.Type == policy.String:
		return field.Pattern == "" || field.UnsafeFreeText != "" || !named(name, "date", "day", "time", "month", "at")
	case field.Type == policy.Integer:
		return named(name, "id", "ids", "account", "phone", "recipient")
	}
	return field.Open()
}

// PicksOwnRecord reports whether an argument only picks the record that a binding condition then checks. A plain API
// says which arguments its look-ups use. Any other look-up gets them all, so the names have to agree, as order_id
// does with the fact order.
func PicksOwnRecord(p *policy.Policy, tool *policy.Tool, path string) bool {
	if !tool.HasBinding() {
		return false
	}
	for name, fact := range tool.Facts {
		if api := p.Backends[fact.Backend].API; api != nil {
			if api.Actions[fact.Action].Uses("args." + path) {
				return true
			}
		} else if path == "id" ||
			named(path, strings.Fields(policy.PlainName(name))...) && !named(path, "email", "address") {
			return true
		}
	}
	return false
}

func inConditions(tool *policy.Tool, name string) bool {
	mentions := regexp.MustCompile(`args\b.*\b` + regexp.QuoteMeta(name) + `\b`).MatchString
	return slices.ContainsFunc(tool.Conditions, func(c *policy.Condition) bool { return mentions(c.Expr) })
}

// warnOfUntrustedValues warns of each write that takes a value from untrusted text.
func warnOfUntrustedValues(p *policy.Policy) (warnings []string) {
	for _, reach := range Injection(p) {
		var unchecked []string
		for _, arg := range reach.Args {
			if arg.Unchecked {
				unchecked = append(unchecked, arg.Arg)
			}
		}
		if unchecked != nil {
			warnings = append(warnings,
				"untrusted text can steer "+reach.Tool+" through "+strings.Join(unchecked, ", ")+
					"; add `from`, `set` or `confirm`")
		}
	}
	return warnings
}
