package store

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
)

// ErrMoved is the answer of a database that [Store.MoveTo] has retired.
var ErrMoved = errors.New("this database was moved to PostgreSQL")

// CopyTo copies one snapshot into a store that has never been used, all or
// nothing. Writers go on meanwhile. It returns the number of rows.
func (s *Store) CopyTo(ctx context.Context, to *Store) (rows int64, _ error) {
	if err := s.View(ctx, func(*Tx) error { return nil }); err != nil {
		return 0, err // a retired database would give a stale copy
	}
	return s.copyTo(ctx, to, func(bool) error { return nil })
}

// MoveTo is [Store.CopyTo], but first retires this database, for every process
// that has it open. So nothing is written after the snapshot, and no budget can
// be spent in both. A move that was cut off can be run again.
func (s *Store) MoveTo(ctx context.Context, to *Store) (rows int64, _ error) {
	return s.copyTo(ctx, to, func(retire bool) error {
		var moved int
		if retire {
			moved = 1
		}
		tx := newTx(s.newSession())
		defer tx.session.close()
		tx.start(context.WithoutCancel(ctx), s.dialect.beginWrite)
		tx.exec("UPDATE head SET moved = $1 WHERE moved <> $1", moved)
		tx.commit()
		return tx.err
	})
}

func (s *Store) copyTo(ctx context.Context, to *Store, setRetired func(bool) error) (rows int64, _ error) {
	source, target := newTx(s.newSession()), newTx(to.newSession())
	defer source.session.close()
	defer target.session.close()
	lockTarget := func() {
		to.begin(ctx, target, to.dialect.beginWrite)
		if target.err == nil && target.head.Seq != 0 {
			target.fail(errors.New("the other database already holds a gate's records"))
		}
	}
	// Retiring may wait long for a busy source, and PostgreSQL ends a transaction that idles.
	lockTarget()
	target.commit()
	var wasRetired int64
	source.start(ctx, s.dialect.beginRead)
	source.row("SELECT moved FROM head", nil, &wasRetired)
	source.commit()
	if err := errors.Join(source.err, target.err); err != nil {
		return 0, err
	}
	if err := setRetired(true); err != nil {
		return 0, err
	}
	lockTarget()
	source.start(ctx, s.dialect.beginRead)
	for _, table := range source.schema() {
		rows += copyTable(source, target, table)
	}
	if err := errors.Join(source.err, target.err); err != nil {
		// An earlier move may have succeeded, so only this one's retirement is undone.
		return 0, errors.Join(err, setRetired(wasRetired != 0))
	}
	target.exec("UPDATE head SET moved = 0")
	target.commit() // after an error here the copy may exist, so the source stays retired
	return rows, target.err
}

// schema names every table.
func (tx *Tx) schema() []string {
	names := []string{"head", "audit", "audit_index", "sightings"}
	for _, table := range tx.tables {
		names = append(names, table.tableName())
	}
	return names
}

// copyTable reads what it wrote back, and compares.
func copyTable(source, target *Tx, table string) int64 {
	target.exec("DELETE FROM " + table)
	var waiting []any
	var width int
	sent := source.scan(table, func(row []any) bool {
		width, waiting = len(row), append(waiting, row...)
		if len(waiting) == maxListed*width {
			target.insert(table, width, waiting, "")
			target.send()
			waiting = waiting[:0]
		}
		return target.err == nil
	})
	target.insert(table, width, waiting, "")
	if arrived := target.scan(table, func([]any) bool { return true }); source.err == nil && arrived != sent {
		target.fail(fmt.Errorf("the copy of the table %s differs from the original", table))
	}
	return sent.rows
}

// A tableDigest sums up a table, in whatever order its rows come.
type tableDigest struct {
	rows int64
	sum  [sha256.Size]byte
}

func (tx *Tx) scan(table string, each func(row []any) (more bool)) (all tableDigest) {
	tx.queue(statement{sql: "SELECT * FROM " + table, read: func(rows resultRows) error {
		columns, err := rows.Columns()
		if err != nil {
			return err
		}
		row, into := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		var text []byte
		for more := true; more && rows.Next(); more = each(row) {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			text = fmt.Appendf(text[:0], strings.Repeat("%x\x00", len(row)), row...)
			sum := sha256.Sum256(text)
			subtle.XORBytes(all.sum[:], all.sum[:], sum[:])
			all.rows++
		}
		return nil
	}})
	tx.send()
	return all
}
