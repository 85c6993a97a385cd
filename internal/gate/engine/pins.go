package engine

import (
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

func toolScope(name string) decide.Scope { return decide.Caller{}.Scope(policy.PerTool, name) }

// suspend stops a tool whose upstream definition has changed. It is a breaker,
// so that it holds on every replica, and even if the server changes back.
func (l *loaded) suspend(tx *store.Tx, in *store.Intent) {
	if scope := toolScope(in.Tool); !(state{tx}).Tripped(scope) {
		l.trip(tx, in, scope, policy.RulePins, in.Detail)
	}
}

// Suspended reports whether a tool is stopped because its upstream definition changed.
func Suspended(tx *store.Tx, tool string) bool {
	breaker, _ := tx.Breakers.Get(string(toolScope(tool)))
	return breaker.By == policy.RulePins
}
