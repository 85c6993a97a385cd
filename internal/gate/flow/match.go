// Package flow says where a value came from. It compares values as people expect, and keeps a conversation's memory:
// what the member said, what trusted results held, and what the agent sent. It is pure, and asks no model.
package flow

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Match is a way to compare an argument with its sources.
type Match string

// The ways to compare. No way folds look-alike letters together.
const (
	Exact  Match = "exact"  // the same characters
	Name   Match = "name"   // the same, in any letter case
	Number Match = "number" // the same quantity
	Email  Match = "email"  // one bare mail address, in any letter case
	URL    Match = "url"    // the same host, port, path and query
	Host   Match = "host"   // a host, or a URL on it
	Path   Match = "path"   // the same file, or one under a folder that ends in /
	Links  Match = "links"  // free text, in which each link and mail address needs an origin
	Words  Match = "words"  // short text, in which each word needs one too
)

// A Part is a value, or a piece of free text, that needs an origin of its own. Its Match is never [Links].
type Part struct {
	Match Match
	Text  string
}

// Parts lists what needs an origin in an argument.
func (m Match) Parts(value string) []Part {
	switch m {
	case Links:
		return linksIn(value)
	case Words:
		return append(linksIn(value), wordsIn(value)...)
	}
	return []Part{{m, value}}
}

// An offer is a key that a trusted source vouches for, with the text that gave it.
type offer struct{ key, text string }

func key(m Match, canonical string) string { return string(m) + " " + canonical }

// keys lists the offers that would vouch for the part, its own first. A malformed value has only itself, so that
// nothing but the member's confirmation of those very characters lets it pass.
func (p Part) keys() []string {
	if keys := p.wellFormedKeys(); keys != nil {
		return keys
	}
	return []string{key(confirmedAsIs, p.Text)}
}

const confirmedAsIs Match = "confirmed"

func (p Part) wellFormedKeys() []string {
	canonical, ok := p.Text, true
	switch p.Match {
	case Name, Words:
		canonical = lower(p.Text)
	case Number:
		canonical, ok = quantity(p.Text)
	case Email:
		canonical, ok = mailAddress(p.Text)
	case URL:
		var parsed link
		parsed, ok = parseLink(p.Text)
		canonical = parsed.canonical()
	case Host:
		var parsed link
		parsed, ok = parseLink(p.Text)
		canonical = parsed.host
	case Path:
		return pathKeys(p.Text)
	}
	if !ok {
		return nil
	}
	return []string{key(p.Match, canonical)}
}

// offers lists what one trusted value vouches for.
func (m Match) offers(value string) (offers []offer) {
	switch m {
	case Exact, Name, Number, Path:
		return offersOf(Part{m, value})
	case Words:
		offers = offersOf(wordsIn(value)...)
	}
	if _, isLink := parseLink(value); isLink && (m == URL || m == Host) {
		return offersOf(Part{m, value}) // it may be an internal name, which no text would show as a link
	}
	for _, part := range linksIn(value) {
		switch {
		case m == Host && part.Match == URL:
			offers = append(offers, offersOf(Part{Host, part.Text})...)
		case m == part.Match, m == Links, m == Words:
			offers = append(offers, offersOf(part)...)
		}
	}
	return offers
}

func offersOf(parts ...Part) (offers []offer) {
	for _, part := range parts {
		keys := part.wellFormedKeys()
		if keys == nil {
			continue
		}
		offers = append(offers, offer{keys[0], part.Text})
		if part.Match == URL {
			offers = append(offers, offer{otherScheme(part.Text), part.Text})
		}
	}
	return offers
}

// Covers reports whether a trusted value, compared in this way, vouches for the part.
func (m Match) Covers(trusted string, part Part) bool {
	keys := part.keys()
	return slices.ContainsFunc(m.offers(trusted), func(o offer) bool { return slices.Contains(keys, o.key) })
}

// Admits reports whether a constant can vouch for anything when it is compared in this way.
func (m Match) Admits(constant string) bool { return len(m.offers(constant)) > 0 }

// lower leaves alone the letters that only look like capitals, such as the Kelvin sign. It keeps the length.
func lower(text string) string {
	return strings.Map(func(r rune) rune {
		small := unicode.ToLower(r)
		if unicode.ToUpper(small) == r && utf8.RuneLen(small) == utf8.RuneLen(r) {
			return small
		}
		return r
	}, text)
}

var decimal = lazyPattern(`^(-?)(0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.([0-9]+))?$`)

// quantity spells a number in one way, so that 1,200.50 is 1200.5.
func quantity(text string) (string, bool) {
	if strings.Trim(text, "-0123456789,.") != "" {
		return "", false
	}
	if text != "" && text[0] != '0' && !strings.ContainsAny(text, "-,.") {
		return text, true // as most IDs are
	}
	match := decimal().FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	whole, fraction := match[1]+strings.ReplaceAll(match[2], ",", ""), strings.TrimRight(match[3], "0")
	return strings.TrimSuffix(whole+"."+fraction, "."), true
}

// escapedPath finds what a backend could decode or fold into a step up.
var escapedPath = lazyPattern(`(?i)%(2e|2f|5c|25|00|c0)|[\\\pC\x{2024}\x{2025}\x{FE52}\x{FF0E}\x{FF0F}\x{FF3C}]`)

// pathKeys lists a path and the folders above it. A path with a step up has none: past a symbolic link, even
// "a/../a/b" is not under "a/".
func pathKeys(text string) (keys []string) {
	if text == "" || escapedPath().MatchString(text) {
		return nil
	}
	clean := ""
	if text[0] == '/' {
		clean = "/"
	}
	for step := range strings.SplitSeq(text, "/") {
		switch {
		case step == "" || step == ".":
		case strings.HasPrefix(strings.TrimSpace(step), ".."):
			return nil
		default:
			clean += step + "/"
			keys = append(keys, key(Path, clean))
		}
	}
	if keys != nil && !strings.HasSuffix(text, "/") {
		keys = append(keys, key(Path, strings.TrimSuffix(clean, "/")))
	}
	slices.Reverse(keys)
	return keys
}

// dividesWords is true of spaces and signs. Anything else, even if invisible, belongs to a word.
func dividesWords(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsPunct(r) || r <= unicode.MaxASCII && unicode.IsSymbol(r)
}

func wordsIn(text string) (parts []Part) {
	for word := range strings.FieldsFuncSeq(text, dividesWords) {
		parts = append(parts, Part{Words, word})
	}
	return parts
}
