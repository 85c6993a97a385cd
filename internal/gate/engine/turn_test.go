package engine_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/repair"
)

const refunds = `
version: 1
backends:
  shop: {webhook: {url: "https://shop.example", secret: {env: S}}, timeout: 1m}
tools:
  refund: &refund
    permission: execute
    scope: shared
    backend: shop
    args: {order: {type: string, pattern: '[A-Za-z0-9]+', max_length: 9}}
    facts: {line: {action: find_line, fields: {refunded: {type: boolean}}}}
    conditions: [{name: once, expr: '!facts.line.refunded'}]
  approved_refund: {<<: *refund, permission: propose}
  order_refund: {<<: *refund, lock: {name: order, arg: order}}
  order_cancel:
    permission: execute
    scope: shared
    backend: shop
    args: {id: {type: string, pattern: '[A-Za-z0-9]+', max_length: 9}}
    lock: {name: order, arg: id}
`

// oneLine is a shop with one order line, which takes a moment to refund.
func oneLine(g tester) {
	var refunded atomic.Bool
	g.Answer = func(call gate.Call) backend.Outcome {
		if call.Type == gate.CallFacts {
			return lineIs(refunded.Load())
		}
		time.Sleep(20 * time.Millisecond)
		refunded.Store(true)
		return backend.Outcome{Certainty: backend.Done}
	}
}

func lineIs(refunded bool) backend.Outcome {
	return backend.Outcome{Certainty: backend.Done, Result: fmt.Appendf(nil, `{"refunded":%t}`, refunded)}
}

func TestWritesThatRestOnFactsTakeTurns(t *testing.T) {
	for _, c := range []struct{ tool, members, orders string }{
		{"refund", "a a a a", "o1 o1 o1 o1"},
		{"order_refund", "a b c d", "o1 O1 o1 O1"},
	} {
		each(t, refunds, func(g tester) {
			oneLine(g)
			replicas := []*engine.Engine{g.Engine, g.Replica(refunds)}
			var calls sync.WaitGroup
			var denied atomic.Int64
			for i, member := range strings.Fields(c.members) {
				calls.Go(func() {
					args := fmt.Appendf(nil, `{"order":%q}`, strings.Fields(c.orders)[i])
					result := replicas[i%2].Submit(t.Context(), g.As(decide.Caller{Member: member}), engine.Proposal{
						Intent: gate.Intent{Tool: c.tool, Args: args, IdempotencyKey: fmt.Sprint("key", i)},
					})
					if result.Code == gate.ConditionFailed {
						denied.Add(1)
					}
				})
			}
			calls.Wait()
			g.equal([]any{len(g.Calls(gate.CallExecute)), denied.Load()}, "[1 3]")
		})
	}
}

func TestApprovalsTakeTurnsToo(t *testing.T) {
	each(t, refunds, func(g tester) {
		oneLine(g)
		var waiting []string
		for _, key := range []string{"k1", "k2", "k3"} {
			sent := g.send("a", "approved_refund", `{"order":"o1"}`, key)
			waiting = append(waiting, g.want(sent, gate.Pending, gate.ApprovalRequired).ID)
		}
		var approvals sync.WaitGroup
		for _, id := range waiting {
			approvals.Go(func() { _, _ = g.approve("boss", id) })
		}
		approvals.Wait()
		g.equal(len(g.Calls(gate.CallExecute)), 1)
	})
}

func TestACallWithNoReceiptKeepsItsLock(t *testing.T) {
	each(t, refunds, func(g tester) {
		var outcome backend.Outcome
		g.Answer = func(call gate.Call) backend.Outcome {
			if call.Type == gate.CallFacts {
				return lineIs(false)
			}
			return outcome
		}
		unknown := g.want(g.send("a", "order_cancel", `{"id":"o1"}`, "k1"), gate.Unknown, gate.NoReceipt)
		outcome.Certainty = backend.Done
		g.want(g.send("b", "order_refund", `{"order":"o1"}`, "k2"), gate.Denied, gate.Busy, "lock")
		g.want(g.send("b", "order_refund", `{"order":"o2"}`, "k3"), gate.Executed, "")
		must(g.Settle(t.Context(), admin, repair.Finding{ID: unknown.ID, Status: gate.Failed}))
		g.want(g.send("b", "order_refund", `{"order":"o1"}`, "k2"), gate.Executed, "") // its key was not used up
	})
}

func TestFactsThatOutliveTheirLockAreFetchedAgain(t *testing.T) {
	each(t, refunds, func(g tester) {
		var lookUps int
		g.Answer = func(call gate.Call) backend.Outcome {
			refunded := len(g.Calls(gate.CallExecute)) > 0
			if call.Type == gate.CallFacts {
				lookUps++
			}
			if call.Type == gate.CallFacts && lookUps == 1 { // this replica freezes, and another call goes first
				g.Advance(2 * time.Minute)
				g.want(g.send("a", "refund", `{"order":"o1"}`, "k2"), gate.Executed, "")
			}
			return lineIs(refunded)
		}
		g.want(g.send("a", "refund", `{"order":"o1"}`, "k1"), gate.Denied, gate.ConditionFailed)
		g.equal(len(g.Calls(gate.CallExecute)), 1)
	})
}

func TestALockThatWouldNotHoldFailsToLoad(t *testing.T) {
	for lock, want := range map[string]string{
		"{name: order, arg: nothing}": "not a required string or integer argument",
		"{name: order}":               "would not take turns",
	} {
		_, err := policy.Parse("policy.yaml", []byte(strings.Replace(refunds, "{name: order, arg: id}", lock, 1)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", lock, err, want)
		}
	}
}
