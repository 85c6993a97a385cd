package store

import (
	"errors"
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
	// Records are numbered from their commit's revision times this, so that no number is used twice.
	recordsPerCommit = 1 << 20
)

// Journals hold the memory behind flow rules. The records of all journals go to the end of one table, which is the
// cheapest place to write. Each names the one before it in its journal, and a journal's own row names its last.
//
// The writer keeps an index of each journal that it has used. An index counts only if it ends at the record that
// the journal's row names, so it is never stale. Otherwise the records that it lacks are read first.
type Journals struct {
	tx        *Tx
	ends      *Table[journalEnd]
	indexes   map[string]*journalIndex
	size      int // of the indexes
	swept     time.Time
	wanted    []flow.SessionID
	newest    int64 // the number of the last record that was appended here
	unwritten []any // rows, end to end
}

// A journalEnd is a journal's own row.
type journalEnd struct {
	Last int64 `json:"last"`
	// Due is when the last record may be deleted, in Unix seconds. No earlier one outlasts it, or it would be cut off.
	Due int64 `json:"due,omitzero"`
}

type journalIndex struct {
	flow.Index
	last  int64
	since time.Time
}

func newJournals(tx *Tx) *Journals {
	j := &Journals{tx: tx, ends: newTable[journalEnd](tx, "journals", nil), indexes: map[string]*journalIndex{}}
	tx.tables = append(tx.tables, j)
	return j
}

// Prefetch says that a session's memory is about to be used, so that a batch reads all its journals at once.
func (j *Journals) Prefetch(session flow.SessionID) {
	j.tx.Conversations.Prefetch(string(session))
	j.ends.Prefetch(session.MemberJournal())
	j.wanted = append(j.wanted, session)
}

// Index has all of a journal's records.
func (j *Journals) Index(name string) *flow.Index { return &j.current(name).Index }

// Append adds a record to a journal.
func (j *Journals) Append(name string, record flow.Record) {
	index := j.current(name)
	before, _ := j.ends.Get(name)
	j.newest = max(j.newest, j.tx.revision*recordsPerCommit) + 1
	end := journalEnd{Last: j.newest, Due: max(before.Due, record.Until)}
	var due time.Time
	if end.Due != 0 {
		due = time.Unix(end.Due, 0)
	}
	j.unwritten = append(j.unwritten,
		end.Last, name, before.Last, recordVersion, microsOrNull(due), j.tx.encode(&record))
	j.ends.Put(name, end)
	j.add(index, end.Last, record)
}

// Fold leaves only remnants of the marks in a member's journal.
func (j *Journals) Fold(name string) {
	folded, changed := j.Index(name).Folded()
	if changed {
		j.drop(name)
		j.Append(name, folded)
	}
}

func (j *Journals) drop(name string) {
	end, _ := j.ends.Get(name)
	j.flush()
	j.tx.exec(`DELETE FROM journal_records WHERE seq IN (
		WITH RECURSIVE chain (seq) AS (
			SELECT CAST($1 AS BIGINT)
			UNION ALL SELECT previous FROM chain JOIN journal_records ON journal_records.seq = chain.seq
		) SELECT seq FROM chain)`, end.Last)
	j.ends.Delete(name)
	j.restart(name)
}

// dropBelow deletes some of the journals whose names go on from a prefix.
func (j *Journals) dropBelow(prefix string) (more bool) {
	const few = 10 // since each may have thousands of records
	rows := j.ends.List(prefix, few)
	for _, row := range rows {
		if !strings.HasPrefix(row.ID, prefix) {
			return false
		}
		j.drop(row.ID)
	}
	return len(rows) == few
}

// An ExpiredRecord is one that [Journals.Delete] can take.
type ExpiredRecord struct {
	journal string
	seq     int64
}

// Expired lists records whose time has come, the oldest first.
func (j *Journals) Expired(limit int) (expired []ExpiredRecord) {
	j.flush()
	var record ExpiredRecord
	j.tx.rows("SELECT journal, seq FROM journal_records WHERE due <= $1 ORDER BY due LIMIT $2",
		[]any{j.tx.Now.UnixMicro(), limit}, []any{&record.journal, &record.seq}, func() {
			expired = append(expired, record)
			j.ends.Prefetch(record.journal)
		})
	return expired
}

// Delete removes a record, and its journal if it was the last.
func (j *Journals) Delete(record ExpiredRecord) {
	j.tx.exec("DELETE FROM journal_records WHERE seq = $1", record.seq)
	if end, _ := j.ends.Get(record.journal); end.Last == record.seq {
		j.ends.Delete(record.journal)
	}
}

func (j *Journals) current(name string) *journalIndex {
	if len(j.wanted) > 0 {
		j.catchUp(j.takeWanted())
	}
	if !j.isCurrent(name) {
		j.catchUp([]string{name})
	}
	return j.indexes[name]
}

