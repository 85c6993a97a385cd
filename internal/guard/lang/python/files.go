package python

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// This file reads the calls that take a file's name. A pathlib.Path has methods of the same names as a string's and a
// list's, such as replace, so it may stand only where it is plain what becomes of it.

const pathClass = "pathlib.Path"

// texts is every value of an expression that is a string, or a variable that holds only such. It is nil for any other.
func (r *reader) texts(expression nodes) (all []string) {
	values := []nodes{expression}
	if held := r.steady(expression); held != nil {
		values = held.values
	}
	for _, value := range values {
		if len(value) != 1 || value[0].kind != plainString || value[0].text == "" || !r.found.Spend(64) {
			return nil
		}
		all = append(all, value[0].text)
	}
	return all
}

// steady is the variable that an expression consists of, if all its values are known.
func (r *reader) steady(expression nodes) *variable {
	held := r.variables[expression.at(0).text]
	if len(expression) == 1 && expression[0].kind == name && held != nil && !held.unsteady {
		return held
	}
	return nil
}

// pathArgument gives the x of an expression that is Path(x).
func (r *reader) pathArgument(expression nodes) (argument nodes, isPath bool) {
	full, length := r.importedName(expression)
	if full != pathClass || len(expression) != length+1 || !expression[length].is(group, "(") {
		return nil, false
	}
	return expression[length].children, true
}

// files is every file that an expression may name. It refuses the code when they are not known.
func (r *reader) files(expression nodes) (all []string) {
	values := []nodes{expression}
	if held := r.steady(expression); held != nil {
		values = held.values
	}
	for _, value := range values {
		if argument, isPath := r.pathArgument(value); isPath {
			value = argument
		}
		texts := r.texts(value)
		r.require(len(texts) > 0)
		all = append(all, texts...)
	}
	return all
}

func (r *reader) touch(effect model.Effect, files []string) {
	for _, file := range files {
		if r.found.Spend(256) {
			effect.Target = model.Literal(file)
			r.effects = append(r.effects, effect)
		}
	}
}

// pathMember reads what follows a Path, and says how many nodes that took.
func (r *reader) pathMember(files []string, rest nodes) int {
	r.require(rest.at(0).is(symbol, "."))
	switch member := rest.at(1); {
	case member.is(name, "read_text read_bytes"):
		r.touch(model.Effect{Kind: model.Read}, files)
	case member.is(name, "write_text write_bytes"):
		r.touch(model.Effect{Kind: model.Overwrite}, files)
	case member.is(name, "exists is_file is_dir"):
		r.touch(model.Effect{Kind: model.Read, Measures: true}, files)
	case member.is(name, "open"):
		r.open(files, r.arguments(rest.at(2)))
		return 3
	default:
		r.require(member.is(name, "name stem suffix"))
	}
	return 2
}

// arguments takes the parentheses of a call apart.
func (r *reader) arguments(call node) []nodes {
	r.require(call.is(group, "("))
	return call.children.split(",")
}

// fileArgument is the files that a call's first argument may name, and the other arguments.
func (r *reader) fileArgument(call node) (files []string, others []nodes) {
	arguments := r.arguments(call)
	if len(arguments) == 0 {
		return r.files(nil), nil
	}
	return r.files(arguments[0]), arguments[1:]
}

// open takes the arguments that follow the file's name. Each must be a plain string, which rules out an opener.
func (r *reader) open(files []string, arguments []nodes) {
	mode := "r"
	for i, argument := range arguments {
		value := argument[len(argument)-1]
		named := len(argument) == 3 && argument[1].is(symbol, "=")
		r.require(value.kind == plainString)
		if i == 0 && len(argument) == 1 || named && argument[0].is(name, "mode") {
			mode = value.text
		} else {
			r.require(named && argument[0].is(name, "encoding errors newline"))
		}
	}
	switch strings.NewReplacer("b", "", "t", "").Replace(mode) {
	case "r":
		r.touch(model.Effect{Kind: model.Read}, files)
	case "w", "x":
		r.touch(model.Effect{Kind: model.Overwrite}, files)
	case "a":
		r.touch(model.Effect{Kind: model.Append}, files)
	default:
		r.require(false)
	}
}

// record adds the effects that the search for dangers has not found already. To write what was read is an edit.
func (r *reader) record() {
	slices.SortStableFunc(r.effects, func(a, b model.Effect) int { return cmp.Compare(a.Kind, b.Kind) }) // reads first
	for _, effect := range r.effects {
		if !r.found.Spend(len(r.effects) + len(r.found.Out.Effects)) {
			return
		}
		placed := r.found.At(effect.Target).Text
		recorded := func(kind model.EffectKind) bool {
			return slices.ContainsFunc(r.found.Out.Effects, func(e model.Effect) bool {
				return e.Kind == kind && e.Target.Text == placed && (!e.Measures || effect.Measures)
			})
		}
		if effect.Kind == model.Overwrite && recorded(model.Read) && !recorded(model.Overwrite) {
			effect.Kind = model.Edit
		}
		if !recorded(effect.Kind) {
			r.found.Add(effect)
		}
	}
}
