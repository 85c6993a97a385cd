package parse

import (
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/model"
)

// Code is shell code as far as it can be read.
type Code struct {
	Source string // what the statements' positions refer to
	Joined Joined
	Stmts  []*syntax.Stmt
	Fault  *Fault // the first, if any
}

// Around leaves out each line that does not parse, and reads the rest. A shell may well run it: the line may be
// valid to another shell, or to another version.
func Around(text string) Code {
	const maxLinesLeftOut, maxBytesParsed = 200, 16 << 20
	joined, fault := Join(text)
	if fault != nil {
		return Code{Source: text, Fault: fault}
	}
	stmts, fault := Script(joined.Text)
	code := Code{joined.Text, joined, stmts, fault}
	for tries := 0; fault != nil && fault.Kind != model.Unhygienic; tries++ {
		if tries == maxLinesLeftOut || tries*len(text) > maxBytesParsed {
			mark := model.Mark{Text: "too much of it is not valid bash", Pos: code.Fault.Pos}
			code.Fault = &Fault{Kind: model.Unhygienic, Mark: mark}
			break
		}
		text = withoutLine(code.Source, fault.Pos.Line, code.Stmts)
		if text == code.Source {
			break
		}
		stmts, fault = Script(text)
		if fault == nil || fault.Kind != model.Unhygienic {
			code.Source, code.Stmts = text, stmts
		}
	}
	return code
}

// withoutLine empties a line, but for the statements that were read whole. It first tries a command that does nothing
// in the line's place, since a body may not be empty.
func withoutLine(text string, number int, whole []*syntax.Stmt) string {
	start, end := 0, 0
	for line := range strings.Lines(text) {
		start, end, number = end, end+len(line), number-1
		if number <= 0 {
			break
		}
	}
	end = start + len(strings.TrimSuffix(text[start:end], "\n"))
	if len(whole) > 0 {
		if kept := int(whole[len(whole)-1].End().Offset()); kept > start && kept < end {
			return text[:kept] + text[end:]
		}
	}
	if line := text[start:end]; line == "" || line == ":" {
		return text[:start] + text[end:]
	}
	return text[:start] + ":" + text[end:]
}

// PlainSource respells a file so that an editor's CRLF, BOM or encoding, or a colour code, does not hide what it does.
func PlainSource(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	return strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '_'
		}
		return r
	}, text)
}
