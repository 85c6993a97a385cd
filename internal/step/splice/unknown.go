package splice

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/parse"
)

// A stand-in is a variable that nothing sets, named for its gap.
const standInPrefix = "SPLICED_"

var standIns = sync.OnceValue(func() *regexp.Regexp {
	const name = standInPrefix + `(\d+)_`
	return regexp.MustCompile(`'"\$\{` + name + `\}"'|\$\{` + name + `\}|` + name)
})

// StandIn names the variable that stands for a gap in the result of [Template.Unknown].
func StandIn(gap int) string { return standInPrefix + strconv.Itoa(gap) + "_" }

// Variable names the one that the runner sets to the gap's value, for the two expressions that no workflow can change.
func (g Gap) Variable() string {
	switch g.Expression {
	case "github.workspace":
		return "GITHUB_WORKSPACE"
	case "runner.temp":
		return "RUNNER_TEMP"
	}
	return ""
}

// Unknown fills each gap with shell syntax for a value that may be anything.
func (t Template) Unknown() *Filled {
	values := make([]string, len(t.Gaps))
	for gap := range values {
		values[gap] = StandIn(gap)
	}
	if len(values) == 0 {
		return t.Fill(nil)
	}
	quoted, inName := quoting(t.Fill(values).Text)
	for gap, name := range values {
		name = cmp.Or(t.Gaps[gap].Variable(), name)
		switch {
		case quoted[gap]:
			values[gap] = `'"${` + name + `}"'`
		case !inName[gap] && !strings.HasSuffix(t.literal(gap), `\`):
			values[gap] = "${" + name + "}"
		}
	}
	return t.Fill(values)
}

// quoting finds the gaps where a variable would not expand: in single quotes, and as a part of a name.
func quoting(text string) (quoted, inName map[int]bool) {
	quoted, inName = map[int]bool{}, map[int]bool{}
	note := func(into map[int]bool, text string) {
		for _, match := range standIns().FindAllString(text, -1) {
			if gap, ok := gapOf(match); ok {
				into[gap] = true
			}
		}
	}
	noteName := func(name *syntax.Lit) {
		if name != nil {
			note(inName, name.Value)
		}
	}
	stmts, _ := parse.Script(text) // the guard reports a fault
	for _, stmt := range stmts {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.SglQuoted:
				note(quoted, node.Value)
			case *syntax.ParamExp:
				noteName(node.Param)
			case *syntax.Assign:
				noteName(node.Name)
			case *syntax.FuncDecl:
				noteName(node.Name)
			case *syntax.WordIter:
				noteName(node.Name)
			case *syntax.Redirect:
				if node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc {
					note(inName, parse.Source(text, node.Word))
				}
			}
			return true
		})
	}
	return quoted, inName
}

func gapOf(standIn string) (gap int, ok bool) {
	gap, err := strconv.Atoi(strings.Trim(standIn, `'"${}`+standInPrefix))
	return gap, err == nil
}

// Restore puts the expressions back into a message that quotes the result of [Template.Unknown].
func (t Template) Restore(message string) string {
	if len(t.Gaps) == 0 {
		return message
	}
	return standIns().ReplaceAllStringFunc(message, func(standIn string) string {
		if gap, ok := gapOf(standIn); ok && gap < len(t.Gaps) {
			return t.Source[t.Gaps[gap].From:t.Gaps[gap].To]
		}
		return standIn
	})
}
