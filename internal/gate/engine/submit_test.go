package engine_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/policy"
)

func TestMalformedIntents(t *testing.T) {
	const args = `"args":{"member":"a","cents":1}`
	each(t, strings.Replace(shop, "count: 3}\nalerts", "count: 99}\nalerts", 1), func(g tester) {
		submit := func(body string) gate.Result {
			return g.Submit(t.Context(), g.As(decide.Caller{Member: "a"}), engine.ParseProposal([]byte(body)))
		}
		for _, body := range []string{
			``, `[]`, `{"tool":"pay",` + args + `} {}`, `{"tool":"pay","tool":"pay",` + args + `}`,
			`{"Tool":"pay",` + args + `}`,
			`{"tool":"pay",` + args + `,"member":"b"}`, `{"tool":"pay"}`, `{"tool":"pay","args":null}`,
			"\ufeff" + `{"tool":"pay",` + args + `}`,
			`{"tool":"pay","args":{"member":"b","member":"a","cents":1}}`,
			`{"tool":"pay",` + args + `,"correlation_id":"a\nb"}`,
			`{"tool":"pay",` + args + `,"idempotency_key":7}`, "{\"tool\":\"pay\xff\"," + args + `}`,
		} {
			g.want(submit(body), gate.Denied, gate.InvalidIntent)
		}
		g.want(submit(`{"tool":"pay","args":`+strings.Repeat("[", 32)+strings.Repeat("]", 32)+`}`), gate.Denied,
			gate.TooLarge)
		g.want(submit(`{"tool":"pay",`+args+`}`+strings.Repeat(" ", 256<<10)), gate.Denied, gate.TooLarge)
		g.equal(len(g.Calls(gate.CallExecute)), 0)
		g.equal(g.intent(submit(`{"tool":"pay","args":{"cents":1,"cents":2}}`).ID).Tool, "pay")
		g.want(submit(`{"tool":"pay", "args": {"member":"\u0061", "cents":1}}`), gate.Executed, "")
		g.equal(string(g.Calls(gate.CallExecute)[0].Args), `{"cents":1,"member":"a"}`)
	})
}

func TestCredentials(t *testing.T) {
	each(t, shop, func(g tester) {
		good := g.As(decide.Caller{Member: "a"})
		submit := func(key, token string) gate.Result {
			return g.Submit(t.Context(), engine.Credentials{Key: key, Token: token},
				engine.ParseProposal([]byte(`{"tool":"profile","args":{"member":"a"}}`)))
		}
		for _, key := range []string{
			"", good.Key + "x", g.NewKey("h", identity.Host).Secret, g.NewKey("o", identity.Operator).Secret,
		} {
			g.want(submit(key, good.Token), gate.Denied, gate.Unauthenticated)
		}
		g.want(submit(good.Key, good.Token+"x"), gate.Denied, gate.Unauthenticated, "credentials")
		g.refused(second(g.Operator(t.Context(), good.Key)), engine.ErrUnauthenticated)
		g.refused(second(g.Register(t.Context(), good, gate.Turn{CorrelationID: "c"})), engine.ErrUnauthenticated)
		g.refused(
			second(g.CreateKey(t.Context(), admin, keys.Request{
				Name: "x", Roles: []identity.Role{identity.Agent, identity.Approver},
			})),
			engine.ErrInvalid)
		g.want(submit(good.Key, good.Token), gate.Executed, "")

		g.Advance(61 * time.Minute)
		g.want(submit(good.Key, good.Token), gate.Denied, gate.Unauthenticated)
		g.want(g.profile("a"), gate.Executed, "")
		g.Advance(90 * 24 * time.Hour)
		g.want(g.profile("a"), gate.Denied, gate.Unauthenticated)
	})
}

func TestHiddenToolsLookUnlisted(t *testing.T) {
	each(t, shop, func(g tester) {
		g.want(g.send("a", "staff", `{"x":1}`, ""), gate.Denied, gate.ToolNotAllowed, "tools.staff.roles")
		g.want(g.send("a", "nothing", `{}`, ""), gate.Denied, gate.ToolNotAllowed, "tools")
		g.equal(len(must(g.Tools(t.Context(), g.As(decide.Caller{Member: "a"})))), 3)
		g.equal(len(must(g.Tools(t.Context(), g.As(decide.Caller{Member: "a", Roles: []string{"staff"}})))), 4)
	})
}

