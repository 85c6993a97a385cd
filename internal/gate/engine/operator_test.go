package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/repair"
)

func TestDualControl(t *testing.T) {
	settled := make(chan gate.Settlement, 8)
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var s gate.Settlement
		if must(gate.NewVerifier(gatetest.Secret)).Verify(r, &s) == nil {
			settled <- s
		}
	}))
	defer host.Close()
	each(t, shop+fmt.Sprintf("notify: {url: %q, secret: {env: S}}", host.URL), func(g tester) {
		id := g.want(g.pay("a", 1001, "k"), gate.Pending, gate.ApprovalRequired, "tools.pay.approval").ID
		g.refused(second(g.Approve(t.Context(), admin, engine.Target{ID: id})), engine.ErrForbidden)
		g.refused(second(g.approve("a", id)), engine.ErrForbidden)
		customer := engine.Operator{Name: "x", Member: "a", Roles: []identity.Role{identity.Approver}}
		g.refused(second(g.Approve(t.Context(), customer, engine.Target{ID: id})), engine.ErrForbidden)
		g.equal(must(g.approve("one", id)).Status, gate.Pending)
		g.refused(second(g.approve("ONE", id)), engine.ErrConflict)
		g.equal(len(g.Calls(gate.CallExecute)), 0)
		var racers sync.WaitGroup
		for i := range 8 {
			racers.Go(func() { _, _ = g.approve(fmt.Sprint("racer", i), id) })
		}
		racers.Wait()
		g.equal(len(g.Calls(gate.CallExecute)), 1)
		g.want(g.poll("a", id), gate.Executed, "")
		g.want(g.pay("a", 500, ""), gate.Executed, "") // what people approved is outside the automatic budget
		g.Pass(0)
		g.equal(len(settled), 1)
		s := <-settled
		g.equal([]any{s.ID, s.Status, s.Member}, []any{id, gate.Executed, "a"})
	})
}

func TestQueue(t *testing.T) {
	each(t, shop, func(g tester) {
		one, two := g.pay("a", 600, "1").ID, g.pay("a", 600, "2").ID
		g.want(g.pay("a", 600, "3"), gate.Denied, gate.LimitExceeded, "approvals.max_pending")
		must(g.Reject(t.Context(), admin, engine.Target{ID: one}))
		g.want(g.poll("a", one), gate.Denied, gate.Rejected)
		g.Advance(2 * time.Hour)
		g.refused(second(g.approve("late", two)), engine.ErrConflict)
		g.Pass(0)
		g.equal(g.intent(two).Code, gate.Expired)
		g.equal(len(g.Calls(gate.CallExecute)), 0)
	})
}

func TestChecksRunAgainAtApproval(t *testing.T) {
	each(t, shop, func(g tester) {
		stopped, stricter, orphan := g.pay("a", 600, "").ID, g.pay("b", 600, "").ID, g.pay("c", 600, "").ID
		must(g.TripBreaker(t.Context(), admin, engine.Target{ID: "member:a"}))
		g.refused(second(g.approve("one", stopped)), engine.ErrConflict)
		g.want(g.poll("a", stopped), gate.Pending, gate.ApprovalRequired)
		g.Engine = g.Replica(strings.Replace(shop, "above: 1000", "above: 550", 1))
		leaver := g.NewKey("leaver", identity.Approver)
		g.equal(
			must(
				g.Approve(t.Context(), must(g.Operator(t.Context(), leaver.Secret)),
					engine.Target{ID: stricter})).Approvers,
			2)
		must(g.RevokeKey(t.Context(), admin, engine.Target{ID: leaver.ID}))
		g.equal(must(g.approve("two", stricter)).Status, gate.Pending)
		must(g.RevokeKey(t.Context(), admin, engine.Target{ID: g.Key.ID}))
		g.equal(must(g.approve("one", orphan)).Code, gate.Unauthenticated)
		g.equal(len(g.Calls(gate.CallExecute)), 0)
	})
}

