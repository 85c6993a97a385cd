package store

import (
	"context"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
)

const (
	maxBatch = 256
	// maxFillWait is how long after one batch is answered the next may wait for more jobs.
	maxFillWait = time.Millisecond
)

type job struct {
	prefetch func(*Tx) // may be nil
	change   func(*Tx) error
	err      error
	done     chan error
}

// writer owns the write connection, and the records cached in its Tx. They are
// kept only while the head's revisions show that no other process has changed
// them, so they are never stale.
//
// A batch takes three round trips: one to lock, one for all that its jobs asked
// to prefetch and that is not cached, and one to write and commit.
type writer struct {
	*Store
	tx        *Tx
	start     audit.Head // of the running transaction
	committed audit.Head // by the last one that succeeded

	// When the last batch was answered, and how many jobs were in it or waiting then.
	answered time.Time
	load     int
}

func (w *writer) run() {
	defer close(w.stopped)
	defer func() { w.tx.session.close() }()
	for first := range w.jobs {
		batch := []*job{first}
		for len(batch) > 0 {
			batch = w.attempt(batch)
		}
	}
}

// attempt commits the batch. If a job fails half-way, it answers that one and
// returns the others, to be run again.
func (w *writer) attempt(batch []*job) (again []*job) {
	ctx, cancel := w.bounded(context.Background())
	defer cancel()
	tx := w.tx
	batch = w.fill(batch) // without the lock, which other processes need too
	w.lock(ctx)
	for len(batch) < maxBatch && len(w.jobs) > 0 {
		batch = append(batch, <-w.jobs)
	}
	_ = tx.run(func(tx *Tx) error { // a failure stays in tx.err
		prefetchFor(tx, batch)
		return nil
	})
	for i := 0; tx.err == nil && i < len(batch); i++ {
		j, before := batch[i], tx.writes
		j.err = tx.run(j.change)
		if j.err != nil && (tx.writes != before || tx.err != nil) {
			w.rollBack()
			j.done <- j.err
			return append(batch[:i], batch[i+1:]...)
		}
	}
	w.commit()
	w.answered, w.load = time.Now(), len(batch)+len(w.jobs)
	for _, j := range batch {
		if tx.err != nil {
			j.err = unavailable(tx.err)
		}
		j.done <- j.err
	}
	return nil
}

// fill waits briefly until the batch has half of the load. Then one half of the callers is served while the other half
// commits. Uneven batches take turns otherwise: a small one wastes a commit, and during a large one the other cores
// have nothing to do.
func (w *writer) fill(batch []*job) []*job {
	timeUp := time.After(time.Until(w.answered.Add(maxFillWait)))
	for len(batch) < min(w.load/2, maxBatch) {
		select {
		case next, open := <-w.jobs:
			if !open {
				return batch
			}
			batch = append(batch, next)
		case <-timeUp:
			return batch
		}
	}
	return batch
}

func prefetchFor(tx *Tx, batch []*job) {
	var asked bool
	for _, j := range batch {
		if j.prefetch != nil {
			j.prefetch(tx)
			asked = true
		}
	}
	if asked {
		tx.fetch()
	}
}

// lock starts a transaction, and drops what is stale.
func (w *writer) lock(ctx context.Context) {
	tx := w.tx
	conn, revision, controlRevision := tx.session.conn, tx.revision, tx.controlRevision
	w.begin(ctx, tx, w.dialect.beginWrite)
	reconnected := tx.session.conn != conn // perhaps to a database that was restored
	controlsChanged := tx.controlRevision != controlRevision || reconnected
	for _, table := range tx.tables {
		table.trim(tx.revision != revision, controlsChanged)
	}
	if reconnected || tx.revision < revision { // a pooler can hide a failover
		tx.Journals.distrust()
	}
	clear(tx.keyHolders)
	if controlsChanged {
		tx.tail = tail{}
	}
	if tx.err != nil {
		return
	}
	w.start = tx.head
	if reconnected || tx.head.Seq <= w.committed.Seq {
		tx.haltUnlessItHolds(w.committed)
	}
}

func (w *writer) commit() {
	tx := w.tx
	// The record's time goes on from the last reading that was stored, so one that is ahead is stored often.
	if tx.writes > 0 || tx.AheadOfClock() > time.Second {
		for _, table := range tx.tables {
			table.flush()
		}
		tx.flushLog()
		tx.revision++
		if tx.controlChanged {
			tx.controlRevision, tx.controlChanged = tx.revision, false
		}
		tx.exec("UPDATE head SET revision = $1, control_revision = $2, seq = $3, hash = $4, at = $5, clock = $6",
			tx.revision, tx.controlRevision, tx.head.Seq, tx.head.Hash, tx.reading.record, tx.reading.clock)
	}
	tx.commit()
	if tx.err != nil {
		w.rollBack()
		return
	}
	w.committed = tx.head
	if file := w.headFile.Load(); file != nil && tx.writes > 0 {
		_, _ = file.WriteAt(headLine(tx.head), 0) // the commit stands, and a file that is behind does no harm
	}
}

// rollBack drops the connection and the cache. The filters take long to
// fill, so they are kept, as far as they were committed.
func (w *writer) rollBack() {
	filters := w.tx.keyFilters
	if filters.through.Seq > w.start.Seq {
		filters.through = w.start
	}
	w.tx.session.close()
	w.tx = newTx(w.tx.session)
	w.tx.keyFilters = filters
}
