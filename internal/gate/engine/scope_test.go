package engine_test

import (
	"errors"
	"testing"
	"time"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/agents"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
)

var (
	smallRefund = engine.ParseProposal(
		[]byte(`{"tool":"refund_issue","args":{"member_id":"M-1001","amount_cents":100,"reason":"delay"}}`))
	ownLookup = engine.ParseProposal([]byte(`{"tool":"loyalty_lookup","args":{"member_id":"M-1001"}}`))
)

func agentKey(t *testing.T, g *gatetest.Gate, request keys.Request) keys.NewKey {
	t.Helper()
	request.Name, request.Roles = "narrow", []identity.Role{identity.Agent}
	key, err := g.CreateKey(t.Context(), gatetest.Admin, request)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestAScopedKeyReachesNothingElse(t *testing.T) {
	gatetest.Each(t, loyalty.Policy, func(t *testing.T, g *gatetest.Gate) {
		wide := g.As(decide.Caller{Member: "M-1001"})
		narrow := engine.Credentials{
			Key: agentKey(t, g, keys.Request{Tools: []string{"loyalty_lookup"}}).Secret, Token: wide.Token,
		}
		paid := g.Submit(t.Context(), wide, smallRefund)
		if replayed := g.Submit(t.Context(), narrow, smallRefund); paid.Status != gate.Executed ||
			replayed.Code != gate.ToolNotAllowed {
			t.Errorf("%+v, then %+v", paid, replayed)
		}
		if _, err := g.Poll(t.Context(), narrow, paid.ID); !errors.Is(err, engine.ErrNotFound) {
			t.Errorf("a poll: %v", err)
		}
		if tools, _ := g.Tools(t.Context(), narrow); len(tools) != 1 ||
			g.Submit(t.Context(), narrow, ownLookup).Status != gate.Executed {
			t.Errorf("%+v", tools)
		}
		for _, bad := range []keys.Request{
			{Tools: []string{}}, {Tools: []string{"typo"}}, {Models: []string{"typo"}}, {Client: "app"},
			{Client: "typo/app"},
		} {
			bad.Name, bad.Roles = "bad", []identity.Role{identity.Agent}
			if _, err := g.CreateKey(t.Context(), gatetest.Admin, bad); !errors.Is(err, engine.ErrInvalid) {
				t.Errorf("%+v: %v", bad, err)
			}
		}
	})
}

func TestAnOAuthClientStandsForAKey(t *testing.T) {
	gatetest.Each(t, loyalty.Policy, func(t *testing.T, g *gatetest.Gate) {
		check := func(what, secret, client string, want gate.Code) {
			t.Helper()
			credentials := engine.Credentials{
				Key: secret, Token: g.As(decide.Caller{Member: "M-1001", Client: client}).Token,
			}
			if got := g.Submit(t.Context(), credentials, ownLookup); got.Code != want {
				t.Errorf("%s: %+v", what, got)
			}
		}
		check("before it has a key", "", "app", gate.Unauthenticated)
		first := agentKey(t, g, keys.Request{Client: "dev/app"})
		check("with one", "", "app", "")
		check("another client", "", "other", gate.Unauthenticated)
		check("no client", "", "", gate.Unauthenticated)
		check("beside a wrong secret", first.ID+"_", "app", gate.Unauthenticated)
		second := agentKey(t, g, keys.Request{Client: "dev/app", Tools: []string{"refund_issue"}})
		check("after a narrower one", "", "app", gate.ToolNotAllowed)
		if _, err := g.RevokeKey(t.Context(), gatetest.Admin,
			engine.Target{ID: second.ID}); err != nil || first.Secret != "" {
			t.Error(err, first)
		}
		check("revoked", "", "app", gate.Unauthenticated)
	})
}

func TestAChangedToolIsSuspended(t *testing.T) {
	gatetest.Each(t, loyalty.Policy, func(t *testing.T, g *gatetest.Gate) {
		credentials := g.As(decide.Caller{Member: "M-1001"})
		g.Answer = func(gate.Call) backend.Outcome { return backend.Outcome{Certainty: backend.NotSent, Changed: true} }
		first := g.Submit(t.Context(), credentials, ownLookup)
		g.Answer = nil
		replica := g.Replica(loyalty.Policy)
		tools, _ := agents.Of(replica).Tools(t.Context(), credentials)
		if next := replica.Submit(t.Context(), credentials, ownLookup); first.Status != gate.Failed ||
			next.Code != gate.BreakerOpen || len(tools) != 2 {
			t.Errorf("%+v, then %+v, with %d tools", first, next, len(tools))
		}
	})
}

func TestARefusedResendSaysNothingOfTheFirstAttempt(t *testing.T) {
	gatetest.Each(t, loyalty.Policy, func(t *testing.T, g *gatetest.Gate) {
		g.Answer = func(call gate.Call) backend.Outcome {
			if call.Type == gate.CallExecute && len(g.Calls(gate.CallExecute)) > 1 {
				return backend.Outcome{Certainty: backend.Refused, ThisAttempt: true}
			}
			return backend.Outcome{}
		}
		credentials := g.As(decide.Caller{Member: "M-1001"})
		id := g.Submit(t.Context(), credentials, smallRefund).ID
		g.Pass(time.Minute)
		if got, _ := g.Poll(t.Context(), credentials, id); got.Status != gate.Unknown ||
			len(g.Calls(gate.CallExecute)) != 2 {
			t.Errorf("%+v", got)
		}
	})
}
