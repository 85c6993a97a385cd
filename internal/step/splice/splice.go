// Package splice deals with the expressions that a CI system replaces in a
// script's text before any shell sees it: GitHub's ${{ }} and GitLab's $[[ ]].
package splice

import (
	"sort"
	"strings"
)

// Syntax is the brackets around an expression. The zero Syntax has no expressions.
type Syntax struct{ open, close string }

// The syntaxes.
var (
	GitHub = Syntax{"${{", "}}"}
	GitLab = Syntax{"$[[", "]]"}
)

// Template is a text with gaps.
type Template struct {
	Source string
	Gaps   []Gap
}

// Gap is one expression.
type Gap struct {
	From, To   int    // in the source, brackets included
	Expression string // between the brackets, trimmed
}

// Parse finds the expressions in a script's source. One that is never closed is plain text.
func (s Syntax) Parse(source string) Template {
	template := Template{Source: source}
	for at := 0; s.open != ""; {
		start := strings.Index(source[at:], s.open)
		if start < 0 {
			break
		}
		inner := at + start + len(s.open)
		length, closed := s.expressionLength(source[inner:])
		if !closed {
			break
		}
		gap := Gap{
			From:       at + start,
			To:         inner + length + len(s.close),
			Expression: strings.TrimSpace(source[inner : inner+length]),
		}
		template.Gaps, at = append(template.Gaps, gap), gap.To
	}
	return template
}

func (s Syntax) expressionLength(text string) (length int, closed bool) {
	quoted := false
	for at := range len(text) {
		if text[at] == '\'' {
			quoted = !quoted
		} else if !quoted && strings.HasPrefix(text[at:], s.close) {
			return at, true
		}
	}
	return 0, false
}

// Around makes a gap of each place where marker stands in text.
func Around(text, marker string) Template {
	template := Template{Source: text}
	for at := 0; ; {
		start := strings.Index(text[at:], marker)
		if start < 0 {
			return template
		}
		at += start + len(marker)
		template.Gaps = append(template.Gaps, Gap{From: at - len(marker), To: at})
	}
}

// literal is the text before a gap; the one past the last gap is the rest.
func (t Template) literal(gap int) string {
	from, to := 0, len(t.Source)
	if gap > 0 {
		from = t.Gaps[gap-1].To
	}
	if gap < len(t.Gaps) {
		to = t.Gaps[gap].From
	}
	return t.Source[from:to]
}

// Match finds values for the gaps that turn the source into exactly this text.
func (t Template) Match(text string) (values []string, ok bool) {
	if len(t.Gaps) == 0 {
		return nil, text == t.Source
	}
	rest, starts := strings.CutPrefix(text, t.literal(0))
	rest, ends := strings.CutSuffix(rest, t.literal(len(t.Gaps)))
	if !starts || !ends {
		return nil, false
	}
	for gap := 1; gap < len(t.Gaps); gap++ {
		var value string
		value, rest, ok = strings.Cut(rest, t.literal(gap))
		if !ok {
			return nil, false
		}
		values = append(values, value)
	}
	return append(values, rest), true
}

// Filled is a template with a value in each gap.
type Filled struct {
	Text   string
	gaps   []Gap
	values []Gap // where each gap's value stands in Text

	textLines, sourceLines Lines
}

// Fill puts one value in each gap.
func (t Template) Fill(values []string) *Filled {
	filled := &Filled{gaps: t.Gaps, sourceLines: LinesOf(t.Source)}
	var text strings.Builder
	for gap, value := range values {
		text.WriteString(t.literal(gap))
		filled.values = append(filled.values, Gap{From: text.Len(), To: text.Len() + len(value)})
		text.WriteString(value)
	}
	text.WriteString(t.literal(len(t.Gaps)))
	filled.Text = text.String()
	filled.textLines = LinesOf(filled.Text)
	return filled
}

// Origin turns a position in the filled text into one in the source. A position inside a value is that of its
// expression.
func (f *Filled) Origin(line, column int) (sourceLine, sourceColumn int) {
	at := min(f.textLines.Offset(line, column), len(f.Text))
	switch last := sort.Search(len(f.values), func(i int) bool { return f.values[i].From > at }) - 1; {
	case last < 0:
	case at < f.values[last].To:
		at = f.gaps[last].From
	default:
		at += f.gaps[last].To - f.values[last].To
	}
	return f.sourceLines.Position(at)
}

// Lines is the offset at which each line of a text starts. Positions count from 1, in bytes.
type Lines []int

// LinesOf indexes a text.
func LinesOf(text string) Lines {
	starts := Lines{0}
	for at := range len(text) {
		if text[at] == '\n' {
			starts = append(starts, at+1)
		}
	}
	return starts
}

// Offset converts a position.
func (l Lines) Offset(line, column int) int {
	return l[min(max(line, 1), len(l))-1] + max(column, 1) - 1
}

// Position converts an offset.
func (l Lines) Position(offset int) (line, column int) {
	line = sort.SearchInts(l, offset+1)
	return line, offset - l[line-1] + 1
}
