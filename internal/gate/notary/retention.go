package notary

import (
	"context"
	"strconv"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/store"
)

const markRetained = "retention"

// retainedThrough is the last entry that retention has erased, or 0.
func retainedThrough(tx *store.Tx) int64 {
	mark, _ := tx.Marks.Get(markRetained)
	through, _ := strconv.ParseInt(mark, 10, 64)
	return through
}

// retain applies the policy's retention. A halted record is evidence, and is left as it is.
func (n Notary) retain(ctx context.Context) error {
	keep := n.engine.Policy().Retention
	if keep.PersonalData == 0 || keep.Entries != 0 && keep.Entries < keep.PersonalData {
		keep.PersonalData = keep.Entries
	}
	for more := keep.PersonalData != 0; more; {
		var err error
		more, err = store.Write(ctx, n.store, func(tx *store.Tx) (bool, error) {
			if tx.Halted() != "" {
				return false, nil
			}
			// The record's time may be far ahead of a clock that was corrected, and the sooner of the two is safer.
			now := tx.Now.Add(-tx.AheadOfClock())
			more := eraseOld(tx, now.Add(-keep.PersonalData))
			if keep.Entries == 0 || more {
				return more, nil
			}
			return n.deleteOld(tx, min(retainedThrough(tx), tx.LastBefore(now.Add(-keep.Entries))))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eraseOld erases a chunk of the entries before the cutoff, and deletes their intents.
func eraseOld(tx *store.Tx, cutoff time.Time) (more bool) {
	entries := tx.Entries(store.Filter{After: retainedThrough(tx), Until: cutoff, Limit: eraseChunk})
	if len(entries) == 0 {
		return false
	}
	forEachSettled(tx, entries, func(in *store.Intent, entry audit.Entry) {
		if in.Settled.Before(cutoff) && in.Decided <= entry.Seq { // otherwise a later entry of it comes by
			tx.DeleteIntent(in.ID)
		}
	})
	var senders []string
	for _, entry := range entries {
		if entry.Kind == audit.Authorized && !entry.Erased {
			senders = append(senders, entry.Subject())
		}
	}
	tx.FoldMarks(senders...)
	eraseEntries(tx, entries, "retention", "")
	tx.Marks.Put(markRetained, strconv.FormatInt(entries[len(entries)-1].Seq, 10))
	return true
}

// deleteOld drops a chunk of the entries up to through, and signs the new start.
func (n Notary) deleteOld(tx *store.Tx, through int64) (more bool, _ error) {
	// An intent that is still kept needs the entries that explain it.
	for _, entry := range tx.Entries(store.Filter{Before: through + 1, Limit: eraseChunk}) {
		if tx.IntentOf(entry) != nil {
			through = entry.Seq - 1
			break
		}
	}
	records := tx.Records(store.Filter{Before: through + 1, Limit: eraseChunk})
	if len(records) == 0 {
		return false, nil
	}
	last := records[len(records)-1]
	start, err := audit.Sign(n.signer.PrivateKey, audit.Starts, audit.Head{Seq: last.Seq, Hash: last.Hash})
	if err != nil {
		return false, err
	}
	tx.DeleteThrough(last.Seq)
	tx.Marks.Put(markStart, start)
	return true, nil
}
