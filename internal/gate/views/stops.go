package views

import (
	"context"
	"strings"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// UnseenMembers returns those of the breakers that name a member of whom the log has nothing.
func (v Views) UnseenMembers(ctx context.Context, who engine.Operator, breakers []store.Flag) (map[string]bool, error) {
	return inspect(ctx, v, who, func(tx *store.Tx) (map[string]bool, error) {
		strangers := map[string]bool{}
		for _, flag := range breakers {
			if subject := subjectIn(decide.Scope(flag.ID)); subject != "" {
				strangers[flag.ID] = !engine.HasSeen(tx, subject)
			}
		}
		return strangers, nil
	})
}

// CountHeld is the number of members who have lost automatic execution.
func (v Views) CountHeld(ctx context.Context, who engine.Operator) (int, error) {
	return inspect(ctx, v, who, func(tx *store.Tx) (int, error) { return tx.Holds.Count(), nil })
}

// flagIn returns nil if there is no such stop.
func flagIn(table *store.Table[store.Flag], id string) *store.Flag {
	if flag, found := table.Get(id); found {
		return &flag
	}
	return nil
}

// subjectIn is the member whom a scope is about, or "".
func subjectIn(scope decide.Scope) string {
	per, name, _ := strings.Cut(string(scope), ":")
	switch policy.Per(per) {
	case policy.PerMember:
		return name
	case policy.PerSession:
		return name[:max(0, strings.LastIndex(name, "#"))]
	}
	return ""
}
