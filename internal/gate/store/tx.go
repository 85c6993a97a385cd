package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"runtime/debug"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/identity"
)

// A Tx is one transaction. Its methods return no errors: after the first
// failure they do nothing, and Update or View reports that failure in place of
// whatever the function concluded.
//
// Statements are queued, and sent together when a result is needed.
type Tx struct {
	Now   time.Time // the store's clock, fixed for the transaction
	Began time.Time // this process's clock, no later than when Now was read

	Keys       *Table[identity.Key]
	Breakers   *Table[Flag] // by scope; only tripped ones
	Quarantine *Table[Flag] // by provenance ID
	Holds      *Table[Flag] // by subject
	Counters   *Table[Usage]
	Locks      *Table[Lock]
	Alerts     *Table[AlertGroup]
	Outbox     *Table[Delivery] // alerts
	Notices    *Table[Delivery] // settlements, apart so that a slow host delays no alert
	Logins     *Table[Login]
	Tallies    *Table[Tally]  // by hour
	Marks      *Table[string] // checkpoints, cursors and the like

	QuarantinedTexts *Table[[]string] // provenance IDs, by a hash of their text
	Submissions      *Table[Submission]

	Conversations *Table[flow.Conversation]
	Transcripts   *Table[flow.Transcript]
	Journals      *Journals

	intents    *Table[Intent]
	keyHolders map[string]string // the ID of the row that has each replay key, or "" for none
	wantedKeys []string

	ctx      context.Context
	session  *session
	queued   []statement
	encoded  bytes.Buffer // reused for each record
	readOnly bool
	writes   int
	err      error

	head    audit.Head
	reading clockReading
	// Each commit raises revision. One that changes a control table or erases an entry raises controlRevision too.
	revision, controlRevision int64
	controlChanged            bool
	tables                    []cache

	unwritten  []any     // rows of the log, end to end
	recorded   [2]string // the ID and replay key of the last intent that was recorded
	tail       tail
	keyFilters *keyFilters
}

func newTx(on *session) *Tx {
	tx := &Tx{session: on, keyHolders: map[string]string{}, keyFilters: new(keyFilters)}
	tx.intents = newIntents(tx)
	tx.Keys = newControlTable[identity.Key](tx, "gate_keys")
	tx.Breakers = newControlTable[Flag](tx, "breakers")
	tx.Quarantine = newControlTable[Flag](tx, "quarantine")
	tx.Holds = newControlTable[Flag](tx, "holds")
	tx.Counters = newTable(tx, "counters", func(u *Usage) time.Time { return u.Expires })
	tx.Locks = newTable(tx, "locks", func(l *Lock) time.Time { return l.Expires })
	tx.Alerts = newTable(tx, "alerts", (*AlertGroup).due)
	tx.Outbox = newTable(tx, "outbox", func(d *Delivery) time.Time { return d.Due })
	tx.Notices = newTable(tx, "notices", tx.Outbox.due)
	tx.Logins = newTable(tx, "logins", func(l *Login) time.Time { return l.Expires })
	tx.Tallies = newTable(tx, "tallies", func(t *Tally) time.Time { return t.Expires })
	tx.Submissions = newTable(tx, "submissions", func(s *Submission) time.Time { return s.Expires })
	tx.QuarantinedTexts = newControlTable[[]string](tx, "quarantined_texts")
	tx.Conversations = newTable[flow.Conversation](tx, "conversations", nil)
	tx.Transcripts = newTable(tx, "transcripts", func(t *flow.Transcript) time.Time { return t.Expires })
	tx.Journals = newJournals(tx)
	tx.Marks = newControlTable[string](tx, "marks")
	return tx
}

func (tx *Tx) run(f func(*Tx) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			tx.fail(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
		if tx.err != nil {
			err = unavailable(tx.err)
		}
	}()
	if tx.err != nil {
		return tx.err
	}
	return f(tx)
}

func (tx *Tx) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

func (tx *Tx) noteWrite() {
	tx.writes++
	if tx.readOnly {
		tx.fail(errors.New("a write in a view"))
	}
}

// start begins a transaction with these statements.
func (tx *Tx) start(ctx context.Context, statements []statement) {
	tx.ctx, tx.writes, tx.queued = ctx, 0, tx.queued[:0]
	tx.err = tx.session.begin(ctx, statements)
}

// exec queues a write. Its arguments must stay as they are until it is sent.
func (tx *Tx) exec(query string, args ...any) {
	tx.noteWrite()
	tx.queue(statement{sql: query, args: args})
}

func (tx *Tx) queue(s statement) { tx.queued = append(tx.queued, s) }

// send runs the statements that are queued.
func (tx *Tx) send() {
	if tx.err == nil && len(tx.queued) > 0 {
		tx.fail(tx.session.conn.run(tx.ctx, tx.queued))
	}
	clear(tx.queued)
	tx.queued = tx.queued[:0]
}

// fetch reads all that was asked for by a Prefetch, in one round trip.
func (tx *Tx) fetch() {
	for _, table := range tx.tables {
		table.queueWanted()
	}
	if len(tx.wantedKeys) > 0 {
		tx.queueKeyHolders()
		tx.keyFilters.catchUp(tx)
	}
	tx.send()
}

func (tx *Tx) commit() {
	tx.queue(statement{sql: "COMMIT"})
	tx.send()
}

// maxListed bounds the rows or IDs in one statement.
const maxListed = 64

// insert writes rows, whose values are given end to end, in few statements.
// Each takes a power of two of them, so that there are few to prepare.
func (tx *Tx) insert(into string, width int, values []any, onConflict string) {
	for len(values) > 0 {
		count := width << (bits.Len(uint(min(len(values)/width, maxListed))) - 1)
		shape := listShape{"INSERT INTO " + into + " VALUES", width, count, onConflict}
		tx.queue(statement{sql: tx.session.listStatement(shape), args: values[:count]})
		values = values[count:]
	}
}

// queueRows is [Tx.rows] for when the statements are next sent.
func (tx *Tx) queueRows(query string, args, into []any, each func()) {
	tx.queue(statement{sql: query, args: args, read: func(rows resultRows) error {
		for tx.err == nil && rows.Next() {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			each()
		}
		return tx.err
	}})
}

// rows scans each row into the destinations, then calls each, which must not use the database.
func (tx *Tx) rows(query string, args, into []any, each func()) {
	tx.queueRows(query, args, into, each)
	tx.send()
}

func (tx *Tx) row(query string, args []any, into ...any) (found bool) {
	tx.rows(query, args, into, func() { found = true })
	return found
}

func (tx *Tx) encode(value any) string {
	tx.encoded.Reset()
	tx.fail(json.MarshalWrite(&tx.encoded, value, jsontext.AllowInvalidUTF8(true)))
	return tx.encoded.String()
}

func decode[T any](tx *Tx, version int, data []byte) (value T) {
	tx.checkVersion(version)
	tx.fail(json.Unmarshal(data, &value))
	return value
}

// recordVersion is the format of every record but audit entries.
const recordVersion = 1

func (tx *Tx) checkVersion(version int) {
	if version != recordVersion {
		tx.fail(fmt.Errorf("a record has version %d, and this build reads %d", version, recordVersion))
	}
}

// microsOrNull keeps zero times out of the partial indexes.
func microsOrNull(at time.Time) any {
	if at.IsZero() {
		return nil
	}
	return at.UnixMicro()
}
