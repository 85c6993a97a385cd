// Package knowledge reads the documents that a script is judged against:
// Markdown, with machine rules in its front matter.
package knowledge

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/rules"
	"github.com/interlock/interlock/internal/step/trigger"
	"github.com/interlock/interlock/internal/step/verdict"
	"github.com/interlock/interlock/internal/yamlfile"
)

// Version is that of the front matter's format.
const Version = 1

// Document is one piece of context.
type Document struct {
	Name     string
	Hash     string // of the file's bytes
	Blocking bool
	Operator bool // it comes from the operator, not from the repository
	Rules    []Rule
	Targets  []model.Protection
	// SecretHosts are the only hosts that a secret may go to. Nil sets no such limit.
	SecretHosts *[]string
	Sandbox     *Sandbox
	Prose       string // what only a model can apply; empty for a document of rules alone
}

// Rule is one of the guard's, which may apply to some runs only.
type Rule struct {
	rules.Rule `yaml:",inline"`
	When       *trigger.Condition `yaml:"when"`
	Unless     *trigger.Condition `yaml:"unless"`
	// Targets keeps `allow: protected-target` to some of them.
	Targets *trigger.Patterns `yaml:"targets"`
}

// check finds the mistakes that would silently turn a compiled rule off, or widen it.
func (r *Rule) check() error {
	findings := append(rules.FindingNames(), ownFindings...)
	name := strings.ToLower(r.Pattern)
	switch {
	case r.On == rules.Command && strings.ContainsAny(name, "-_") && slices.Contains(findings, name):
		return fmt.Errorf("%s is a finding, and no program; add `on: finding` to the rule", name)
	case r.Targets == nil:
		return nil
	case r.On != rules.Finding || r.Verdict != model.Allow:
		return errors.New("targets belongs only to `allow: protected-target` with `on: finding`")
	}
	for _, pattern := range *r.Targets {
		if err := rules.CheckName(model.ClusterContext, pattern); err != nil {
			return fmt.Errorf("%q is no target; give one name to an entry, with * for any text", pattern)
		}
	}
	return nil
}

// ownFindings are those of steps that a rule can name, beside the guard's.
var ownFindings = []string{verdict.CodeUntrustedInput, verdict.CodeOtherLanguage, verdict.CodeSecretHost}

type frontMatter struct {
	Version     int           `yaml:"version"`
	Title       string        `yaml:"title"`
	Description string        `yaml:"description"`
	Rules       *[]Rule       `yaml:"rules"`
	Targets     rules.Targets `yaml:",inline"`
	SecretHosts *[]string     `yaml:"secret_hosts"`
	Sandbox     *Sandbox      `yaml:"contain"`
}

var errEmpty = errors.New(
	"it has no prose and no rules (write `rules: []` in its front matter for the shell guard alone)")

// Parse reads a blocking document. One named *.yaml is all front matter. Home is what ~ means in a rule.
func Parse(name string, data []byte, home string) (Document, error) {
	if !utf8.Valid(data) || strings.ContainsRune(string(data), 0) {
		return Document{}, &yamlfile.Error{File: name, Cause: "not UTF-8 text; save it as UTF-8"}
	}
	header, body, err := split(name, strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(data)))
	if err != nil {
		return Document{}, err
	}
	document := Document{Name: name, Hash: verdict.Hash(string(data)), Blocking: true, Prose: strings.TrimSpace(body)}
	err = document.readFrontMatter(header, home)
	if err != nil && isGuardConfig(name) {
		err = document.readGuardConfig(data, home)
	}
	return document, err
}

