package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/store/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func appendOne(tx *store.Tx) error {
	tx.Marks.Put(fmt.Sprint("mark ", tx.Append(audit.Entry{Personal: audit.Personal{Text: "é\x00\xff\\x41'"}})), "set")
	return nil
}

func count(t *testing.T, s *store.Store) (entries, marks int) {
	t.Helper()
	must(0, s.View(t.Context(), func(tx *store.Tx) error {
		entries, marks = len(tx.Entries(store.Filter{Limit: 1 << 30})), len(tx.Marks.List("", 1<<30))
		return nil
	}))
	return entries, marks
}

func TestAMoveUnderLoadLosesNothing(t *testing.T) {
	old, postgres := storetest.SQLite(t), storetest.Postgres(t).Open(t)
	running := old.Open(t)
	var acknowledged atomic.Int64
	var writers sync.WaitGroup
	busy := make(chan struct{})
	for range 8 {
		writers.Go(func() {
			err := running.Update(t.Context(), appendOne)
			for ; err == nil; err = running.Update(t.Context(), appendOne) {
				if acknowledged.Add(1) == 200 {
					close(busy)
				}
				time.Sleep(5 * time.Millisecond) // SQLite's lock has no queue, so the mover needs a gap
			}
			if !errors.Is(err, store.ErrMoved) {
				t.Error(err)
			}
		})
	}
	<-busy
	must(old.Open(t).MoveTo(t.Context(), postgres))
	writers.Wait()
	if err := running.View(t.Context(), func(*store.Tx) error { return nil }); !errors.Is(err, store.ErrMoved) {
		t.Errorf("the old database still answers: %v", err)
	}
	must(0, postgres.Update(t.Context(), appendOne))
	backup := storetest.SQLite(t).Open(t)
	must(postgres.CopyTo(t.Context(), backup))
	if entries, marks := count(t, backup); int64(entries) != acknowledged.Load()+1 || marks != entries {
		t.Errorf("%d entries and %d marks arrived, of %d", entries, marks, acknowledged.Load()+1)
	}
}

func TestAFailedMoveChangesNothing(t *testing.T) {
	for spoil, want := range map[string]string{
		"UPDATE head SET seq = 1":                      "already holds",
		"ALTER TABLE marks ADD CHECK (id <> 'mark 1')": "violates",
		`CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.data = ''0''; RETURN NEW; END';
		 CREATE TRIGGER lose BEFORE INSERT ON marks FOR EACH ROW EXECUTE FUNCTION lose()`: "marks differs",
	} {
		from, db := storetest.SQLite(t).Open(t), storetest.Postgres(t)
		to := db.Open(t)
		db.Tamper(t, spoil)
		must(0, from.Update(t.Context(), appendOne))
		if _, err := from.MoveTo(t.Context(), to); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, marks := count(t, to); marks != 0 || from.Update(t.Context(), appendOne) != nil {
			t.Errorf("%s: the move left something behind", want)
		}
	}
}