func TestReplay(t *testing.T) {
	each(t, shop, func(g tester) {
		first := g.want(g.pay("a", 100, "k"), gate.Executed, "")
		g.want(g.pay("a", 101, "k"), gate.Denied, gate.IdempotencyConflict)
		g.equal(g.want(g.pay("b", 100, "k"), gate.Executed, "").Replay, false)

		keyless := g.pay("a", 7, "")
		g.Advance(9 * time.Minute)
		g.equal(g.pay("a", 7, "").ID, keyless.ID)
		g.Advance(time.Minute)
		g.equal(g.pay("a", 7, "").Replay, false)

		must(g.TripBreaker(t.Context(), admin, engine.Target{ID: "global"}))
		again := g.want(g.pay("a", 100, "k"), gate.Executed, "")
		g.equal([]any{again.ID, again.Replay}, []any{first.ID, true})
		g.want(g.pay("a", 5, "stopped"), gate.Denied, gate.BreakerOpen)
		must(g.ResetBreaker(t.Context(), admin, engine.Target{ID: "global"}))
		g.want(g.pay("a", 5, "stopped"), gate.Denied, gate.BreakerOpen)
		g.equal(len(g.Calls(gate.CallExecute)), 4)
		g.refused(second(g.Poll(t.Context(), g.As(decide.Caller{Member: "b"}), first.ID)), engine.ErrNotFound)
	})
}

func TestLimitsAndBudgets(t *testing.T) {
	each(t, shop, func(g tester) {
		for range 3 {
			g.equal(g.want(g.profile("a"), gate.Executed, "").Replay, false)
		}
		g.want(g.profile("a"), gate.Denied, gate.LimitExceeded, "tools.profile.limits.rate")
		g.want(g.pay("a", 9001, ""), gate.Denied, gate.LimitExceeded, "tools.pay.amount.max")
		g.want(g.pay("a", 500, "1"), gate.Executed, "")
		g.Pass(30 * time.Minute)
		g.want(g.pay("a", 500, "2"), gate.Executed, "")
		fresh := g.As(decide.Caller{Member: "a", Session: "new"})
		g.want(
			g.Submit(t.Context(), fresh,
				engine.ParseProposal([]byte(`{"tool":"pay","args":{"member":"a","cents":1}}`))),
			gate.Denied, gate.BudgetExceeded, "budgets.each")
		g.equal(g.breakers(), "[member:dev/a]")
		g.want(g.pay("b", 1, ""), gate.Executed, "")

		g.Pass(30 * time.Minute)
		g.equal(len(g.Alerts(alert.BreakerTripped)), 1)
		g.want(g.pay("a", 500, "3"), gate.Denied, gate.BreakerOpen)
		must(g.ResetBreaker(t.Context(), admin, engine.Target{ID: "member:a"}))
		g.want(g.pay("a", 500, "4"), gate.Executed, "")
		g.want(g.pay("a", 1, "5"), gate.Denied, gate.BudgetExceeded)
	})
}

func TestOversizedCallStopsOnlyItsMember(t *testing.T) {
	each(t, shop, func(g tester) {
		id := g.pay("a", 6000, "").ID
		must(g.approve("one", id))
		g.equal(must(g.approve("two", id)).Rule, "budgets.all")
		g.equal(g.breakers(), "[member:dev/a]")
	})
}

