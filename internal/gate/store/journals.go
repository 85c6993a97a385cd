package store

import (
	"maps"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/flow"
)

const (
	maxIndexBytes = 256 << 20 // of all the indexes that a process keeps
	// An index is dropped after this long, and with it whatever has expired. If it is in use it is read again.
	indexLifetime = time.Hour
	// A record's number is its commit's revision times this, and a little more, so no journal has a number twice.
	recordsPerCommit = 1 << 20
)

// Journals hold the memory behind flow rules, as records that are only appended or deleted.
//
// The writer keeps an index of each journal that it has used. Once another process has committed, an index is not
// used until the database has shown that its last record is still there, and has given those that follow. Whatever
// deletes a record that has not expired deletes the last one too, and the journal is then read from its start.
type Journals struct {
	tx        *Tx
	cached    map[string]*journal
	size      int // of the indexes
	round     int // it rises when another process has committed
	swept     time.Time
	wanted    []flow.SessionID
	unwritten []any // rows, end to end
}

type journal struct {
	index flow.Index
	last  int64 // the number of its last record, or 0
	round int   // in which it was known to be whole
	since time.Time
}

func newJournals(tx *Tx) *Journals {
	j := &Journals{tx: tx, cached: map[string]*journal{}, round: 1}
	tx.tables = append(tx.tables, j)
	return j
}

// Prefetch says that a session's memory is about to be used, so that a batch reads all its journals at once.
func (j *Journals) Prefetch(session flow.SessionID) {
	j.tx.Conversations.Prefetch(string(session))
	j.wanted = append(j.wanted, session)
}

// Index has all of a journal's records.
func (j *Journals) Index(name string) *flow.Index { return &j.current(name).index }

// Append adds a record to a journal.
func (j *Journals) Append(name string, record flow.Record) {
	j.tx.noteWrite()
	to := j.current(name)
	j.add(to, max(to.last, j.tx.revision*recordsPerCommit)+1, record)
	var due time.Time
	if record.Until != 0 {
		due = time.Unix(record.Until, 0)
	}
	j.unwritten = append(j.unwritten, name, to.last, recordVersion, microsOrNull(due), j.tx.encode(record))
}

// Fold leaves only remnants of the marks in a member's journal.
func (j *Journals) Fold(name string) {
	folded, changed := j.Index(name).Folded()
	if changed {
		j.flush()
		j.tx.exec("DELETE FROM journals WHERE journal = $1", name)
		j.restart(name).round = j.round
		j.Append(name, folded)
	}
}

// AnyExpired reports whether there is work for [Journals.DropExpired].
func (j *Journals) AnyExpired() bool { return j.any("due <= $1", j.tx.Now.UnixMicro()) }

// DropExpired deletes some of the records that have expired.
func (j *Journals) DropExpired(limit int) { j.delete("due <= $2", limit, j.tx.Now.UnixMicro()) }

// dropBelow deletes some records of the journals whose names are longer than the prefix.
func (j *Journals) dropBelow(prefix string, limit int) (more bool) {
	const afterEveryName = "~"
	j.delete("journal > $2 AND journal < $3", limit, prefix, prefix+afterEveryName)
	j.uncache(func(name string, _ *journal) bool { return strings.HasPrefix(name, prefix) })
	return j.any("journal > $1 AND journal < $2", prefix, prefix+afterEveryName)
}

func (j *Journals) any(where string, args ...any) bool {
	return j.tx.row("SELECT 1 FROM journals WHERE "+where+" LIMIT 1", args, new(int))
}

func (j *Journals) delete(where string, limit int, args ...any) {
	j.flush()
	j.tx.exec("DELETE FROM journals WHERE (journal, seq) IN (SELECT journal, seq FROM journals WHERE "+where+
		" LIMIT $1)", append([]any{limit}, args...)...)
}

func (j *Journals) isCurrent(name string) bool {
	known := j.cached[name]
	return known != nil && known.round == j.round
}

