package validators

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/parse"
)

// CommentNewline asks when comments or line breaks hide a part of a command from its reader.
var CommentNewline = &Validator{
	Name: "comment-newline",
	Doc: "asks about a word broken across lines, arguments on a line that looks like a comment, and commands " +
		"pushed out of view",
	Check: checkCommentNewline,
}

func checkCommentNewline(s *Subject) (findings []model.Finding) {
	const safer = "Put each word on one line, and each command where it can be seen."
	at, found := padding(s.Text)
	if found && !s.Script && slices.ContainsFunc(s.Pieces, startsAfter(parse.PositionOf(s.Text, at))) {
		findings = append(findings, model.Finding{
			Verdict: model.Ask, Severity: model.Misparse, Pos: parse.PositionOf(s.Text, at), Safer: safer,
			Reason: "A long run of white space pushes a later command out of view.",
		})
	}
	if !strings.Contains(s.Text, "\n") {
		return findings
	}
	broken := brokenWords(s.Text)
	for _, piece := range s.Pieces {
		for i, word := range piece.Argv {
			lastLine := word.Raw[strings.LastIndexByte(word.Raw, '\n')+1:]
			switch {
			case broken[word.Raw] && (i == 0 || strings.HasPrefix(word.Raw, "-")):
				findings = append(findings,
					s.disguise(piece, "has the word "+word.String()+" broken across lines", safer))
			case len(lastLine) < len(word.Raw) && i < len(piece.Argv)-1 &&
				strings.HasPrefix(strings.TrimLeft(lastLine, " \t"), "#"):
				findings = append(findings,
					misparse(piece, "has more arguments on a line that looks like a comment", safer))
			}
		}
	}
	return findings
}

// brokenWords is the words that a continuation breaks before any quote or value, as the shell joins them.
func brokenWords(text string) map[string]bool {
	const cut = "\x00"
	broken := map[string]bool{}
	separates := func(r rune) bool { return strings.ContainsRune(" \t\n;&|()`", r) }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, "\\\n", cut), separates) {
		before, _, found := strings.Cut(strings.Trim(word, cut), cut)
		if found && !strings.ContainsAny(before, `'"$=`) {
			broken[strings.ReplaceAll(word, cut, "")] = true
		}
	}
	return broken
}

// padding finds a run of white space that fills a screen.
func padding(text string) (at int, found bool) {
	const lines, columns = 25, 300
	if len(text) < lines {
		return 0, false
	}
	start, newlines := 0, 0
	for i := range len(text) {
		switch text[i] {
		case '\n':
			newlines++
		case ' ', '\t':
		default:
			start, newlines = i+1, 0
		}
		if start > 0 && (newlines >= lines || i-start >= columns) {
			return start, true
		}
	}
	return 0, false
}

func startsAfter(pos model.Pos) func(*model.Piece) bool {
	return func(piece *model.Piece) bool {
		return piece.Pos.Line > pos.Line || piece.Pos.Line == pos.Line && piece.Pos.Column > pos.Column
	}
}