func TestReplicasShareBudgetsKeysAndStops(t *testing.T) {
	each(t, shop, func(g tester) {
		engines := []*engine.Engine{g.Engine, g.Replica(shop), g.Replica(shop)}
		var clients sync.WaitGroup
		for i := range 90 {
			member := fmt.Sprint("m", i/3)
			credentials := g.As(decide.Caller{Member: member})
			clients.Go(func() {
				engines[i%3].Submit(t.Context(), credentials,
					engine.ParseProposal(fmt.Appendf(nil,
						`{"tool":"pay","args":{"member":%q,"cents":250},"idempotency_key":"k"}`, member)))
			})
		}
		clients.Wait()
		paid := map[string]bool{}
		for _, call := range g.Calls(gate.CallExecute) {
			paid[call.Member] = true
		}
		g.equal([]any{len(paid), len(g.Calls(gate.CallExecute)), g.breakers()}, "[20 20 [global]]")
		must(engines[1].ResetBreaker(t.Context(), admin, engine.Target{ID: "global"}))
		g.want(g.profile("a"), gate.Executed, "")
		must(keys.Of(engines[2]).Revoke(t.Context(), admin, engine.Target{ID: g.Key.ID}))
		g.want(g.profile("a"), gate.Denied, gate.Unauthenticated)
	})
}

func TestFacts(t *testing.T) {
	each(t, shop, func(g tester) {
		g.Answer = func(call gate.Call) backend.Outcome {
			facts, known := map[string]string{
				`{"order":1}`: `{"owner":"a","open":true,"more":1}`, `{"order":2}`: `{"owner":"b","open":false}`,
				`{"order":3}`: `{"owner":"a","open":false}`, `{"order":4}`: `{"owner":"a"}`,
			}[string(call.Args)]
			if !known {
				return backend.Outcome{}
			}
			return backend.Outcome{Certainty: backend.Done, Result: []byte(facts)}
		}
		g.want(g.send("a", "cancel", `{"order":1}`, ""), gate.Executed, "")
		for order, rule := range map[int]string{2: "conditions.owner", 3: "conditions.open", 4: "facts", 5: "facts"} {
			g.want(g.send("a", "cancel", fmt.Sprintf(`{"order":%d}`, order), ""), gate.Denied, gate.ConditionFailed,
				"tools.cancel."+rule)
		}
		g.Pass(0)
		// orders 2 and 4
		g.equal([]any{len(g.Calls(gate.CallExecute)), g.Alerts(alert.HighRiskDenial)[0].Count}, "[1 2]")
	})
}

func TestHighRiskDenialsAlertInGroupsAndTripTheSession(t *testing.T) {
	each(t, shop, func(g tester) {
		steal := func(member string) {
			g.want(g.send(member, "profile", `{"member":"z"}`, ""), gate.Denied, gate.IdentityMismatch)
		}
		steal("a")
		g.Pass(0)
		g.equal(len(g.Alerts(alert.HighRiskDenial)), 1)
		for range 40 {
			steal("a")
		}
		steal("b")
		g.Pass(time.Second)
		g.equal(len(g.Alerts(alert.HighRiskDenial)), 1)
		g.equal(g.breakers(), "[session:dev/a#s]")
		g.want(g.profile("a"), gate.Denied, gate.BreakerOpen)

		g.Sink = func(alert.Alert) error { return alert.RetryAfter(time.Minute) }
		g.Pass(30 * time.Second)
		g.Sink, g.Engine = nil, g.Replica(shop)
		g.Pass(59 * time.Second)
		g.equal(len(g.Alerts(alert.HighRiskDenial)), 1)
		g.Pass(time.Second)
		flood := g.Alerts(alert.HighRiskDenial)[1]
		g.equal([]any{flood.Count, len(flood.Samples), flood.Samples[1].Member}, "[41 2 dev/b]")
		must(g.ResetBreaker(t.Context(), admin, engine.Target{ID: "session:a#s"}))
		g.want(g.profile("a"), gate.Executed, "")
	})
}

func TestReloadKeepsUsage(t *testing.T) {
	each(t, shop, func(g tester) {
		g.want(g.pay("a", 500, "1"), gate.Executed, "")
		tighter := must(policy.Parse("p", []byte(strings.Replace(shop, "sum: 1000", "sum: 600", 1))))
		g.equal(g.Loader().Load(t.Context(), tighter, "test"), nil)
		denied := g.want(g.pay("a", 101, "2"), gate.Denied, gate.BudgetExceeded)
		g.equal(must(g.Views().Trace(t.Context(), admin, engine.Target{ID: denied.ID})).Entries[0].Policy, tighter.Hash)
	})
}
