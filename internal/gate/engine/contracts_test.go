package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/repair"
	"github.com/interlock/interlock/internal/gate/store"
)

func (g tester) orderIs(facts string) {
	g.Answer = func(gate.Call) backend.Outcome {
		return backend.Outcome{Certainty: backend.Done, Result: []byte(facts)}
	}
}

func (g tester) observed() (rules []string) {
	for _, entry := range must(g.Views().Search(g.t.Context(), admin, store.Filter{Kind: audit.Observed})) {
		rules = append(rules, entry.Rule+" "+string(entry.Code))
	}
	return rules
}

func TestObserveModeLetsThroughAllButIdentity(t *testing.T) {
	each(t, shop+"observe: [all]", func(g tester) {
		g.want(g.pay("ann", 9500, ""), gate.Executed, "")
		g.orderIs(`{"owner":"ann","open":false}`)
		g.want(g.send("ann", "cancel", `{"order":1}`, ""), gate.Executed, "")
		g.equal(g.observed(), []string{
			"tools.pay.amount.max limit_exceeded", "tools.pay.approval approval_required",
			"budgets.each budget_exceeded", "budgets.all budget_exceeded",
			"tools.cancel.conditions.open condition_failed",
		})
		g.Pass(time.Second)
		g.equal(len(g.Alerts(alert.Observed)), 5)
		g.equal(g.breakers(), "[]")

		g.want(g.send("bob", "cancel", `{"order":1}`, ""), gate.Denied, gate.ConditionFailed)
		g.want(g.send("bob", "pay", `{"member":"ann","cents":1}`, ""), gate.Denied, gate.IdentityMismatch)
		g.want(g.send("bob", "staff", `{}`, ""), gate.Denied, gate.ToolNotAllowed)
		g.orderIs(`{}`)
		g.want(g.send("ann", "cancel", `{"order":2}`, ""), gate.Denied, gate.ConditionFailed)
		must(g.TripBreaker(t.Context(), admin, engine.Target{ID: "global"}))
		g.want(g.pay("ann", 1, ""), gate.Denied, gate.BreakerOpen)
	})
}

func TestObservingOneRuleLeavesTheOthers(t *testing.T) {
	each(t, shop+"observe: [budgets.each]", func(g tester) {
		for _, key := range []string{"1", "2", "3"} {
			g.want(g.pay("ann", 500, key), gate.Executed, "")
		}
		g.want(g.pay("ann", 501, ""), gate.Pending, gate.ApprovalRequired)
		g.equal(g.observed(), "[budgets.each budget_exceeded]")
	})
}

func TestARetryGetsAConditionsMessageAgain(t *testing.T) {
	each(t, strings.Replace(shop, "name: open,", "name: open, message: It has shipped.,", 1), func(g tester) {
		g.orderIs(`{"owner":"ann","open":false}`)
		g.equal(g.send("ann", "cancel", `{"order":1}`, "k").Message, "It has shipped.")
		g.equal(g.send("ann", "cancel", `{"order":1}`, "k").Message, "It has shipped.")
		g.equal(g.send("bob", "cancel", `{"order":1}`, "k").Message, "")
	})
}

func TestAKeyThatStandsForOneMember(t *testing.T) {
	each(t, shop+"issuers: {internal: {members: {bot: {roles: [staff]}}}}", func(g tester) {
		keyFor := func(member string) keys.NewKey {
			return must(g.CreateKey(t.Context(), admin,
				keys.Request{Name: "bot", Roles: []identity.Role{identity.Agent}, ActsAs: member}))
		}
		send := func(key keys.NewKey, token, tool, args string) gate.Result {
			return g.Submit(t.Context(), engine.Credentials{Key: key.Secret, Token: token},
				engine.Proposal{Intent: gate.Intent{Tool: tool, Args: []byte(args)}})
		}
		key := keyFor("internal/bot")
		g.want(send(key, "", "staff", `{}`), gate.Executed, "")
		g.want(send(key, "", "pay", `{"member":"bot","cents":1}`), gate.Executed, "")
		g.want(send(key, "", "pay", `{"member":"ann","cents":1}`), gate.Denied, gate.IdentityMismatch)

		token := g.As(decide.Caller{Member: "ann"}).Token
		g.want(send(key, token, "profile", `{"member":"ann"}`), gate.Denied, gate.Unauthenticated)
		g.refused(second(g.Tools(t.Context(), engine.Credentials{Key: key.Secret, Token: token})),
			engine.ErrUnauthenticated)
		g.want(send(g.Key, "", "staff", `{}`), gate.Denied, gate.Unauthenticated)
		g.want(send(keyFor("internal/unlisted"), "", "staff", `{}`), gate.Denied, gate.Unauthenticated)
		must(g.RevokeKey(t.Context(), admin, engine.Target{ID: key.ID}))
		g.want(send(key, "", "staff", `{}`), gate.Denied, gate.Unauthenticated)
	})
}

func TestAReversalGetsTheFactsAndClaimsOfItsOriginal(t *testing.T) {
	const text = `version: 1
issuers: {c: {url: "https://c.example", audience: a, claims: {extra: {tenant: t}}}}
backends:
  b:
    api:
      url: https://b.example
      success: status == 200
      actions:
        order: {method: GET, path: "/${claims.tenant}/order"}
        hold: {method: POST, path: "/${claims.tenant}/${facts.order.id}/hold"}
        free: {method: POST, path: "/${facts.order.id}/free"}
tools:
  hold: {permission: execute, backend: b, reversal: free, facts: {order: {action: order, fields: {id: {type: string}}}}}
`
	each(t, text, func(g tester) {
		g.orderIs(`{"id":"o-1"}`)
		held := g.Submit(t.Context(), g.As(decide.Caller{Member: "ann", Claims: map[string]string{"tenant": "acme"}}),
			engine.Proposal{Intent: gate.Intent{Tool: "hold", Args: []byte(`{}`)}})
		must(g.Reverse(t.Context(), admin, repair.Reversal{ID: held.ID}))
		g.equal(string(g.Calls(gate.CallFacts)[0].Variables), `{"claims.tenant":"acme","facts.order.id":null}`)
		g.equal(string(g.Calls(gate.CallReverse)[0].Variables), `{"claims.tenant":"acme","facts.order.id":"o-1"}`)
	})
}
