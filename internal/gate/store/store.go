// Package store keeps the gate's state. It holds no rules.
//
// Writers take turns, across processes too, because the audit chain has one
// head. So a function passed to [Store.Update] sees a state that nothing else
// changes, and needs no other locking. Updates that wait together share one
// fully synced commit.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// ErrUnavailable wraps every failure of the database. After it, an update may
// or may not have been committed.
var ErrUnavailable = errors.New("the store is unavailable")

var (
	errClosed = errors.New("it is closed")
	errNoHead = errors.New("the table head is empty")
)

// A Store is one process's handle on a database.
type Store struct {
	dialect  *dialect
	clock    func() time.Time        // nil unless injected
	headFile atomic.Pointer[os.File] // nil until [Store.RememberHeadIn]

	closing sync.RWMutex
	closed  bool
	jobs    chan *job
	stopped chan struct{}
	readers chan *session // the ones that are free
}

// maxReaders bounds the views that run at once.
const maxReaders = 5

// Open creates or migrates the database at a location, which is a PostgreSQL URL
// or a SQLite file's path. A clock, for tests and scenarios, replaces the real
// one; it may be nil.
func Open(ctx context.Context, location string, clock func() time.Time) (*Store, error) {
	dialect, err := dialectOf(location)
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	s := &Store{
		dialect: dialect,
		clock:   clock,
		jobs:    make(chan *job, maxBatch),
		stopped: make(chan struct{}),
		readers: make(chan *session, maxReaders),
	}
	if err := s.migrate(ctx); err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	for range maxReaders {
		s.readers <- s.newSession()
	}
	go (&writer{Store: s, tx: newTx(s.newSession())}).run()
	return s, nil
}

// Close finishes the updates that are waiting, and the views that are running.
func (s *Store) Close() error {
	s.closing.Lock()
	defer s.closing.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	close(s.jobs)
	<-s.stopped
	for range maxReaders {
		(<-s.readers).close()
	}
	close(s.readers)
	if file := s.headFile.Load(); file != nil {
		return file.Close()
	}
	return nil
}

// Now is this process's clock. Decisions use [Tx.Now].
func (s *Store) Now() time.Time {
	if s.clock != nil {
		return s.clock()
	}
	return time.Now()
}

// Update runs change atomically, and returns nil once it is durable. Change may
// be run again if another in its batch fails, so it must only use tx and assign
// its results. Cancelling ctx does not abandon an update that is in the queue.
func (s *Store) Update(ctx context.Context, change func(tx *Tx) error) error {
	return s.UpdateWith(ctx, nil, change)
}

// UpdateWith is [Store.Update] for a change that is made often. Prefetch names
// the records that it will read, so that a whole batch reads them at once.
func (s *Store) UpdateWith(ctx context.Context, prefetch func(tx *Tx), change func(tx *Tx) error) error {
	j := &job{prefetch: prefetch, change: change, done: make(chan error, 1)}
	if err := s.enqueue(ctx, j); err != nil {
		return unavailable(err)
	}
	return <-j.done
}

func (s *Store) enqueue(ctx context.Context, j *job) error {
	s.closing.RLock()
	defer s.closing.RUnlock()
	if s.closed {
		return errClosed
	}
	select {
	case s.jobs <- j:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// View runs read on a snapshot, without holding up writers.
func (s *Store) View(ctx context.Context, read func(tx *Tx) error) error {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	return s.view(ctx, read)
}

func (s *Store) view(ctx context.Context, read func(tx *Tx) error) error {
	var reader *session
	select {
	case reader = <-s.readers:
	case <-ctx.Done():
	}
	if reader == nil {
		return unavailable(cmp.Or(ctx.Err(), errClosed))
	}
	defer func() { s.readers <- reader }()
	tx := newTx(reader)
	tx.readOnly = true
	s.begin(ctx, tx, s.dialect.beginRead)
	if reader.lastTail.through <= tx.head.Seq {
		tx.tail = reader.lastTail
	}
	err := tx.run(read)
	reader.lastTail = tx.tail
	tx.commit()
	if tx.err != nil {
		reader.close()
	}
	return err
}

// bounded keeps a database that has gone silent from holding a transaction for ever.
func (s *Store) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.dialect.timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, s.dialect.timeout)
}

// begin starts a transaction, and reads the head and the time.
func (s *Store) begin(ctx context.Context, tx *Tx, opening []statement) {
	var moved, clock int64
	var last clockReading
	readHead := statement{
		sql: "SELECT moved, revision, control_revision, seq, hash, at, clock, " + s.dialect.clock + " FROM head",
		read: func(rows resultRows) error {
			if !rows.Next() {
				return errNoHead
			}
			return rows.Scan(&moved, &tx.revision, &tx.controlRevision, &tx.head.Seq, &tx.head.Hash,
				&last.record, &last.clock, &clock)
		},
	}
	tx.Began = s.Now()
	tx.start(ctx, append(slices.Clip(opening), readHead))
	if moved != 0 {
		tx.fail(ErrMoved)
	}
	if clock == 0 || s.clock != nil {
		clock = s.Now().UnixMicro()
	}
	tx.reading = last.next(clock)
	tx.Now = time.UnixMicro(tx.reading.record).UTC()
}

// scrubPatience outlasts a checkpoint, for which SQLite does not wait by itself.
const scrubPatience = 2 * time.Second

// Scrub removes the copies of erased data that the database keeps for recovery.
func (s *Store) Scrub(ctx context.Context) error {
	var scrub statement
	err := s.View(ctx, func(tx *Tx) error {
		scrub = s.dialect.scrub(tx)
		return nil
	})
	if err != nil {
		return err
	}
	own := s.newSession()
	defer own.close()
	for giveUp := time.Now().Add(scrubPatience); ; time.Sleep(scrubPatience / 100) {
		err := own.begin(ctx, []statement{scrub}) // it cannot run in a transaction
		if !errors.Is(err, ErrWALInUse) || time.Now().After(giveUp) {
			return unavailable(err)
		}
	}
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
