package policy

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/flow"
)

// Flow configures the memory behind flow rules.
type Flow struct {
	// How long a trusted value is remembered. Default: 24h.
	Remember time.Duration `yaml:"remember"`
	// Host documents, by their source. Any other is untrusted, and not private.
	Documents map[string]*DocumentSource `yaml:"documents"`

	// Memory is nil when no contract has a rule that needs it. Nothing is remembered then.
	Memory *flow.Settings `yaml:"-"`
}

// A DocumentSource says what a host's documents from one source are.
type DocumentSource struct {
	// No outsider can write them. A from list can then name documents.SOURCE.
	Trusted bool `yaml:"trusted"`
	// They make session.read_private true.
	Private bool `yaml:"private"`
	// What a member is told they are, as in: a help article.
	ShownAs string `yaml:"shown_as"`
}

// Confirmations bounds how members are asked.
type Confirmations struct {
	// The agents' listener as members' browsers reach it, with no path. Default: the listener's own address.
	URL string `yaml:"url"`
	// Default: 1h.
	ExpireAfter time.Duration `yaml:"expire_after"`
	// The most questions for one member in the window. Default: 30.
	Count int64 `yaml:"count"`
	// Default: 1h.
	Window time.Duration `yaml:"window"`
}

// A MemberSignIn is the confirmation page as an OAuth client of an issuer.
type MemberSignIn struct {
	// Of a client that no agent uses.
	ClientID string `yaml:"client_id" required:""`
	// Leave it out for a public client. PKCE is always used.
	ClientSecret *Secret `yaml:"client_secret"`
	// Asked for besides openid.
	Scopes []string `yaml:"scopes"`
	// The ID token's claim that names the member. Default: as in claims.
	Member string `yaml:"member"`
	// Accept a session that the browser has at the provider. By default the member signs in afresh, since an agent may
	// drive that browser.
	ReuseSession bool `yaml:"reuse_session"`
}

// A Confirm makes calls wait for the member.
type Confirm struct {
	// CEL over args, caller, facts, now and session. Say true for every call.
	When string `yaml:"when" required:""`
	// Why the member is asked, in their words.
	Reason string `yaml:"reason"`

	Test *Expression `yaml:"-"`
}

// ConfirmRule is the path of the tool's confirm.
func (t *Tool) ConfirmRule() string { return "tools." + t.Name + ".confirm" }

// CanAsk reports whether a call to the tool can wait for the member.
func (t *Tool) CanAsk() bool { return t.Confirm != nil || len(t.Guards) > 0 || t.setsFromFacts() }

// AsksByFacts reports whether a fact can decide that the member is not asked.
func (t *Tool) AsksByFacts() bool {
	readsFacts := func(test *Expression) bool { return test != nil && test.Reads("facts") }
	guardReadsFacts := func(guard *Guard) bool {
		return slices.ContainsFunc(guard.Sources, func(source *Source) bool { return readsFacts(source.Test) })
	}
	return t.Confirm != nil && readsFacts(t.Confirm.Test) || slices.ContainsFunc(t.Guards, guardReadsFacts) ||
		t.setsFromFacts()
}

// FlowRules lists the paths of the rules that can ask the member.
func (t *Tool) FlowRules() (rules []string) {
	for _, guard := range t.Guards {
		rules = append(rules, guard.Rule)
	}
	if t.Confirm != nil {
		rules = append(rules, t.ConfirmRule())
	}
	return rules
}

// waits compiles the conditions under which a call waits for a person.
func (l *loader) waits(tool *Tool, at place) {
	if confirm := tool.Confirm; confirm != nil {
		confirm.Test = l.test(tool, confirm.When, at.At("confirm", "when"))
	} else {
		l.require(at.At("confirm").Empty(), at.At("confirm"), "confirm needs a `when`; say `when: true` for every call")
	}
	for i, tier := range tool.Tiers {
		if tier.When != "" {
			tool.Tiers[i].Test = l.test(tool, tier.When, at.At("approval", i, "when"))
		}
	}
}

// flow checks what spans contracts, once each has been read.
func (l *loader) flow(at place) {
	p := l.policy
	l.confirmations(at)
	l.require(p.Flow.Remember >= time.Minute, at.At("flow", "remember"), "remember must be at least 1m")
	for source, spec := range p.Flow.Documents {
		l.require(spec != nil, at.At("flow", "documents", source), "%s is empty", source)
	}
	settings := &flow.Settings{Sources: map[string][]flow.Match{}, Keep: p.Flow.Remember}
	for _, kept := range []time.Duration{p.Retention.PersonalData, p.Retention.Entries} {
		if kept > 0 {
			settings.Keep = min(settings.Keep, kept)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		tool := p.Tools[name]
		if tool == nil {
			continue
		}
		if tool.CanAsk() || tool.usesSession {
			p.Flow.Memory = settings
		}
		if tool.AsksByFacts() {
			settings.Echoes = true
			// so that a fact which the member gave is not taken for the agent's
			settings.Sources[flow.Member] = union(settings.Sources[flow.Member], []flow.Match{flow.Exact})
		}
		for _, guard := range tool.Guards {
			l.connectSources(guard, settings)
		}
	}
}

func (l *loader) confirmations(at place) {
	asks := &l.policy.Confirmations
	l.require(asks.ExpireAfter > 0 && asks.Count > 0 && asks.Window > 0, at.At("confirmations"),
		"expire_after, count and window must be above zero")
	if asks.URL != "" {
		asks.URL = strings.TrimSuffix(asks.URL, "/")
		l.address(asks.URL, false, at.At("confirmations", "url"))
		address, err := url.Parse(asks.URL)
		l.require(err != nil || address.Path+address.RawQuery+address.Fragment == "", at.At("confirmations", "url"),
			"the url has no path, as in https://gate.example.com")
	}
	for _, name := range slices.Sorted(maps.Keys(l.policy.Issuers)) {
		issuer, here := l.policy.Issuers[name], at.At("issuers", name, "sign_in")
		if issuer == nil || issuer.SignIn == nil {
			continue
		}
		client := issuer.SignIn
		client.Member = cmp.Or(client.Member, issuer.Claims.Member)
		l.require(asks.URL != "", here, "sign_in needs confirmations.url, for the provider to send members back to")
		l.require(client.ClientID != "", here, "sign_in needs a client_id")
		if client.ClientSecret != nil {
			l.secret(client.ClientSecret, here.At("client_secret"))
		}
	}
}

// ShownAs is what a member is told about the source of some content: a tool, one of its documents, or a host's.
func (p *Policy) ShownAs(source string) string {
	if spec := p.Flow.Documents[source]; spec != nil && spec.ShownAs != "" {
		return spec.ShownAs
	}
	if tool, _ := p.toolIn(source); tool != nil {
		return cmp.Or(tool.ShownAs, "the result of “"+PlainName(tool.Name)+"”")
	}
	return "a document"
}

// toolIn splits a dotted name into the tool with the longest name, and a path in its result.
func (p *Policy) toolIn(name string) (tool *Tool, path string) {
	for end := len(name); end > 0; end = strings.LastIndex(name[:end], ".") {
		if tool := p.Tools[name[:end]]; tool != nil {
			return tool, strings.TrimPrefix(name[end:], ".")
		}
	}
	return nil, ""
}

// PlainName spells a tool's or an argument's name as words.
func PlainName(name string) string { return strings.Join(wordsOf(name), " ") }
