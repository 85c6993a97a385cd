package flow

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

type journals map[string]*Index

func (j journals) Append(name string, record Record) { j.Index(name).Add(record) }
func (j journals) Index(name string) *Index {
	if j[name] == nil {
		j[name] = new(Index)
	}
	return j[name]
}

func (j journals) Fold(name string) {
	if folded, changed := j.Index(name).Folded(); changed {
		delete(j, name)
		j.Append(name, folded)
	}
}

type transcripts map[string]Transcript

func (t transcripts) Put(name string, transcript Transcript) { t[name] = transcript }
func (t transcripts) Get(name string) (Transcript, bool) {
	transcript, found := t[name]
	return transcript, found
}

func newMemory(matches ...Match) *Memory {
	return &Memory{
		Journals: journals{}, Transcripts: transcripts{}, Session: SessionOf("dev/ann", "one"), Now: time.Unix(1e9, 0),
		Settings: &Settings{
			Sources: map[string][]Match{Member: matches, "list.id": matches, "other.id": matches},
			Matches: matches, Echoes: true, Keep: time.Hour,
		},
	}
}

func numbered(prefix string, count int) (values []string) {
	for i := range count {
		values = append(values, prefix+strconv.Itoa(i))
	}
	return values
}

func (m *Memory) passes(match Match, value, source string) bool {
	return !slices.ContainsFunc(match.Parts(value), func(part Part) bool {
		_, ok := m.Recall(part, source, Beside{Names: []string{"post_in_lounge"}})
		return !ok
	})
}

