package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// Loosening is a way to loosen the guard that a layer can forbid.
type Loosening string

// The loosenings.
const (
	Pause          Loosening = "pause"
	WildcardAllows Loosening = "wildcard_allows" // in the layers after the one that forbids them
)

// UnmarshalText reads a loosening's name in any letter case.
func (l *Loosening) UnmarshalText(text []byte) error {
	*l = Loosening(strings.ToLower(strings.TrimSpace(string(text))))
	if *l != Pause && *l != WildcardAllows {
		return fmt.Errorf("forbid takes %s and %s, not %q", Pause, WildcardAllows, text)
	}
	return nil
}

// ForbiddenBy names the first file that forbids a loosening, or is empty.
func (c *Config) ForbiddenBy(loosening Loosening) string {
	for i := range c.Layers {
		if slices.Contains(c.Layers[i].Forbid, loosening) {
			return c.Layers[i].Path
		}
	}
	return ""
}

// Ignores reports whether a rule of this layer has a wildcard that an earlier layer forbids.
func (l *Layer) Ignores(rule *Rule) bool { return l.NoWildcards && rule.allowsByWildcard() }

func (r *Rule) allowsByWildcard() bool {
	switch {
	case r.Verdict != model.Allow:
		return false
	case r.On == Command:
		return !r.Exact() || slices.ContainsFunc(r.env, func(setting model.Assignment) bool {
			return setting.Value.Glob != "" || strings.Contains(setting.Value.Text, "*")
		})
	}
	return strings.ContainsAny(r.Pattern, "*?[{")
}
