// Package makefile follows the recipes of a makefile, without running make.
package makefile

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// makeRule is what one line of a makefile says about its targets.
type makeRule struct {
	prerequisites []string
	pattern       string // of a static pattern rule
	recipe        []string
	setting       string // a variable that holds for these targets only
}

type makeVariable struct {
	text     string
	expanded bool
	fixed    bool // given on the command line
}

// makeBranch is an open conditional.
type makeBranch struct{ skipped, settled, doubtful bool }

// makefile is the plain part of GNU make's language. What lies outside it expands to a Hole.
type makefile struct {
	c         *behaviour.Recorder
	given     Arguments
	file, dir string
	variables map[string]makeVariable
	rules     map[string][]*makeRule
	patterns  []string // the targets with a %, in order
	first     string   // the default goal
	branches  []makeBranch
	shellRuns map[string]bool
	depth     int
	assuming  bool // that the variables which nothing sets are empty
}

func (m *makefile) read(file string) {
	var rule *makeRule
	for source := (&scan.Cursor{Rest: m.c.TaskFile(file)}); source.Rest != "" && m.c.Spend(64); {
		line := source.JoinedLine()
		source.Take(1)
		if recipe, indented := strings.CutPrefix(line, "\t"); indented && rule != nil {
			if !m.skipping() {
				rule.recipe = append(rule.recipe, strings.ReplaceAll(recipe, "\\\n\t", "\\\n"))
			}
			continue
		}
		line = strings.TrimSpace(scan.WithoutComment(strings.ReplaceAll(line, "\\\n", " ")))
		word, rest := scan.FirstWord(line)
		for model.In("export override private", word) && rest != "" && strings.IndexByte("=:+?", rest[0]) < 0 {
			line = rest
			word, rest = scan.FirstWord(line)
		}
		switch {
		case line == "", m.conditional(word, rest):
		case word == "define":
			m.define(strings.TrimRight(rest, " :+?="), source)
		case m.skipping():
		case model.In("include -include sinclude", word):
			m.include(rest)
		default:
			rule = m.statement(line)
		}
	}
}

func (m *makefile) skipping() bool {
	return slices.ContainsFunc(m.branches, func(b makeBranch) bool { return b.skipped })
}

// conditional reports whether a line opens, continues or closes one. When a condition is not known, every branch is
// read.
func (m *makefile) conditional(word, rest string) bool {
	const maxNesting = 100
	last := len(m.branches) - 1
	switch {
	case model.In("ifeq ifneq ifdef ifndef", word) && last < maxNesting:
		m.enter(makeBranch{}, word, rest)
	case word == "else" && last >= 0:
		branch := m.branches[last]
		m.branches = m.branches[:last]
		word, rest = scan.FirstWord(rest)
		m.enter(branch, word, rest)
	case word == "endif":
		m.branches = m.branches[:max(0, last)]
	default:
		return false
	}
	return true
}

func (m *makefile) enter(branch makeBranch, test, argument string) {
	holds, known := false, true
	if !branch.settled && !m.skipping() {
		holds, known = m.holds(test, argument)
	}
	branch.skipped, branch.settled, branch.doubtful = known && !holds, branch.settled ||
		known && holds, branch.doubtful || !known
	m.branches = append(m.branches, branch)
}

func (m *makefile) holds(test, argument string) (holds, known bool) {
	m.assuming = true
	defer func() { m.assuming = false }()
	switch test {
	case "ifdef", "ifndef":
		value := m.variable(m.expand(argument))
		return (value != "") == (test == "ifdef"), value != model.Hole
	case "ifeq", "ifneq":
		sides := m.expandAll(splitArguments(strings.TrimSuffix(strings.TrimPrefix(argument, "("), ")"), 2))
		if len(sides) != 2 || strings.Contains(sides[0]+sides[1], model.Hole) {
			return false, false
		}
		return (strings.TrimSpace(sides[0]) == strings.TrimSpace(sides[1])) == (test == "ifeq"), true
	}
	return true, true
}

