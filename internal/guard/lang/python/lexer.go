package python

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

type nodeKind uint8

const (
	absent      nodeKind = iota
	symbol               // an operator, a separator, or the newline that ends a statement
	name                 // a keyword too
	number               // its value is not kept
	plainString          // its text is its value
	otherString          // bytes, or a string with rare escapes or with fields, which are its children
	group                // its text is the opening bracket, or field
)

// field is the text of a group that is an expression in an f-string.
const field = "f{"

// node is a token, or a pair of brackets with what stands between them.
type node struct {
	kind     nodeKind
	text     string
	children nodes
}

func (n node) is(kind nodeKind, texts string) bool { return n.kind == kind && model.In(texts, n.text) }

func (n node) isString() bool { return n.kind == plainString || n.kind == otherString }

type nodes []node

// at is absent past either end.
func (list nodes) at(index int) node {
	if index < 0 || index >= len(list) {
		return node{}
	}
	return list[index]
}

// split cuts the list at each of the space-separated symbols, and leaves out the empty parts.
func (list nodes) split(symbols string) (parts []nodes) {
	start := 0
	for end := range len(list) + 1 {
		if end < len(list) && !list[end].is(symbol, symbols) {
			continue
		}
		if end > start {
			parts = append(parts, list[start:end])
		}
		start = end + 1
	}
	return parts
}

const maxNesting = 50

// lexer gives up on whatever some version of Python could split into other tokens.
type lexer struct {
	scan.Cursor
	depth   int
	inField bool
	failed  bool
}

func lex(code string) (list nodes, ok bool) {
	lines := strings.SplitN(code, "\n", 3)
	for _, line := range lines[:min(2, len(lines))] {
		// Under another encoding, such as UTF-7, a comment can hold a newline.
		if _, comment, _ := strings.Cut(line, "#"); strings.Contains(comment, "coding") {
			return nil, false
		}
	}
	l := lexer{Cursor: scan.Cursor{Rest: code}}
	list = l.sequence("")
	return list, !l.failed && !strings.ContainsAny(code, "\r\f"+model.Hole)
}

// sequence stops before one of the closing bytes. Without any, it reads all.
func (l *lexer) sequence(closers string) (list nodes) {
	l.depth++
	defer func() { l.depth-- }()
	l.failed = l.failed || l.depth > maxNesting
	for !l.failed {
		l.Span(scan.Blanks)
		switch {
		case l.Rest == "":
			l.failed = closers != ""
			return list
		case strings.IndexByte(closers, l.Peek()) >= 0 && !strings.HasPrefix(l.Rest, "!="):
			return list
		case l.Peek() == '#' && !l.inField:
			l.Line()
		case !l.inField && l.Accept("\\\n"), closers != "" && l.Accept("\n"):
		default:
			list = l.joined(list, l.token())
		}
	}
	return nil
}

// joined adds a token to the list. Strings that follow each other are one.
func (l *lexer) joined(list nodes, next node) nodes {
	last := list.at(len(list) - 1)
	if !last.isString() || !next.isString() {
		return append(list, next)
	}
	const maxJoined = 4096 // which keeps the copying linear
	both := node{kind: otherString, children: append(last.children, next.children...)}
	if last.kind == plainString && next.kind == plainString && len(last.text) < maxJoined {
		both = node{kind: plainString, text: last.text + next.text}
	}
	list[len(list)-1] = both
	return list
}

func (l *lexer) token() node {
	switch first := l.Peek(); {
	case first == '\'' || first == '"':
		return l.quoted("")
	case first >= '0' && first <= '9':
		return l.number()
	case scan.NameByte(first):
		word := l.Name()
		if l.Peek() == '\'' || l.Peek() == '"' {
			return l.quoted(strings.ToLower(word))
		}
		return node{kind: name, text: word}
	case first == '(' || first == '[' || first == '{':
		open := l.Take(1)
		children := l.sequence(scan.Closer(open))
		l.Take(1)
		return node{kind: group, text: open, children: children}
	}
	for operator := range strings.FieldsSeq("<<= >>= == != <= >= :=") {
		if l.Accept(operator) {
			return node{kind: symbol, text: operator}
		}
	}
	l.failed = l.failed || strings.IndexByte("\n+-*/%<>=&|^~,:;.", l.Peek()) < 0
	return node{kind: symbol, text: l.Take(1)}
}

// number refuses one that touches a name, as in 1or x.
func (l *lexer) number() node {
	if l.Accept("0x") || l.Accept("0o") || l.Accept("0b") {
		l.Span(scan.Digits + "abcdefABCDEF_")
	} else {
		l.Span(scan.Digits + "_")
		if l.Accept(".") {
			l.Span(scan.Digits + "_")
		}
		if l.Accept("e-") || l.Accept("e+") || l.Accept("e") {
			l.failed = l.Span(scan.Digits) == "" || l.failed
		}
	}
	l.failed = l.failed || scan.NameByte(l.Peek())
	return node{kind: number}
}

func (l *lexer) quoted(prefix string) node {
	quote := l.Take(1)
	if l.Accept(quote + quote) {
		quote = strings.Repeat(quote, 3)
	}
	before := len(l.Rest)
	text := l.Until(quote)
	closed := before-len(l.Rest) == len(text)+len(quote)
	if !closed || len(quote) == 1 && strings.Contains(text, "\n") ||
		prefix != "" && !model.In("r u b f rb br rf fr", prefix) {
		l.failed = true
	}
	switch {
	case strings.Contains(prefix, "f"):
		return node{kind: otherString, children: l.fields(text)}
	case strings.Contains(prefix, "b"):
		return node{kind: otherString}
	case prefix == "r":
		return node{kind: plainString, text: text}
	}
	if strings.Contains(text, `\`) {
		text = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\'`, "'", `\"`, `"`).Replace(text)
	}
	if strings.Contains(text, `\`) {
		return node{kind: otherString}
	}
	return node{kind: plainString, text: text}
}

// fields finds the expressions in an f-string. Since Python 3.12 one may hold the string's own quote; such a field is
// not closed here, and is refused.
func (l *lexer) fields(text string) (found nodes) {
	inner := lexer{Cursor: scan.Cursor{Rest: text}, depth: l.depth, inField: true}
	inner.failed = strings.Contains(text, `\N`)
	for inner.Rest != "" && !inner.failed {
		if !inner.Accept("{{") && inner.Take(1) == "{" {
			found = append(found, inner.field())
		}
	}
	l.failed = l.failed || inner.failed
	return found
}

// field reads up to the closing brace. The fields in its format become its last children.
func (l *lexer) field() node {
	children := l.sequence("}:!")
	l.depth++
	for !l.failed && !l.Accept("}") {
		l.failed = l.Rest == "" || strings.HasPrefix(l.Rest, "{{")
		if l.Take(1) == "{" {
			children = append(children, node{kind: symbol, text: ","}, l.field())
		}
	}
	l.depth--
	return node{kind: group, text: field, children: children}
}
