package draft

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/redact"
)

// wanted reports whether any of the patterns takes a name. No pattern at all takes every name.
func wanted(name string, patterns ...string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(plainName(name)))
		return matched || pattern == name
	})
}

func (s *Source) choose(patterns []string) ([]tool, error) {
	for _, pattern := range patterns {
		if slices.ContainsFunc(s.tools, func(t tool) bool { return wanted(t.action, pattern) }) {
			continue
		}
		if skipped := s.skipped([]string{pattern}); len(skipped) > 0 {
			first := slices.Min(slices.Collect(maps.Keys(skipped)))
			return nil, fmt.Errorf("no tool matches %q. Left out, %s: %s", pattern, scalar(first), skipped[first])
		}
		return nil, fmt.Errorf("no tool matches %q: a draft with no --tool lists them all", pattern)
	}
	return slices.DeleteFunc(slices.Clone(s.tools), func(t tool) bool { return !wanted(t.action, patterns...) }), nil
}

// skipped keeps the operations that were asked for.
func (s *Source) skipped(patterns []string) map[string]string {
	asked := maps.Clone(s.Skipped)
	maps.DeleteFunc(asked, func(name, _ string) bool { return !wanted(name, patterns...) })
	return asked
}

// notes says once what the chosen tools still need.
func (s *Source) notes(chosen []tool) []string {
	notes := []string{}
	if s.secret != "" {
		notes = append(notes, "The gate reads the API's credential from the variable "+s.secret+".")
	}
	lacking := map[string]int{}
	var empty []string
	for _, t := range chosen {
		for _, header := range t.lacks {
			lacking[header]++
		}
		if t.readsNothing {
			empty = append(empty, t.action)
		}
	}
	for _, header := range slices.Sorted(maps.Keys(lacking)) {
		where := "the headers of the api, or of each action"
		if redact.SecretName(header) {
			where = "the api's auth.headers"
		}
		notes = append(notes,
			fmt.Sprintf("%d tool(s) need the header %s: add it to %s.", lacking[header], scalar(header), where))
	}
	if len(empty) > 0 {
		notes = append(notes, fmt.Sprintf(
			"%d read(s), such as %s, return nothing until you list fields in returns: the description names none.",
			len(empty), empty[0]))
	}
	return notes
}
