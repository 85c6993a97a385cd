package console

import (
	"cmp"
	"html/template"
	"math/big"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

func scopeWords(scope string) string {
	kind, name, scoped := strings.Cut(scope, ":")
	if !scoped {
		return "all agents"
	}
	return kind + " " + name
}

func perWords(per policy.Per) string {
	if per == policy.PerGlobal {
		return "all agents"
	}
	return "per " + string(per)
}

func number(count int) string { return humanize.Comma(int64(count)) }

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return number(count) + " " + noun
}

var firstWord = regexp.MustCompile(`^[a-z]+[ ,']`)

// sentence gives text a capital and a full stop. An ID or a name at its start stays as it is.
func sentence(text string) string {
	if firstWord.MatchString(text) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if text == "" || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

// span writes 24h0m0s as 24h.
func span(d time.Duration) string {
	return strings.TrimSuffix(strings.NewReplacer("h0m0s$", "h", "m0s$", "m").Replace(d.String()+"$"), "$")
}

// unitOf is what a tool's caps, tiers and budgets are counted in. A call may be in another currency.
func unitOf(tool *policy.Tool) string {
	if tool.Amount == nil {
		return ""
	}
	return tool.Amount.Currency + tool.Amount.Unit
}

// amount writes money in major units, and anything else as it is.
func (c *console) amount(value int64, unit string) string {
	if unit == "" {
		return ""
	}
	money := len(unit) == 3 && strings.Trim(unit, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	for _, tool := range c.engine.Policy().Tools {
		money = money && (tool.Amount == nil || tool.Amount.Unit != unit)
	}
	return policy.ShowAmount(big.NewInt(value), unit, money)
}

// call names a call in a few words.
func (c *console) call(tool string, value int64, unit string) string {
	tool = cmp.Or(tool, "unlisted tool")
	if value == 0 {
		return tool
	}
	return tool + " · " + c.amount(value, unit)
}

func (c *console) titleOf(in *store.Intent) string {
	if in.Reverses != nil {
		return "Reversal of " + c.call(in.Tool, in.Amount, in.Unit)
	}
	return c.call(in.Tool, in.Amount, in.Unit)
}

func (c *console) subjectOf(in *store.Intent) string {
	return c.titleOf(in) + " for " + in.Caller.Subject()
}

// An excerpt is the start of a text, and how much of it is left out.
type excerpt struct {
	Text string
	More int   // characters
	Seq  int64 // the entry that has it all
}

func excerptOf(text string, most int, seq int64) excerpt {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if len(text) <= most {
		return excerpt{Text: text}
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return excerpt{text[:most], utf8.RuneCountInString(text[most:]), seq}
}

// brief is for lists, whose rows link to the whole.
func brief(text string) string {
	if start := excerptOf(text, 160, 0); start.More > 0 {
		return start.Text + "…"
	}
	return text
}

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05") + " UTC" }

// ago rounds to the nearest minute, hour or day.
func (c *console) ago(at time.Time) string {
	const day = 24 * time.Hour
	since := c.now().Sub(at)
	unit, name := day, "day"
	switch {
	case since.Abs() < time.Minute && since > -time.Second:
		return "just now"
	case since.Abs() < time.Minute:
		return "in under a minute"
	case since.Abs() < time.Hour:
		unit, name = time.Minute, "minute"
	case since.Abs() < 2*day:
		unit, name = time.Hour, "hour"
	}
	length := plural(int(since.Abs().Round(unit)/unit), name)
	if since < 0 {
		return "in " + length
	}
	return length + " ago"
}

var longID = regexp.MustCompile(`(prov_[0-9a-f]{8})[0-9a-f]+`)

func shorten(text string) string { return longID.ReplaceAllString(text, "$1…") }

// cause says when and why a stop was set.
func (c *console) cause(flag store.Flag) string {
	since := strings.TrimSuffix(sentence(c.ago(flag.Since)), ".") + ", by "
	switch {
	case policy.IsBudgetRule(flag.By):
		return since + "a call over " + ruleWords(flag.By)
	case flag.By == policy.RuleStrikes, flag.By == policy.RulePins:
		return since + "the gate: " + flag.Reason
	}
	return strings.TrimSuffix(since+flag.By+": "+shorten(flag.Reason), ": ")
}

func link(page, id string) string { return root + page + "?id=" + url.QueryEscape(id) }

func entryLink(seq int64) string { return link("entry", strconv.FormatInt(seq, 10)) }

func memberLog(subject string) string { return root + "audit?member=" + url.QueryEscape(subject) }

func (c *console) functions() template.FuncMap {
	return template.FuncMap{
		"ago": c.ago, "cause": c.cause, "stamp": stamp, "plural": plural, "number": number, "link": link,
		"roles": identity.JoinRoles,
	}
}
