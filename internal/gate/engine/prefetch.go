package engine

import (
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// countersOf names every counter that deciding a call may read.
func countersOf(call decide.Call) []string {
	ids := append(make([]string, 0, 8), strikesOf(call.Caller.Scope(policy.PerSession, "")), slipsOf(call.Caller))
	if call.Tool == nil {
		return ids
	}
	for _, limit := range call.Tool.Caps {
		ids = append(ids, call.CounterID(limit))
	}
	for _, budget := range call.Tool.Budgets {
		ids = append(ids, call.CounterID(&budget.Limit))
	}
	return ids
}

// prefetcher names what deciding will read, so that a batch of decisions takes
// one round trip to read it all. What it leaves out is only slower. The IDs are
// made here, where no other writer waits.
func (s *submission) prefetcher() func(*store.Tx) {
	counters := countersOf(s.call)
	var session flow.SessionID
	if s.Flow.Memory != nil {
		session = sessionOf(s.call.Caller)
	}
	if tool := s.call.Tool; s.denial == nil && tool.TakesTurns() {
		s.name(tool)
	}
	return func(tx *store.Tx) {
		tx.PrefetchReplayKey(s.draft.ReplayKey)
		for _, id := range counters {
			tx.Counters.Prefetch(id)
		}
		if session != "" {
			tx.Journals.Prefetch(session)
		}
		if s.lock != "" {
			tx.Locks.Prefetch(s.lock)
		}
	}
}

// settlementPrefetcher names what recording a call's outcome will read.
func (l *loaded) settlementPrefetcher(call *gate.Call) func(*store.Tx) {
	var session flow.SessionID
	if l.Flow.Memory != nil {
		session = sessionOf(decide.Caller{Issuer: call.Issuer, Member: call.Member, Session: call.Session})
	}
	return func(tx *store.Tx) {
		tx.PrefetchIntent(call.ID)
		if session != "" {
			tx.Journals.Prefetch(session)
		}
	}
}
