package policy

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Lock names the calls that take turns with a tool's.
type Lock struct {
	// Tools that name the same lock take turns with one another.
	Name string `yaml:"name" required:""`
	// Only calls with the same value of this argument take turns. Left out, all do.
	Arg string `yaml:"arg"`
}

// TakesTurns reports whether a call holds a lock, from its look-ups to its receipt.
func (t *Tool) TakesTurns() bool { return t.Permission != Read && (len(t.Facts) > 0 || t.Lock != nil) }

func (l *loader) lock(tool *Tool, at place) {
	if tool.Lock == nil {
		return
	}
	l.require(tool.Permission != Read, at, "a read changes nothing, so it takes no lock")
	l.require(tool.Lock.Name != "", at.At("name"), "a lock needs a name")
	if tool.Lock.Arg != "" {
		field := tool.Args[tool.Lock.Arg]
		l.require(field != nil && !field.Optional && (field.Type == String || field.Type == Integer), at.At("arg"),
			"%q is not a required string or integer argument of %s", tool.Lock.Arg, tool.Name)
	}
	for name, other := range l.policy.Tools {
		if other != nil && other.Lock != nil && other.Lock.Name == tool.Lock.Name && name < tool.Name {
			l.require((other.Lock.Arg == "") == (tool.Lock.Arg == ""), at,
				"%s and %s would not take turns: give the lock %s an arg in both, or in neither",
				name, tool.Name, tool.Lock.Name)
		}
	}
}

// ValueIn is what the lock is for, in a call with these checked arguments. It
// leaves out letter case and outer spaces, which a backend may ignore too.
func (l *Lock) ValueIn(args []byte) string {
	var values map[string]jsontext.Value
	_ = json.Unmarshal(args, &values) // they were parsed before
	text := string(values[l.Arg])
	_ = json.Unmarshal(values[l.Arg], &text) // an integer stays as it is written
	return strings.ToLower(strings.TrimSpace(text))
}
