package flow

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Beside is what else a call says, which may account for the words next to a value in a message.
type Beside struct {
	// Values are those of its other guarded arguments: a first and a last name, or a postcode and a town, are written
	// as one.
	Values []string
	// Names are the tool's and the argument's own, as "channel" is in "the general channel".
	Names []string
	// Pays says that the call moves money, so a number after a payee may be the amount.
	Pays bool
}

// isOrdinary reports whether a word is no part of a name, as far as one can tell without capitals.
func (b Beside) isOrdinary(word string) bool {
	word = strings.ReplaceAll(word, "’", "'")
	stem, _, _ := strings.Cut(word, "'") // of "we're"
	return commonWords()[word] || commonWords()[stem] || weekdays()[word] ||
		slices.ContainsFunc(b.Names, func(name string) bool {
			return slices.ContainsFunc(wordsIn(lower(name)), func(own Part) bool { return own.Text == word })
		})
}

// splitsName reports whether the span cuts a name, such as "12 Elm Street" or "sarah baker", and no value beside it
// has the piece that is cut off.
func (s span) splitsName(text string, beside Beside) bool {
	value := text[s.start:s.end]
	before, after := strings.TrimRight(s.before(text), blanks), strings.TrimLeft(s.after(text), blanks)
	spaceBefore, spaceAfter := len(before) < len(s.before(text)), len(after) < len(s.after(text))
	hasStart := func(other string) bool {
		return other != "" && strings.HasSuffix(lower(before), lower(other))
	}
	hasEnd := func(other string) bool {
		return other != "" && strings.HasPrefix(lower(after), lower(other))
	}
	cutsStart := spaceBefore && (continuesBack(value, before, beside) || linksBack(value, before, beside))
	cutsEnd := spaceAfter && !startsQuantity(before, after, beside) &&
		(continuesOn(value, after, beside) || linksOn(value, after, beside))
	return cutsStart && !slices.ContainsFunc(beside.Values, hasStart) ||
		cutsEnd && !slices.ContainsFunc(beside.Values, hasEnd)
}

const blanks = " \t\u00a0"

func lastWord(text string) string {
	return strings.TrimLeft(text[strings.LastIndexAny(text, " \t\r\n")+1:], openingSigns)
}

func firstWord(text string) string {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		text = text[:end]
	}
	return strings.TrimRight(text, closingSigns)
}

// startsQuantity reports whether the text after a value starts with a number that is no part of it.
func startsQuantity(before, after string, beside Beside) bool {
	number := firstWord(after)
	if !isHouseNumber(number) {
		return false
	}
	rest := strings.TrimLeft(after[len(number):], blanks)
	return units()[lower(firstWord(rest))] || beside.Pays && payingVerbs()[lower(lastWord(before))]
}

// linksBack reports whether a value is the end of a name such as "bank of america" or "Sarah J. Baker".
func linksBack(value, before string, beside Beside) bool {
	link := lastWord(before)
	if i := slices.IndexFunc(nameLinks, func(l string) bool { return strings.HasSuffix(before, " "+l) }); i >= 0 {
		link = nameLinks[i]
	} else if !isInitial(link) {
		return false
	}
	start := strings.TrimSuffix(before, " "+link)
	return len(start) < len(before) && beside.areOneName(lastWord(start), firstWord(value))
}

// linksOn reports whether a value is the start of such a name.
func linksOn(value, after string, beside Beside) bool {
	link, _, _ := strings.Cut(after, " ")
	if i := slices.IndexFunc(nameLinks, func(l string) bool { return strings.HasPrefix(after, l+" ") }); i >= 0 {
		link = nameLinks[i]
	} else if !isInitial(link) {
		return false
	}
	return beside.areOneName(lastWord(value), firstWord(strings.TrimPrefix(after[len(link):], " ")))
}

func isInitial(word string) bool {
	letter, size := utf8.DecodeRuneInString(word)
	return unicode.IsLetter(letter) && word[size:] == "."
}

// areOneName reports whether the words on each side of a link could both be of a name.
func (b Beside) areOneName(left, right string) bool {
	alike := isLowerCase(left) && isLowerCase(right) || isCapitalised(left) && isCapitalised(right)
	return alike && !portions()[lower(left)] && !b.isOrdinary(lower(left)) && !b.isOrdinary(lower(right))
}

// continuesBack reports whether the last word of the text before a value is of the same name.
func continuesBack(value, before string, beside Beside) bool {
	cut := strings.LastIndexAny(before, " \t\r\n") + 1
	word := strings.TrimLeft(before[cut:], openingSigns)
	last, _ := utf8.DecodeLastRuneInString(word)
	first, _, _ := strings.Cut(value, " ")
	switch {
	case !inWord(last), isCode(value): // as in "Order 1042"
		return false
	case isHouseNumber(word):
		return isCapitalised(value) || strings.Contains(value, " ")
	case nameEndings()[lower(value)]:
		return !beside.isOrdinary(lower(word))
	case isLowerCase(first) && isLowerCase(word):
		return !beside.isOrdinary(word)
	}
	if endsSentence(before[:cut]) { // where any word has a capital
		return isCapitalised(word) && isCapitalised(value) && !beside.isOrdinary(lower(word))
	}
	return isCapitalised(word) && (isCapitalised(value) || isHouseNumber(value))
}

// continuesOn reports whether the first word of the text after a value is of the same name.
func continuesOn(value, after string, beside Beside) bool {
	word, last := firstWord(after), value[strings.LastIndex(value, " ")+1:]
	switch {
	case isHouseNumber(last):
		return last == value && (isCapitalised(word) || startsStreet(after)) // "Hafenweg 9" is whole before a town
	case isCode(last):
		return false
	case nameEndings()[word]:
		return true
	case nameEndings()[last]: // "7 oak lane" is whole before a town
		return false
	case isLowerCase(last):
		return isLowerCase(word) && !beside.isOrdinary(word) || isHouseNumber(word)
	}
	return isCapitalised(last) && (isCapitalised(word) && !weekdays()[lower(word)] || isHouseNumber(word))
}

// startsStreet reports whether a text starts as "elm street" does.
func startsStreet(text string) bool {
	for word := range strings.FieldsSeq(text) {
		if nameEndings()[strings.TrimRight(word, closingSigns)] {
			return true
		}
		if !isLowerCase(word) || commonWords()[word] {
			break
		}
	}
	return false
}

// endsSentence reports whether the next word would have a capital in any case.
func endsSentence(text string) bool {
	text = strings.TrimRight(text, " \t")
	last, _ := utf8.DecodeLastRuneInString(text)
	return text == "" || strings.ContainsRune(".!?:-*\r\n", last) && !title().MatchString(text)
}

// isLowerCase reports whether a word is one of plain small letters, and no address, number or code.
func isLowerCase(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsLower(first) && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLower(r) && !strings.ContainsRune("-'’", r)
	})
}

func isCapitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first) && !pronoun().MatchString(word)
}

var (
	pronoun     = lazyPattern(`^I(['’][a-z]+)?$`)
	title       = lazyPattern(`\b(Dr|Mr|Mrs|Ms|Prof|St)\.$`)
	houseNumber = lazyPattern(`^[0-9]{1,5}[a-zA-Z]?([-/][0-9]{1,4})?$`)
)

func isHouseNumber(word string) bool { return houseNumber().MatchString(word) }

// isCode reports whether a value is one word that identifies something by itself.
func isCode(value string) bool {
	const shortest = 4
	return len(value) >= shortest && !strings.Contains(value, " ") &&
		(strings.ContainsFunc(value, unicode.IsDigit) || strings.ContainsAny(value, "@_/"))
}
