// Package repair lets an operator put right what a backend did: reverse an executed intent, or settle one whose outcome
// is unknown.
package repair

import (
	"context"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// Repairs are made through one engine.
type Repairs struct{ engine *engine.Engine }

// Of returns an engine's repairs. They keep no state.
func Of(e *engine.Engine) Repairs { return Repairs{e} }

// A Reversal names an executed intent, by ID or by member and idempotency key.
type Reversal struct {
	ID             string `json:"id,omitzero"`
	Member         string `json:"member,omitzero"`
	IdempotencyKey string `json:"idempotency_key,omitzero"`
	Reason         string `json:"reason,omitzero"`
}

// Reverse sends the compensating call, and returns the reversal, which is an
// intent of its own. Asking again returns the same one, unless it definitely
// failed. Breakers do not stop it, and it restores no budget. An engine with no
// policy leaves it for a running gate to send.
func (r Repairs) Reverse(ctx context.Context, who engine.Operator, request Reversal) (*store.Intent, error) {
	reversal, err := engine.Act(ctx, r.engine, who, identity.Operator, func(tx *engine.Tx) (*store.Intent, error) {
		if err := engine.Halted(tx.Tx); err != nil {
			return nil, err
		}
		in, err := request.find(tx.Tx)
		switch {
		case err != nil:
			return nil, err
		case in.ReversedBy != "":
			return engine.FindIntent(tx.Tx, in.ReversedBy)
		case in.Status != gate.Executed:
			return nil, engine.Refuse(engine.ErrIntentState, "%s is %s, and only an executed intent can be reversed",
				in.ID, in.Status)
		case in.Dispatch.Reversal == "":
			return nil, engine.Refuse(engine.ErrIntentState,
				"%s cannot be reversed: its contract named no reversal, or its data was erased", in.ID)
		}
		return tx.Reverse(in, who, request.Reason), nil
	})
	if err != nil {
		return nil, err
	}
	return store.Read(ctx, r.engine.Store(), func(tx *store.Tx) (*store.Intent, error) {
		return engine.FindIntent(tx, reversal.ID)
	})
}

func (r Reversal) find(tx *store.Tx) (*store.Intent, error) {
	if (r.ID == "") == (r.IdempotencyKey == "") {
		return nil, engine.Refuse(engine.ErrInvalid, "name either an intent, or a member and an idempotency key")
	}
	if r.ID != "" {
		return engine.FindIntent(tx, r.ID)
	}
	member, err := engine.FindMember(tx, r.Member)
	if err != nil {
		return nil, err
	}
	if in := tx.IntentByReplayKey(engine.KeyedReplay(member.Subject(), r.IdempotencyKey)); in != nil {
		return in, nil
	}
	return nil, engine.Refuse(engine.ErrNotFound, "%s has no intent with that idempotency key", member.Subject())
}

// A Finding is what an operator learned about an unknown outcome.
type Finding struct {
	ID            string      `json:"id"`
	Status        gate.Status `json:"status"` // executed or failed
	TransactionID string      `json:"transaction_id,omitzero"`
	Reason        string      `json:"reason,omitzero"`
}

// Settle ends an unknown outcome on an operator's word. Failed frees its budget.
func (r Repairs) Settle(ctx context.Context, who engine.Operator, finding Finding) (*store.Intent, error) {
	return engine.Act(ctx, r.engine, who, identity.Operator, func(tx *engine.Tx) (*store.Intent, error) {
		certainty, valid := map[gate.Status]backend.Certainty{
			gate.Executed: backend.Done, gate.Failed: backend.Refused,
		}[finding.Status]
		in, err := engine.FindIntent(tx.Tx, finding.ID)
		switch {
		case !valid:
			return nil, engine.Refuse(engine.ErrInvalid, "an intent is settled as executed or failed")
		case err != nil:
			return nil, err
		case in.Status != gate.Unknown:
			return nil, engine.Refuse(engine.ErrIntentState, "%s is already %s", in.ID, in.Status)
		case in.Code == gate.InFlight && tx.Now.Before(in.Due):
			return nil, engine.Refuse(engine.ErrIntentState, "%s is with its backend right now; wait for the timeout",
				in.ID)
		}
		in.Late = true
		outcome := backend.Outcome{Certainty: certainty, Transaction: finding.TransactionID, Detail: finding.Reason}
		tx.Settle(in, outcome, who)
		return in, nil
	})
}
