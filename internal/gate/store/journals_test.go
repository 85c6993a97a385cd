package store

import (
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/internal/gate/flow"
)

func TestAnIndexOfALostCommitIsReadAgainWhole(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "gate.db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const name = "ann"
	marking := func(value byte) flow.Record { return flow.Record{Marks: []flow.Mark{{Value: flow.Hash{value}}}} }
	err = s.Update(t.Context(), func(tx *Tx) error {
		j := tx.Journals
		j.Append(name, marking(1))
		kept, _ := j.ends.Get(name)
		j.Append(name, marking(2))
		stale := j.indexes[name]

		// The second record is lost, and another replica goes on from the first.
		j.ends.Put(name, kept)
		j.Append(name, marking(3))
		want := j.Index(name).Size()

		j.indexes[name] = stale
		if got := j.Index(name); got == &stale.Index || got.Size() != want {
			t.Errorf("the index takes %d bytes, and the journal's two records take %d", got.Size(), want)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
