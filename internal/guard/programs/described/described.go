// Package described turns a user's description of a program into a table entry.
package described

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/options"
	"github.com/interlock/interlock/internal/guard/programs/table"
	"github.com/interlock/interlock/internal/yamlfile"
)

// Program is a program, or one of its subcommands, as a config describes it.
type Program struct {
	Does     string             `yaml:"does"`
	Operands string             `yaml:"operands"`
	Options  map[string]string  `yaml:"options"`  // what follows each
	Commands map[string]Program `yaml:"commands"` // by names that are separated by spaces
}

// These are arrays, since a map would cost the hook time at every start.
type choice[T any] struct {
	name  string
	value T
}

var (
	actions = [...]choice[table.Action]{
		{"unknown", table.Unproven}, {"read", table.Harmless}, {"fetch", table.Fetches}, {"build", table.Builds},
		{"send", table.Sends}, {"destroy", table.Destroys}, {"reveal", table.Reveals},
	}
	operandRoles = [...]choice[func(*table.Call)]{
		{"text", nil},
		{"none", nil},
		{"read", func(c *table.Call) { c.Tree(model.Read, c.Operands, nil) }},
		{"edit", func(c *table.Call) { c.Each(model.Edit, c.Operands) }},
		{"write", func(c *table.Call) { c.Each(model.Overwrite, c.Operands) }},
		{"delete", func(c *table.Call) { c.Tree(model.Delete, c.Operands, nil) }},
		{"send", sendsFiles},
		{"run", table.RunsOperands},
		{"shell", func(c *table.Call) { c.RunScript(behaviour.Join(c.Operands)) }},
	}
	optionMarks = [...]choice[string]{{"flag", ""}, {"text", "="}, {"read", "<"}, {"write", ">"}, {"folder", "@"}}
)

func sendsFiles(c *table.Call) {
	c.Tree(model.Read, c.Operands, nil)
	c.Send(model.Word{})
}

// choose takes the first choice for a name that was left out.
func choose[T any](choices []choice[T], name string, place yamlfile.Place) (value T, err error) {
	var names []string
	for _, known := range choices {
		if name == "" || strings.EqualFold(name, known.name) {
			return known.value, nil
		}
		names = append(names, known.name)
	}
	return value, place.Errorf("%q is not one of %s", name, strings.Join(names, ", "))
}

// Entries checks the descriptions of programs, and returns their table.
func Entries(programs map[string]Program, place yamlfile.Place) ([]table.Program, error) {
	entries, err := entriesOf(programs, place)
	for i := range entries {
		entries[i].Names, entries[i].Vouched = strings.ToLower(entries[i].Names), true
	}
	return entries, err
}

func entriesOf(programs map[string]Program, place yamlfile.Place) (entries []table.Program, err error) {
	for _, names := range slices.Sorted(maps.Keys(programs)) {
		if strings.TrimSpace(names) == "" || strings.ContainsAny(names, "/,*") {
			return nil, place.At(names).Errorf("%q is no name; give bare names, separated by spaces", names)
		}
		entry, err := programs[names].entry(place.At(names))
		if err != nil {
			return nil, err
		}
		entry.Names = strings.Join(strings.Fields(names), " ")
		entries = append(entries, entry)
	}
	return entries, nil
}

func (p Program) entry(place yamlfile.Place) (entry table.Program, err error) {
	entry.Does, err = choose(actions[:], p.Does, place.At("does"))
	if err != nil {
		return entry, err
	}
	entry.Describe, err = choose(operandRoles[:], p.Operands, place.At("operands"))
	if err != nil {
		return entry, err
	}
	entry.Commands, err = entriesOf(p.Commands, place.At("commands"))
	if err != nil {
		return entry, err
	}
	entry.Shared, err = p.optionList(place.At("options"))
	if err != nil {
		return entry, err
	}
	entry.Style = options.Usual | options.Leading
	if model.In("run shell", strings.ToLower(p.Operands)) {
		entry.Style = options.InOrder | options.Clusters
	}
	if p.Does == "" && entry.Describe != nil {
		entry.Does = table.Harmless // its operands say it all
	}
	if entry.Commands != nil && entry.Describe == nil && entry.Does == table.Harmless {
		entry.Operands = table.None // any other word may be a subcommand that is not described
	}
	if strings.EqualFold(p.Operands, "none") {
		entry.Operands = table.None
	}
	switch entry.Does {
	case table.Destroys:
		entry.Why, entry.Safer = "destroys something, as the config describes it", behaviour.PersonRuns
	case table.Reveals:
		entry.Why, entry.Safer = table.PrintsSecrets, behaviour.PassItOn
	case table.Sends:
		if entry.Describe == nil {
			entry.Describe = table.SendsArguments
		}
	}
	return entry, nil
}

func (p Program) optionList(place yamlfile.Place) (string, error) {
	var list []string
	for _, names := range slices.Sorted(maps.Keys(p.Options)) {
		spellings := strings.Fields(strings.ReplaceAll(names, ",", " "))
		if len(spellings) == 0 || slices.ContainsFunc(spellings, isNoOption) {
			return "", place.At(names).Errorf("%q is no option; write it as -o or --output, with no value", names)
		}
		mark, err := choose(optionMarks[:], p.Options[names], place.At(names))
		if err != nil {
			return "", err
		}
		list = append(list, strings.Join(spellings, ",")+mark)
	}
	return strings.Join(list, " "), nil
}

func isNoOption(spelling string) bool {
	return spelling[0] != '-' || strings.Trim(spelling, "-") == "" || strings.ContainsAny(spelling, "=?~<>@#[]!")
}
