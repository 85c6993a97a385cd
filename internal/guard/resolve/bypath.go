package resolve

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

const shellNames = "sh bash zsh dash ksh ash"

// byPath describes a program that is named by a path of its own. A shell script is followed, and either way it may be
// the program that it is named after.
func (r *resolver) byPath(piece *model.Piece, named behaviour.Behaviour, f *frame, st *state) behaviour.Behaviour {
	name, d := piece.Argv[0], r.diskFor(f.remote)
	file := d.Real(piece.Dir, name.Text, true)
	execute := model.Effect{Kind: model.Execute, Target: name}
	content := d.Content(file)
	if content.Text == model.Hole {
		content.Text = cmp.Or(d.UnreadScript(file), model.Hole)
	}
	if st.history().Compiled == file && strings.Trim(content.Text, model.Hole) == "" {
		execute.Compiled, content.Text = true, model.Hole
	}
	if shell, ok := scriptShell(content.Text); ok || content.Origin&model.FromNetwork != 0 {
		named.Runs = append(named.Runs, behaviour.Run{
			Script: &model.Stream{Word: name, File: file}, Args: piece.Argv, Shell: shell,
		})
	}
	original := d.CopiedFrom(file)
	if model.In(trustedDirs, path.Dir(original)+"/") && path.Base(original) != path.Base(name.Text) {
		named.Runs = append(named.Runs, behaviour.Run{
			Argv: append([]model.Word{model.Literal(original)}, piece.Argv[1:]...),
		})
	}
	// Many projects have a bin/test, which is nothing like the system's.
	if !named.Listed || piece.Program() == "test" {
		named.Listed, named.Effects = false, nil
	}
	if !named.Listed && piece.Via == "" && name.Certain() {
		asPlainForm(&named, execute.Compiled, content, piece.Argv)
	}
	named.Effects, named.Output = append(named.Effects, execute), nil
	return named
}

// asPlainForm gives a program that is in no table the effects of the command that it stands for, if there is one:
// ./tool.py is python tool.py, and to run what was just compiled is go run.
func asPlainForm(does *behaviour.Behaviour, compiled bool, content model.Word, argv []model.Word) {
	c := behaviour.Recorder{}
	if compiled {
		c.Build()
	} else if interpreter := plainInterpreter(content.Text); interpreter != "" && content.Certain() {
		c.Build()
		c.PlainTask(path.Base(argv[0].Text), nil)
		if !model.In(shellNames, interpreter) {
			does.Runs = append(does.Runs, behaviour.Run{
				Argv: append([]model.Word{model.Literal(interpreter)}, argv...),
			})
		}
	}
	does.Effects = c.Out.Effects
}

// plainInterpreter is the well-known program that a script's first line asks for, with no option that loads other code.
// It is empty for any other file.
func plainInterpreter(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	command, found := strings.CutPrefix(line, "#!")
	words := strings.Fields(command)
	if !found || len(words) == 0 || !model.In(trustedDirs, path.Dir(words[0])+"/") {
		return ""
	}
	name, options := path.Base(words[0]), words[1:]
	if name == "env" && len(options) > 0 {
		name, options = options[0], options[1:]
	}
	plainOptions := "-u -w"
	switch {
	case model.In(shellNames, name):
		plainOptions = "-e -u -x -eu -ex -eux"
	case !model.In("python node tsx ruby perl php", strings.TrimRight(name, scan.Digits+".")):
		return ""
	}
	if slices.ContainsFunc(options, func(option string) bool { return !model.In(plainOptions, option) }) {
		return ""
	}
	return name
}

// scriptShell reports whether a file's text is a shell script, and for which shell.
func scriptShell(text string) (string, bool) {
	line, _, _ := strings.Cut(strings.TrimPrefix(text, "\ufeff"), "\n")
	if !strings.HasPrefix(line, "#!") {
		return "bash", text != model.Hole // the shell runs a text file without a #! line itself
	}
	for word := range strings.FieldsSeq(line[2:]) {
		if name := path.Base(word); model.In(shellNames, name) {
			return name, true
		}
	}
	return "", false
}
