package flow

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// offersInProse lists what a message vouches for. It leaves out [Exact] and [Name], whose values can be any run of
// words: [Statement.says] looks for those.
func (m Match) offersInProse(text string) (offers []offer) {
	switch m {
	case Exact, Name:
		return nil
	case Number, Path:
	default:
		return m.offers(spaceSentences(text) + "\n") // a message of one word is no host
	}
	quotes := quotesIn(text)
	for _, quote := range quotes {
		offers = append(offers, m.offers(text[quote.start:quote.end])...)
	}
	for _, found := range chunks().FindAllStringIndex(text, -1) {
		chunk := text[found[0]:found[1]]
		value := trimSigns(chunk)
		if m == Number {
			value = strings.TrimFunc(strings.TrimPrefix(value, "#"), isCurrency)
		}
		start, offered := found[0]+strings.Index(chunk, value), m.offers(value)
		at := span{start, start + len(value)}
		if offered != nil && !at.splitsNumber(text) && !at.splits(quotes) {
			offers = append(offers, offered...)
		}
	}
	return offers
}

var runOn = lazyPattern(`[a-z]\.[a-z]{2,}\.[A-Z][a-z]+ `)

// spaceSentences puts back the space that is missing in "see example.com.They have it".
func spaceSentences(text string) string {
	return runOn().ReplaceAllStringFunc(text, func(found string) string {
		stop := strings.LastIndex(found, ".")
		word := lower(strings.TrimSpace(found[stop+1:]))
		if !commonWords()[word] || isTopLevelDomain(word) {
			return found
		}
		return found[:stop+1] + " " + found[stop+1:]
	})
}

var chunks = lazyPattern(`\S+`)

func isCurrency(r rune) bool { return unicode.Is(unicode.Sc, r) }

// says reports whether a message names the value as a whole: between spaces or a sentence's punctuation, and not as
// a piece of a quotation, of a number that is written in groups, or of a name.
func (s *Statement) says(part Part, beside Beside) bool {
	text, searched, value := s.Text, s.Text, part.Text
	if part.Match == Name {
		if s.lowered == "" {
			s.lowered = lower(text)
		}
		searched, value = s.lowered, lower(value)
	}
	if value == "" || value != strings.TrimSpace(value) || !strings.Contains(searched, value) {
		return false
	}
	quotes := quotesIn(text)
	for from := 0; ; {
		offset := strings.Index(searched[from:], value)
		if offset < 0 {
			return false
		}
		at := span{from + offset, from + offset + len(value)}
		if at.standsAlone(text) && !at.splits(quotes) && !at.splitsNumber(text) && !at.splitsName(text, beside) {
			return true
		}
		from = at.start + 1
	}
}

// A span is a range of bytes in a message.
type span struct{ start, end int }

// reach is as far as punctuation or a group of digits is followed, which keeps a search linear.
const reach = 64

func (s span) before(text string) string { return text[max(0, s.start-reach):s.start] }
func (s span) after(text string) string  { return text[s.end:min(len(text), s.end+reach)] }

// wideSeparators end a word in scripts that use no spaces.
const wideSeparators = "，、。"

func (s span) standsAlone(text string) bool {
	before := strings.TrimRight(strings.TrimSuffix(s.before(text), "#"), openingSigns)
	after := strings.TrimPrefix(strings.TrimPrefix(s.after(text), "'s"), "’s")
	after = strings.TrimLeft(after, closingSigns)
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	opens := before == "" && s.start <= reach || unicode.IsSpace(last) || strings.ContainsRune(wideSeparators+"：", last)
	closes := after == "" && len(text)-s.end <= reach || unicode.IsSpace(next) ||
		strings.ContainsRune(wideSeparators, next)
	return opens && closes
}

func (s span) splits(quotes []span) bool {
	return slices.ContainsFunc(quotes, func(quote span) bool {
		overlaps, holds := s.start < quote.end && quote.start < s.end, s.start <= quote.start && quote.end <= s.end
		return overlaps && !holds
	})
}

// splitsNumber reports whether the span cuts a phone or account number that is written with spaces.
func (s span) splitsNumber(text string) bool {
	value := text[s.start:s.end]
	before, spaceBefore := strings.CutSuffix(s.before(text), " ")
	after, spaceAfter := strings.CutPrefix(s.after(text), " ")
	return spaceBefore && endsInGroup(before) && startsWithGroup(value) ||
		spaceAfter && startsWithGroup(after) && endsInGroup(value)
}

func endsInGroup(text string) bool {
	return isDigitGroup(text[strings.LastIndexAny(text, " \t\r\n(")+1:])
}

func startsWithGroup(text string) bool {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		text = text[:end]
	}
	return isDigitGroup(strings.TrimRight(text, ".,;!?)"))
}

func isDigitGroup(word string) bool {
	word = strings.TrimPrefix(word, "+")
	return strings.ContainsFunc(word, unicode.IsDigit) &&
		!strings.ContainsFunc(word, func(r rune) bool { return !inWord(r) })
}

var closingQuotes = map[rune]string{'"': `"`, '\'': `'`, '`': "`", '“': "”", '‘': "’", '„': "“”", '«': "»", '「': "」"}

// quotesIn finds the insides of quotations. An apostrophe within a word neither opens nor closes one.
func quotesIn(text string) (quotes []span) {
	start, closers, previous := 0, "", ' '
	for i, r := range text {
		next, _ := utf8.DecodeRuneInString(text[min(len(text), i+utf8.RuneLen(r)):])
		switch {
		case r == '\n':
			closers = ""
		case closers == "" && !inWord(previous):
			start, closers = i+utf8.RuneLen(r), closingQuotes[r]
		case strings.ContainsRune(closers, r) && !inWord(next):
			quotes, closers = append(quotes, span{start, i}), ""
		}
		previous = r
	}
	return quotes
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// Mentions returns a test of whether a text holds a value anywhere, in any spelling. It explains a question, and
// never lets a value pass. Any text holds a very short value, so those are left unexplained.
func Mentions(text string) func(value string) bool {
	const shortest = 4
	text = loose(text)
	return func(value string) bool {
		value = loose(value)
		return len(value) >= shortest && strings.Contains(text, value)
	}
}
