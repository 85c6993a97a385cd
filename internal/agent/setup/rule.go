package setup

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/agent/hook"
	"github.com/interlock/interlock/internal/guard/action"
	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/rules"
	"github.com/interlock/interlock/internal/redact"
	"github.com/interlock/interlock/internal/yamlfile"
)

// AlwaysAllow plans the exact rules that clear a request's ask, in the user's config. The error says why no rule can.
func (m Machine) AlwaysAllow(request action.Request) (*Change, error) {
	if request.Tool != "" {
		return nil, fmt.Errorf("an allow rule clears only what is found in a shell command, and this is a call to %s",
			request.Tool)
	}
	options := engine.Options{Dir: request.Dir, Project: request.Project, Getenv: m.Getenv}
	options.DirHidden, options.InputHidden = hook.MayHide(request.Agent)
	guard, err := engine.New(options)
	if err != nil {
		return nil, err
	}
	patterns, err := exactPatterns(guard.Explain(request.Text))
	if err != nil {
		return nil, err
	}
	change := &Change{File: filepath.Join(m.Config, rules.FileName)}
	var old rules.Layer
	at := slices.IndexFunc(guard.Config.Layers, func(layer rules.Layer) bool {
		return layer.Name == "user"
	})
	if at >= 0 {
		old = guard.Config.Layers[at]
		change.File, change.before = old.Path, content{old.Text, true}
	}
	change.after = content{appendRules(old.Text, patterns), true}
	edited, err := rules.Parse(change.File, []byte(change.after.text), guard.Places.Home)
	added := slices.DeleteFunc(slices.Clone(edited.Rules), func(rule rules.Rule) bool {
		return !slices.Contains(patterns, rule.Allow)
	})
	if err != nil || len(edited.Rules) != len(old.Rules)+len(patterns) || len(added) < len(patterns) {
		return nil, errors.Join(
			fmt.Errorf("`allow: %s` cannot be added to %s as that file is laid out; add it by hand",
				strings.Join(patterns, "` and `allow: "), change.File),
			err)
	}
	guard.Config.Rules = append(guard.Config.Rules, added...)
	if decision := guard.Explain(request.Text); decision.Verdict != model.Allow {
		return nil, fmt.Errorf("no allow rule clears this: %s", decision.Message())
	}
	return change, nil
}

// exactPatterns names each piece that is asked about, with no wildcard.
func exactPatterns(decision *engine.Decision) (patterns []string, err error) {
	if decision.Verdict == model.Allow {
		return nil, errors.New("as things stand now, the guard does not ask about this")
	}
	for _, found := range decision.Findings {
		if found.Verdict > model.Ask {
			continue
		}
		pattern := ""
		if found.Piece != nil {
			pattern = rules.Pattern(found.Piece)
		}
		switch {
		case found.Validator == "rules":
			return nil, fmt.Errorf("an ask or deny rule outranks every allow rule: %s", found.Reason)
		case pattern == "":
			return nil, fmt.Errorf("a rule names one program with known arguments, and that does not cover this: %s",
				engine.Clean(found.Reason))
		case redact.Secrets(pattern) != pattern:
			return nil, errors.New("the rule would copy a credential into the config")
		case !slices.Contains(patterns, pattern):
			patterns = append(patterns, pattern)
		}
	}
	return patterns, nil
}

// yamlLine ends a line wherever the YAML parser counts one.
var yamlLine = regexp.MustCompile(`(?s).*?(?:\r\n|[\r\n\x{85}\x{2028}\x{2029}])`)

// appendRules inserts text, so that all else keeps its bytes. The caller checks the result.
func appendRules(text string, patterns []string) string {
	newline := newlineOf(text)
	items := func(before, after string) (all string) {
		for _, pattern := range patterns {
			all += before + "allow: " + quote(pattern) + after
		}
		return all
	}
	documents, _ := yamlfile.Documents("", []byte(text)) // the guard has just read it
	if len(documents) == 0 {
		return endLine(text, newline) + fmt.Sprint("version: ", rules.Version, newline, "rules:", newline) +
			items("  - ", newline)
	}
	lines := append(yamlLine.FindAllString(endLine(text, newline), -1), "")
	// insert goes before a line, and before the blank lines, comments and document marks that lead up to it.
	insert := func(line int, added string) string {
		for line > 1 &&
			(strings.TrimSpace(lines[line-2]) == "" || lines[line-2][0] == '#' ||
				strings.HasPrefix(lines[line-2], "...") || strings.HasPrefix(lines[line-2], "---")) {
			line--
		}
		return strings.Join(slices.Insert(lines, line-1, added), "")
	}
	top := documents[0].Content
	margin := strings.Repeat(" ", documents[0].Column-1)
	for i := 0; i+1 < len(top); i += 2 {
		if !strings.EqualFold(top[i].Value, "rules") {
			continue
		}
		list, end := top[i+1], len(lines)
		if i+2 < len(top) {
			end = top[i+2].Line
		}
		switch {
		case list.Style&yaml.FlowStyle != 0:
			line := []rune(lines[list.Line-1])
			at := list.Column - 1 + max(0, slices.Index(line[list.Column-1:], '[')) + 1
			lines[list.Line-1] = string(line[:at]) + items("{", "}, ") + string(line[at:])
			return strings.Join(lines, "")
		case list.Kind == yaml.SequenceNode:
			return insert(end, items(strings.Repeat(" ", list.Column-1)+"- ", newline))
		}
		return insert(end, items(margin+"  - ", newline))
	}
	return insert(len(lines), margin+"rules:"+newline+items(margin+"  - ", newline))
}
