package makefile

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// Arguments is what make was given.
type Arguments struct {
	Operands   []model.Word // goals and variables
	Files      []string
	Statements []string // from --eval
	DryRun     bool
	AlwaysMake bool
	TakesCount bool // a number among the operands belongs to -j or -l
}

// Follow records the recipes that make would run.
func Follow(c *behaviour.Recorder, given Arguments) {
	dir := c.Machine.Path(c.Here())
	m := &makefile{
		c:         c,
		given:     given,
		dir:       dir,
		variables: map[string]makeVariable{},
		rules:     map[string][]*makeRule{},
		shellRuns: map[string]bool{},
	}
	goals := m.takeArguments()
	files := given.Files
	if found := c.FirstIn(dir, "GNUmakefile makefile Makefile"); len(files) == 0 && found != "" {
		files = []string{found}
	}
	m.file = "Makefile"
	for _, line := range given.Statements {
		m.statement(line)
	}
	for _, file := range files {
		m.file, m.variables["MAKEFILE_LIST"] = file, makeVariable{text: file, expanded: true}
		m.read(behaviour.Under(dir, file))
	}
	if _, chosen := m.variables[".DEFAULT_GOAL"]; len(goals) == 0 && chosen {
		goals = strings.Fields(m.variable(".DEFAULT_GOAL"))
	} else if len(goals) == 0 {
		goals = []string{m.first}
	}
	walk := makeWalk{makefile: m, done: map[string]bool{}, uses: map[*makeRule]int{}}
	for _, goal := range goals {
		c.PlainTask(goal, nil)
		walk.target(goal, 0)
	}
}

// takeArguments sets the variables that the command line gives, and returns its goals.
func (m *makefile) takeArguments() (goals []string) {
	again := "make" // a nested make gets the same variables, and -n
	if m.given.DryRun {
		again += " -n"
	}
	for _, operand := range m.given.Operands {
		name, value, assigns := strings.Cut(operand.Text, "=")
		name = strings.TrimRight(name, ":+?")
		switch {
		case assigns:
			m.variables[name] = makeVariable{text: value, fixed: true}
			again += " " + behaviour.SingleQuoted(operand.Text)
			if model.In("SHELL .SHELLFLAGS MAKE MAKEFLAGS", name) || !scan.IsIdentifier(name) ||
				strings.ContainsAny(value, " \t\n;&|`$<>"+model.Hole) {
				m.c.Unproven("is given " + operand.String() + ", which can change what its recipes run")
			}
			m.c.PlainTask("", []model.Word{operand})
		case strings.Trim(name, scan.Digits) != "" || !m.given.TakesCount:
			goals = append(goals, operand.Text)
		}
	}
	for name, value := range map[string]string{
		"MAKE": again, "CURDIR": m.dir, "MAKECMDGOALS": strings.Join(goals, " "),
	} {
		if _, given := m.variables[name]; !given {
			m.variables[name] = makeVariable{text: value, expanded: true}
		}
	}
	return goals
}

// makeWalk visits each target that a goal needs, once. Dates are not compared, so a target with prerequisites is taken
// to be out of date.
type makeWalk struct {
	*makefile
	done map[string]bool
	uses map[*makeRule]int
}

func (w *makeWalk) target(name string, depth int) {
	const maxDepth, maxUses = 100, 8 // a rule for many files is followed for the first few
	if w.done[name] || depth > maxDepth || !w.c.Spend(64+len(name)+16*len(w.patterns)) {
		return
	}
	w.done[name] = true
	rules, middle := w.rulesFor(name, depth)
	var prerequisites []string
	for _, rule := range rules {
		if !w.c.Spend(16 + len(rule.setting) + (32+len(name))*len(rule.prerequisites)) {
			return
		}
		if rule.pattern != "" {
			middle, _ = stem(rule.pattern, name)
		}
		for _, prerequisite := range rule.prerequisites {
			prerequisites = append(prerequisites, strings.Replace(prerequisite, "%", middle, 1))
		}
		w.assign(rule.setting)
	}
	for _, prerequisite := range prerequisites {
		w.target(prerequisite, depth+1)
	}
	all := strings.Join(prerequisites, " ")
	first, _, _ := strings.Cut(all, " ")
	for _, rule := range rules {
		w.uses[rule]++
		if len(rule.recipe) > 0 && (depth == 0 || w.uses[rule] <= maxUses || w.phony(name)) &&
			!w.upToDate(name, prerequisites) {
			w.recipe(rule.recipe, []string{name, first, all, all, all, middle})
		}
	}
}

// rulesFor adds the pattern rules to those that name a target, if none of those has a recipe.
func (w *makeWalk) rulesFor(name string, depth int) (rules []*makeRule, middle string) {
	hasRecipe := func(rule *makeRule) bool { return len(rule.recipe) > 0 }
	rules, best := w.rules[name], ""
	if slices.ContainsFunc(rules, hasRecipe) {
		return rules, ""
	}
	for _, pattern := range w.patterns {
		found, fits := stem(pattern, name)
		if fits && (pattern != "%" || depth == 0 && rules == nil) && len(pattern) > len(best) &&
			slices.ContainsFunc(w.rules[pattern], hasRecipe) {
			best, middle = pattern, found
		}
	}
	return append(slices.Clip(rules), w.rules[best]...), middle
}

func (w *makeWalk) phony(name string) bool {
	return slices.ContainsFunc(w.rules[".PHONY"], func(rule *makeRule) bool {
		return w.c.Spend(len(rule.prerequisites)) && slices.Contains(rule.prerequisites, name)
	})
}

func (w *makeWalk) upToDate(name string, prerequisites []string) bool {
	isEnv := strings.HasPrefix(path.Base(name), ".env")
	if len(prerequisites) > 0 && !isEnv || w.given.AlwaysMake || w.phony(name) ||
		w.c.Kind(model.Literal(behaviour.Under(w.dir, name))) == model.Missing {
		return false
	}
	// Making .env from its example is usual, and once it exists, rare.
	if len(prerequisites) > 0 {
		w.c.Unproven("may make " + model.Shorten(name) + " again")
	}
	return true
}

// recipe follows each line, given the values of $@, $<, $^, $+, $? and $*.
func (w *makeWalk) recipe(lines, automatic []string) {
	var script []string
	for _, line := range lines {
		for text := (&scan.Cursor{
			Rest: w.with([]string{"@", "<", "^", "+", "?", "*"}, automatic, line),
		}); text.Rest != ""; text.Take(1) {
			forced := strings.Contains(text.Span("@-+ \t"), "+")
			// Under -n, make still runs the lines that start with +, and those that call make.
			code := text.JoinedLine()
			if code != "" && (!w.given.DryRun || forced || scan.Mentions(line, "$(MAKE) ${MAKE}")) {
				script = append(script, code)
			}
		}
	}
	if w.rules[".ONESHELL"] != nil && len(script) > 0 {
		script = []string{strings.Join(script, "\n")}
	}
	for _, code := range script {
		w.c.RunTask(code, w.file, w.dir, nil)
	}
}
