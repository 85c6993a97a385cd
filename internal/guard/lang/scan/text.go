package scan

import "strings"

// IsIdentifier reports whether text is letters, digits and underscores, and starts with no digit.
func IsIdentifier(text string) bool {
	c := Cursor{text}
	return c.Name() != "" && c.Rest == "" && strings.IndexByte(Digits, text[0]) < 0
}

// Closer is the bracket that closes open; any other delimiter closes itself.
func Closer(open string) string {
	if at := strings.Index("({[<", open); at >= 0 && open != "" {
		return ")}]>"[at : at+1]
	}
	return open
}

// FirstWord splits a line at its first blank or parenthesis.
func FirstWord(line string) (word, rest string) {
	end := strings.IndexAny(line, " \t(")
	if end < 0 {
		return line, ""
	}
	return line[:end], strings.TrimSpace(line[end:])
}

// WithoutComment drops a # and what follows it.
func WithoutComment(line string) string {
	if at, found := OutsideReferences(line, "#"); found && !strings.HasSuffix(line[:at], `\`) {
		return line[:at]
	}
	return line
}

// OutsideReferences finds the first of the bytes that is not inside parentheses or braces.
func OutsideReferences(text, bytes string) (at int, found bool) {
	depth := 0
	for i := range len(text) {
		switch b := text[i]; {
		case depth == 0 && strings.IndexByte(bytes, b) >= 0:
			return i, true
		case b == '(' || b == '{':
			depth++
		case (b == ')' || b == '}') && depth > 0:
			depth--
		}
	}
	return 0, false
}

// LeadingName is the JavaScript or PowerShell name that text starts with.
func LeadingName(text string) string {
	end := 0
	for end < len(text) && (NameByte(text[end]) || text[end] == '$') {
		end++
	}
	return text[:end]
}

// MaxEmbedded is the length of the longest sed or awk program that is read.
const MaxEmbedded = 64 << 10

// Mentions reports whether text holds any of the space-separated parts.
func Mentions(text, parts string) bool {
	for part := range strings.FieldsSeq(parts) {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// StartsWithAny reports whether text starts with any of the space-separated prefixes.
func StartsWithAny(text, prefixes string) bool {
	for prefix := range strings.FieldsSeq(prefixes) {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// NameByte reports whether b is a letter, digit or underscore.
func NameByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}