func (m *makefile) define(name string, source *scan.Cursor) {
	var lines []string
	for source.Rest != "" {
		line := source.Line()
		source.Take(1)
		if word, _ := scan.FirstWord(strings.TrimSpace(line)); word == "endef" {
			break
		}
		lines = append(lines, line)
	}
	if !m.skipping() {
		m.assign(name + "=" + strings.Join(lines, "\n"))
	}
}

func (m *makefile) include(names string) {
	for name := range strings.FieldsSeq(m.expand(names)) {
		// An env file holds secrets, which a message must not quote. A .d file lists only headers.
		if strings.Contains(name, ".env") || strings.HasSuffix(name, ".d") || strings.Contains(name, model.Hole) {
			continue
		}
		for _, file := range m.c.Matching(m.dir, name) {
			m.read(file)
		}
	}
}

// isAssignment reports whether a line sets a variable rather than states a rule.
func isAssignment(line string) bool {
	at, found := scan.OutsideReferences(line, ":=;")
	return found && strings.HasPrefix(strings.TrimLeft(line[at:], ":"), "=")
}

// statement reads an assignment, or a rule, which it returns.
func (m *makefile) statement(line string) *makeRule {
	colon, isRule := scan.OutsideReferences(line, ":")
	switch {
	case isAssignment(line):
		m.assign(line)
		return nil
	case !isRule:
		m.expand(line) // for the shell commands in it
		return nil
	}
	rule, rest := &makeRule{}, strings.TrimLeft(line[colon:], ":")
	if isAssignment(rest) {
		rule.setting, rest = strings.TrimPrefix(strings.TrimSpace(rest), "export "), ""
	}
	if at, found := scan.OutsideReferences(rest, ";"); found {
		rest, rule.recipe = rest[:at], []string{rest[at+1:]}
	}
	if at, found := scan.OutsideReferences(rest, ":"); found {
		rule.pattern, rest = strings.TrimSpace(m.expand(rest[:at])), rest[at+1:]
	}
	rule.prerequisites = strings.Fields(strings.ReplaceAll(m.expand(rest), "|", " "))
	for target := range strings.FieldsSeq(m.expand(line[:colon])) {
		switch {
		case !m.c.Spend(64):
			return nil
		case strings.Contains(target, "%") && m.rules[target] == nil:
			m.patterns = append(m.patterns, target)
		case m.first == "" && rule.setting == "" && !strings.Contains(target, "%") &&
			(target[0] != '.' || strings.Contains(target, "/")):
			m.first = target
		}
		m.rules[target] = append(m.rules[target], rule)
	}
	return rule
}

func (m *makefile) assign(line string) {
	at, found := scan.OutsideReferences(line, "=")
	if !found {
		return
	}
	left, text := line[:at], strings.TrimLeft(line[at+1:], scan.Blanks)
	bare := strings.TrimRight(left, ":+?!")
	name := strings.TrimSpace(m.expand(bare))
	old, set := m.variables[name]
	value := makeVariable{text: text}
	switch operator := left[len(bare):]; {
	case old.fixed, operator == "?" && (set || m.c.Machine.Variable(name).Known()):
		return
	case operator == "!":
		value = makeVariable{text: m.shell(m.expand(text)), expanded: true}
	case operator == "+" && old.expanded:
		value = makeVariable{text: old.text + " " + m.expand(text), expanded: true}
	case operator == "+":
		value.text = strings.TrimLeft(old.text+" "+text, " ")
	case strings.HasPrefix(operator, ":"):
		value = makeVariable{text: m.expand(text), expanded: true}
	}
	if !m.c.Spend(len(value.text)) ||
		set && slices.ContainsFunc(m.branches, func(b makeBranch) bool { return b.doubtful }) {
		value = makeVariable{text: model.Hole, expanded: true}
	}
	m.variables[name] = value
}
