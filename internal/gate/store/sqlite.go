package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
)

// Scratch goes before a SQLite file's path, and marks a database that will be thrown away, so commits are not synced.
const Scratch = "scratch:"

func sqliteDialect(location string) (*dialect, error) {
	synchronous := "synchronous(FULL)"
	if path, scratch := strings.CutPrefix(location, Scratch); scratch && filepath.IsAbs(path) {
		location, synchronous = path, "synchronous(OFF)"
	}
	// SQLite gives its side files the mode of this one.
	file, err := os.OpenFile(location, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !os.IsExist(err) {
		return nil, err
	}
	_, _ = sqlite.Fdatasync(true) // as durable as fsync, and quicker where it exists
	settings := url.Values{"_pragma": {
		"busy_timeout(10000)", synchronous, "fullfsync(ON)",
		"secure_delete(ON)", "cache_size(-16000)", "temp_store(MEMORY)",
		"wal_autocheckpoint(2000)", // the writer waits for each checkpoint, so they are kept short
		"page_size(8192)",          // of a new database; each page of a commit costs two system calls
	}}
	settings.Set("_journal_mode", "WAL") // the driver sets it after the others, and it fixes the page size
	source := "file:" + (&url.URL{Path: filepath.ToSlash(location)}).EscapedPath() + "?" + settings.Encode()
	return &dialect{
		connect:        func(ctx context.Context) (connection, error) { return connectSQLite(ctx, source) },
		beginRead:      []statement{{sql: "BEGIN"}},
		beginWrite:     []statement{{sql: "BEGIN IMMEDIATE"}},
		beginMigration: []statement{{sql: "BEGIN IMMEDIATE"}},
		types: strings.NewReplacer(
			"{rowid}", "INTEGER", "{id}", "TEXT", "{bytes}", "BLOB", "{clustered}", "WITHOUT ROWID"),
		placeholder: func(int) string { return "?" }, // the driver takes quadratic time over numbered ones
		hasTable:    "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = $1",
		clock:       "0",
		scrub:       emptyWAL,
	}, nil
}

// ErrWALInUse is why [Store.Scrub] fails on SQLite while a backup or another long read runs.
var ErrWALInUse = errors.New("a backup or another long read keeps erased data in the write-ahead log")

// emptyWAL reads the checkpoint's row, since one that could not finish is no error to SQLite.
func emptyWAL(*Tx) statement {
	return statement{sql: "PRAGMA wal_checkpoint(TRUNCATE)", read: func(rows resultRows) error {
		var busy, pages, copied int
		rows.Next()
		if err := rows.Scan(&busy, &pages, &copied); err != nil {
			return err
		}
		if busy != 0 {
			return ErrWALInUse
		}
		return nil
	}}
}

type sqliteConnection struct {
	db       *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func connectSQLite(ctx context.Context, source string) (connection, error) {
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &sqliteConnection{db: db, conn: conn, prepared: map[string]*sql.Stmt{}}, nil
}

func (c *sqliteConnection) run(ctx context.Context, statements []statement) error {
	for _, s := range statements {
		if err := c.runOne(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (c *sqliteConnection) runOne(ctx context.Context, s statement) (err error) {
	prepared := c.prepared[s.sql]
	if prepared == nil {
		prepared, err = c.conn.PrepareContext(ctx, s.sql)
		if err != nil {
			return err
		}
		c.prepared[s.sql] = prepared
	}
	if s.read == nil {
		_, err = prepared.ExecContext(ctx, s.args...)
		return err
	}
	rows, err := prepared.QueryContext(ctx, s.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	err = s.read(rows)
	return cmp.Or(rows.Err(), err)
}

func (c *sqliteConnection) close() {
	for _, prepared := range c.prepared {
		prepared.Close()
	}
	c.conn.Close()
	c.db.Close()
}