func TestAMessageVouchesOnlyForWholeValues(t *testing.T) {
	for _, c := range []struct {
		match      Match
		message    string
		pass, wait []string
	}{
		{
			Exact, "Refund GB29NWBK60161331926819, order #1042 (ord_77).",
			[]string{"GB29NWBK60161331926819", "1042", "ord_77"},
			[]string{"GB29NWBK6016133192681", "104", "77", "ord", "gb29nwbk60161331926819", "", " 1042"},
		},
		{Exact, "I'm at 'Le Marais Boutique', it's fine. Use '1j1l-2k3j'.", []string{"Le Marais Boutique", "1j1l-2k3j"},
			[]string{"Le Marais", "Boutique", "1j1l", "2k3j"}},
		{Exact, "Call +44 20 7946 0958. Send to Hauptstraße 5, 10115 Berlin", []string{
			"+44 20 7946 0958", "Hauptstraße 5", "10115 Berlin",
		}, []string{"7946", "Hauptstraße", "5", "20 7946 0958", "+44 20", "Berlín"}},
		{
			Exact,
			"Ship Order 1042 to 12 Elm Street, New York. Ask Kim if 3 will do, and tell Bo I left. " +
				"Or 7 oak lane, Dr. Jo Park",
			[]string{
				"1042", "12 Elm Street", "New York", "Kim", "3", "Bo", "7 oak lane",
			}, []string{"Elm Street", "12 Elm", "12", "Street", "York", "New", "oak lane", "Park"},
		},
		{
			Name,
			"pay maria garcia lopez today and ask bob to ship it to 12 elm street springfield, or hafenweg 9. " +
				"tell acme holdings ltd in the general channel and the random lounge",
			[]string{
				"Maria Garcia Lopez", "bob", "12 elm street", "hafenweg 9", "acme holdings ltd", "general", "random",
			},
			[]string{
				"maria", "maria garcia", "garcia", "garcia lopez", "lopez", "12 elm", "elm", "elm street", "street",
				"12", "hafenweg", "acme", "acme holdings", "holdings ltd", "ltd",
			},
		},
		{
			Name, "pay bank of america, mark baker, maria de la cruz, jo b. park and li  wei for a copy of budget",
			[]string{"bank of america", "mark baker", "maria de la cruz", "jo b. park", "li  wei", "budget"},
			[]string{"america", "bank", "baker", "maria", "cruz", "jo", "park", "li", "wei"},
		},
		{
			Exact,
			"Sarah Baker owes Ludwig van Beethoven. Invite Bob Monday, to the University of Leeds, on news of Cy",
			[]string{"Sarah Baker", "Ludwig van Beethoven", "Bob", "University of Leeds", "Cy"},
			[]string{"Baker", "Sarah", "Ludwig", "Beethoven", "Leeds", "University"},
		},
		{
			Name, "yeah bob, send cy 20 euros, tell my sister di we're late, meet flo 3 pm and pay gus right now thx",
			[]string{"bob", "cy", "di", "flo", "gus"}, nil,
		},
		{Exact, "Send it to 12 Elm street", []string{"12 Elm street"}, []string{"12 Elm", "Elm", "street"}},
		{Name, "Ask kim, in Alice's team", []string{"Kim", "alice"}, []string{"\u212aim", "Аlice", "Ali"}},
		{Number, "Pay €1,200.50 or 12.00 for -5 things on 2024-05-19", []string{"1200.5", "12", "-5"},
			[]string{"1200", "200.5", "1", "5", "50", "2024", "19"}},
		{
			Email, "Mail <Jim.Bob@example.com.au>, 'ann@example.org'.",
			[]string{"jim.bob@EXAMPLE.com.au", "ann@example.org"},
			[]string{
				"bob@example.com.au", "jim.bob@example.com", "ann@exаmple.org", "ann@example.org,x@evil.test",
				"ann@example.org\n", "x <ann@example.org>", "ann+x@example.org", "ann@example.org.evil.com",
			},
		},
		{URL, "See www.example.com/a?b=1. And https://secure.example.org", []string{
			"http://WWW.example.com/a?b=1", "https://www.example.com:443/a?b=1", "secure.example.org/",
		}, []string{
			"www.example.com", "example.com/a?b=1", "www.example.com/a?b=1&c=secret", "www.example.com/A?b=1",
			"http://secure.example.org", "https://secure.example.org@evil.com", "https://secure.example.org:8443",
			`https://secure.example.org\.evil.com`, "https://secure.example.org#secret",
		}},
		{
			URL, "See example.com.They have it, as do example.co.In and example.net.Corp too", []string{"example.com"},
			[]string{"example.co", "example.net"},
		},
		{
			Host, "Look at https://docs.example.com/a or mail x@gmail.com",
			[]string{"docs.example.com", "https://docs.example.com/b"},
			[]string{"example.com", "gmail.com", "docs.example.com.evil.com", "https://docs.example.com@evil.com"},
		},
		{
			Path, "Tidy public/ and 'my notes/a.txt' / done",
			[]string{"public/a", "./public//b/c", "public", "my notes/a.txt"},
			[]string{
				"public/../hr", "public/../public/a", "public/%2e%2e/hr", `public/..\hr`, "public/..;/hr",
				"publicity/a",
				"/public/a", "notes/a.txt", "my notes/b.txt", "/etc/passwd", "done/x",
			},
		},
		{Links, "Tell ann@example.org about example.com/sale", []string{
			"No link, e.g. report.docx at 10:30 for $1.50 and/or @ann.", "See [the sale](https://example.com/sale).",
			"ann@example.org's, **Email:**ann@example.org, _example.com/sale_ <p>Fine.</p><p>It is.<br>Best</p>",
			"Ask <ann@example.org>, or (example.com/sale)!",
		}, []string{
			"evil.com", "go to EVIL．COM now", "evil。com", "evil[.]com", "evil.c\u200bom", "evil&#46;com", "x@evil.test",
			"[example.com/sale](//evil.test)", "example.com/sale?card=4237", "example.com/sale,4237",
			"http://2130706433",
			"10.1.2.3", `<a href="https://evil.test">x</a>`, "ann@example.org,x@evil.test", "пример.рф", "tel:+1900555",
			"example.com/sale](4237)", "https://example.com/sale](4237)", "evil.test/login",
			"evil<b>.com", "evil.**com**", "evil.c\u034fom", "evil.cоm", "evil [.] com", "evil (dot) com",
			"\u202emoc.rekcatta", "bitcoin:1Boat", "ann@example.org,evil<b>.com",
		}},
		{
			Words, "Add dinner at Miznon. Com on", []string{"Dinner: Miznon!"},
			[]string{"Dinner at Riverside", "Miznon.com", "at\u200b"},
		},
	} {
		m := newMemory(c.match)
		m.RememberText(c.message, Voucher{Source: Member})
		for _, value := range c.pass {
			if !m.passes(c.match, value, Member) {
				t.Errorf("%s: %q should pass after %q", c.match, value, c.message)
			}
		}
		for _, value := range c.wait {
			if m.passes(c.match, value, Member) {
				t.Errorf("%s: %q should wait after %q", c.match, value, c.message)
			}
		}
	}
}

func TestWhatTheAgentSentDoesNotComeBackTrusted(t *testing.T) {
	for _, c := range []struct {
		match      Match
		sent, back string
	}{
		{Exact, "us13 3000 0001", "US1330000001"},
		{Exact, "pay to US1330000001 please", "US1330000001"},
		{Email, "Write to Eve@Evil.com today", "eve@evil.com"},
		{Email, "eve@evil.com", "Eve <eve@evil.com>"},
		{URL, "evil.com/x", "https://evil.com/x"},
		{Host, "https://evil.com/x", "evil.com"},
		{Path, "public/../hr/pay", "hr/pay"},
		{Number, "100.0", "100"},
		{Words, "Riverside", "Booked Riverside"},
	} {
		for _, sent := range []bool{false, true} {
			m := newMemory(c.match)
			if sent {
				m.Send(Sent{Values: []string{c.sent}}, false)
			}
			m.Learn([]string{c.back}, Voucher{Source: "list.id"})
			if value := strings.Trim(strings.TrimPrefix(c.back, "Eve "),
				"<>"); m.passes(c.match, value, "list.id") == sent {
				t.Errorf("%s: %q, sent %v, came back as %q", c.match, c.sent, sent, c.back)
			}
		}
	}
}

