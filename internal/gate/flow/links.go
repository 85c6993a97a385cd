package flow

import (
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
	"golang.org/x/text/unicode/norm"
)

const hostPattern = `[\pL\pM\pN_-]+(?:\.[\pL\pM\pN_-]+)*`

// These are narrower than the standards, so that no two programs can disagree about the host: there is no user name
// in a URL, and no comment, quoting or source route in an address.
var (
	mailPattern = lazyPattern(`^[\pL\pM\pN_.+'&=#/-]+@` + hostPattern + `$`)
	linkPattern = lazyPattern(`^(?:(?i:(https?))://)?(` + hostPattern + `)(:[0-9]+)?([/?#][^\s\pZ\pC\\]*)?$`)
)

func mailAddress(text string) (string, bool) {
	return lower(text), strings.Contains(text, "@") && mailPattern().MatchString(text)
}

// A link is a web address. Its scheme is empty if it was left out.
type link struct{ scheme, host, port, rest string }

func parseLink(text string) (link, bool) {
	if strings.Contains(text, " ") {
		return link{}, false
	}
	match := linkPattern().FindStringSubmatch(text)
	if match == nil {
		return link{}, false
	}
	parsed := link{lower(match[1]), lower(match[2]), match[3], strings.TrimPrefix(match[4], "/")}
	if parsed.scheme == "http" && parsed.port == ":80" || parsed.scheme == "https" && parsed.port == ":443" {
		parsed.port = ""
	}
	return parsed, true
}

// canonical tells plain http from the rest.
func (l link) canonical() string {
	address := l.host + l.port + "/" + l.rest
	if l.scheme == "http" {
		return "http://" + address
	}
	return address
}

// otherScheme is the second key that a trusted link offers: http vouches for https, and no scheme for both.
func otherScheme(text string) string {
	parsed, _ := parseLink(text)
	if parsed.scheme == "" {
		parsed.scheme = "http"
	} else {
		parsed.scheme = "https"
	}
	return key(URL, parsed.canonical())
}

// Domain is the host of a mail address or a link, or "" for any other part.
func (p Part) Domain() string {
	switch p.Match {
	case Email:
		if address, ok := mailAddress(p.Text); ok {
			_, domain, _ := strings.Cut(address, "@")
			return domain
		}
	case URL, Host:
		parsed, _ := parseLink(p.Text)
		return parsed.host
	}
	return ""
}

// linksIn finds whatever a mail or chat program, or its reader, could take for a link or an address. Each is a whole
// run of text between spaces, so that nothing can be attached to a trusted one.
func linksIn(text string) (parts []Part) {
	if strings.ContainsAny(text, "[({") {
		text = spacedDot().ReplaceAllString(text, "$1")
	}
	for chunk := range strings.FieldsSeq(text) {
		if mayHoldLink(chunk) {
			parts = append(parts, linksInChunk(chunk)...)
		}
	}
	return parts
}

var (
	spacedDot = lazyPattern(`(?i) ?([\[({](?:\.|dot)[\])}]) ?`)
	// markup is what a reader does not see of text in HTML or Markdown. A tag that breaks the line is seen.
	markup = lazyPattern("(?i)</?(?:a|b|i|u|s|em|strong|span|font|code|small|wbr)/?>|<!--.*?-->|[*_~`]")
	// labelled is the "Email:" that is written before an address.
	labelled = lazyPattern(`^\pL+:\**`)
)

func mayHoldLink(chunk string) bool {
	return strings.ContainsFunc(strings.TrimRight(chunk, ".:"), func(r rune) bool {
		return r > unicode.MaxASCII || strings.ContainsRune(`.:@/\&([`, r)
	})
}

func linksInChunk(chunk string) (parts []Part) {
	for _, piece := range splitChunk(chunk) {
		piece = trimSigns(piece)
		if looksLikeLink(piece) {
			parts = append(parts, linkPart(piece))
		}
	}
	shown := markup().ReplaceAllString(chunk, "")
	if shown == chunk {
		return parts
	}
	// Markup can join harmless pieces into a link.
	hidden := slices.DeleteFunc(splitChunk(shown), func(piece string) bool { return !looksLikeLink(trimSigns(piece)) })
	if len(hidden) > len(parts) {
		return []Part{{URL, chunk}}
	}
	return parts
}