// takeWanted names the journals of the sessions that were prefetched. That needs their conversations.
func (j *Journals) takeWanted() (names []string) {
	for _, session := range j.wanted {
		conversation, _ := j.tx.Conversations.Get(string(session))
		name := session.Journal(conversation.Context)
		j.ends.Prefetch(name)
		j.tx.Transcripts.Prefetch(name)
		names = append(names, name, session.MemberJournal())
	}
	j.wanted = j.wanted[:0]
	return names
}

func (j *Journals) isCurrent(name string) bool {
	end, _ := j.ends.Get(name)
	index := j.indexes[name]
	return index != nil && index.last == end.Last
}

// catchUp reads the records that the journals' indexes lack, in one round trip.
func (j *Journals) catchUp(names []string) {
	names = slices.DeleteFunc(names, j.isCurrent)
	slices.Sort(names)
	names = slices.Compact(names)
	var behind []any // the last record of each journal, and of its index
	for _, name := range names {
		end, _ := j.ends.Get(name)
		if index := j.indexes[name]; index == nil || index.last > end.Last {
			j.restart(name)
		}
		if end.Last != 0 {
			behind = append(behind, end.Last, j.indexes[name].last)
		}
	}
	if len(behind) == 0 {
		return
	}
	j.flush()
	const mostPairs = 16 // for more, PostgreSQL would rather scan the table
	var forked []string
	for few := range slices.Chunk(behind, 2*mostPairs) {
		j.queueChains(few, func(name string) { forked = append(forked, name) })
	}
	j.tx.send()
	for _, name := range forked {
		j.restart(name)
	}
	j.catchUp(forked)
	if slices.ContainsFunc(names, func(name string) bool { return !j.isCurrent(name) }) {
		j.tx.fail(errors.New("a journal has lost its last record"))
	}
}

// These go around a list of pairs, and read back from the first record of each pair until the second.
const (
	selectChains = `WITH RECURSIVE chain AS (
		SELECT r.*, CAST(column2 AS BIGINT) AS known FROM (VALUES`
	selectChainsEnd = `) AS pairs CROSS JOIN journal_records r WHERE r.seq = CAST(column1 AS BIGINT)
		UNION ALL SELECT r.*, known FROM chain JOIN journal_records r ON r.seq = chain.previous WHERE r.seq > known
	) SELECT journal, seq, previous, version, data FROM chain ORDER BY seq`
)

// queueChains reports each journal that goes on from before its index's last record, as after a lost commit.
// Too little of it has then been read.
func (j *Journals) queueChains(pairs []any, forked func(name string)) {
	count := 1 << bits.Len(uint(len(pairs)-1)) // as in [Table.queueWhereIn]
	pairs = append(pairs, make([]any, count-len(pairs))...)
	var name string
	var seq, previous int64
	var version int
	var data []byte
	query := j.tx.session.listStatement(listShape{selectChains, 2, count, selectChainsEnd})
	j.tx.queueRows(query, pairs, []any{&name, &seq, &previous, &version, &data}, func() {
		index := j.indexes[name]
		if previous != 0 && previous < index.last {
			forked(name)
		}
		if previous != index.last { // what the index holds has been erased or folded, or has expired
			index = j.restart(name)
		}
		j.add(index, seq, decode[flow.Record](j.tx, version, data))
	})
}

func (j *Journals) add(to *journalIndex, seq int64, record flow.Record) {
	j.size -= to.Size()
	to.Add(record)
	j.size += to.Size()
	to.last = seq
}

// restart gives a journal an empty index.
func (j *Journals) restart(name string) *journalIndex {
	if old := j.indexes[name]; old != nil {
		j.size -= old.Size()
	}
	empty := &journalIndex{since: j.tx.Now}
	j.indexes[name] = empty
	j.size += empty.Size()
	return empty
}

// distrust is for a database that may have been restored, and so will use numbers again.
func (j *Journals) distrust() { j.indexes, j.size = map[string]*journalIndex{}, 0 }

func (j *Journals) tableName() string { return "journal_records" }
func (j *Journals) queueWanted()      {} // see [Journals.takeWanted]

func (j *Journals) flush() {
	j.tx.insert(j.tableName(), 6, j.unwritten, "")
	j.unwritten = nil
}

func (j *Journals) trim(_, _ bool) {
	j.wanted, j.newest = j.wanted[:0], 0
	if j.size <= maxIndexBytes && j.tx.Now.Sub(j.swept) < time.Minute {
		return
	}
	j.swept = j.tx.Now
	maps.DeleteFunc(j.indexes, func(_ string, index *journalIndex) bool { // in random order
		drop := j.size > maxIndexBytes/10*9 || j.tx.Now.Sub(index.since) > indexLifetime
		if drop {
			j.size -= index.Size()
		}
		return drop
	})
}
