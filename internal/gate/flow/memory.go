package flow

import (
	"crypto/sha256"
	"slices"
	"strings"
	"time"
)

// The bounds of one conversation's memory. Past them it learns less, so the gate asks more.
const (
	MaxValues    = 50_000   // values and marks in its journal that have not expired
	MaxSaidBytes = 64 << 10 // of the newest messages
	memberSpare  = 5_000    // further values that only the member can give
	maxValue     = 64 << 10 // bytes of one trusted value
)

// A Transcript is a conversation's newest statements, the last one first.
type Transcript struct {
	Statements []Statement `json:"statements"`
	Expires    time.Time   `json:"expires"`
}

// A Statement is a message of the member's, or a trusted document.
type Statement struct {
	Voucher `json:",inline"`
	Text    string `json:"text"`

	lowered string // Text in small letters, once a search has needed it
}

// Transcripts is the store, within one transaction.
type Transcripts interface {
	Get(journal string) (Transcript, bool)
	Put(journal string, transcript Transcript)
}

// Settings are what a policy asks of the memory.
type Settings struct {
	// Sources lists, for each source that a rule names, the ways in which it is compared.
	Sources map[string][]Match
	// Matches are all those ways, and Echoes says whether any source or fact could hand back what the agent sent.
	Matches []Match
	Echoes  bool
	Keep    time.Duration // how long a value is remembered
}

// A Memory is one conversation's, at one instant. Whoever changes it stores the Conversation afterwards.
type Memory struct {
	Conversation
	Settings    *Settings
	Journals    Journals
	Transcripts Transcripts
	Session     SessionID
	Now         time.Time
}

func (m *Memory) journal() string { return m.Session.Journal(m.Context) }
func (m *Memory) index() *Index   { return m.Journals.Index(m.journal()) }

func (m *Memory) hash(text string) Hash {
	input := make([]byte, 0, 128) // on the stack, for most values
	sum := sha256.Sum256(append(append(input, m.Session.MemberJournal()...), text...))
	return Hash(sum[:])
}

// Restart forgets everything, for an agent that starts with an empty context.
func (m *Memory) Restart() { m.Conversation = Conversation{Context: Context{Number: m.Number + 1}} }

// room is how many more values and marks the conversation's journal takes.
func (m *Memory) room() int { return max(0, MaxValues-m.index().live(m.Now)) }

func (m *Memory) expiry() time.Time { return m.Now.Add(m.Settings.Keep) }

// recent reports whether a record is so new that writing it again would gain little.
func (m *Memory) recent(until int64) bool {
	return m.expiry().Sub(time.Unix(until, 0)) < m.Settings.Keep/10
}

// RememberText remembers a message of the member's, or a trusted document.
func (m *Memory) RememberText(text string, by Voucher) {
	matches := m.Settings.Sources[by.Source]
	if len(matches) == 0 || len(text) > MaxSaidBytes {
		return
	}
	text = strings.ToValidUTF8(text, "\uFFFD") // so that lower keeps each offset
	var offers []offer
	for _, match := range matches {
		offers = append(offers, match.offersInProse(text)...)
	}
	if by.Source != Member {
		if m.Now.Before(m.SaturatedUntil) {
			return
		}
		isEcho := m.echoTest(by.Source)
		offers = slices.DeleteFunc(offers, func(o offer) bool { return isEcho(o.text) })
	}
	m.vouch(offers, by)

	by.Until = m.expiry().Unix()
	earlier, _ := m.Transcripts.Get(m.journal())
	kept, size := []Statement{{Voucher: by, Text: text}}, len(text)
	for _, statement := range earlier.Statements {
		const overhead = 64
		size += len(statement.Text) + overhead
		if size <= MaxSaidBytes && !lapsed(statement.Until, m.Now) {
			kept = append(kept, statement)
		}
	}
	m.Transcripts.Put(m.journal(), Transcript{Statements: kept, Expires: m.expiry()})
}

// Confirm makes the arguments of a call that the member confirmed their own word.
func (m *Memory) Confirm(values []string, seq int64) {
	var offers []offer
	for _, value := range values {
		for _, match := range m.Settings.Sources[Member] {
			for _, part := range match.Parts(value) {
				// A long text is confirmed as a whole, and is no vocabulary.
				if part.Match != Words || len(value) <= MaxWordsLength {
					offers = append(offers, offer{part.keys()[0], part.Text})
				}
			}
		}
	}
	m.vouch(offers, Voucher{Source: Member, Confirmed: true, Seq: seq})
}

// MaxWordsLength bounds text under [Words]: with enough room, trusted words can be made to say anything.
const MaxWordsLength = 200

// Learn remembers the values of a trusted field, except those that the agent itself had sent.
func (m *Memory) Learn(values []string, by Voucher) {
	if m.Now.Before(m.SaturatedUntil) {
		return
	}
	offers, isEcho := make([]offer, 0, len(values)), m.echoTest(by.Source)
	for _, value := range values {
		if len(value) > maxValue || len(offers) > MaxValues || isEcho(value) {
			continue
		}
		for _, match := range m.Settings.Sources[by.Source] {
			for _, o := range match.offers(value) {
				if o.text == value || !isEcho(o.text) {
					offers = append(offers, o)
				}
			}
		}
	}
	m.vouch(offers, by)
}

// vouch appends one record, of those offers that the source has not made lately.
func (m *Memory) vouch(offers []offer, by Voucher) {
	index, values := m.index(), make([]Hash, 0, len(offers))
	for _, o := range offers {
		value := m.hash(o.key)
		earlier, known := index.voucher(value, by.Source, m.Now)
		if !known || !m.recent(earlier.Until) {
			values = append(values, value)
		}
	}
	values = withoutRepeats(values)
	room := m.room()
	if by.Source == Member {
		room = max(0, MaxValues+memberSpare-index.live(m.Now))
	}
	values = values[:min(len(values), room)]
	if len(values) > 0 {
		m.Journals.Append(m.journal(), Record{Until: m.expiry().Unix(), By: by, Vouched: values})
	}
}

// withoutRepeats keeps the order, so that a memory that is nearly full learns the start of a result.
func withoutRepeats(values []Hash) []Hash {
	seen := make(map[Hash]bool, len(values))
	return slices.DeleteFunc(values, func(value Hash) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
}

// Recall returns one source's word for a part, if it has given it.
func (m *Memory) Recall(part Part, source string, beside Beside) (Voucher, bool) {
	if index := m.index(); index.vouched[source] != nil {
		for _, key := range part.keys() {
			if voucher, found := index.voucher(m.hash(key), source, m.Now); found {
				return voucher, true
			}
		}
	}
	return m.recallStatement(part, source, beside)
}

func (m *Memory) recallStatement(part Part, source string, beside Beside) (Voucher, bool) {
	if part.Match != Exact && part.Match != Name {
		return Voucher{}, false
	}
	transcript, _ := m.Transcripts.Get(m.journal())
	for i := range transcript.Statements {
		statement := &transcript.Statements[i]
		if statement.Source == source && !lapsed(statement.Until, m.Now) && statement.says(part, beside) {
			return statement.Voucher, source == Member || !m.echoTest(source)(part.Text)
		}
	}
	return Voucher{}, false
}
