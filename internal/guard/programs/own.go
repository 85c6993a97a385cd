package programs

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// OwnProgram is what can be said of a program that is named by its path, and is in no table: which files its arguments
// name, and whether they say that it does more than the project's ordinary work.
func OwnProgram(argv []model.Word, machine behaviour.Machine) []model.Effect {
	c := behaviour.Recorder{Machine: machine}
	if name := path.Base(argv[0].Text); !argv[0].Certain() || soundsDrastic(name) {
		c.Unproven("may reach beyond the project, to go by its name")
	}
	for i, arg := range argv[1:] {
		values := argumentValues(arg.Text)
		switch {
		case !arg.Certain():
			c.Unproven("is given " + arg.String() + ", whose value is not known")
			continue
		case strings.ContainsAny(arg.Text, " \t\n;|&<>`$@~") ||
			strings.Contains(strings.ReplaceAll(arg.Text, "::", ""), ":"):
			c.Unproven("is given " + arg.String() + ", which may be code or an address")
		case !strings.Contains(arg.Text, "/") && soundsDrastic(arg.Text):
			c.Unproven("is given " + arg.String() + ", and so may reach beyond the project")
		case (i == 0 || model.In("-- run exec", argv[i].Text)) && i+2 < len(argv) && Known(arg.Text) &&
			!model.In("test help watch enable", arg.Text):
			c.Unproven("may run " + arg.String())
		}
		for _, value := range values {
			file := arg.With(value)
			if strings.Contains(value, "/") || value != "" && c.Kind(file) != model.Missing {
				c.Add(model.Effect{Kind: model.Read, Target: file, Measures: true})
			}
		}
	}
	return c.Out.Effects
}

// argumentValues is each part of an argument that may be a path, as in -oFILE, --in=A,B and KEY=FILE.
func argumentValues(arg string) []string {
	values := strings.FieldsFunc(arg, func(r rune) bool { return r == '=' || r == ',' })
	if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' {
		c := scan.Cursor{Rest: arg[1:]}
		c.Name() // a cluster of letters
		values = append(values, arg[2:], c.Rest)
	}
	return slices.Compact(values)
}

// soundsDrastic reports whether a name or an argument has a word for acting on a live system, or for losing data.
func soundsDrastic(text string) bool {
	const drastic = "prod production live staging release ship install uninstall login logout send sync email apply " +
		"migrate rollback restore force delete remove rm drop purge prune reset wipe nuke truncate kill sudo " +
		"secret secrets credentials"
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return behaviour.ReachesBeyond(text) ||
		slices.ContainsFunc(words, func(word string) bool { return model.In(drastic, word) })
}
