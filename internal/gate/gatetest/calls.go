package gatetest

import (
	"context"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/agents"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/repair"
	"github.com/interlock/interlock/internal/gate/store"
)

// These calls go to the present engine, which a test may replace.

// Poll is [agents.Calls.Poll].
func (g *Gate) Poll(ctx context.Context, as engine.Credentials, id string) (gate.Result, error) {
	return agents.Of(g.Engine).Poll(ctx, as, id)
}

// Tools is [agents.Calls.Tools].
func (g *Gate) Tools(ctx context.Context, as engine.Credentials) ([]gate.Tool, error) {
	return agents.Of(g.Engine).Tools(ctx, as)
}

// Register is [agents.Calls.Register].
func (g *Gate) Register(ctx context.Context, as engine.Credentials, turn gate.Turn) ([]gate.Provenance, error) {
	return agents.Of(g.Engine).Register(ctx, as, turn)
}

// Operator is [keys.Keys.Operator].
func (g *Gate) Operator(ctx context.Context, secret string) (engine.Operator, error) {
	return keys.Of(g.Engine).Operator(ctx, secret)
}

// CreateKey is [keys.Keys.Create].
func (g *Gate) CreateKey(ctx context.Context, who engine.Operator, request keys.Request) (keys.NewKey, error) {
	return keys.Of(g.Engine).Create(ctx, who, request)
}

// RevokeKey is [keys.Keys.Revoke].
func (g *Gate) RevokeKey(ctx context.Context, who engine.Operator, target engine.Target) (identity.Key, error) {
	return keys.Of(g.Engine).Revoke(ctx, who, target)
}

// Reverse is [repair.Repairs.Reverse].
func (g *Gate) Reverse(ctx context.Context, who engine.Operator, request repair.Reversal) (*store.Intent, error) {
	return repair.Of(g.Engine).Reverse(ctx, who, request)
}

// Settle is [repair.Repairs.Settle].
func (g *Gate) Settle(ctx context.Context, who engine.Operator, finding repair.Finding) (*store.Intent, error) {
	return repair.Of(g.Engine).Settle(ctx, who, finding)
}
