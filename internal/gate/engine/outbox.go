package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

const (
	deliveryTimeout = 10 * time.Second
	// maxDeliveries is about three days of retries.
	maxDeliveries = 500
	maxDeferral   = 72 * time.Hour
)

func alertGroupID(kind alert.Kind, summary string) string { return string(kind) + ": " + summary }

// Raise adds an event about the gate itself to the alert that has this summary.
func Raise(tx *store.Tx, kind alert.Kind, summary string) { raise(tx, kind, summary, &store.Intent{}) }

// alertGroups moves each group that may speak again into the outbox, once for each sink.
func (e *Engine) alertGroups(context.Context) backlog[store.Row[store.AlertGroup]] {
	l := e.current()
	return backlog[store.Row[store.AlertGroup]]{
		due: func(tx *store.Tx, limit int) []store.Row[store.AlertGroup] { return tx.Alerts.Due(limit) },
		claim: func(tx *store.Tx, group store.Row[store.AlertGroup]) func() {
			unsent := group.Value.Unsent
			l.link(&unsent)
			for sink := range l.OpenSinks {
				if sink == loader.LogSink || l.Alerts.Sinks[sink].Wants(unsent.Severity) {
					tx.Outbox.Put(unsent.ID+" "+sink, store.Delivery{Sink: sink, Alert: &unsent, Due: tx.Now})
				}
			}
			next := tx.Now.Add(l.Alerts.GroupInterval)
			tx.Alerts.Put(group.ID, store.AlertGroup{Sent: unsent.Anonymous(), NotBefore: next})
			return nil
		},
	}
}

type outbox func(*store.Tx) *store.Table[store.Delivery]

func alertOutbox(tx *store.Tx) *store.Table[store.Delivery] { return tx.Outbox }
func hostOutbox(tx *store.Tx) *store.Table[store.Delivery]  { return tx.Notices }

type deliveryRow = store.Row[store.Delivery]

// deliveries sends what is due in an outbox, at least once.
func (e *Engine) deliveries(name string, box outbox) func(context.Context) backlog[deliveryRow] {
	return func(ctx context.Context) backlog[deliveryRow] {
		l := e.current()
		postpone := func(tx *store.Tx, row deliveryRow, until time.Time) {
			row.Value.Due = until
			box(tx).Put(row.ID, row.Value)
		}
		return backlog[deliveryRow]{
			due:         func(tx *store.Tx, limit int) []deliveryRow { return box(tx).Due(limit) },
			destination: func(row deliveryRow) string { return name + " to " + row.Value.Sink },
			postpone:    postpone,
			claim: func(tx *store.Tx, row deliveryRow) func() {
				if row.Value.Settlement != nil && l.Host == nil {
					box(tx).Delete(row.ID)
					return nil
				}
				row.Value.Attempts++
				postpone(tx, row, tx.Now.Add(deliveryTimeout+leaseSlack))
				sent := withResult(tx, row.Value)
				return func() { e.finishDelivery(context.WithoutCancel(ctx), box, row, l.send(ctx, row.ID, sent)) }
			},
		}
	}
}

// withResult adds the result of a call that its member was asked about. The outbox holds no copy, so an erasure or a
// quarantine applies to a notice that is still on its way.
func withResult(tx *store.Tx, delivery store.Delivery) store.Delivery {
	if delivery.Settlement == nil {
		return delivery
	}
	settlement, in := *delivery.Settlement, tx.Intent(delivery.Settlement.ID)
	if in != nil && in.Question.Rules != nil && in.Status == settlement.Status {
		result := answer(tx, in)
		settlement.Result, settlement.Provenance = result.Result, result.Provenance
	}
	delivery.Settlement = &settlement
	return delivery
}

func (l *loaded) send(ctx context.Context, id string, delivery store.Delivery) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	if delivery.Settlement != nil {
		return l.Host.Deliver(ctx, id, delivery.Settlement)
	}
	sink := l.OpenSinks[delivery.Sink]
	if sink == nil { // another replica may have it, in the middle of a roll-out
		return fmt.Errorf("the policy has no sink %s", delivery.Sink)
	}
	return sink.Send(ctx, *delivery.Alert)
}

func (e *Engine) finishDelivery(ctx context.Context, box outbox, row deliveryRow, failure error) {
	delivery := row.Value
	retry := failure != nil && !errors.Is(failure, alert.ErrPermanent) && delivery.Attempts < maxDeliveries
	asked, _ := errors.AsType[alert.RetryAfter](failure)
	wait := max(backoff(delivery.Attempts), time.Duration(asked))
	deferred, untried := errors.AsType[alert.Deferred](failure)
	if untried {
		age := e.store.Now().Sub(delivery.Alert.Last)
		delivery.Attempts, retry, wait = delivery.Attempts-1, age < maxDeferral, time.Duration(deferred)
		// A backlog of events looks again less often as it ages, or it would keep the store busy.
		if delivery.Alert.Severity == policy.Info {
			wait += rand.N(min(max(age, time.Second), time.Hour))
		}
	}
	if !untried || !retry {
		e.noteDelivery(row, failure, retry)
	}
	// If this cannot be stored, the lease runs out and it is delivered again.
	_ = e.store.Update(ctx, func(tx *store.Tx) error {
		delivery.Due = tx.Now.Add(wait)
		if retry {
			box(tx).Put(row.ID, delivery)
		} else {
			box(tx).Delete(row.ID)
		}
		return nil
	})
}

func (e *Engine) noteDelivery(row deliveryRow, failure error, retry bool) {
	if failure != nil {
		e.log.Error("a delivery failed", "id", row.ID, "attempt", row.Value.Attempts, "retry", retry, "error", failure)
	}
	if e.options.Observer != nil && row.Value.Sink != loader.LogSink {
		e.options.Observer.Delivered(row.Value.Sink, failure, retry)
	}
}