func (j *Journals) current(name string) *journal {
	if j.isCurrent(name) {
		return j.cached[name]
	}
	names := []string{name}
	for _, session := range j.wanted {
		conversation, _ := j.tx.Conversations.Get(string(session))
		names = append(names, session.MemberJournal(), session.Journal(conversation.Context))
		j.tx.Transcripts.Prefetch(session.Journal(conversation.Context))
	}
	j.wanted = j.wanted[:0]
	slices.Sort(names)
	stale := slices.DeleteFunc(slices.Compact(names), j.isCurrent)
	j.catchUp(j.catchUp(stale))
	return j.cached[name]
}

// catchUp reads the records that the journals' indexes lack, in one round trip. It empties the index of each
// journal that has lost its last record, and returns their names.
func (j *Journals) catchUp(names []string) (emptied []string) {
	if len(names) == 0 {
		return nil
	}
	for few := range slices.Chunk(names, maxListed) {
		j.queueFromLast(few)
	}
	j.tx.fetch()
	for _, name := range names {
		if !j.isCurrent(name) {
			j.restart(name)
			emptied = append(emptied, name)
		}
	}
	return emptied
}

// selectFromLast reads journals from one record on, whose own data is known already.
const (
	selectFromLast = `SELECT journal, seq, version, CASE WHEN seq > CAST(column2 AS BIGINT) THEN data ELSE '' END
		FROM (VALUES`
	selectFromLastEnd = `) AS known CROSS JOIN journals
		WHERE journal = column1 AND seq >= CAST(column2 AS BIGINT) ORDER BY seq`
)

func (j *Journals) queueFromLast(names []string) {
	const width = 2
	args := make([]any, width<<bits.Len(uint(len(names)-1))) // as in [Table.queueWhereIn]
	for i, name := range names {
		known := j.cached[name]
		if known == nil {
			known = j.restart(name)
		}
		if known.last == 0 {
			known.round = j.round
		}
		args[width*i], args[width*i+1] = name, known.last
	}
	var name string
	var seq int64
	var version int
	var data []byte
	query := j.tx.session.listStatement(listShape{selectFromLast, width, len(args), selectFromLastEnd})
	j.tx.queueRows(query, args, []any{&name, &seq, &version, &data}, func() {
		switch known := j.cached[name]; {
		case seq == known.last:
			known.round = j.round
		case known.round == j.round:
			j.add(known, seq, decode[flow.Record](j.tx, version, data))
		}
	})
}

func (j *Journals) add(to *journal, seq int64, record flow.Record) {
	j.size -= to.index.Size()
	to.index.Add(record)
	j.size += to.index.Size()
	to.last = seq
}

// restart gives a journal an empty index.
func (j *Journals) restart(name string) *journal {
	if old := j.cached[name]; old != nil {
		j.size -= old.index.Size()
	}
	empty := &journal{since: j.tx.Now}
	j.cached[name] = empty
	j.size += empty.index.Size()
	return empty
}

// uncache drops indexes, in random order.
func (j *Journals) uncache(unwanted func(string, *journal) bool) {
	maps.DeleteFunc(j.cached, func(name string, known *journal) bool {
		drop := unwanted(name, known)
		if drop {
			j.size -= known.index.Size()
		}
		return drop
	})
}

// distrust is for a new connection, perhaps to a database that was restored and will use numbers again.
func (j *Journals) distrust() { j.cached, j.size = map[string]*journal{}, 0 }

func (j *Journals) tableName() string { return "journals" }
func (j *Journals) queueWanted()      {} // their names come from the conversations, so they wait for [Journals.current]

func (j *Journals) flush() {
	j.tx.insert("journals", 5, j.unwritten, "")
	j.unwritten = nil
}

func (j *Journals) trim(changed, controlsChanged bool) {
	j.wanted = j.wanted[:0]
	if changed || controlsChanged {
		j.round++
	}
	if j.size > maxIndexBytes || j.tx.Now.Sub(j.swept) > time.Minute {
		j.swept = j.tx.Now
		j.uncache(func(_ string, known *journal) bool {
			return j.size > maxIndexBytes/10*9 || j.tx.Now.Sub(known.since) > indexLifetime
		})
	}
}
