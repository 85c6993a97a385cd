package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/programs"
	"github.com/interlock/interlock/internal/guard/programs/table"
	"github.com/interlock/interlock/internal/guard/rules"
)

const mostDrafts, mostSubcommands, leastUses = 5, 12, 3

// Draft is a description of a program that the guard does not know, for a person to check.
type Draft struct {
	Program string `json:"program"`
	Uses    int    `json:"uses"`
	YAML    string `json:"yaml"` // an entry under `programs`
}

// uses are the arguments of each run of one program or subcommand.
type uses [][]string

// unknownPrograms are the uses of each, by name.
type unknownPrograms map[string]uses

func (u unknownPrograms) add(decision *engine.Decision, config *rules.Config) {
	for _, piece := range decision.Uncovered {
		if piece.Listed || piece.Via != "" || len(piece.Argv) == 0 || !isSubcommand(piece.Argv[0]) {
			continue
		}
		name := piece.Program()
		// A second entry of that name would not load.
		if slices.ContainsFunc(config.Programs, func(file programs.Described) bool {
			return table.LookUp(file.Entries, name) != nil
		}) {
			continue
		}
		var args []string
		for _, arg := range piece.Argv[1:] {
			args = append(args, arg.Text)
		}
		u[name] = append(u[name], args)
	}
}

func mostUsed(all map[string]uses, most int) []string {
	names := slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(len(all[b])-len(all[a]), cmp.Compare(a, b))
	})
	return names[:min(len(names), most)]
}

func (u unknownPrograms) drafts() []Draft {
	drafts := []Draft{}
	for _, name := range mostUsed(u, mostDrafts) {
		if len(u[name]) >= leastUses {
			var text strings.Builder
			guess([]string{name}, u[name]).write(&text, "  ")
			drafts = append(drafts, Draft{Program: name, Uses: len(u[name]), YAML: text.String()})
		}
	}
	return drafts
}

// entry is what is guessed of a program or a subcommand, in the words of the config.
type entry struct {
	name           string
	uses           int
	does, operands string
	options        map[string]string
	commands       []entry
}

func (e entry) write(text *strings.Builder, indent string) {
	var keys, options []string
	if e.does != "" {
		keys = append(keys, "does: "+e.does)
	}
	if e.operands != "" {
		keys = append(keys, "operands: "+e.operands)
	}
	for _, option := range slices.Sorted(maps.Keys(e.options)) {
		options = append(options, option+": "+e.options[option])
	}
	if len(options) > 0 {
		keys = append(keys, "options: {"+strings.Join(options, ", ")+"}")
	}
	if len(e.commands) == 0 {
		fmt.Fprintf(text, "%s%q: {%s}  # %dx\n", indent, e.name, strings.Join(keys, ", "), e.uses)
		return
	}
	fmt.Fprintf(text, "%s%q:  # %dx\n", indent, e.name, e.uses)
	for _, key := range append(keys, "commands:") {
		fmt.Fprintf(text, "%s  %s\n", indent, key)
	}
	for _, command := range e.commands {
		command.write(text, indent+"    ")
	}
}
