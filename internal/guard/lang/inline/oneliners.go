package inline

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// OnlySubstitutes reports whether Perl code is nothing but substitutions that run no code.
func OnlySubstitutes(code string) bool {
	const gaps = " \t\n;"
	c := scan.Cursor{Rest: code}
	for c.Span(gaps); c.Rest != ""; c.Span(gaps) {
		if !c.Accept("s") || strings.IndexByte("/|#!~", c.Peek()) < 0 {
			return false
		}
		delimiter := c.Take(1)
		pattern := c.Until(delimiter)
		before := len(c.Rest)
		replacement := c.Until(delimiter)
		closed := before-len(c.Rest) > len(replacement)
		c.Span("gimsx")
		c.Span(" \t\n")
		if !closed || c.Rest != "" && c.Peek() != ';' || !inertPart(pattern) || !inertPart(replacement) ||
			scan.Mentions(pattern, "(?{ (??{ (*{") {
			return false
		}
	}
	return true
}

// inertPart is true for half of a substitution that takes in no variable but a numbered group. A subscript of a
// variable is code, a property or a named character may call some, and \c takes the backslash that follows it.
func inertPart(text string) bool {
	c := scan.Cursor{Rest: text}
	for c.Rest != "" {
		switch c.Take(1) {
		case `\`:
			if model.In("c p P N", c.Take(1)) {
				return false
			}
		case "@":
			return false
		case "$":
			if !inertDollar(&c) {
				return false
			}
		}
	}
	return true
}

// inertDollar takes what follows a $: nothing, or the number of a group.
func inertDollar(c *scan.Cursor) bool {
	if c.Rest == "" {
		return true
	}
	braced := c.Accept("{")
	return c.Span(scan.Digits) != "" && (!braced || c.Accept("}")) && !scan.StartsWithAny(c.Rest, "[ { -> :: '")
}

// OnlyPrintsJSON reports whether JavaScript only prints fields of JSON files, as in
// console.log(require('./package.json').version), and gives those files. Nothing else in it may be called.
func OnlyPrintsJSON(code string) (files []model.Word, ok bool) {
	c := scan.Cursor{Rest: strings.TrimRight(strings.TrimSpace(code), ";")}
	if !c.Accept("console.log(") {
		return nil, false
	}
	for more := true; more; more = c.Accept("||") || c.Accept("??") || c.Accept(",") {
		c.Span(" ")
		if c.Accept("require(") {
			file, quoted := plainLiteral(&c)
			if !quoted || !c.Accept(")") || !strings.HasPrefix(file, "./") || !strings.HasSuffix(file, ".json") {
				return nil, false
			}
			files = append(files, model.Literal(file))
			for c.Accept(".") || c.Accept("?.") {
				c.Name()
			}
		} else if _, quoted := plainLiteral(&c); !quoted {
			return nil, false
		}
		c.Span(" ")
	}
	return files, c.Rest == ")"
}

func plainLiteral(c *scan.Cursor) (text string, ok bool) {
	quote := c.Take(1)
	text, c.Rest, ok = strings.Cut(c.Rest, quote)
	return text, ok && (quote == "'" || quote == `"`) && !strings.ContainsAny(text, "\\\n")
}
