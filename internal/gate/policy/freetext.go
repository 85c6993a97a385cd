package policy

import (
	"regexp/syntax"
	"unicode"
)

// admitsProse reports whether a pattern is free text in disguise: a catch-all,
// several words, or an identifier long enough to spell a paragraph.
func admitsProse(pattern string, maxLength int) bool {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return true
	}
	const strayDots, shortName, shortCode, fewSpaces, longIdentifier = 2, 6, 16, 2, 256
	ideographs := min(maxLength, positions(re, class.ideographic))
	letters := min(maxLength, positions(re, class.hasManyLetters))
	return positions(re, class.catchAll) > strayDots || ideographs > shortName || letters > longIdentifier ||
		letters > shortCode && positions(re, class.spaced) > fewSpaces
}

// class is a set of characters, as pairs of first and last.
type class []rune

func (c class) count(first, last rune) int {
	n := 0
	for i := 0; i < len(c); i += 2 {
		n += max(0, int(min(c[i+1], last)-max(c[i], first))+1)
	}
	return n
}

func (c class) size() int { return c.count(0, unicode.MaxRune) }

// among counts the characters that are also in the table.
func (c class) among(table *unicode.RangeTable) int {
	n := 0
	add := func(first, last, stride rune) {
		if stride == 1 {
			n += c.count(first, last)
			return
		}
		for r := first; r <= last; r += stride {
			n += c.count(r, r)
		}
	}
	for _, r := range table.R16 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	for _, r := range table.R32 {
		add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
	}
	return n
}

// catchAll reports a wide class that is not just an alphabet with a few signs.
func (c class) catchAll() bool {
	const wide, fewSigns = 80, 18
	signs := c.count(0, unicode.MaxASCII) - c.count('0', '9') - c.count('A', 'Z') - c.count('a', 'z')
	return c.size() > wide &&
		(signs > fewSigns || 2*(c.among(unicode.L)+c.among(unicode.M)+c.among(unicode.Nd)) < c.size())
}

// ideographic reports a class larger than any alphabet, in which a few characters make a sentence.
func (c class) ideographic() bool { return c.size() > 3000 }

// hasManyLetters reports a class with more letters than hexadecimal has.
func (c class) hasManyLetters() bool { return c.count('A', 'Z')+c.count('a', unicode.MaxRune) > 12 }

func (c class) spaced() bool { return c.count(0, ' ')+c.among(unicode.White_Space) > 0 }

// positions is the most characters of one match that come from such a class.
func positions(re *syntax.Regexp, such func(class) bool) int {
	const unbounded = 1 << 14
	n := 0
	count := func(c class) {
		if such(c) {
			n++
		}
	}
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		count(class{0, unicode.MaxRune})
	case syntax.OpCharClass:
		count(re.Rune)
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			count(class{r, r})
		}
	}
	for _, sub := range re.Sub {
		if re.Op == syntax.OpAlternate {
			n = max(n, positions(sub, such))
		} else {
			n += positions(sub, such)
		}
	}
	switch {
	case re.Op == syntax.OpStar, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Max < 0:
		n *= unbounded
	case re.Op == syntax.OpRepeat:
		n *= re.Max
	}
	return min(n, unbounded)
}

// IsFreeText reports whether an argument of this shape loads only with a reason.
func (f *Field) IsFreeText() bool {
	return f.Open() || f.Type == String && f.Enum == nil && (f.Pattern == "" || admitsProse(f.Pattern, f.MaxLength))
}
