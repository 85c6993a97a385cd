package described

import (
	"maps"
	"slices"
	"strings"
)

// Summaries has a line for each program and subcommand of which a description says something, for a person.
func Summaries(programs map[string]Program) (lines []string) {
	for _, names := range slices.Sorted(maps.Keys(programs)) {
		program := programs[names]
		var said []string
		if program.Does != "" {
			said = append(said, "does "+program.Does)
		}
		if program.Operands != "" {
			said = append(said, "operands "+program.Operands)
		}
		for _, option := range slices.Sorted(maps.Keys(program.Options)) {
			said = append(said, option+" "+program.Options[option])
		}
		if len(said) > 0 {
			lines = append(lines, names+": "+strings.Join(said, "; "))
		}
		for _, line := range Summaries(program.Commands) {
			lines = append(lines, names+" "+line)
		}
	}
	return lines
}
