package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/internal/gate/store"
)

func TestAScrubThatAReaderHoldsUpFails(t *testing.T) {
	t.Parallel() // SQLite waits 10 seconds for the reader
	path := filepath.Join(t.TempDir(), "gate.db")
	s := must(store.Open(t.Context(), path, nil))
	defer s.Close()
	must(0, s.View(t.Context(), func(*store.Tx) error {
		must(0, s.Update(t.Context(), func(tx *store.Tx) error {
			tx.Marks.Put("newer than", "the reader")
			return nil
		}))
		if err := s.Scrub(t.Context()); !errors.Is(err, store.ErrWALInUse) {
			t.Errorf("with a reader: %v", err)
		}
		return nil
	}))
	must(0, s.Scrub(t.Context()))
	if size := must(os.Stat(path + "-wal")).Size(); size != 0 {
		t.Errorf("the write-ahead log still has %d bytes", size)
	}
}
