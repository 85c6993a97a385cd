package store

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
)

// Append adds an entry to the chain, stamped with the store's clock, and returns its number.
func (tx *Tx) Append(entry audit.Entry) int64 {
	tx.noteWrite()
	entry.At = tx.Now
	record, err := audit.Seal(tx.head, &entry)
	tx.fail(err)
	list, head := termsOf(&entry), audit.Head{Seq: record.Seq, Hash: record.Hash}
	tx.index(record.Seq, list)
	tx.keyFilters.follow(tx.head, head, list)
	tx.unwritten = append(tx.unwritten, record.Seq, tx.Now.UnixMicro(), list.bytes(), record.Hash, record.Body,
		record.Personal)
	tx.head = head
	if entry.Kind == audit.Denied || entry.Personal.ReplayKey != "" {
		tx.recorded = [2]string{entry.Intent, entry.Personal.ReplayKey}
	}
	return record.Seq
}

// flushLog writes the entries that were appended. It comes before any other use of the table.
func (tx *Tx) flushLog() {
	tx.insert("audit", 6, tx.unwritten, "")
	tx.unwritten = nil
}

// Head is the end of the chain.
func (tx *Tx) Head() audit.Head { return tx.head }

// A Filter selects audit entries. Each field is served by an index.
type Filter struct {
	Kind        audit.Kind `json:"kind,omitzero"`
	Tool        string     `json:"tool,omitzero"`
	Correlation string     `json:"correlation_id,omitzero"`
	Member      string     `json:"member,omitzero"`
	Since       time.Time  `json:"since,omitzero"`
	Until       time.Time  `json:"until,omitzero"`
	// After and Before are entry numbers, for paging.
	After  int64 `json:"after,omitzero"`
	Before int64 `json:"before,omitzero"`
	Newest bool  `json:"newest_first,omitzero"`
	Limit  int   `json:"limit,omitzero"`
}

// terms puts the most selective first.
func (f Filter) terms() terms {
	list := terms{}.with(byCorrelation, f.Correlation).with(byMember, f.Member)
	if f.Kind != "" && f.Tool != "" {
		return append(list, kindAndTool(f.Kind, f.Tool))
	}
	return list.with(byKind, string(f.Kind)).with(byTool, f.Tool)
}

// Records returns matching entries as they are stored.
func (tx *Tx) Records(f Filter) []audit.Record {
	records := []audit.Record{}
	for _, row := range tx.search(f.terms(), f) {
		records = append(records, row.Record)
	}
	return records
}

// Entries returns matching entries, decoded.
func (tx *Tx) Entries(f Filter) []audit.Entry { return tx.entries(f.terms(), f) }

func (tx *Tx) entries(wanted terms, f Filter) []audit.Entry {
	entries := []audit.Entry{}
	for _, row := range tx.search(wanted, f) {
		entry, err := row.Entry()
		tx.fail(err)
		entries = append(entries, entry)
	}
	return entries
}

// CheckedRecords is [Tx.Records], up to the first entry that a search would not
// find. Changing the index would hide an entry from every trace.
func (tx *Tx) CheckedRecords(f Filter) (records []audit.Record, mismatch error) {
	var indexed terms
	var block int64 // whose terms those are
	for i, row := range tx.search(f.terms(), f) {
		records = append(records, row.Record)
		if i == 0 || blockOf(row.Seq) != block {
			block, indexed = blockOf(row.Seq), indexed[:0]
			tx.queueBuckets("block = $1 ORDER BY bucket", []any{block}, func(_ int64, postings terms) {
				indexed = append(indexed, postings...)
			})
			tx.send()
		}
		entry, err := row.Entry()
		wanted := termsOf(&entry)
		unlisted := func(t term) bool { return block < tx.tailBlock() && !has(indexed, t.at(row.Seq)) }
		if err != nil || row.at != entry.At.UnixMicro() || !row.terms.containsAll(wanted) ||
			slices.ContainsFunc(wanted, unlisted) {
			return records, fmt.Errorf("the search terms of entry %d were changed", row.Seq)
		}
	}
	return records, nil
}

type logRow struct {
	audit.Record
	at    int64
	terms terms
}

// search returns the entries within the filter's bounds that have all the terms.
func (tx *Tx) search(wanted terms, f Filter) (found []logRow) {
	tx.flushLog()
	f.After = max(f.After, 0)
	if !f.Since.IsZero() {
		f.After = max(f.After, tx.LastBefore(f.Since))
	}
	if f.Before == 0 {
		f.Before = 1 << 62
	}
	if !f.Until.IsZero() {
		f.Before = min(f.Before, tx.LastBefore(f.Until)+1)
	}
	order := " ORDER BY seq"
	if f.Newest {
		order += " DESC"
	}
	read := func(where string, args ...any) {
		var row logRow
		var data []byte
		tx.rows("SELECT seq, at, terms, hash, body, personal FROM audit WHERE "+where, args,
			[]any{&row.Seq, &row.at, &data, &row.Hash, &row.Body, &row.Personal}, func() {
				row.terms = terms{}.appendBytes(data)
				if len(found) < f.Limit && row.terms.containsAll(wanted) {
					found = append(found, row)
				}
			})
	}
	switch {
	case f.Limit <= 0 || f.After >= tx.head.Seq && len(wanted) > 0:
	case len(wanted) == 0:
		read("seq > $1 AND seq < $2"+order+" LIMIT $3", f.After, f.Before, f.Limit)
	default:
		for few := range tx.candidates(wanted, f.After, min(f.Before, tx.head.Seq+1), f.Newest) {
			read("seq"+inList+order, padded(few)...)
			if len(found) == f.Limit {
				break
			}
		}
	}
	return found
}

// LastBefore is the number of the last entry older than a time. Time only
// grows along the chain, so a binary search does the work of an index.
func (tx *Tx) LastBefore(limit time.Time) int64 {
	tx.flushLog()
	return int64(sort.Search(int(tx.Head().Seq), func(i int) bool {
		var at int64
		return tx.row("SELECT at FROM audit WHERE seq = $1", []any{i + 1}, &at) && at >= limit.UnixMicro()
	}))
}

// ErasePersonal removes an entry's personal data, and all that leads from its
// member to it. The hash of its replay key stays.
func (tx *Tx) ErasePersonal(entry audit.Entry) {
	if entry.Erased {
		return
	}
	tx.flushLog()
	member := byMember.term(entry.Subject())
	kept := slices.DeleteFunc(termsOf(&entry), func(t term) bool { return t == member })
	tx.exec("UPDATE audit SET personal = '', terms = $2 WHERE seq = $1", entry.Seq, kept.bytes())
	tx.unindex(entry.Seq, member)
	tx.exec("DELETE FROM sightings WHERE member = $1 AND seq = $2", entry.Subject(), entry.Seq)
	tx.controlChanged = true
}

// DeleteThrough drops the start of the chain, and frees the replay keys in it.
func (tx *Tx) DeleteThrough(seq int64) {
	tx.flushLog()
	tx.exec("DELETE FROM audit WHERE seq <= $1", seq)
	tx.exec("DELETE FROM audit_index WHERE block < $1", blockOf(seq+1))
}
