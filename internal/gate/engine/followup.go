package engine

import (
	"context"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/store"
)

// followUps expires approvals, and reconciles unknown outcomes.
func (e *Engine) followUps(ctx context.Context) backlog[*store.Intent] {
	l := e.current()
	return backlog[*store.Intent]{
		due: func(tx *store.Tx, limit int) []*store.Intent {
			due := tx.DueIntents(limit)
			if len(due) > 0 && tx.Halted() != "" {
				return nil
			}
			return due
		},
		claim: func(tx *store.Tx, in *store.Intent) func() { return e.followUp(ctx, l, tx, in) },
		destination: func(in *store.Intent) string {
			if in.Status == gate.Pending {
				return ""
			}
			return "backend " + in.Dispatch.Backend
		},
		postpone: func(tx *store.Tx, in *store.Intent, until time.Time) {
			if l.giveUpOnAnswer(tx, in) {
				return
			}
			in.Due = until
			tx.SaveIntent(in)
		},
	}
}

func (e *Engine) followUp(ctx context.Context, l *loaded, tx *store.Tx, in *store.Intent) (call func()) {
	switch {
	case in.Code == gate.ConfirmationRequired:
		l.dismiss(tx, in, gate.Expired, Operator{}, "the member did not answer in time")
		return nil
	case in.Status == gate.Pending:
		l.dismiss(tx, in, gate.Expired, Operator{}, "nobody approved it in time")
		return nil
	case in.Dispatch.Attempts == 0: // a reversal that was asked for while no gate was at hand
		granted := l.grant(tx, in)
		tx.SaveIntent(in)
		return func() { e.dispatch(ctx, granted) }
	}
	if l.giveUpOnAnswer(tx, in) {
		return nil
	}
	// Look again less and less often, and not before this look can have ended.
	in.Due = tx.Now.Add(l.timeout(in.Dispatch.Backend) + leaseSlack + min(tx.Now.Sub(in.Dispatch.At)/4, time.Hour))
	tx.SaveIntent(in)
	return func() { e.reconcile(ctx, l, in) }
}

// giveUpOnAnswer records that a call outlived its lease. That settles a read, and leaves a write unknown.
func (l *loaded) giveUpOnAnswer(tx *store.Tx, in *store.Intent) (settled bool) {
	if in.Code == gate.InFlight && in.Dispatch.Attempts > 0 {
		l.settle(tx, in, backend.Outcome{Detail: "the gate stopped before it recorded the backend's answer"}, "")
	}
	return !in.Open()
}

// resendFor is well inside the day for which backends commonly keep idempotency records.
const resendFor = 12 * time.Hour

// reconcile looks for a definite answer. "Not found" is none, since it can race the original.
func (e *Engine) reconcile(ctx context.Context, l *loaded, in *store.Intent) {
	spec := l.Backends[in.Dispatch.Backend]
	if spec != nil && spec.StatusLookup {
		question := callFor(in, gate.CallStatus, in.Dispatch.Action)
		question.Args = nil // so that no backend can mistake it for the call
		outcome := l.askBackend(ctx, in.Dispatch.Backend, question)
		if outcome.Certainty == backend.Done ||
			outcome.Certainty == backend.Refused {
			e.record(ctx, l, &question, outcome)
			return
		}
	}
	if spec == nil || !spec.Idempotent {
		return
	}
	granted, err := update(ctx, e, func(tx *store.Tx) (*permit, error) {
		in := tx.Intent(in.ID)
		if in == nil || in.Code != gate.NoReceipt || !l.mayResend(tx, in) {
			return nil, nil
		}
		granted := l.grant(tx, in)
		in.Detail = "sent again, to a backend declared idempotent"
		tx.Append(l.entry(audit.Resent, in))
		tx.SaveIntent(in)
		return granted, nil
	})
	if err != nil {
		e.log.Error("an intent could not be sent again", "intent", in.ID, "error", err)
	} else if granted != nil {
		e.dispatch(ctx, granted)
	}
}

// mayResend keeps every stop in force for a call that may not have happened yet.
func (l *loaded) mayResend(tx *store.Tx, in *store.Intent) bool {
	_, stopped := decide.Stopped(state{tx}, in.Caller, in.Tool)
	held := len(in.Approvals) == 0 && tx.Holds.Has(in.Caller.Subject())
	allowed := !stopped && !held && l.stillTrusts(tx, in) && l.Tools[in.Tool] != nil
	return (allowed || in.Reverses != nil) && tx.Now.Sub(in.Dispatch.At) < resendFor
}
