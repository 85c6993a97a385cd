// Package draft writes the first version of a policy from what an MCP server or
// an OpenAPI file says of itself. It allows nothing that it was not asked to.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/yamlfile"
)

// Empty is the policy that a new draft is added to.
const Empty = `# A draft. It denies every call to a tool that is not switched on below.
# docs/gate/policy.md explains each key.
version: 1

# Who signs members in. Under --dev, a built-in issuer stands in.
# issuers:
#   staff: {url: "https://login.example.com", audience: "https://gate.example.com/mcp"}

backends:

# To allow a tool, take the "# " off its lines, and then:
#  - read its descriptions, which are the source's own words, and which agents will see;
#  - narrow each string with an enum or a pattern, or give one reason in unsafe_free_text;
#  - bind an argument to the member in place of "scope: shared", if it touches members' data;
#  - choose its permission. "propose" waits for a person each time; "read" and "execute" do not.
# "interlock policy check" says what is left to decide.
tools:
`

// A Source is a backend and the tools that it offers.
type Source struct {
	kind     string   // mcp or api
	settings []string // the lines under that key
	listKey  string   // pins or actions
	secret   string   // the variable that holds an API's credential
	tools    []tool
	// Skipped says, for each operation that no contract can describe, why not.
	Skipped map[string]string
}

// A tool is one contract to be.
type tool struct {
	action       string
	entry        []string // its pin or its request
	description  string
	permission   string
	args         map[string]*policy.Field
	results      []string // the lines for returns and documents
	lacks        []string // headers that its request needs
	readsNothing bool     // a read whose reply has no listed field
}

// Options say what to make of a source.
type Options struct {
	Backend  string   // its name in the policy; by default "upstream"
	Tools    []string // patterns of the tools to switch on; the others are then left out
	FreeText string   // the reason for their free text
}

// A Draft is a policy's new text.
type Draft struct {
	Text    string   `json:"-"`
	Backend string   `json:"backend"`
	Tools   []string `json:"tools"`
	Allowed []string `json:"allowed"`
	// Undecided says, for each tool that was asked for and is still a comment, what a person has to settle.
	Undecided map[string]string `json:"undecided"`
	Skipped   map[string]string `json:"skipped"`
	// Notes say what else a person has to supply before the tools work.
	Notes []string `json:"notes"`
}

// AddTo returns a policy with the source added, and every line that it had. Its error is for the file at that path.
func (s *Source) AddTo(file, text string, options Options) (Draft, error) {
	before, err := policy.Parse(file, []byte(text))
	if err != nil {
		return Draft{}, err
	}
	name := cmp.Or(options.Backend, unused("upstream", func(name string) bool { return before.Backends[name] != nil }))
	if before.Backends[name] != nil {
		return Draft{}, fmt.Errorf("%s already has a backend %s; choose another name with --backend", file, name)
	}
	chosen, err := s.choose(options.Tools)
	if err != nil {
		return Draft{}, err
	}
	draft := Draft{
		Backend:   name,
		Tools:     []string{},
		Allowed:   []string{},
		Undecided: map[string]string{},
		Skipped:   s.skipped(options.Tools),
		Notes:     s.notes(chosen),
	}
	taken := func(tool string) bool {
		return before.Tools[tool] != nil || tool == policy.StatusTool || slices.Contains(draft.Tools, tool) ||
			strings.Contains(text, "# "+tool+":")
	}
	var contracts []string
	for _, t := range chosen {
		toolName := plainName(t.action)
		if taken(toolName) {
			toolName = unused(plainName(name+"_"+toolName), taken)
		}
		draft.Tools = append(draft.Tools, toolName)
		contract := section(scalar(toolName), t.contract(toolName, name, options.FreeText))
		prefix := "# "
		if len(options.Tools) > 0 {
			if problem := s.problem(name, t, contract); problem != "" {
				draft.Undecided[toolName] = problem
			} else {
				draft.Allowed, prefix = append(draft.Allowed, toolName), ""
			}
		}
		contracts = slices.Concat(contracts, prefixed(prefix, contract), []string{""})
	}
	draft.Text, err = insert(text, "backends", s.backend(name, chosen))
	if err == nil {
		draft.Text, err = insert(draft.Text, "tools", contracts)
	}
	if err == nil {
		_, err = policy.Parse(file, []byte(draft.Text))
	}
	if err != nil {
		return Draft{}, fmt.Errorf("the draft does not fit in a policy (--tool takes only some tools): %w", err)
	}
	return draft, nil
}

func (s *Source) backend(name string, tools []tool) []string {
	var entries []string
	for _, t := range tools {
		entries = append(entries, t.entry...)
	}
	return section(scalar(name), section(s.kind, slices.Concat(s.settings, section(s.listKey, entries))))
}

// problem is the first thing that keeps one tool from loading, or "".
func (s *Source) problem(backend string, t tool, contract []string) string {
	alone := slices.Concat([]string{"version: 1"}, section("backends", s.backend(backend, []tool{t})),
		section("tools", contract))
	_, err := policy.Parse("", []byte(strings.Join(alone, "\n")))
	if mistake, found := errors.AsType[*yamlfile.Error](err); found {
		return mistake.Cause
	}
	return ""
}

func (t tool) contract(name, backend, freeText string) (written []string) {
	if t.description != "" {
		written = append(written, "description: "+scalar(t.description))
	}
	written = append(written, "permission: "+t.permission, "scope: shared", "backend: "+scalar(backend))
	if name != t.action {
		written = append(written, "action: "+scalar(t.action))
	}
	if t.permission != string(policy.Read) {
		written = append(written, t.declareAmount()...)
	}
	free := false
	walk(&policy.Field{Fields: t.args}, func(field *policy.Field) { free = free || field.IsFreeText() })
	if free {
		written = append(written, "unsafe_free_text: "+scalar(cmp.Or(freeText, "TODO")))
	}
	if len(t.args) > 0 {
		written = append(written, section("args", fieldLines(t.args))...)
	}
	return append(written, t.results...)
}

// declareAmount makes an argument that is named like money the tool's amount. Its currency is for a person to say.
func (t tool) declareAmount() []string {
	// An argument whose own name says so goes before one that only stands beside a currency.
	for _, beside := range []map[string]*policy.Field{nil, t.args} {
		// The whole sum goes before a fee beside it.
		for _, name := range append([]string{"amount", "total"}, slices.Sorted(maps.Keys(t.args))...) {
			field := t.args[name]
			if field == nil {
				continue
			}
			if value := field.Fields["value"]; value != nil && value.LooksLikeMoney(name+".value", field.Fields) {
				field.Optional, field.Nullable = false, false
				return amountLines(value, name+".value", currencyAmong(field.Fields, "args."+name+"."))
			}
			if field.LooksLikeMoney(name, beside) {
				return amountLines(field, name, currencyAmong(t.args, "args."))
			}
		}
	}
	return nil
}

func amountLines(field *policy.Field, arg, currencyFrom string) []string {
	field.Optional, field.Nullable, field.WrittenMin = false, false, cmp.Or(field.WrittenMin, "0")
	return []string{"amount: {arg: " + scalar(arg) + ", currency: TODO" + currencyFrom + "}", "irreversible: TODO"}
}

// currencyAmong ties an amount to the argument beside it that names its currency, if there is one.
func currencyAmong(fields map[string]*policy.Field, parent string) string {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if field := fields[name]; policy.NamesCurrency(name) && field.Type == policy.String {
			field.Optional, field.Nullable = false, false
			return ", currency_from: " + scalar(parent+name)
		}
	}
	return ""
}
