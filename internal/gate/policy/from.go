package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/gate/flow"
)

// A Source is one place that an argument may come from. In a file it is a name, or a map.
type Source struct {
	// member, a trusted field such as list_orders.data.id, or documents.SOURCE.
	Name string `yaml:"source"`
	// A constant, compared as the argument's match says.
	Value string `yaml:"value"`
	// Any address or link at this host. *.example.com covers the hosts below it.
	Domain string `yaml:"domain"`
	// CEL over value, args, caller, facts, now and session. Beside another key, both must hold.
	When string `yaml:"when"`

	Test *Expression `yaml:"-"`
}

// UnmarshalYAML takes a bare name for {source: NAME}.
func (s *Source) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&s.Name)
	}
	var written map[string]string
	if node.Decode(&written) != nil {
		return errors.New("an entry of from is a name, or a map of source, value, domain and when to text")
	}
	keys := map[string]*string{"source": &s.Name, "value": &s.Value, "domain": &s.Domain, "when": &s.When}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		into := keys[strings.ToLower(key)]
		if into == nil || *into != "" || written[key] == "" {
			return fmt.Errorf("%q is unknown, repeated or empty in from; the keys are domain, source, value, when", key)
		}
		*into = written[key]
	}
	return nil
}

func (s *Source) String() string {
	text := s.Name
	switch {
	case s.Value != "":
		text = "the value " + s.Value
	case s.Domain != "":
		text = "the domain " + s.Domain
	case s.Name == "":
		return "when " + s.When
	}
	if s.When != "" {
		text += " when " + s.When
	}
	return text
}

// HasDomain reports whether a part is an address or a link at the source's domain, and leads nowhere else.
func (s *Source) HasDomain(part flow.Part) bool {
	if part.CarriesLink() {
		return false
	}
	if parent, below := strings.CutPrefix(s.Domain, "*"); below {
		return strings.HasSuffix(part.Domain(), parent)
	}
	return part.Domain() == s.Domain
}

// A Guard is one from rule. It covers its field, and all within that has no rule of its own.
type Guard struct {
	Rule    string // its path in the file
	Sources []*Source
	Match   flow.Match

	matches []flow.Match // Match, and Number if it covers a number
	at      place
}

// Guard is the from rule that covers the field, or nil.
func (f *Field) Guard() *Guard { return f.guard }

// The lengths of a guarded string that names none.
const (
	defaultValueLength = 1000
	defaultTextLength  = 20_000
)

