package agents_test

import (
	"errors"
	"testing"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/agents"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
)

const twoBackends = `
version: 1
console: {url: "https://gate.example"}
backends:
  guard: {caller: true}
  shop: {webhook: {url: "https://shop.example", secret: {env: S}}}
tools:
  ask: {permission: propose, scope: shared, backend: guard}
  pay: {permission: propose, scope: shared, backend: shop}
`

func TestOnlyASenderThatWouldActWithdraws(t *testing.T) {
	gatetest.Each(t, twoBackends, func(t *testing.T, g *gatetest.Gate) {
		ctx, calls := t.Context(), agents.Of(g.Engine)
		ann, bob := g.As(decide.Caller{Member: "ann", Session: "s"}), g.As(decide.Caller{Member: "bob", Session: "s"})
		send := func(tool, key string) gate.Result {
			return g.Submit(ctx, ann,
				engine.Proposal{Intent: gate.Intent{Tool: tool, Args: []byte("{}"), IdempotencyKey: key}})
		}
		asked, approved, paid := send("ask", "1"), send("ask", "2"), send("pay", "3")
		if asked.ApprovalURL != "https://gate.example/console/intent?id="+asked.ID || paid.ApprovalURL != "" {
			t.Errorf("the pages: %+v, %+v", asked, paid)
		}
		if _, err := calls.Withdraw(ctx, ann, paid.ID); !errors.Is(err, engine.ErrForbidden) {
			t.Errorf("a call that the gate would make: %v", err)
		}
		if _, err := calls.Withdraw(ctx, bob, asked.ID); !errors.Is(err, engine.ErrNotFound) {
			t.Errorf("another's call: %v", err)
		}
		for range 2 {
			if result, err := calls.Withdraw(ctx, ann, asked.ID); err != nil || result.Code != gate.Withdrawn {
				t.Errorf("%+v, %v", result, err)
			}
		}
		approver := engine.Operator{Name: "cy", Roles: []identity.Role{identity.Approver}}
		if _, err := g.Approve(ctx, approver, engine.Target{ID: asked.ID}); !errors.Is(err, engine.ErrConflict) {
			t.Errorf("approving what was withdrawn: %v", err)
		}
		if _, err := g.Approve(ctx, approver, engine.Target{ID: approved.ID}); err != nil {
			t.Fatal(err)
		}
		if result, err := calls.Withdraw(ctx, ann, approved.ID); err != nil || result.Status != gate.Executed {
			t.Errorf("withdrawing what was approved: %+v, %v", result, err)
		}
	})
}
