package store

import (
	"context"
	"strings"
	"time"
)

// A dialect is everything that differs between databases. All other SQL, with
// its $1 placeholders, is written once.
type dialect struct {
	connect func(context.Context) (connection, error)

	// Each of these starts a transaction.
	beginRead      []statement // it sees one snapshot
	beginWrite     []statement // it keeps other writers out until it ends
	beginMigration []statement // it keeps other migrations out, and needs no table

	types       *strings.Replacer   // for the words in braces in migrations
	placeholder func(n int) string  // the nth of a long list
	hasTable    string              // selects a row if the table $1 exists
	clock       string              // the database's time in Unix microseconds, or 0 to use the process's
	scrub       func(*Tx) statement // makes the statement that removes the last copies of erased data
	timeout     time.Duration       // how long a transaction may take over a network; 0 for no limit
}

// dialectOf reads a location: a PostgreSQL URL, or a SQLite file's path.
func dialectOf(location string) (*dialect, error) {
	if IsPostgres(location) {
		return postgresDialect(location)
	}
	return sqliteDialect(location)
}