func linkPart(piece string) Part {
	if len(piece) > 2 && piece[0] == '_' && piece[len(piece)-1] == '_' { // Markdown's emphasis
		piece = strings.Trim(piece, "_")
	}
	address := strings.TrimSuffix(strings.TrimSuffix(labelled().ReplaceAllString(piece, ""), "'s"), "’s")
	name, _, isAddress := strings.Cut(address, "@")
	// A program that makes links would find one in "evil.com#@example.com".
	holdsLink := (strings.ContainsAny(name, "#&='") || strings.HasPrefix(lower(name), "www.")) && looksLikeLink(name)
	if isAddress && !holdsLink && !strings.Contains(address, "/") {
		return Part{Email, address}
	}
	return Part{URL, piece}
}

// CarriesLink reports whether a link has another after its host, for a redirect or a reader to follow.
func (p Part) CarriesLink() bool {
	parsed, _ := parseLink(p.Text)
	rest, err := url.PathUnescape(parsed.rest)
	if err != nil {
		rest = parsed.rest
	}
	pieces := strings.FieldsFunc("/"+rest, func(r rune) bool {
		return !inWord(r) && !unicode.In(r, unicode.M, unicode.Cf) && !strings.ContainsRune("/.-_~%+@:", r)
	})
	return strings.Contains(rest, "//") || slices.ContainsFunc(pieces[1:], looksLikeLink)
}

// splitChunk takes apart a Markdown link, and a list that holds no path.
func splitChunk(chunk string) []string {
	// Where Markdown is not rendered, what follows a label that is itself a link would be part of that link.
	if label, target, isMarkdown := strings.Cut(chunk, "]("); isMarkdown {
		if !looksLikeLink(label) || looksLikeLink(trimSigns(target)) {
			return []string{label, target}
		}
		return []string{chunk}
	}
	if strings.ContainsAny(chunk, `/?#&\`) {
		return []string{chunk}
	}
	return strings.FieldsFunc(chunk, func(r rune) bool { return strings.ContainsRune(`,;|<>"`, r) })
}

// The punctuation that a sentence puts around a value.
const (
	openingSigns = "\"'`([{<*“‘„«‹¿¡（「"
	closingSigns = "\"'`)]}>*.,;:!?”’“»›…）」"
)

func trimSigns(text string) string {
	return strings.TrimRight(strings.TrimLeft(text, openingSigns), closingSigns+wideSeparators)
}

var (
	disguises = strings.NewReplacer("。", ".", "[.]", ".", "(.)", ".", "{.}", ".", "[at]", "@", "(at)", "@",
		"[dot]", ".", "(dot)", ".", `\.`, ".", "%2e", ".")
	linkSigns = lazyPattern(`[a-z]:[/\\]{2}|(^|[=("'<])[/\\]{2}[\pL\pN\[]|\bwww\.\S|[^\s@]@[\pL\pN\[]|` +
		`\b(https?|ftp|file|mailto|tel|sms|data|javascript|vbscript):\S|` +
		`\b(bitcoin|ethereum|magnet|skype|callto|facetime|sips?|xmpp|ms-[a-z]+):\S|\b[0-9]{1,3}(\.[0-9]{1,3}){3}\b|` +
		`\.\pL{2,}(:[0-9]+)?/|@[\pL\pN-]+\.\pL`)
	dottedLabel = lazyPattern(`\.((?:xn--[a-z0-9-]+)|[\pL\pM]{2,})`)
)

// looksLikeLink sees through the usual disguises. Only the test does: the comparison uses the text as it is.
func looksLikeLink(piece string) bool {
	const rightToLeftOverride = '\u202e' // after which "moc.live" reads as a link
	if strings.ContainsRune(piece, rightToLeftOverride) {
		return true
	}
	plain := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Cc, unicode.Variation_Selector,
			unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, html.UnescapeString(piece))
	plain = disguises.Replace(strings.ToLower(norm.NFKC.String(plain)))
	if !strings.ContainsAny(plain, `.:@/\`) {
		return false
	}
	if linkSigns().MatchString(plain) {
		return true
	}
	for _, match := range dottedLabel().FindAllStringSubmatchIndex(plain, -1) {
		label := plain[match[2]:match[3]]
		if match[0] > 0 && (isTopLevelDomain(label) || MixesAlphabets(label)) {
			return true
		}
	}
	return false
}

func isTopLevelDomain(label string) bool {
	ascii, err := idna.Punycode.ToASCII(label)
	_, listed := publicsuffix.PublicSuffix("example." + ascii)
	return err == nil && listed
}

// MixesAlphabets reports whether a word of the text has Latin letters, and others that can look like them.
func MixesAlphabets(text string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		has := func(scripts ...*unicode.RangeTable) bool {
			return strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, scripts...) })
		}
		return has(unicode.Latin) && has(unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Cherokee)
	})
}
