package flow

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// loose is what is left of a value after any tidying that a backend is likely to do.
func loose(text string) string {
	if number, ok := quantity(text); ok {
		text = number
	}
	text = strings.ToLower(norm.NFKD.String(strings.TrimSpace(text)))
	for _, prefix := range []string{"https://", "http://", "mailto:", "www."} {
		text = strings.TrimPrefix(text, prefix)
	}
	return strings.Map(func(r rune) rune {
		if inWord(r) {
			return r
		}
		return -1
	}, text)
}

// A piece is something that a backend could take from an argument and hand back.
type piece struct {
	text    string
	parts   []Part // the ways in which it may be trusted already
	lasting bool
}

// pieces starts with the whole value.
func (s *Settings) pieces(value string, write bool) []piece {
	whole := piece{text: value, lasting: write && !isSmallNumber(value), parts: []Part{{Exact, value}}}
	links := linksIn(value)
	for _, match := range s.Matches {
		switch match {
		case Exact:
		case Links:
			if len(links) > 0 {
				whole.parts = append(whole.parts, Part{Email, value}, Part{URL, value})
			}
		case Host: // only a bare one, since a link says more than its host
			if part := (Part{Host, value}); part.Domain() == lower(value) {
				whole.parts = append(whole.parts, part)
			}
		default:
			whole.parts = append(whole.parts, Part{match, value})
		}
	}
	pieces := []piece{whole}
	if strings.Contains(value, "..") && slices.Contains(s.Matches, Path) {
		pieces = append(pieces, piece{text: path.Clean(value), lasting: write})
	}
	for _, part := range links {
		pieces = append(pieces, piece{text: part.Text, parts: []Part{part}, lasting: write})
		if host := part.Domain(); host != "" && slices.Contains(s.Matches, Host) {
			pieces = append(pieces, piece{text: host, parts: []Part{{Host, host}}, lasting: write})
		}
	}
	everyWord := slices.Contains(s.Matches, Words)
	for word := range strings.FieldsFuncSeq(value, dividesWords) {
		identifier := isIdentifier(word)
		if identifier || everyWord {
			pieces = append(pieces, piece{
				text: word, parts: []Part{{Words, word}, {Exact, word}}, lasting: write && identifier,
			})
		}
	}
	return pieces
}

// isSmallNumber spares a quantity of 3 from making the ID 3 untrusted for good.
func isSmallNumber(text string) bool {
	number, ok := quantity(text)
	whole, _, _ := strings.Cut(number, ".")
	return ok && len(whole) <= 4
}

func isIdentifier(word string) bool {
	return len(word) >= 8 && strings.ContainsFunc(word, unicode.IsDigit)
}
