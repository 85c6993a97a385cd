package notary

import (
	"context"
	"errors"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// eraseChunk keeps each transaction short, so that decisions go on meanwhile.
const eraseChunk = 500

// An Erasure counts the entries whose personal data was removed.
type Erasure struct {
	Entries int64 `json:"entries"`
}

// Erase removes one member's personal data, and the chain still verifies. What
// protects others stays: their used idempotency keys as hashes, and any
// breaker, hold or unexpired counter in their name.
func (n Notary) Erase(ctx context.Context, who engine.Operator, target engine.Target) (Erasure, error) {
	var total Erasure
	if err := who.Needs(identity.Operator); err != nil {
		return total, err
	}
	for {
		chunk, err := store.Write(ctx, n.store, func(tx *store.Tx) (erasedChunk, error) {
			return eraseMember(tx, who, target)
		})
		total.Entries += chunk.entries
		if err != nil {
			return total, err
		}
		if !chunk.more {
			return total, n.scrub(ctx)
		}
	}
}

func (n Notary) scrub(ctx context.Context) error {
	err := n.store.Scrub(ctx)
	if errors.Is(err, store.ErrWALInUse) {
		return engine.Refuse(engine.ErrConflict, "%v; erase again once it has ended", store.ErrWALInUse)
	}
	return err
}

type erasedChunk struct {
	entries int64
	more    bool
}

// eraseMember erases one chunk.
func eraseMember(tx *store.Tx, who engine.Operator, target engine.Target) (erasedChunk, error) {
	member, err := engine.FindMember(tx, target.ID)
	if err != nil {
		return erasedChunk{}, err
	}
	subject := member.Subject()
	if open := tx.CountOpen(subject, gate.Pending) + tx.CountOpen(subject, gate.Unknown); open > 0 {
		return erasedChunk{}, engine.Refuse(engine.ErrConflict,
			"the member has %d pending or unknown intent(s); reject or settle them first", open)
	}
	entries := tx.Entries(store.Filter{Member: subject, Limit: eraseChunk})
	forEachSettled(tx, entries, func(in *store.Intent, entry audit.Entry) {
		if !in.Erased() {
			tx.SaveIntent(in.Anonymous(entry.Personal.IdempotencyKey))
		}
	})
	moreMemory := tx.ForgetMemory(subject, eraseChunk)
	erased := eraseEntries(tx, entries, who.Name, target.Reason)
	return erasedChunk{erased, moreMemory || erased == eraseChunk}, nil
}

func forEachSettled(tx *store.Tx, entries []audit.Entry, visit func(*store.Intent, audit.Entry)) {
	for _, entry := range entries {
		tx.PrefetchIntent(entry.Intent)
	}
	for _, entry := range entries {
		if in := tx.IntentOf(entry); in != nil && !in.Open() {
			visit(in, entry)
		}
	}
}

// eraseEntries removes the entries' personal data, and records that it did.
func eraseEntries(tx *store.Tx, entries []audit.Entry, by, reason string) (erased int64) {
	for _, entry := range entries {
		// An erasure's own entry is left, or each would cause another for ever.
		if !entry.Erased && entry.Kind != audit.Erased {
			tx.ErasePersonal(entry)
			erased++
		}
	}
	if erased > 0 {
		const maxReason = 1000
		tx.Append(audit.Entry{
			Event:    audit.Event{Kind: audit.Erased, Operator: by, Count: erased},
			Personal: audit.Personal{Detail: reason[:min(len(reason), maxReason)]},
		})
	}
	return erased
}
