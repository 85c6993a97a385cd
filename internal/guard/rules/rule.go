// Package rules reads the guard's config, in layers, and matches users' rules against resolved commands.
package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/resolve"
	"github.com/interlock/interlock/internal/yamlfile"
)

// Rule is one entry of a `rules:` list. Exactly one of Allow, Ask and Deny holds its pattern.
type Rule struct {
	Allow    string   `yaml:"allow,omitempty"`
	Ask      string   `yaml:"ask,omitempty"`
	Deny     string   `yaml:"deny,omitempty"`
	On       Subject  `yaml:"on,omitempty"`
	Reason   string   `yaml:"reason,omitempty"`
	Examples Examples `yaml:"examples,omitempty"`

	Verdict model.Verdict `yaml:"-"`
	Pattern string        `yaml:"-"`
	Source  string        `yaml:"-"` // file:line
	System  bool          `yaml:"-"` // it stands in the administrator's file

	argv []model.Word
	env  []model.Assignment
}

// Examples are checked when their rule loads.
type Examples struct {
	Match   []string `yaml:"match,omitempty"`
	NoMatch []string `yaml:"no_match,omitempty"`
}

// Subject is what a rule's pattern is held against.
type Subject uint8

// The subjects.
const (
	Command Subject = iota
	Tool            // the name of an MCP or other tool
	URL             // a fetched URL
	Finding         // the name of one of the guard's own findings
)

var subjectNames = [...]string{"command", "tool", "url", "finding"}

func (s Subject) String() string { return subjectNames[s] }

// MarshalText gives the subject's name.
func (s Subject) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a subject's name in any letter case.
func (s *Subject) UnmarshalText(text []byte) error {
	index := slices.Index(subjectNames[:], strings.ToLower(strings.TrimSpace(string(text))))
	if index < 0 {
		return fmt.Errorf("on must be command, tool, url or finding, not %q", text)
	}
	*s = Subject(index)
	return nil
}

// Compile prepares rules in place and checks their examples. List is where they stand in their file.
// OwnFindings are names that a rule about findings may use beside the guard's.
func Compile(rules []Rule, list yamlfile.Place, home string, ownFindings ...string) error {
	for i := range rules {
		rule, place := &rules[i], list.At(i)
		rule.Source = fmt.Sprintf("%s:%d", place.File(), place.Line())
		if err := rule.compile(home, ownFindings); err != nil {
			return place.Errorf("%v", err)
		}
		for n, example := range rule.Examples.Match {
			if !rule.matchesExample(example, home) {
				return place.At("examples", "match", n).Errorf("the pattern %q does not match its example %q",
					rule.Pattern, example)
			}
		}
		for n, example := range rule.Examples.NoMatch {
			if rule.matchesExample(example, home) {
				return place.At("examples", "no_match", n).Errorf("the pattern %q matches %q, which it is meant not to",
					rule.Pattern, example)
			}
		}
	}
	return nil
}

func (r *Rule) compile(home string, ownFindings []string) error {
	given := 0
	for verdict, pattern := range [...]string{model.Deny: r.Deny, model.Ask: r.Ask, model.Allow: r.Allow} {
		pattern = strings.TrimSpace(pattern)
		if pattern != "" {
			r.Verdict, r.Pattern = model.Verdict(verdict), pattern
			given++
		}
	}
	if given != 1 {
		return errors.New(
			"a rule needs exactly one of allow, ask and deny, with a pattern, as in `- deny: git push --force`")
	}
	// Pasted from a web page, such a rule would never match.
	if at := strings.IndexFunc(r.Pattern, passesForASCII); at >= 0 {
		return fmt.Errorf("the pattern %q holds %U, which only looks like a plain space, dash or quote; type it again",
			r.Pattern, []rune(r.Pattern[at:])[0])
	}
	if r.On == Finding {
		return r.compileFinding(ownFindings)
	}
	if r.On != Command {
		return nil
	}
	command := resolveBare(r.Pattern, home)
	mark := command.Marks[model.Unhygienic].Text + command.Marks[model.Unparsed].Text +
		command.Marks[model.Unfinished].Text
	if mark != "" {
		return fmt.Errorf("the pattern %q is no shell command: %s", r.Pattern, mark)
	}
	top := slices.DeleteFunc(command.Pieces, func(p *model.Piece) bool {
		return p.Parent != nil || len(p.Argv) == 0 && !p.Redirect && len(p.Env) == 0
	})
	if len(top) != 1 || len(top[0].Argv) == 0 {
		return fmt.Errorf(
			"the pattern %q must be one program with its arguments; rules see each piece of a pipeline or list on "+
				"its own",
			r.Pattern)
	}
	r.argv, r.env = top[0].Argv, top[0].Env
	for _, word := range r.argv {
		if !word.Known() {
			return fmt.Errorf("the pattern %q holds %s, which has no value here; write * for any word", r.Pattern, word)
		}
	}
	if r.Verdict == model.Allow && strings.Trim(r.argv[0].Glob, "*") == "" && r.argv[0].Glob != "" {
		return errors.New("an allow rule must name a program")
	}
	return nil
}

func passesForASCII(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Z, unicode.Cf, unicode.Pd, unicode.Pi, unicode.Pf)
}

// resolveBare resolves text on a machine with nothing on it, where globs stay as they are.
func resolveBare(text, home string) *model.Command {
	return resolve.Text(text, &resolve.Setting{
		Dir:    "/workspace",
		Known:  map[string]string{"HOME": home},
		Places: &model.Places{Home: home},
		Facts:  model.NoFacts{},
	})
}

func (r *Rule) matchesExample(example, home string) bool {
	if r.On != Command {
		return r.MatchesName(example)
	}
	return slices.ContainsFunc(resolveBare(example, home).Pieces, func(piece *model.Piece) bool {
		return r.Matches(piece) == Yes
	})
}

// Explain is the reason that a finding gives for the rule.
func (r *Rule) Explain() string {
	rule := fmt.Sprintf("the rule `%s: %s` (%s)", r.Verdict, r.Pattern, r.Source)
	if r.Reason == "" {
		return rule
	}
	return rule + ": " + strings.TrimRight(r.Reason, ".! \n")
}
