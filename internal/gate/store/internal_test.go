package store

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"
)

func TestTLSIsVerifiedBeyondLoopback(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	for url, want := range map[string]bool{
		"postgres://gate@db.example/gate":                     true,
		"postgres://gate@db.example/gate?connect_timeout=3":   true,
		"postgres://gate@127.0.0.1:5432,db.example:5432/gate": true,
		"postgres://gate@db.example/gate?sslmode=disable":     false,
		"postgres://gate@127.0.0.1/gate":                      false,
		"postgres://gate@/gate?host=/sock":                    false,
	} {
		config, err := postgresConfig(url)
		if err != nil {
			t.Fatal(url, err)
		}
		verified := config.TLSConfig != nil && !config.TLSConfig.InsecureSkipVerify
		for _, fallback := range config.Fallbacks {
			verified = verified && fallback.TLSConfig != nil && !fallback.TLSConfig.InsecureSkipVerify
		}
		if verified != want {
			t.Errorf("%s: verified is %v", url, verified)
		}
	}
}

func TestNoPartOfAPasswordIsTakenForAHost(t *testing.T) {
	for _, password := range []string{"p@ss", "p@ss/1", "12/ss", "12?ss", "12#ss", "100%"} {
		if _, err := postgresConfig(
			"postgres://gate:" + password + "@127.0.0.1/gate"); !errors.Is(err, errPostgresURL) {
			t.Errorf("%s: %v", password, err)
		}
	}
}

func TestACopyCoversEveryTable(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "gate.db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	err = s.View(t.Context(), func(tx *Tx) error {
		var name string
		var missing []string
		tx.rows(
			"SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('goose_db_version', "+
				"'sqlite_sequence')",
			nil, []any{&name}, func() {
				if !slices.Contains(tx.schema(), name) {
					missing = append(missing, name)
				}
			})
		if missing != nil {
			return fmt.Errorf("a backup would lack %v", missing)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestSQLiteTakesItsSettings(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "gate.db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const full = "2"
	for name, want := range map[string]string{"journal_mode": "wal", "synchronous": full, "page_size": "8192"} {
		var got string
		err := s.Update(t.Context(), func(tx *Tx) error {
			tx.row("PRAGMA "+name, nil, &got)
			return nil
		})
		if got != want || err != nil {
			t.Errorf("%s is %q, want %q (%v)", name, got, want, err)
		}
	}
}

func TestTheLastBucketIsIndexed(t *testing.T) {
	tx := newTx(&session{dialect: &dialect{placeholder: numbered}, lists: map[listShape]string{}})
	tx.head.Seq, tx.tail.through = blockSize-1, blockSize-1
	tx.index(blockSize, terms{0, math.MaxUint64})
	if args := tx.queued[0].args; len(args) != 6 || args[4] != int64(255) {
		t.Errorf("the rows are %v", args)
	}
}
