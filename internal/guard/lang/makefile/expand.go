package makefile

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// maxMakeDepth bounds references within references. Past it, text is unknown.
const maxMakeDepth = 40

// expand replaces references to variables and functions.
func (m *makefile) expand(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	if m.depth >= maxMakeDepth {
		return model.Hole
	}
	m.depth++
	defer func() { m.depth-- }()
	var out strings.Builder
	for m.c.Spend(64) {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found || rest == "" {
			return out.String()
		}
		var value string
		switch open := rest[:1]; open {
		case "$":
			value, text = "$", rest[1:]
		case "(", "{":
			end, closed := scan.OutsideReferences(rest[1:], scan.Closer(open))
			if !closed || !m.c.Spend(end) {
				return out.String() + model.Hole
			}
			value, text = m.reference(rest[1:1+end]), rest[2+end:]
		default:
			value, text = m.variable(open), rest[1:]
		}
		m.c.Spend(len(before) + len(value))
		out.WriteString(value)
	}
	return model.Hole
}

func (m *makefile) expandAll(texts []string) []string {
	for i := range texts {
		texts[i] = m.expand(texts[i])
	}
	return texts
}

func (m *makefile) reference(text string) string {
	space, found := scan.OutsideReferences(text, scan.Blanks)
	if found && space > 0 && !strings.ContainsAny(text[:space], ":$") {
		return m.function(text[:space], strings.TrimLeft(text[space:], scan.Blanks))
	}
	name, change, changed := strings.Cut(m.expand(text), ":")
	from, to, _ := strings.Cut(change, "=")
	switch {
	case !changed:
		return m.variable(name)
	case !strings.Contains(from, "%"):
		from, to = "%"+from, "%"+to
	}
	return m.eachWord(m.variable(name), func(word string) string { return replaceStem(from, to, word) })
}

func (m *makefile) variable(name string) string {
	if value, set := m.variables[name]; set && value.expanded {
		return value.text
	} else if set {
		return m.expand(value.text)
	}
	switch value := m.c.Machine.Variable(name); {
	case name == "@D":
		return path.Dir(m.variable("@"))
	case name == "@F":
		return path.Base(m.variable("@"))
	case name == "RM":
		return "rm -f"
	case name == "CC", name == "CXX":
		return "cc"
	case value.Known():
		return value.Text
	case m.assuming && !strings.Contains(name, model.Hole):
		return ""
	}
	return model.Hole
}

// stem is the part of a word that the % of a pattern stands for.
func stem(pattern, word string) (string, bool) {
	prefix, suffix, wild := strings.Cut(pattern, "%")
	if !wild {
		return "", pattern == word
	}
	rest, starts := strings.CutPrefix(word, prefix)
	middle, ends := strings.CutSuffix(rest, suffix)
	return middle, starts && ends
}

func replaceStem(from, to, word string) string {
	if middle, fits := stem(from, word); fits {
		return strings.Replace(to, "%", middle, 1)
	}
	return word
}

func (m *makefile) eachWord(text string, change func(string) string) string {
	var words []string
	for word := range strings.FieldsSeq(text) {
		word = change(word)
		if word != "" {
			words = append(words, word)
		}
		if !m.c.Spend(16 + len(word)) {
			return model.Hole
		}
	}
	return strings.Join(words, " ")
}

// splitArguments splits at commas into at most limit parts.
func splitArguments(text string, limit int) (parts []string) {
	for len(parts) < limit-1 {
		at, found := scan.OutsideReferences(text, ",")
		if !found {
			break
		}
		parts, text = append(parts, text[:at]), text[at+1:]
	}
	return append(parts, text)
}

// shell follows a command that make runs while it reads, and gives what it prints.
func (m *makefile) shell(code string) string {
	if strings.TrimSpace(code) == "pwd" {
		return m.dir
	}
	if !m.shellRuns[code] {
		m.shellRuns[code] = true
		// The output goes to make, and is not printed.
		m.c.RunTask("output=$(\n"+code+"\n)", m.file, m.dir, nil)
	}
	return model.Hole
}

// with expands text while some variables have other values.
func (m *makefile) with(names, values []string, text string) string {
	for i, name := range names {
		if old, set := m.variables[name]; set {
			defer func() { m.variables[name] = old }()
		} else {
			defer delete(m.variables, name)
		}
		m.variables[name] = makeVariable{text: values[i], expanded: true}
	}
	return m.expand(text)
}

// function is for the functions that choose what is expanded.
func (m *makefile) function(name, arguments string) string {
	args := append(splitArguments(arguments, 3), "", "")
	switch name {
	case "shell":
		return m.shell(m.expand(arguments))
	case "foreach":
		return m.eachWord(m.expand(args[1]), func(word string) string {
			return m.with([]string{strings.TrimSpace(args[0])}, []string{word}, args[2])
		})
	case "call":
		values := m.expandAll(splitArguments(arguments, 10))
		return m.with(strings.Split(scan.Digits[:len(values)], ""), values, "$("+strings.TrimSpace(values[0])+")")
	case "if":
		assuming := m.assuming
		m.assuming = true
		condition := strings.TrimSpace(m.expand(args[0]))
		m.assuming = assuming
		if condition == "" {
			return m.expand(args[2])
		} else if strings.Trim(condition, model.Hole+" ") != "" {
			return m.expand(args[1])
		}
		return model.Hole
	}
	return m.textFunction(name, m.expandAll(args))
}

func (m *makefile) textFunction(name string, args []string) string {
	first := strings.TrimSpace(args[0])
	switch words := strings.Fields(first); {
	case model.In("info warning error", name):
		return ""
	case model.In("strip sort", name), name == "or" && first != "":
		return first
	case name == "or":
		return args[1]
	case name == "firstword" && first != "":
		return words[0]
	case name == "lastword" && first != "":
		return words[len(words)-1]
	case name == "subst" && first != "" && m.c.Spend(strings.Count(args[2], args[0])*len(args[1])):
		return strings.ReplaceAll(args[2], args[0], args[1])
	case name == "patsubst":
		return m.eachWord(args[2], func(word string) string {
			return replaceStem(first, strings.TrimSpace(args[1]), word)
		})
	case name == "addprefix":
		return m.eachWord(args[1], func(word string) string { return first + word })
	case name == "addsuffix":
		return m.eachWord(args[1], func(word string) string { return word + first })
	case strings.Contains(args[0]+args[1], model.Hole):
	case name == "filter", name == "filter-out":
		return m.eachWord(args[1], func(word string) string {
			m.c.Spend(len(words))
			if slices.ContainsFunc(words, func(pattern string) bool {
				_, fits := stem(pattern, word)
				return fits
			}) == (name == "filter") {
				return word
			}
			return ""
		})
	default:
		return m.pathFunction(name, first)
	}
	return model.Hole
}

func (m *makefile) pathFunction(name, paths string) string {
	switch name {
	case "abspath", "realpath":
		return m.eachWord(paths, func(file string) string { return behaviour.Under(m.dir, file) })
	case "dir":
		return m.eachWord(paths, func(file string) string { return strings.TrimSuffix(path.Dir(file), "/") + "/" })
	case "notdir":
		return m.eachWord(paths, path.Base)
	case "wildcard":
		return m.eachWord(paths, func(pattern string) string {
			return strings.ReplaceAll(" "+strings.Join(m.c.Matching(m.dir, pattern), " "), " "+m.dir+"/", " ")[1:]
		})
	}
	return model.Hole
}