// guard finds the from rules at and below a field. It runs before the field is checked, since a guarded string may
// hold any text.
func (l *loader) guard(tool *Tool, f *Field, path string, inherited *Guard, at place) {
	if f == nil {
		return // reported when it is checked
	}
	isText := strings.EqualFold(string(f.Type), string(String))
	switch {
	case f.From != nil || !at.At("from").Empty():
		f.guard = l.newGuard(tool, f, path, at)
	case f.Enum == nil && f.Bind == "":
		f.guard = inherited
		fallthrough
	default:
		l.require(f.Match == "", at.At("match"), "match needs a from beside it")
	}
	if guard := f.guard; guard != nil {
		if isText && f.Enum == nil && !f.exact {
			l.guardedText(f, at)
		}
		if (!isText || f.exact) && f.Items == nil && f.Fields == nil || f.MaxBytes > 0 {
			guard.matches = append(guard.matches, flow.Number)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		l.guard(tool, f.Fields[name], path+"."+name, f.guard, at.At("fields", name))
	}
	l.guard(tool, f.Items, path+"[]", f.guard, at.At("items"))
	before := len(tool.Guards)
	for i, choice := range f.AnyOf {
		l.guard(tool, choice, path, f.guard, at.At("any_of", i))
	}
	l.require(len(tool.Guards) == before, at.At("any_of"),
		"put from beside any_of, since another choice would avoid it")
}

func (l *loader) guardedText(f *Field, at place) {
	switch f.guard.Match {
	case flow.Words:
		f.MaxLength = cmp.Or(f.MaxLength, flow.MaxWordsLength)
		l.require(f.MaxLength <= flow.MaxWordsLength, at.At("max_length"),
			"under `match: words`, max_length is at most %d, since enough words can say anything", flow.MaxWordsLength)
	case flow.Links:
		f.MaxLength = cmp.Or(f.MaxLength, defaultTextLength)
	default:
		f.MaxLength = cmp.Or(f.MaxLength, defaultValueLength)
	}
}

func (l *loader) newGuard(tool *Tool, f *Field, path string, at place) *Guard {
	guard := &Guard{
		Rule: "tools." + tool.Name + "." + path + ".from", Match: cmp.Or(f.Match, flow.Exact), at: at.At("from"),
	}
	oneOf(l, &guard.Match, at, "match", string(flow.Exact), string(flow.Name), string(flow.Number), string(flow.Email),
		string(flow.URL), string(flow.Host), string(flow.Path), string(flow.Links), string(flow.Words))
	l.require(len(f.From) > 0, guard.at, "from is empty: name a source, such as member")
	l.require(!strings.EqualFold(string(f.Type), string(Boolean)), guard.at,
		"true and false have no origin; use `confirm: {when: ...}` on the tool")
	isNumber := slices.Contains([]Type{Integer, Number, Exact}, Type(strings.ToLower(string(f.Type))))
	l.require(!isNumber || f.Match == "" || guard.Match == flow.Number, at.At("match"), "a number takes no match")
	if isNumber || f.exact {
		guard.Match = flow.Number
	}
	for i, source := range f.From {
		if l.require(source != nil, guard.at.At(i), "an entry of from is empty") {
			guard.Sources = append(guard.Sources, source)
		}
	}
	guard.matches = []flow.Match{guard.Match}
	tool.Guards = append(tool.Guards, guard)
	return guard
}

// sources checks a tool's sources, as far as that needs no other tool.
func (l *loader) sources(tool *Tool) {
	for _, guard := range tool.Guards {
		for i, source := range guard.Sources {
			here := guard.at.At(i)
			keys := slices.DeleteFunc([]string{
				source.Name, source.Value, source.Domain,
			}, func(s string) bool { return s == "" })
			l.require(len(keys) == 1 || len(keys) == 0 && source.When != "", here,
				"an entry of from has one of source, value and domain, or a when, or both")
			if source.When != "" {
				source.Test = l.test(tool, source.When, here, cel.Variable("value", cel.DynType))
			}
			l.require(source.Value == "" || guard.Match.Admits(source.Value), here,
				"%q can never pass under `match: %s`", source.Value, guard.Match)
			if source.Domain != "" {
				l.domain(source, guard.Match, here)
			}
		}
	}
}

func (l *loader) domain(source *Source, match flow.Match, at place) {
	source.Domain = strings.ToLower(source.Domain)
	host := strings.TrimPrefix(source.Domain, "*.")
	l.require(flow.Part{Match: flow.Host, Text: host}.Domain() == host, at,
		"a domain is written example.com or *.example.com, not %q", source.Domain)
	l.require(slices.Contains([]flow.Match{flow.Email, flow.URL, flow.Host, flow.Links, flow.Words}, match), at,
		"a domain needs a match of email, url, host, links or words")
}

// connectSources checks the sources that a guard names, and has the memory keep their values.
func (l *loader) connectSources(guard *Guard, settings *flow.Settings) {
	keep := func(source string) {
		settings.Sources[source] = union(settings.Sources[source], guard.matches)
		settings.Matches = union(settings.Matches, guard.matches)
	}
	for i, source := range guard.Sources {
		tool, path := l.policy.toolIn(source.Name)
		document, isDocument := strings.CutPrefix(source.Name, flow.DocumentsPrefix)
		switch here := guard.at.At(i); {
		case source.Name == "":
			continue
		case strings.EqualFold(source.Name, flow.Member):
			source.Name = flow.Member
		case tool != nil && path != "":
			l.require(tool.Trusts(path), here,
				"%s is not trusted: list %s in the `trusted` of %s, if no outsider can write it",
				source.Name, path, tool.Name)
			tool.labels().at(path).source, settings.Echoes = source.Name, true
		case isDocument:
			spec := l.policy.Flow.Documents[document]
			l.require(spec != nil && spec.Trusted, here, "flow.documents does not call %s trusted", document)
			settings.Echoes = true
		default:
			l.require(false, here,
				"%q is not member, TOOL.FIELD or documents.SOURCE; a constant is written {value: %[1]s}",
				source.Name)
		}
		keep(source.Name)
	}
	keep(flow.Member) // so that the member's values are not marked as the agent's
}

func union(a, b []flow.Match) []flow.Match {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
