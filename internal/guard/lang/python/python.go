// Package python recognises inline code that only computes, and reads and writes files that it names. It goes by lists
// of what is allowed, and gives up on all else.
package python

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

type reader struct {
	found     *behaviour.Recorder
	variables map[string]*variable
	holdsPath map[string]bool
	imports   map[string]string // the full name that each imported one stands for
	modules   []string          // the full name of all that is imported
	effects   []model.Effect
	refused   bool
}

// Plain reports whether all that the code does is known, and then records the files that it reads and writes.
func Plain(c *behaviour.Recorder, code string) bool {
	if len(code) > scan.MaxEmbedded {
		return false
	}
	list, ok := lex(code)
	if !ok {
		return false
	}
	r := reader{
		found: c, variables: map[string]*variable{}, holdsPath: map[string]bool{}, imports: map[string]string{},
	}
	all := statements(list)
	for _, statement := range all {
		r.bindStatement(statement)
	}
	r.checkBindings()
	r.checkImports()
	for _, statement := range all {
		r.checkStatement(statement)
	}
	if !r.refused {
		r.record()
	}
	return !r.refused
}

func (r *reader) require(holds bool) { r.refused = r.refused || !holds }

// checkBindings makes sure that a name with a meaning of its own keeps it.
func (r *reader) checkBindings() {
	for called, held := range r.variables {
		r.require(r.imports[called] == "" && mayBeBound(called))
		r.holdsPath[called] = slices.ContainsFunc(held.values, func(value nodes) bool {
			_, isPath := r.pathArgument(value)
			return isPath
		})
	}
	for called := range r.imports {
		r.require(mayBeBound(called))
	}
}

func mayBeBound(called string) bool {
	return !model.In(reserved, called) && !strings.HasPrefix(called, "__")
}

// checkImports allows well-known packages, and the project's own.
func (r *reader) checkImports() {
	for _, module := range r.modules {
		top, _, _ := strings.Cut(module, ".")
		if r.refused || knownPackage(top) {
			continue
		}
		file := r.found.FirstIn(".", top+".py "+top+"/__init__.py src/"+top+"/__init__.py")
		// setup.py does what the arguments say, even when it is imported.
		r.require(file != "" && top != "setup" && !behaviour.ReachesBeyond(module))
		r.touch(model.Effect{Kind: model.Execute}, []string{file})
	}
}

func (r *reader) checkStatement(statement nodes) {
	switch {
	case isImport(statement):
	case isPlainAssignment(statement) && r.holdsPath[statement[0].text]:
		r.files(statement[:1])
	default:
		r.check(statement, false)
	}
}

// check goes through a list. In one that is only printed, a value cannot be put to use.
func (r *reader) check(list nodes, printed bool) {
	for i := 0; i < len(list) && !r.refused; i++ {
		switch n, previous := list[i], list.at(i-1); {
		case n.is(symbol, "."):
			i++
			formats := list.at(i).is(name, "format") && previous.kind == plainString && plainFormat(previous.text)
			r.require(formats || list.at(i).is(name, attributes) || list.at(i).is(name, labels))
		case n.kind == name:
			i += r.checkName(list[i:], printed && i == 0) - 1
		case n.is(group, "("):
			// In Python 2 print is a statement, and what follows its parentheses applies to what is in them.
			r.checkArguments(n.children, previous.is(name, "print") && i == len(list)-1)
		default:
			r.check(n.children, n.is(group, field))
		}
	}
}

// checkArguments passes over the name in name=value, which refers to nothing.
func (r *reader) checkArguments(list nodes, printed bool) {
	for _, argument := range list.split(",") {
		if argument[0].kind == name && argument.at(1).is(symbol, "=") {
			r.check(argument[2:], false)
		} else {
			r.check(argument, printed)
		}
	}
}

// checkName reads the name that the list starts with, and says how many nodes that took.
func (r *reader) checkName(list nodes, printed bool) int {
	switch called := list[0].text; {
	case r.imports[called] != "":
		return r.checkImported(list)
	case r.holdsPath[called]:
		files := r.files(list[:1])
		if printed && len(list) == 1 {
			return 1
		}
		return 1 + r.pathMember(files, list[1:])
	case called == "open":
		r.open(r.fileArgument(list.at(1)))
		return 2
	case called == "type":
		// The class of a file could open any other.
		r.require(list.at(1).is(group, "(") &&
			(printed && len(list) == 2 || list.at(2).is(symbol, ".") && list.at(3).is(name, labels)))
	case model.In(keywords, called), model.In(builtins, called):
	default:
		r.require(r.variables[called] != nil)
	}
	return 1
}

// importedName is the full name of the dotted one that the list starts with, and how many nodes it takes.
func (r *reader) importedName(list nodes) (full string, length int) {
	parts, length := dottedName(list)
	if length == 0 || r.imports[parts[0]] == "" {
		return "", 0
	}
	return strings.Join(append([]string{r.imports[parts[0]]}, parts[1:]...), "."), length
}

// checkImported never lets a module become a value, whose members would then pass for attributes.
func (r *reader) checkImported(list nodes) int {
	parts, length := dottedName(list)
	full := r.imports[parts[0]]
	for i := range parts {
		if i > 0 {
			full += "." + parts[i]
		}
		if allowedMember(full) || i > 0 && model.In(labels, parts[i]) {
			return 2*i + 1
		}
		r.require(!isPrivate(parts[i]))
	}
	call := list.at(length)
	switch full {
	case pathClass:
		end := min(length+1, len(list))
		return end + r.pathMember(r.files(list[:end]), list[end:])
	case "os.listdir", "os.path.exists", "os.path.isfile", "os.path.isdir", "os.path.getsize":
		files, others := r.fileArgument(call)
		r.require(len(others) == 0)
		r.touch(model.Effect{Kind: model.Read, Measures: true}, files)
		return length + 1
	case "ast.parse":
		// An error quotes the file that a second argument names.
		arguments := r.arguments(call)
		r.require(len(arguments) == 1 && !arguments[0][0].is(symbol, "*"))
	default:
		r.require(false)
	}
	return length
}
