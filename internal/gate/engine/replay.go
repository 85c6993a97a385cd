package engine

import (
	"context"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// A twin is a write with no idempotency key, and the tool and arguments of an
// earlier one. twinWindow is how long a settled write still answers for its twins.
const twinWindow = 10 * time.Minute

// KeyedReplay is the replay key of a member's intent that has an idempotency key.
func KeyedReplay(subject, idempotencyKey string) string {
	return HashOf(subject, "key", idempotencyKey)
}

// first returns the earlier intent that this one repeats or conflicts with.
func (s *submission) first(tx *store.Tx) *store.Intent {
	first := tx.IntentByReplayKey(s.draft.ReplayKey)
	if first == nil || s.proposal.IdempotencyKey != "" || first.Open() {
		return first
	}
	recent := tx.Now.Sub(first.Settled) < twinWindow
	// The member may have answered several questions before the client comes back for the first.
	if recent && s.proposal.Resends && first.Question.Rules != nil && !first.Question.Collected {
		first.Question.Collected = true
		tx.SaveIntent(first)
		return first
	}
	// Setting A, B and A again is three changes. Paying A, B and A again may well be a retry.
	if recent && (s.call.Tool.Money() || !s.wroteSince(tx, first)) {
		return first
	}
	first.ReplayKey = ""
	tx.SaveIntent(first)
	return nil
}

// wroteSince reports whether a later write of the member's was sent, and has not definitely failed.
func (s *submission) wroteSince(tx *store.Tx, first *store.Intent) bool {
	const page = 32
	later := store.Filter{
		Member: s.draft.Caller.Subject(), Kind: audit.Authorized, After: first.Decided, Newest: true, Limit: page,
	}
	for {
		entries := tx.Entries(later)
		for _, entry := range entries {
			if entry.Intent == first.ID || entry.At.Before(first.Created) {
				return false
			}
			later.Before = entry.Seq
			if tool := s.Tools[entry.Tool]; tool != nil && tool.Permission == policy.Read {
				continue
			}
			if in := tx.IntentOf(entry); in != nil && in.Status != gate.Failed {
				return true
			}
		}
		if len(entries) < page {
			return false
		}
	}
}

// repeats reports whether the proposal is the call that the holder of its replay key was. A twin's key says so itself.
func (s *submission) repeats(first *store.Intent) bool {
	key := s.proposal.IdempotencyKey
	return key == "" || first.IsCall(key, s.draft.Tool, s.draft.Args)
}

// replay gives a retry the first answer.
func (s *submission) replay(tx *store.Tx, in, first *store.Intent) gate.Result {
	entry := s.entry(audit.Replayed, first)
	entry.Correlation, entry.Key, entry.Personal.Caller = in.Correlation, in.Key, in.Caller
	tx.Append(entry)
	return s.asReplay(s.serve(tx, in.Caller, first))
}

func (s *submission) asReplay(result gate.Result) gate.Result {
	result.Replay = true
	if result.Status == gate.Executed && s.proposal.IdempotencyKey == "" && s.call.Tool.Money() {
		result.Message = "Nothing new was paid: this is the answer to an identical earlier call. " +
			"To pay again, send it with a new idempotency_key."
	}
	return result
}

// awaitFirst waits while the first of two identical intents is with its
// backend. It asks the store, since the first may be on another replica.
func (e *Engine) awaitFirst(ctx context.Context, reader decide.Caller, result gate.Result) gate.Result {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	first := func(tx *store.Tx) (*store.Intent, error) { return FindIntent(tx, result.ID) }
	for delay := 2 * time.Millisecond; result.Code == gate.InFlight; delay = min(2*delay, 200*time.Millisecond) {
		time.Sleep(delay)
		latest, err := e.Fetch(ctx, reader, first)
		if err != nil {
			break
		}
		result = latest
	}
	return result
}