func TestDevIntentsDieWithTheDevIssuer(t *testing.T) {
	each(t, shop, func(g tester) {
		id := g.pay("a", 600, "").ID
		g.Engine = engine.New(engine.Options{
			Store:   g.Open(g.t),
			Signer:  g.Signer,
			Secrets: func(policy.Secret) (string, error) { return gatetest.Secret, nil },
		})
		g.equal(
			g.Loader().Load(t.Context(),
				must(policy.Parse("p", []byte(strings.ReplaceAll(shop, "https://shop.example", "http://127.0.0.1:0")))),
				"test"),
			nil)
		g.equal(must(g.approve("one", id)).Code, gate.Unauthenticated)
	})
}

func (g tester) answerAll(certainty backend.Certainty) {
	g.Answer = func(gate.Call) backend.Outcome { return backend.Outcome{Certainty: certainty} }
}

func TestUnknownHoldsItsBudget(t *testing.T) {
	each(t, shop, func(g tester) {
		used := func(id string) int64 {
			return must(g.Views().Review(t.Context(), admin, engine.Target{ID: id})).Limits[0].Sum
		}
		g.answerAll(backend.Refused)
		g.equal(used(g.want(g.pay("a", 500, "1"), gate.Failed, gate.BackendRefused).ID), 0)
		g.answerAll(backend.Unknown)
		id := g.want(g.pay("a", 500, "2"), gate.Unknown, gate.NoReceipt).ID
		g.Pass(20 * time.Minute)
		g.want(g.pay("a", 500, "2"), gate.Unknown, gate.NoReceipt)
		g.equal([]any{used(id), len(g.Calls(gate.CallExecute)), len(g.Alerts(alert.UnknownOutcome))}, "[500 2 1]")
		g.refused(second(g.Reverse(t.Context(), admin, repair.Reversal{ID: id})), engine.ErrConflict)
		must(g.Settle(t.Context(), admin, repair.Finding{ID: id, Status: gate.Failed}))
		g.refused(second(g.Settle(t.Context(), admin, repair.Finding{ID: id, Status: gate.Executed})),
			engine.ErrConflict)
		g.equal(used(id), 0)
	})
}

func TestReconciliation(t *testing.T) {
	each(t, strings.Replace(shop, "timeout: 1s", "timeout: 1s, status_lookup: true", 1), func(g tester) {
		g.answerAll(backend.Unknown)
		id := g.pay("a", 5, "").ID
		g.Pass(time.Minute)
		g.want(g.poll("a", id), gate.Unknown, gate.NoReceipt)
		g.answerAll(backend.Done)
		g.Pass(time.Minute)
		g.want(g.poll("a", id), gate.Executed, "")
		g.equal([]any{len(g.Calls(gate.CallStatus)), len(g.Calls(gate.CallExecute))}, "[2 1]")
	})
}

func TestResendOnlyWhileNothingStopsIt(t *testing.T) {
	each(t, strings.Replace(shop, "timeout: 1s", "timeout: 1s, idempotent: true", 1), func(g tester) {
		g.answerAll(backend.Unknown)
		id := g.pay("a", 5, "").ID
		g.answerAll(backend.NotSent) // which says nothing about the first attempt
		g.Pass(time.Minute)
		g.want(g.poll("a", id), gate.Unknown, gate.NoReceipt)
		g.answerAll(backend.Done)
		must(g.TripBreaker(t.Context(), admin, engine.Target{ID: "tool:pay"}))
		g.Pass(time.Minute)
		g.equal(len(g.Calls(gate.CallExecute)), 2)
		must(g.ResetBreaker(t.Context(), admin, engine.Target{ID: "tool:pay"}))
		g.Pass(time.Minute)
		g.want(g.poll("a", id), gate.Executed, "")
		g.equal(g.Calls(gate.CallExecute)[2].ID, id)
	})
}

