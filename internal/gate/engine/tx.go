package engine

import (
	"context"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// A Tx is a transaction under the policy in force. It is how the packages that build on the engine change an intent or
// a conversation, so that each such change is counted and recorded as the engine's own are.
type Tx struct {
	*store.Tx
	loaded  *loaded
	granted *permit
}

// Update commits a change, and then dispatches the call that it permitted, if any.
func Update[T any](ctx context.Context, e *Engine, change func(*Tx) (T, error)) (T, error) {
	l := e.current()
	var last *Tx // the store may run a change twice
	out, err := update(ctx, e, func(tx *store.Tx) (T, error) {
		last = &Tx{Tx: tx, loaded: l}
		return change(last)
	})
	if err == nil && last.granted != nil {
		e.dispatch(ctx, last.granted)
	}
	return out, err
}

// Act is [Update] for an operator, who needs a role.
func Act[T any](
	ctx context.Context, e *Engine, who Operator, role identity.Role, change func(*Tx) (T, error),
) (zero T, _ error) {
	if err := who.Needs(role); err != nil {
		return zero, err
	}
	return Update(ctx, e, change)
}

// act is [Act] for a change that needs only the store.
func act[T any](
	ctx context.Context, e *Engine, who Operator, role identity.Role, change func(*store.Tx) (T, error),
) (T, error) {
	return Act(ctx, e, who, role, func(tx *Tx) (T, error) { return change(tx.Tx) })
}

// Dismiss denies a pending intent.
func (tx *Tx) Dismiss(in *store.Intent, code gate.Code, who Operator, reason string) {
	tx.loaded.dismiss(tx.Tx, in, code, who, reason)
}

// Settle applies an outcome that an operator has learned.
func (tx *Tx) Settle(in *store.Intent, outcome backend.Outcome, who Operator) {
	tx.loaded.settle(tx.Tx, in, outcome, who.Name)
}

// StartTurn notes that a host speaks for a session, and restarts its memory if fresh is set.
func (tx *Tx) StartTurn(caller decide.Caller, fresh bool) { tx.loaded.startTurn(tx.Tx, caller, fresh) }

// Stamp names some content, and says whether it is in quarantine.
func (tx *Tx) Stamp(source string, content []byte) gate.Provenance {
	return stamp(tx.Tx, source, content)
}

// Show records a message or a document that a host is about to show its agent.
func (tx *Tx) Show(entry audit.Entry) {
	seq := tx.Append(entry)
	noteSightings(tx.Tx, seq, entry)
	tx.loaded.rememberShown(tx.Tx, seq, entry)
}
