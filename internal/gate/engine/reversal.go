package engine

import (
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/store"
)

// Reverse records the reversal of an executed intent whose contract named one. It is sent once the transaction is
// committed. An engine with no policy leaves it for a running gate to send.
func (tx *Tx) Reverse(in *store.Intent, who Operator, reason string) *store.Intent {
	reversal := &store.Intent{
		ID:          newID("rev_"),
		Caller:      in.Caller,
		Tool:        in.Tool,
		Args:        in.Args,
		Complete:    in.Complete,
		Amount:      in.Amount,
		Unit:        in.Unit,
		Correlation: in.Correlation,
		Status:      gate.Unknown,
		Code:        gate.InFlight,
		Created:     tx.Now,
		Due:         tx.Now,
		Reverses:    &gate.Original{ID: in.ID, TransactionID: in.Transaction},
		Dispatch: store.Dispatch{
			At:        tx.Now,
			Backend:   in.Dispatch.Backend,
			Action:    in.Dispatch.Reversal,
			Variables: in.Dispatch.Variables,
		},
	}
	if tx.loaded.Hash != "" {
		tx.granted = tx.loaded.grant(tx.Tx, reversal)
	}
	in.ReversedBy = reversal.ID
	tx.SaveIntent(in)
	tx.AddIntent(reversal)
	tx.Append(tx.loaded.entryBy(who, audit.Reversing, reversal, reason))
	return reversal
}

// finishReversal carries a reversal's outcome over to the intent that it undoes.
func finishReversal(tx *store.Tx, reversal *store.Intent) {
	original := tx.Intent(reversal.Reverses.ID)
	if original == nil {
		return // retention took it
	}
	if reversal.Status == gate.Executed {
		original.Code = gate.Reversed
		notifyHost(tx, original)
	} else {
		original.ReversedBy, original.FailedReversal = "", reversal.ID
	}
	tx.SaveIntent(original)
}
