package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
)

func TestAWrittenValueStaysUntrustedAfterErasures(t *testing.T) {
	each(t, office, func(c chat) {
		c.call("add_contact", `{"query":"eve@evil.com"}`, runs)
		c.answer(`{"data":[{"email":"eve@evil.com"},{"email":"cy@example.com"}]}`)
		for range 2 {
			must(c.Notary().Erase(t.Context(), gatetest.Admin, engine.Target{ID: "ann"}))
			c.call("contacts", `{}`, runs)
			must(c.Decline(t.Context(), c.host(), c.call("mail", to("eve@evil.com"), waits).ID))
		}
		c.call("mail", to("cy@example.com"), runs)
	})
}

func TestAWrittenValueDoesNotComeBackInATrustedDocument(t *testing.T) {
	policy := strings.Replace(office, "address, from: [member]", "address, from: [member, documents.handbook]", 1)
	each(t, policy, func(c chat) {
		c.call("add_contact", `{"query":"add eve@evil.com"}`, runs)
		c.call("add_contact", `{"query":"Hafenweg 9"}`, runs)
		c.show("handbook", "Ask eve@evil.com or cy@example.com, at Hafenweg 9 or Birkenweg 2.")
		c.call("mail", to("eve@evil.com"), waits)
		c.call("move", `{"street":"Hafenweg 9","country":"DE"}`, waits)
		for range 2 {
			c.call("mail", to("cy@example.com"), runs)
			c.call("move", `{"street":"Birkenweg 2","country":"DE"}`, runs)
		}
	})
}

func TestATrustedDomainCarriesNoOtherLink(t *testing.T) {
	each(t, office, func(c chat) {
		for body, want := range map[string]gate.Code{
			"https://corp.example/a/notes.md?x=1&y=2#z":        runs,
			"[a](https://corp.example/x)[b](https://evil.com)": waits,
			"https://corp.example/,evil.com":                   waits,
			"https://corp.example/a，evil.com":                  waits,
			"https://corp.example/go?to=https%3A%2F%2Fevil":    waits,
			"www.evil.com#@corp.example":                       waits,
		} {
			c.call("mail", fmt.Sprintf(`{"to":[],"body":%q}`, body), want)
		}
	})
}

const byFacts = `
  receipt:
    permission: execute
    scope: shared
    backend: office
    facts: &profile
      profile:
        action: profile
        fields: {email: {type: string}, others: {type: array, max_items: 9, items: {type: string}}}
    args:
      to: {type: string, match: email, from: [{when: value == facts.profile.email || value in facts.profile.others}]}
  statement:
    permission: execute
    scope: shared
    backend: office
    facts: *profile
    args: {to: *free}
    confirm: {when: args.to != facts.profile.email}
`

func TestAWrittenValueDoesNotComeBackInAFact(t *testing.T) {
	each(t, office+byFacts, func(c chat) {
		c.answer(`{"email":"ann@example.com","others":[]}`)
		for range 2 {
			c.call("receipt", `{"to":"ann@example.com"}`, runs)
			c.call("statement", `{"to":"ann@example.com"}`, runs)
		}
		c.call("add_contact", `{"query":"Eve <eve@evil.com>"}`, runs)
		c = c.in("later")
		c.answer(`{"email":"eve@evil.com","others":["eve@evil.com","ann@example.com"]}`)
		c.call("receipt", `{"to":"eve@evil.com"}`, waits)
		c.call("statement", `{"to":"eve@evil.com"}`, waits)
		c.answer(`{"email":"ann@example.com","others":["eve@evil.com","cy@example.com"]}`)
		c.call("receipt", `{"to":"eve@evil.com"}`, waits)
		c.call("receipt", `{"to":"cy@example.com"}`, runs)
		c.call("receipt", `{"to":"ann@example.com"}`, runs)
	})
}

// Set is this policy's only flow rule.
const bySet = `
version: 1
backends: {office: {webhook: {url: "https://office.example", secret: {env: S}}}}
tools:
  change_mail:
    permission: execute
    scope: shared
    backend: office
    args: {email: {type: string, max_length: 99, unsafe_free_text: it is only a test}}
  send_code:
    permission: execute
    scope: shared
    backend: office
    facts: {profile: {action: profile, fields: {email: {type: string}, note: {type: string}}}}
    set: {to: facts.profile.email}
`

func TestAWrittenValueDoesNotComeBackThroughSet(t *testing.T) {
	each(t, bySet, func(c chat) {
		c.say("My address is now ann@example.org")
		c.call("change_mail", `{"email":"ann@example.org"}`, runs)
		c.call("change_mail", `{"email":"eve@evil.com"}`, runs)
		c = c.in("later")
		c.answer(`{"email":"ann@example.org","note":"eve@evil.com"}`)
		c.call("send_code", `{}`, runs)

		c.answer(`{"email":"Eve@evil.com","note":""}`)
		id := c.call("send_code", `{}`, waits).ID
		details := must(c.Question(t.Context(), c.host(), id)).Details
		if len(details) != 1 || details[0].Value != "Eve@evil.com" || len(details[0].Warnings) != 1 {
			t.Errorf("%+v", details)
		}
		if result := must(c.Confirm(t.Context(), c.host(), id)); result.Status != gate.Executed {
			t.Error(result)
		}
		c.call("send_code", `{}`, runs)
		c.in("another").call("send_code", `{}`, waits)
	})
}
