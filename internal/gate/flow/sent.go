package flow

import (
	"maps"
	"slices"
	"strings"
)

// A Mark says that the agent gave a value to a backend, so that it does not become trusted by coming back.
type Mark struct {
	Value    Hash   `json:"value"`    // of its loose spelling
	Spelling string `json:"spelling"` // a digest of the exact one
	// Sources had vouched for it before it was sent, and may do so again. They are sorted.
	Sources []string `json:"sources,omitzero"`
}

// maxWritten is how many marks a member's journal holds before they are folded into remnants.
const maxWritten = 10_000

// factsSource stands among a mark's sources for the facts of the call that sent it.
const factsSource = "facts"

// Sent is what the agent wrote in one call.
type Sent struct {
	Values []string
	Facts  map[string]any // the call's, as [Memory.Unwritten] leaves them
}

// Send marks the values that the agent is about to give to a backend. A write's are marked for all of the member's
// conversations, since what was written is still there in the next.
func (m *Memory) Send(sent Sent, write bool) {
	if !m.Settings.Echoes || len(sent.Values) == 0 {
		return
	}
	call := marking{
		Memory: m, inFacts: textsIn(sent.Facts),
		passing: newMarks{index: m.index()}, lasting: newMarks{index: m.written()},
	}
	for _, value := range sent.Values {
		call.markAll(m.Settings.pieces(value, write))
	}
	switch marks := call.passing.list(); {
	case len(marks) > m.room():
		m.SaturatedUntil = m.expiry()
	case len(marks) > 0:
		m.Journals.Append(m.journal(), Record{Until: m.expiry().Unix(), Marks: marks})
	}
	if marks := call.lasting.list(); len(marks) > 0 {
		m.Journals.Append(m.Session.MemberJournal(), Record{Marks: marks})
	}
	if call.lasting.index.live(m.Now) > maxWritten {
		m.Journals.Fold(m.Session.MemberJournal())
	}
}

func (m *Memory) written() *Index { return m.Journals.Index(m.Session.MemberJournal()) }

// A marking gathers the marks of one call.
type marking struct {
	*Memory
	inFacts          map[string]bool // by loose spelling
	passing, lasting newMarks        // for the conversation's journal, and the member's
}

type newMarks struct {
	index *Index
	added map[Hash]Mark
}

func (n newMarks) list() []Mark { return slices.Collect(maps.Values(n.added)) }

// markAll marks one value, which comes first, and its pieces. What is the member's own is not the agent's.
func (c *marking) markAll(pieces []piece) {
	whole, wholeMark := pieces[0], c.markOf(pieces[0])
	if len(pieces) == 1 && c.isMarked(whole, wholeMark) {
		return
	}
	inherited := c.sourcesOf(whole)
	if slices.Contains(inherited, Member) || c.memberSaid(whole.text) {
		return
	}
	c.add(whole, wholeMark, inherited)
	for _, p := range pieces[1:] {
		if p.text == whole.text {
			continue
		}
		if sources := append(c.sourcesOf(p), inherited...); !slices.Contains(sources, Member) {
			c.add(p, c.markOf(p), sources)
		}
	}
}

func (m *Memory) memberSaid(text string) bool {
	part := Part{Exact, text}
	if slices.Contains(m.Settings.Matches, Name) {
		part.Match = Name
	}
	_, said := m.recallStatement(part, Member, Beside{})
	return said
}

// sourcesOf lists who has vouched for exactly this piece, and not merely for a folder above it.
func (c *marking) sourcesOf(p piece) (sources []string) {
	index := c.passing.index
	for _, part := range p.parts {
		value := c.hash(part.keys()[0])
		for source := range index.vouched {
			if _, found := index.voucher(value, source, c.Now); found {
				sources = append(sources, source)
			}
		}
	}
	for source, matches := range c.Settings.Sources {
		if c.documentSays(source, matches, p.text) {
			sources = append(sources, source)
		}
	}
	if len(c.inFacts) > 0 && c.inFacts[loose(p.text)] {
		sources = append(sources, factsSource)
	}
	return sources
}

func (m *Memory) documentSays(source string, matches []Match, text string) bool {
	if !strings.HasPrefix(source, DocumentsPrefix) {
		return false
	}
	return slices.ContainsFunc(matches, func(match Match) bool {
		if match != Exact && match != Name {
			return false
		}
		_, said := m.Recall(Part{match, text}, source, Beside{})
		return said
	})
}

func (c *marking) journalOf(p piece) *newMarks {
	if p.lasting {
		return &c.lasting
	}
	return &c.passing
}

// markOf is nil for a piece with no letter or digit.
func (m *Memory) markOf(p piece) *Mark {
	text := loose(p.text)
	if text == "" {
		return nil
	}
	return &Mark{Value: m.hash(text), Spelling: digest(p.text)[:8]}
}

// isMarked reports whether marking the piece again would change nothing.
func (c *marking) isMarked(p piece, mark *Mark) bool {
	if mark == nil {
		return true
	}
	earlier, known := c.journalOf(p).index.mark(mark.Value, c.Now)
	return known && earlier.Spelling == mark.Spelling && (p.lasting || c.recent(earlier.until))
}

func (c *marking) add(p piece, mark *Mark, sources []string) {
	if mark == nil {
		return
	}
	marks := c.journalOf(p)
	mark.Sources = slices.Compact(slices.Sorted(slices.Values(sources)))
	earlier, known := marks.index.mark(mark.Value, c.Now)
	if inThisCall, found := marks.added[mark.Value]; found {
		earlier.Mark, known = inThisCall, true
	}
	switch {
	case !known:
	case earlier.Spelling == mark.Spelling:
		mark.Sources = earlier.Sources
	default: // another spelling must not ride on the first one's sources
		mark.Sources = slices.DeleteFunc(mark.Sources, func(s string) bool {
			return !slices.Contains(earlier.Sources, s)
		})
	}
	if known && len(mark.Sources) == len(earlier.Sources) && (p.lasting || c.recent(earlier.until)) {
		return
	}
	if marks.added == nil {
		marks.added = map[Hash]Mark{}
	}
	marks.added[mark.Value] = *mark
}

// echoTest returns a test of whether the agent sent a value before this source vouched for it.
func (m *Memory) echoTest(source string) func(value string) bool {
	passing, lasting := m.index(), m.written()
	vouchedFirst := func(sources []string) bool { return slices.Contains(sources, source) }
	return func(value string) bool {
		if !passing.hasMarks() && !lasting.hasMarks() {
			return false
		}
		hash := m.hash(loose(value))
		return passing.marked(hash, m.Now, vouchedFirst) || lasting.marked(hash, m.Now, vouchedFirst)
	}
}