func (d *Document) readFrontMatter(header, home string) error {
	front := frontMatter{Version: Version}
	place, err := yamlfile.Parse(d.Name, []byte(header), &front)
	if err != nil {
		return err
	}
	if front.Version != Version {
		return place.At("version").Errorf("version %d is not known; this Interlock reads version %d",
			front.Version, Version)
	}
	d.Targets, err = front.Targets.Compile(place)
	if err != nil {
		return err
	}
	d.SecretHosts, d.Sandbox = front.SecretHosts, front.Sandbox
	err = cmp.Or(blank(place, "secret_hosts", d.SecretHosts == nil), blank(place, "contain", d.Sandbox == nil))
	if err != nil {
		return err
	}
	if err := d.checkHosts(place); err != nil {
		return err
	}
	switch {
	case front.Rules != nil:
		d.Rules = *front.Rules
		return compile(d.Rules, place.At("rules"), home)
	case d.Prose == "" && d.Targets == nil && d.SecretHosts == nil && d.Sandbox == nil:
		return fmt.Errorf("%s is empty: %w", d.Name, errEmpty)
	}
	return nil
}

// blank refuses a key that is written and has no value, since the limit that it was meant to set would be off.
func blank(in yamlfile.Place, key string, unset bool) error {
	if unset && !in.At(key).Empty() {
		return in.At(key).Errorf("%s has no value; give it one, or take the key out", key)
	}
	return nil
}

func (r *Rule) checkBlanks(at yamlfile.Place) error {
	return cmp.Or(blank(at, "targets", r.Targets == nil), blankCondition(at, "when", r.When),
		blankCondition(at, "unless", r.Unless))
}

func blankCondition(rule yamlfile.Place, key string, c *trigger.Condition) error {
	if c == nil {
		return blank(rule, key, true)
	}
	at := rule.At(key)
	return cmp.Or(blank(at, "branch", c.Branch == nil), blank(at, "tag", c.Tag == nil),
		blank(at, "event", c.Event == nil), blank(at, "environment", c.Environment == nil),
		blank(at, "repository", c.Repository == nil))
}

func (d *Document) checkHosts(top yamlfile.Place) error {
	if d.SecretHosts != nil {
		for i, host := range *d.SecretHosts {
			if err := rules.CheckName(model.Host, host); err != nil {
				return top.At("secret_hosts", i).Errorf("%v", err)
			}
		}
	}
	if d.Sandbox != nil {
		return d.Sandbox.check(top.At("contain"))
	}
	return nil
}

func compile(list []Rule, place yamlfile.Place, home string) error {
	plain := make([]rules.Rule, len(list))
	for i, rule := range list {
		if rule.On != rules.Command && rule.On != rules.Finding {
			return place.At(i).Errorf("a script has no %s to hold this rule against; write it as a command", rule.On)
		}
		if err := rule.checkBlanks(place.At(i)); err != nil {
			return err
		}
		for _, condition := range [...]*trigger.Condition{rule.When, rule.Unless} {
			if condition == nil {
				continue
			}
			if err := condition.Check(); err != nil {
				return place.At(i).Errorf("%v", err)
			}
		}
		plain[i] = rule.Rule
	}
	if err := rules.Compile(plain, place, home, ownFindings...); err != nil {
		return err
	}
	for i := range list {
		list[i].Rule = plain[i]
		if err := list[i].check(); err != nil {
			return place.At(i).Errorf("%v", err)
		}
	}
	return nil
}

func isGuardConfig(name string) bool {
	return model.In("config.yaml config.yml", strings.ToLower(filepath.Base(name))) &&
		model.In(".interlock interlock", filepath.Base(filepath.Dir(name)))
}

// readGuardConfig takes the targets and the rules about commands from the shell guard's own config. The rest of that
// file is about agents.
func (d *Document) readGuardConfig(data []byte, home string) error {
	config, err := rules.Parse(d.Name, data, home)
	d.Targets, d.Rules = config.Protections, nil
	for _, rule := range config.Rules {
		if slices.Contains([]rules.Subject{rules.Command, rules.Finding}, rule.On) {
			d.Rules = append(d.Rules, Rule{Rule: rule})
		}
	}
	return err
}
