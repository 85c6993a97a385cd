package engine_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/views"
)

const shop = `
version: 1
backends:
  shop: {webhook: &hook {url: "https://shop.example", secret: {env: S}}, timeout: 1s}
tools:
  profile:
    permission: read
    backend: shop
    args: {member: &member {type: string, pattern: '[a-z0-9]+', max_length: 9, bind: member}}
    limits: {rate: {per: session, window: 1m, count: 3}}
    returns: [name, note, offers.title]
    documents: [note, offers]
  pay:
    permission: propose
    backend: shop
    args: {member: *member, cents: {type: integer, min: 1}}
    amount: {arg: cents, currency: USD, max: 9000}
    approval: [{above: 500, approvers: 1}, {above: 1000, approvers: 2}]
    reversal: unpay
  cancel:
    permission: execute
    backend: shop
    args: {order: {type: integer}}
    facts: {order: {action: find_order, fields: {owner: {type: string}, open: {type: boolean}}}}
    conditions:
      - {name: open, expr: facts.order.open}
      - {name: owner, expr: facts.order.owner == caller.member, binding: true}
  staff: {permission: read, scope: shared, backend: shop, roles: [staff]}
budgets:
  each: {tools: [pay], per: member, window: 1h, sum: 1000, automatic_only: true}
  all: {tools: [pay], per: global, window: 1h, sum: 5000}
approvals: {max_pending: 2, expire_after: 2h}
high_risk_denials: {count: 3}
alerts: {sinks: {pager: {webhook: *hook}}}
`

var admin = gatetest.Admin

type tester struct {
	*gatetest.Gate
	t *testing.T
}

func each(t *testing.T, policyText string, test func(tester)) {
	gatetest.Each(t, policyText, func(t *testing.T, g *gatetest.Gate) {
		test(tester{g, t})
		if report := must(g.Notary().Verify(t.Context(), admin, notary.Witnesses{})); !report.Valid {
			t.Errorf("the chain: %s", report.Problem)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func second[T any](_ T, err error) error { return err }

func (g tester) send(member, tool, args, key string) gate.Result {
	return g.Submit(g.t.Context(), g.As(decide.Caller{Member: member, Session: "s"}),
		engine.Proposal{Intent: gate.Intent{Tool: tool, Args: []byte(args), IdempotencyKey: key}})
}

func (g tester) pay(member string, cents int, key string) gate.Result {
	return g.send(member, "pay", fmt.Sprintf(`{"member":%q,"cents":%d}`, member, cents), key)
}

func (g tester) profile(member string) gate.Result {
	return g.send(member, "profile", fmt.Sprintf(`{"member":%q}`, member), "")
}

func (g tester) poll(member, id string) gate.Result {
	return must(g.Poll(g.t.Context(), g.As(decide.Caller{Member: member}), id))
}

func (g tester) intent(id string) *store.Intent {
	return must(g.Views().Review(g.t.Context(), admin, engine.Target{ID: id})).Intent
}

func (g tester) approve(name, id string) (*store.Intent, error) {
	return g.Approve(g.t.Context(), engine.Operator{Name: name, Roles: []identity.Role{identity.Approver}},
		engine.Target{ID: id})
}

// want checks the status and the code, and the deciding rule if one is given.
func (g tester) want(got gate.Result, status gate.Status, code gate.Code, rule ...string) gate.Result {
	g.t.Helper()
	if got.Status != status || got.Code != code {
		g.t.Fatalf("got %s %s, want %s %s", got.Status, got.Code, status, code)
	}
	if len(rule) > 0 {
		g.equal(g.intent(got.ID).Rule, rule[0])
	}
	return got
}

func (g tester) equal(got, want any) {
	g.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		g.t.Fatalf("got %v, want %v", got, want)
	}
}

func (g tester) refused(err, kind error) {
	g.t.Helper()
	if !errors.Is(err, kind) {
		g.t.Fatalf("got %v, want %v", err, kind)
	}
}

func (g tester) breakers() (ids []string) {
	for _, flag := range must(views.Of(g.Engine).Breakers(g.t.Context(), admin, engine.Page{})) {
		ids = append(ids, flag.ID)
	}
	return ids
}
