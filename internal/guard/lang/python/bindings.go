package python

import (
	"slices"
	"strings"
)

// This file finds every way in which the code gives a name a value. Scopes and order are ignored: a name may hold any
// of its values anywhere.

// variable is a name that the code binds, other than by an import.
type variable struct {
	values   []nodes // the expressions that are plainly assigned to it
	unsteady bool    // it is also bound in some other way
}

// statements also parts the head of a compound statement from a body on the same line.
func statements(code nodes) (all []nodes) {
	for _, line := range code.split("\n ;") {
		colon := slices.IndexFunc(line, func(n node) bool { return n.is(symbol, ":") })
		if colon >= 0 && line[0].is(name, "if elif else for while try except finally with def") {
			all, line = append(all, line[:colon]), line[colon+1:]
		}
		if len(line) > 0 {
			all = append(all, line)
		}
	}
	return all
}

func isImport(statement nodes) bool { return statement[0].is(name, "import from") }

// isPlainAssignment is true for NAME = EXPRESSION.
func isPlainAssignment(statement nodes) bool {
	at, assigns := lastAssignment(statement)
	return statement[0].kind == name && assigns && at == 1 && statement[1].text == "="
}

// lastAssignment finds the sign that all the targets stand before. The lexer splits += in two.
func lastAssignment(statement nodes) (at int, found bool) {
	for i, n := range slices.Backward(statement) {
		if n.is(symbol, "= <<= >>=") {
			return i, true
		}
	}
	return 0, false
}

func (r *reader) variable(called string) *variable {
	if r.variables[called] == nil {
		r.variables[called] = &variable{}
	}
	return r.variables[called]
}

func (r *reader) bindStatement(statement nodes) {
	switch {
	case isImport(statement):
		r.bindImport(statement)
		return
	case statement[0].is(name, "def"):
		r.bindAll(statement[1:])
	case isPlainAssignment(statement):
		target := r.variable(statement[0].text)
		target.values = append(target.values, statement[2:])
	default:
		at, _ := lastAssignment(statement)
		r.bindTargets(statement[:at])
	}
	r.bindInside(statement)
}

// bindInside finds the bindings that may stand at any depth.
func (r *reader) bindInside(list nodes) {
	for i, n := range list {
		switch {
		case n.is(name, "for"):
			r.bindLoop(list[i+1:])
		case n.is(name, "as"):
			r.bindTargets(before(list[i+1:], symbol, ","))
		case n.is(name, "lambda"):
			parameters := before(list[i+1:], symbol, ":")
			// A default could hold a lambda of its own, whose colon would hide the parameters after it.
			_, hasDefault := lastAssignment(parameters)
			r.require(!hasDefault)
			r.bindAll(parameters)
		case n.is(symbol, ":="):
			r.bindAll(nodes{list.at(i - 1)})
		}
		r.bindInside(n.children)
	}
}

// bindLoop takes what follows a for. A loop over a list that is written out gives its variable those values.
func (r *reader) bindLoop(rest nodes) {
	targets, items := before(rest, name, "in"), rest.at(2)
	if len(targets) != 1 || targets[0].kind != name || len(rest) != 3 || !items.is(group, "[ (") ||
		!slices.ContainsFunc(items.children, func(n node) bool { return n.is(symbol, ",") }) && items.text == "(" {
		r.bindTargets(targets)
		return
	}
	target := r.variable(targets[0].text)
	target.values = append(target.values, items.children.split(",")...)
}

// bindTargets passes over attributes and subscripts, as in a.b[c] = 1. It takes a to be bound, so that no module's
// member can be replaced.
func (r *reader) bindTargets(targets nodes) {
	for i, n := range targets {
		previous := targets.at(i - 1)
		switch {
		case n.kind == name && !previous.is(symbol, "."):
			r.variable(n.text).unsteady = true
		case n.kind == group && previous.kind != name && previous.kind != group:
			r.bindTargets(n.children)
		}
	}
}

func (r *reader) bindAll(list nodes) {
	for _, n := range list {
		if n.kind == name {
			r.variable(n.text).unsteady = true
		}
		r.bindAll(n.children)
	}
}

// before is the start of the list, up to the first such node.
func before(list nodes, kind nodeKind, text string) nodes {
	if end := slices.IndexFunc(list, func(n node) bool { return n.is(kind, text) }); end >= 0 {
		return list[:end]
	}
	return list
}

func (r *reader) bindImport(statement nodes) {
	from, items := "", statement[1:]
	if statement[0].text == "from" {
		module := before(items, name, "import")
		from, items = r.moduleName(module)+".", items[min(len(module)+1, len(items)):]
		if len(items) == 1 && items[0].is(group, "(") {
			items = items[0].children
		}
	}
	for _, item := range items.split(",") {
		imported := before(item, name, "as")
		dotted := r.moduleName(imported)
		r.modules = append(r.modules, from+dotted)
		local, _, _ := strings.Cut(dotted, ".")
		meaning := from + local
		if alias := item[len(imported):]; len(alias) > 0 {
			r.require(len(alias) == 2 && alias[1].kind == name)
			local, meaning = alias.at(1).text, from+dotted
		}
		r.require(r.imports[local] == "" || r.imports[local] == meaning)
		r.imports[local] = meaning
	}
}

// moduleName refuses a private name, since importing a __main__ runs a program.
func (r *reader) moduleName(list nodes) string {
	parts, length := dottedName(list)
	r.require(length > 0 && length == len(list) && !slices.ContainsFunc(parts, isPrivate))
	return strings.Join(parts, ".")
}

func isPrivate(called string) bool { return strings.HasPrefix(called, "_") }

// dottedName reads a.b.c from the start of the list, and says how many nodes that took.
func dottedName(list nodes) (parts []string, length int) {
	for next := 0; list.at(next).kind == name; next += 2 {
		parts, length = append(parts, list[next].text), next+1
		if !list.at(length).is(symbol, ".") {
			break
		}
	}
	return parts, length
}