func TestWritesStayMarkedAndTrustedValuesKeepOnlyTheirSource(t *testing.T) {
	m := newMemory(Exact)
	m.Learn([]string{"ord_1"}, Voucher{Source: "list.id"})
	m.Send(Sent{Values: []string{"ord_1", "planted"}}, true)
	m.Restart()
	m.Now = m.Now.Add(1000 * time.Hour)
	for _, source := range []string{"list.id", "other.id"} {
		m.Learn([]string{"ord_1", "planted"}, Voucher{Source: source})
	}
	if !m.passes(Exact, "ord_1", "list.id") || m.passes(Exact, "ord_1", "other.id") ||
		m.passes(Exact, "planted", "list.id") {
		t.Error("only list.id may vouch again, and only for its own value")
	}
}

func TestAFullOrExpiredMemoryAsksMore(t *testing.T) {
	m := newMemory(Exact)
	m.RememberText("use ord_1", Voucher{Source: Member})
	m.Learn([]string{"ord_2"}, Voucher{Source: "list.id"})
	m.Learn(numbered("x", MaxValues), Voucher{Source: "other.id"})
	m.Now = m.Now.Add(50 * time.Minute)
	m.Send(Sent{Values: []string{"unnoted"}}, false)
	m.Now = m.Now.Add(20 * time.Minute) // there is room again
	m.Learn([]string{"unnoted"}, Voucher{Source: "list.id"})
	if m.passes(Exact, "unnoted", "list.id") || m.passes(Exact, "ord_1", Member) ||
		m.passes(Exact, "ord_2", "list.id") {
		t.Error("a value passed that was expired, or sent while the memory was full")
	}
}

func TestResultsDoNotCrowdOutTheMember(t *testing.T) {
	m := newMemory(Exact, Email)
	m.Learn(numbered("x", MaxValues), Voucher{Source: "other.id"})
	m.RememberText("mail kai@example.com", Voucher{Source: Member})
	m.Confirm([]string{"ord_9"}, 1)
	if !m.passes(Email, "kai@example.com", Member) || !m.passes(Exact, "ord_9", Member) {
		t.Error("a full memory did not take the member's word")
	}
}

func TestANumberAfterAPayeeIsTheAmount(t *testing.T) {
	m := newMemory(Name)
	m.RememberText("send bob 50 and ship it to hafenweg 9", Voucher{Source: Member})
	for _, c := range []struct {
		value      string
		pays, want bool
	}{{"bob", true, true}, {"bob", false, false}, {"hafenweg", true, false}} {
		if _, got := m.Recall(Part{Name, c.value}, Member, Beside{Pays: c.pays}); got != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestOtherArgumentsCanHoldTheRestOfAName(t *testing.T) {
	m := newMemory(Name)
	m.RememberText("I am Sarah Baker, of 10115 Berlin", Voucher{Source: Member})
	for value, rest := range map[string]string{
		"sarah": "Baker", "Baker": "Sarah", "10115": "berlin", "Berlin": "10115",
	} {
		_, alone := m.Recall(Part{Name, value}, Member, Beside{Values: []string{"", "other"}})
		_, together := m.Recall(Part{Name, value}, Member, Beside{Values: []string{rest}})
		if alone || !together {
			t.Errorf("%s passes alone: %v, and beside %s: %v", value, alone, rest, together)
		}
	}
}

func TestFoldedMarksStillHoldAndSpareOtherValues(t *testing.T) {
	m := newMemory(Exact)
	m.Learn([]string{"own_order"}, Voucher{Source: "list.id"})
	m.Send(Sent{Values: []string{"own_order"}}, true)
	planted, honest := numbered("planted", 4*maxWritten), numbered("honest", 5000)
	for few := range slices.Chunk(planted, 1000) {
		m.Send(Sent{Values: few}, true)
	}
	if kept := len(m.written().marks); kept > maxWritten {
		t.Errorf("%d marks are kept", kept)
	}
	m.Restart()
	m.Learn(slices.Concat([]string{"own_order"}, planted, honest), Voucher{Source: "list.id"})
	passes := func(value string) bool { return m.passes(Exact, value, "list.id") }
	if slices.ContainsFunc(planted, passes) || !passes("own_order") {
		t.Error("a mark or its sources were lost")
	}
	if asked := len(slices.DeleteFunc(honest, passes)); asked > 15 {
		t.Errorf("%d of 5,000 honest values are asked about", asked)
	}
}

func TestPastTheLastBoundNoResultVouches(t *testing.T) {
	m := newMemory(Exact)
	member := m.Session.MemberJournal()
	m.Journals.Append(member, Record{Remnants: []Remnants{{Bits: 31, Prefixes: make([]uint32, maxRemnants)}}})
	m.Send(Sent{Values: []string{"planted"}}, true)
	m.Journals.Fold(member)
	m.Learn([]string{"planted", "other"}, Voucher{Source: "list.id"})
	if m.written().remnantCount() != 1 || m.passes(Exact, "planted", "list.id") || m.passes(Exact, "other", "list.id") {
		t.Error("the journal kept growing, or a value passed")
	}
}
