package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/store"
)

// A Job is background work. Each claims its items in the store, so every replica can run them all.
type Job struct {
	Name  string
	Every time.Duration
	Run   func(context.Context) error
}

// jobs puts the others before the alerts, so that one [Engine.Tick] sends those that they raise.
func (e *Engine) jobs(calls *callPool, others []Job) []Job {
	const often = 250 * time.Millisecond
	return slices.Concat([]Job{
		{"following up intents", often, draining(e, calls, e.followUps)},
		{"dropping old counters", 10 * time.Minute, e.dropCounters},
		{"dropping old locks", 10 * time.Minute, dropExpired(e, locks)},
		{"dropping old sign-ins", 10 * time.Minute, dropExpired(e, logins)},
		{"dropping old forms", 10 * time.Minute, dropExpired(e, submissions)},
		{"dropping old transcripts", time.Minute, dropExpired(e, transcripts)},
		{"dropping old journals", time.Minute, draining(e, calls, expiredRecords)},
		{"dropping old tallies", time.Hour, dropExpired(e, tallies)},
		{"indexing quarantined texts", time.Hour, e.indexQuarantine},
		{"checking the clock", 5 * time.Second, e.checkClock},
	}, others, []Job{
		{"sending alerts", often, draining(e, calls, e.alertGroups)},
		{"delivering alerts", often, draining(e, calls, e.deliveries("alerts", alertOutbox))},
		{"repeating alerts", alert.RepeatEvery, e.repeatAlerts},
		{"notifying the host", often, draining(e, calls, e.deliveries("notices", hostOutbox))},
	})
}

// Run does the engine's background work, and any other, until ctx ends.
func (e *Engine) Run(ctx context.Context, others ...Job) {
	var calls callPool
	var workers sync.WaitGroup
	for _, job := range e.jobs(&calls, others) {
		workers.Go(func() { e.repeat(ctx, job) })
	}
	workers.Wait()
	calls.wait()
}

func (e *Engine) repeat(ctx context.Context, job Job) {
	for ctx.Err() == nil {
		wait := job.Every
		if err := job.Run(ctx); err != nil && ctx.Err() == nil {
			e.log.Error(job.Name+" failed", "error", err)
			wait = max(wait, 5*time.Second)
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// Tick does all the background work that is due, once. It is [Engine.Run] for a fake clock.
func (e *Engine) Tick(ctx context.Context, others ...Job) error {
	var calls callPool
	var failures []error
	for _, job := range e.jobs(&calls, others) {
		failures = append(failures, job.Run(ctx))
		calls.wait()
	}
	return errors.Join(failures...)
}

// checkClock says so when the clock is well behind the record. Its transaction
// is also what lets the record's time carry on while nothing else is written.
func (e *Engine) checkClock(ctx context.Context) error {
	const summary = "the clock was set back, so the gate's time runs ahead of it until it has caught up"
	return e.store.Update(ctx, func(tx *store.Tx) error {
		if tx.AheadOfClock() < time.Minute {
			return nil
		}
		group, _ := tx.Alerts.Get(alertGroupID(alert.ClockSetBack, summary))
		if group.Unsent.Count == 0 && tx.Now.Sub(group.Sent.Last) > 24*time.Hour {
			Raise(tx, alert.ClockSetBack, summary)
		}
		return nil
	})
}

// dropCounters removes the counters whose windows have emptied. It finds them in
// a view, since their table has no index that would keep the write lock short.
func (e *Engine) dropCounters(ctx context.Context) error {
	const chunk = 5000
	for {
		stale, err := view(ctx, e, func(tx *store.Tx) ([]store.Row[store.Usage], error) {
			return tx.Counters.Due(chunk), nil
		})
		if len(stale) == 0 {
			return err
		}
		dropped, err := update(ctx, e, func(tx *store.Tx) (dropped bool, _ error) {
			for _, row := range stale {
				tx.Counters.Prefetch(row.ID)
			}
			for _, row := range stale {
				if usage, _ := tx.Counters.Get(row.ID); !usage.Expires.After(tx.Now) {
					tx.Counters.Delete(row.ID)
					dropped = true
				}
			}
			return dropped, nil
		})
		if !dropped {
			return err
		}
	}
}

// dropExpired makes a job that deletes a table's records once they are due.
func dropExpired[T any](e *Engine, table func(*store.Tx) *store.Table[T]) func(context.Context) error {
	return draining(e, new(callPool), func(context.Context) backlog[store.Row[T]] {
		return backlog[store.Row[T]]{
			due: func(tx *store.Tx, limit int) []store.Row[T] { return table(tx).Due(limit) },
			claim: func(tx *store.Tx, row store.Row[T]) func() {
				table(tx).Delete(row.ID)
				return nil
			},
		}
	})
}

func locks(tx *store.Tx) *store.Table[store.Lock] { return tx.Locks }
