package notary

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/store"
)

// checkState finds what the other tables have lost, by the log's entries after
// one: an intent, a revocation, or usage that should still count. It looks no
// further back than the last loss that was accepted.
func (n Notary) checkState(ctx context.Context, after int64) error {
	if n.compareState(ctx, after) == nil {
		return nil
	}
	// It takes several snapshots, and between two a replica with a shorter window may have trimmed a counter.
	return n.compareState(ctx, after)
}

func (n Notary) compareState(ctx context.Context, after int64) error {
	err := n.store.View(ctx, func(tx *store.Tx) error {
		after = lastAccepted(tx, after)
		return nil
	})
	if err != nil {
		return err
	}
	usage := recount{}
	for _, kind := range []audit.Kind{audit.KeyRevoked, audit.Queued, audit.Reversing, audit.Authorized} {
		for filter, more := (store.Filter{Kind: kind, After: after, Limit: engine.MaxPage}), true; more; {
			err := n.store.View(ctx, func(tx *store.Tx) error {
				entries := tx.Entries(filter)
				if len(entries) > 0 {
					filter.After = entries[len(entries)-1].Seq
				}
				more = len(entries) == filter.Limit
				return checkEntries(tx, entries, usage)
			})
			if err != nil {
				return err
			}
		}
	}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(usage)), engine.MaxPage) {
		if err := n.store.View(ctx, func(tx *store.Tx) error { return usage.check(tx, ids) }); err != nil {
			return err
		}
	}
	return nil
}

// lastAccepted is the latest entry that accepts a loss, or after, if none follows that.
func lastAccepted(tx *store.Tx, after int64) int64 {
	accepted := tx.Records(store.Filter{Kind: audit.LossAccepted, After: after, Newest: true, Limit: 1})
	if len(accepted) == 0 {
		return after
	}
	return accepted[0].Seq
}

func checkEntries(tx *store.Tx, entries []audit.Entry, usage recount) error {
	for _, entry := range entries {
		tx.PrefetchIntent(entry.Intent)
	}
	retained := retainedThrough(tx)
	for _, entry := range entries {
		if entry.Kind == audit.KeyRevoked {
			if key, found := tx.Keys.Get(entry.Personal.Target); found && key.Revoked.IsZero() {
				return fmt.Errorf("entry %d revoked the key %s, which is in use again", entry.Seq, key.ID)
			}
			continue
		}
		in := tx.IntentOf(entry)
		if in == nil && entry.Seq > retained {
			return fmt.Errorf("entry %d records the intent %s, whose row is gone", entry.Seq, entry.Intent)
		}
		if in != nil && entry.Kind == audit.Authorized {
			usage.add(in, tx.Now)
		}
	}
	return nil
}

// A recount is, by counter, the least that executed intents must have put in it.
type recount map[string]recounted

type recounted struct {
	window  time.Duration
	counter decide.Counter
}

// add takes intents in the order in which they were authorized.
func (r recount) add(in *store.Intent, now time.Time) {
	for _, charge := range in.Dispatch.Charges {
		window := time.UnixMicro(charge.Until).Sub(in.Dispatch.At)
		// The policy has changed the window, and a shorter one drops earlier usage.
		if r[charge.Counter].window != window {
			delete(r, charge.Counter)
		}
		if in.Status == gate.Executed && charge.Until > now.UnixMicro() {
			counter := r[charge.Counter].counter.Add(in.Dispatch.At, window, charge.Amount)
			r[charge.Counter] = recounted{window, counter}
		}
	}
}

func (r recount) check(tx *store.Tx, ids []string) error {
	for _, id := range ids {
		tx.Counters.Prefetch(id)
	}
	for _, id := range ids {
		window := r[id].window
		// The two may slice time differently, so a slice that has begun to leave the window proves nothing.
		whole := slices.DeleteFunc(r[id].counter, func(s decide.Slice) bool {
			return s.First <= tx.Now.Add(-window).UnixMicro()
		})
		leastCalls, leastAmount := whole.Used(tx.Now, window)
		stored, _ := tx.Counters.Get(id)
		calls, amount := stored.Counter.Used(tx.Now, window)
		if calls < leastCalls || amount < leastAmount {
			return fmt.Errorf("a limit's counter holds %d calls for %d, and the log shows at least %d for %d",
				calls, amount, leastCalls, leastAmount)
		}
	}
	return nil
}
