package engine_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/repair"
	"github.com/interlock/interlock/internal/gate/store"
)

func (g tester) verify() audit.Report {
	return must(g.Notary().Verify(g.t.Context(), admin, notary.Witnesses{}))
}

func (g tester) acceptLoss() {
	must(g.Notary().AcceptLoss(g.t.Context(), admin, notary.Acceptance{Reason: "restored"}))
}

func TestAShortLogHaltsEveryReplicaUntilItIsAccepted(t *testing.T) {
	each(t, shop, func(g tester) {
		ctx := t.Context()
		paid, pending := g.pay("a", 5, "k"), g.pay("a", 600, "")
		g.pay("a", 9001, "")
		g.Pass(0)
		own, otherSigner := g.Engine, g.Signer
		otherSigner.File += "-other"
		other := notary.Of(engine.New(engine.Options{Store: g.Open(g.t), Signer: otherSigner}))
		g.pay("a", 9002, "")
		must(0, other.Checkpoint(ctx))
		g.Tamper(t, `DELETE FROM audit WHERE seq > 5; DELETE FROM marks WHERE id = 'checkpoint';
			UPDATE head SET revision = 900, control_revision = 900, seq = 5,
				hash = (SELECT hash FROM audit WHERE seq = 5)`)

		// A running replica knows what it committed, and needs no checkpoint to tell.
		g.want(g.pay("a", 6, ""), gate.Unknown, gate.Unavailable)
		g.Engine = g.Replica(shop)
		g.want(g.pay("a", 6, ""), gate.Unknown, gate.Unavailable)
		g.want(g.profile("a"), gate.Denied, gate.Unavailable)
		g.refused(second(g.Tools(ctx, g.As(decide.Caller{Member: "a"}))), engine.ErrHalted)
		g.refused(second(g.approve("boss", pending.ID)), engine.ErrHalted)
		g.refused(second(g.Reverse(ctx, admin, repair.Reversal{ID: paid.ID})), engine.ErrHalted)
		g.refused(g.Tick(ctx, g.Notary().Jobs()...), engine.ErrHalted)
		g.refused(other.Checkpoint(ctx), engine.ErrHalted)
		g.equal([]any{len(g.Calls(gate.CallExecute)), len(g.Alerts(alert.AuditBroken)), g.verify().Valid},
			"[1 1 false]")

		operator := engine.Operator{Name: "operator", Roles: []identity.Role{identity.Operator}}
		g.refused(second(g.Notary().AcceptLoss(ctx, operator, notary.Acceptance{Reason: "x"})), engine.ErrForbidden)
		g.refused(second(g.Notary().AcceptLoss(ctx, admin, notary.Acceptance{})), engine.ErrInvalid)
		g.acceptLoss()
		must(0, other.Checkpoint(ctx))
		g.Engine = own
		g.want(g.pay("a", 6, ""), gate.Executed, "")
		accepted := must(g.Views().Search(ctx, admin, store.Filter{Kind: audit.LossAccepted}))[0]
		g.equal([]any{accepted.Operator, accepted.Personal.Detail, g.verify().Losses}, "[admin restored 1]")
	})
}

func TestLostRowsShowAndHalt(t *testing.T) {
	for _, c := range []struct{ sql, problem string }{
		{`DELETE FROM intents`, "whose row is gone"},
		{`DELETE FROM counters`, "counter holds"},
		{`UPDATE gate_keys SET data = replace(data, '"revoked":', '"was":')`, "in use again"},
	} {
		each(t, shop, func(g tester) {
			paid := g.pay("a", 5, "k")
			must(g.RevokeKey(t.Context(), admin, engine.Target{ID: g.NewKey("old", identity.Agent).ID}))
			g.Pass(time.Minute)
			g.Tamper(t, c.sql)
			g.Engine = g.Replica(shop)
			g.pay("a", 1, "") // which must not hide it
			g.equal(g.pay("a", 5, "k").ID, paid.ID)
			if report := g.verify(); report.Valid || !strings.Contains(report.Problem, c.problem) {
				g.t.Errorf("%s: got %+v, want %q", c.sql, report, c.problem)
			}
			must(0, g.Notary().CheckAtStart(t.Context()))
			g.want(g.pay("a", 7, ""), gate.Unknown, gate.Unavailable)
			g.acceptLoss()
			must(0, g.Notary().CheckAtStart(t.Context()))
			g.want(g.pay("a", 7, ""), gate.Executed, "")
			g.equal(g.pay("a", 5, "k").ID, paid.ID)
			g.equal(len(g.Calls(gate.CallExecute)), 3)
		})
	}
}

func TestRowsLostUnderARunningGateHaltIt(t *testing.T) {
	for _, table := range []string{"intents", "counters"} {
		each(t, shop, func(g tester) {
			check := func() { must(0, g.Notary().LossCheck().Run(t.Context())) }
			g.pay("a", 5, "k")
			check()
			g.want(g.pay("a", 6, ""), gate.Executed, "")
			g.Tamper(t, "DELETE FROM "+table)
			check()
			g.want(g.pay("a", 7, ""), gate.Unknown, gate.Unavailable)
			g.acceptLoss()
			check()
			g.want(g.pay("a", 7, ""), gate.Executed, "")
		})
	}
}

func TestCallsInFlightAreNoLoss(t *testing.T) {
	each(t, shop, func(g tester) {
		var calls sync.WaitGroup
		for member := range 4 {
			calls.Go(func() {
				for n := range 25 {
					g.pay(fmt.Sprint("m", member, n/3), 1+n, "")
				}
			})
		}
		for range 20 {
			must(0, g.Notary().LossCheck().Run(t.Context()))
		}
		calls.Wait()
		must(0, g.Notary().Checkpoint(t.Context())) // which fails on a halted gate
	})
}

func TestAChangedWindowIsNoLoss(t *testing.T) {
	each(t, shop, func(g tester) {
		for _, window := range []string{"1h", "1m", "24h", "1m", "1h"} {
			g.Engine = g.Replica(strings.ReplaceAll(shop, "window: 1h", "window: "+window))
			for _, member := range []string{"a", "b"} {
				g.want(g.pay(member, 5, g.Now().Format("150405")), gate.Executed, "")
				g.Pass(2 * time.Minute)
				g.equal(g.verify().Problem, "")
			}
		}
	})
}

func TestARetryAfterErasureGetsItsFirstAnswer(t *testing.T) {
	each(t, shop, func(g tester) {
		paid, denied, twin := g.pay("a", 5, "k"), g.pay("a", 9001, "d"), g.pay("a", 6, "")
		for range 2 {
			must(g.Notary().Erase(t.Context(), admin, engine.Target{ID: "a"}))
			g.equal(g.want(g.pay("a", 5, "k"), gate.Executed, "").ID, paid.ID)
			g.equal(g.want(g.pay("a", 9001, "d"), gate.Denied, gate.LimitExceeded).ID, denied.ID)
			g.equal(g.want(g.pay("a", 6, ""), gate.Executed, "").ID, twin.ID)
			g.want(g.pay("a", 7, "k"), gate.Denied, gate.IdempotencyConflict)
		}
		g.equal(len(g.Calls(gate.CallExecute)), 2)
	})
}