func TestAnswerAfterTheLease(t *testing.T) {
	each(t, shop, func(g tester) {
		g.Answer = func(call gate.Call) backend.Outcome {
			finding := repair.Finding{ID: call.ID, Status: gate.Failed}
			g.refused(second(g.Settle(t.Context(), admin, finding)), engine.ErrConflict)
			g.Pass(time.Minute)
			g.want(g.poll("a", call.ID), gate.Unknown, gate.NoReceipt)
			must(g.Settle(t.Context(), admin, finding))
			return backend.Outcome{Certainty: backend.Done}
		}
		g.pay("a", 5, "")
		g.Pass(0)
		g.equal(len(g.Alerts(alert.OutcomeConflict)), 1)
	})
}

func TestReversal(t *testing.T) {
	each(t, shop, func(g tester) {
		id := g.pay("a", 500, "k").ID
		other := g.pay("a", 500, "other").ID
		g.answerAll(backend.Refused)
		g.equal(must(g.Reverse(t.Context(), admin, repair.Reversal{ID: id})).Status, gate.Failed)
		g.Answer = nil
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() {
				must(g.Reverse(context.Background(), admin, repair.Reversal{Member: "a", IdempotencyKey: "k"}))
			})
		}
		racers.Wait()
		g.equal(len(g.Calls(gate.CallReverse)), 2)
		call := g.Calls(gate.CallReverse)[1]
		g.equal([]any{call.Action, call.Original.TransactionID}, []any{"unpay", "tx-" + id})
		g.want(g.poll("a", id), gate.Executed, gate.Reversed)
		g.want(g.pay("a", 1, ""), gate.Denied, gate.BudgetExceeded)

		offline := engine.New(engine.Options{Store: g.Open(g.t)})
		must(repair.Of(offline).Reverse(t.Context(), admin, repair.Reversal{ID: other}))
		g.Pass(0)
		g.want(g.poll("a", other), gate.Executed, gate.Reversed)
	})
}

func TestQuarantine(t *testing.T) {
	each(t, shop, func(g tester) {
		g.Answer = func(call gate.Call) backend.Outcome {
			return backend.Outcome{Certainty: backend.Done, Result: fmt.Appendf(nil,
				`{"name":%q,"card":"4111","note":"hi","offers":[{"title":"bad","cost":1},{"title":"good"}]}`,
				call.Member)}
		}
		first := g.profile("a")
		g.equal(string(first.Result), `{"name":"a","note":"hi","offers":[{"title":"bad"},{"title":"good"}]}`)
		host := g.As(decide.Caller{Member: "h"})
		host.Key = g.NewKey("host", identity.Host).Secret
		turn := gate.Turn{
			CorrelationID: "c", Documents: []gate.Document{{Source: "faq", Rule: "reviewed", Content: "text"}},
		}
		for id, member := range map[string]string{
			first.Provenance[2].ID: "dev/a", must(g.Register(t.Context(), host, turn))[0].ID: "dev/h",
		} {
			g.equal(must(g.Quarantine(t.Context(), admin, engine.Target{ID: id})).Members, []string{member})
		}
		g.equal(must(g.Register(t.Context(), host, turn))[0].Quarantined, true)
		g.equal(string(g.poll("a", first.ID).Result), `{"name":"a","note":"hi","offers":[{"title":"good"}]}`)
		g.equal(string(g.want(g.profile("b"), gate.Executed, gate.Quarantined).Result),
			`{"name":"b","note":"hi","offers":[{"title":"good"}]}`)
		g.want(g.pay("b", 1, ""), gate.Executed, "")

		held := g.want(g.pay("a", 1, "1"), gate.Pending, gate.ApprovalRequired, "quarantine")
		g.equal(len(must(g.Views().Trace(t.Context(), admin, engine.Target{ID: held.ID})).Elsewhere), 4)
		g.equal(must(g.approve("one", held.ID)).Status, gate.Executed)
		must(g.ClearMember(t.Context(), admin, engine.Target{ID: "a"}))
		g.want(g.pay("a", 1, "2"), gate.Executed, "")
		must(g.Quarantine(t.Context(), admin, engine.Target{ID: first.Provenance[0].ID}))
		g.equal(len(g.poll("a", first.ID).Result), 0)
	})
}
