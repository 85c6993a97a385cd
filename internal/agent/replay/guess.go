package replay

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs"
)

// This file guesses what a program does, from the names and shapes of its arguments alone.

const (
	readingVerbs    = "list ls show get status view info search log logs diff ready version help tree describe"
	destroyingVerbs = "destroy purge drop wipe nuke"
	changingVerbs   = "add create new init set unset update edit write fix apply sync push pull rm remove delete " +
		"clear clean prune reset force run exec start stop restart kill install import export rotate " + destroyingVerbs
	secretNouns   = "secret secrets token tokens credential credentials password passwords key keys env vault auth"
	outputOptions = "-o --out --output --outfile --output-file --out-file"
	usualSwitches = "--json --all --verbose --quiet --help --version --check --dry-run --force --yes -v -q -h -y"

	mostLevels = 2 // of subcommands
)

// guess describes the last of names, which are a program and the subcommands that lead to it.
func guess(names []string, all uses) entry {
	found := entry{name: names[len(names)-1], uses: len(all), does: guessAction(names), options: map[string]string{}}
	kinds := all.optionKinds()
	if all.wrap(kinds) {
		found.does, found.operands = "", "run"
		for _, args := range all {
			found.note(args[:firstOperand(args, kinds)], kinds)
		}
		return found
	}
	below, own := all.bySubcommand(kinds, len(names))
	for _, name := range mostUsed(below, mostSubcommands) {
		found.commands = append(found.commands, guess(append(slices.Clip(names), name), below[name]))
	}
	var operands []string
	for _, args := range own {
		operands = append(operands, found.note(args, kinds)...)
	}
	switch {
	case len(found.commands) > 0 && found.does == "unknown":
		found.does = ""
	case len(found.commands) > 0:
	case slices.ContainsFunc(operands, looksLikeFile):
		found.operands = "read"
	case len(operands) == 0 && found.does == "read":
		found.operands = "none" // a word after it may be a subcommand that does more
	}
	return found
}

func guessAction(names []string) string {
	name := names[len(names)-1]
	switch {
	case len(names) == 1:
		return "unknown"
	case model.In(destroyingVerbs, name):
		return "destroy"
	case !model.In(readingVerbs, name):
		return "unknown"
	case slices.ContainsFunc(names, func(name string) bool { return model.In(secretNouns, name) }):
		return "reveal"
	case slices.ContainsFunc(names[1:], func(name string) bool { return model.In(changingVerbs, name) }):
		return "unknown" // as in `delete logs`
	}
	return "read"
}

// note takes in the options among args, and returns the operands.
func (e *entry) note(args []string, kinds map[string]string) (operands []string) {
	for len(args) > 0 && args[0] != "--" {
		option, _, _ := strings.Cut(args[0], "=")
		switch {
		case !strings.HasPrefix(option, "-"):
			operands = append(operands, args[0])
		case e.does == "read" && model.In(changingVerbs, strings.TrimLeft(option, "-")):
			// It is left out, so that a call with it is not approved.
		case kinds[option] != "":
			e.options[option] = kinds[option]
		}
		args = args[min(len(args), width(args[0], kinds)):]
	}
	return append(operands, args[min(len(args), 1):]...)
}

// width is how many words an argument takes up.
func width(arg string, kinds map[string]string) int {
	if kind := kinds[arg]; kind != "" && kind != "flag" {
		return 2
	}
	return 1
}

// firstOperand is the index of the first word that is neither an option nor its value, or else the length.
func firstOperand(args []string, kinds map[string]string) int {
	at := 0
	for at < len(args) && strings.HasPrefix(args[at], "-") && args[at] != "--" {
		at += width(args[at], kinds)
	}
	return min(at, len(args))
}

var plainOption = regexp.MustCompile(`^(-[a-zA-Z]|--[a-z][a-z0-9-]{0,39})$`)

// optionKinds says what follows each option. One that was ever seen with no value is a flag.
func (u uses) optionKinds() map[string]string {
	kinds := map[string]string{}
	for _, args := range u {
		if end := slices.Index(args, "--"); end >= 0 {
			args = args[:end]
		}
		for i, arg := range args {
			option, value, joined := strings.Cut(arg, "=")
			if !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") && !isVerb(args[i+1]) {
				value = args[i+1]
			}
			switch {
			case !plainOption.MatchString(option), kinds[option] == "flag":
			case !joined && (value == "" || model.In(usualSwitches, option) || strings.HasPrefix(option, "--no-")):
				kinds[option] = "flag"
			case model.In(outputOptions, option):
				kinds[option] = "write"
			case looksLikeFile(value):
				kinds[option] = "read"
			case kinds[option] == "":
				kinds[option] = "text"
			}
		}
	}
	return kinds
}

// wrap reports whether most uses start their operands with a command.
func (u uses) wrap(kinds map[string]string) bool {
	wrapping := 0
	for _, args := range u {
		operands := args[firstOperand(args, kinds):]
		if len(operands) > 1 && operands[0] == "--" && !looksLikeFile(operands[1]) ||
			len(operands) > 0 && programs.Known(operands[0]) && !isVerb(operands[0]) &&
				!model.In(secretNouns+" test make", operands[0]) {
			wrapping++
		}
	}
	return 2*wrapping > len(u)
}

// bySubcommand sorts out the arguments that follow each subcommand, from those that are the command's own. Below a
// program any plain word may be a subcommand; further down, one of them must be a verb.
func (u uses) bySubcommand(kinds map[string]string, level int) (below map[string]uses, own uses) {
	below = map[string]uses{}
	named, hasVerb := 0, false
	for _, args := range u {
		at := firstOperand(args, kinds)
		own = append(own, args[:at])
		if at < len(args) && plainName.MatchString(args[at]) && args[at] == engine.Clean(args[at]) {
			below[args[at]] = append(below[args[at]], args[at+1:])
			named, hasVerb = named+1, hasVerb || isVerb(args[at])
		}
	}
	if level > mostLevels || !hasVerb && (level > 1 || 2*named <= len(u)) {
		return nil, u
	}
	return below, own
}

var plainName = regexp.MustCompile(`^[a-z][a-z:_-]{0,29}$`)

func isVerb(word string) bool { return model.In(readingVerbs+" "+changingVerbs, word) }

var extension = regexp.MustCompile(`^\.[a-z]\w{0,4}$`)

func looksLikeFile(word string) bool {
	return !strings.ContainsAny(word, " :@") && (strings.Contains(word, "/") || extension.MatchString(path.Ext(word)))
}
