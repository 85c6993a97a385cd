package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/store/storetest"
)

// deny records an intent that is denied at once, and returns its entry.
func deny(tx *store.Tx, key string, member int) audit.Entry {
	seq := tx.Head().Seq + 1
	entry := audit.Entry{
		Event: audit.Event{
			Kind:        audit.Denied,
			Seq:         seq,
			Intent:      "int " + key,
			Tool:        fmt.Sprint("tool", seq%3),
			Correlation: fmt.Sprint("chat", seq%1500),
		},
		Personal: audit.Personal{ReplayKey: key, Caller: decide.Caller{Issuer: "shop", Member: fmt.Sprint(member)}},
	}
	if seq%2 == 0 {
		entry.Correlation = entry.Intent
	}
	tx.Append(entry)
	tx.AddIntent(&store.Intent{ID: entry.Intent, ReplayKey: key, Status: gate.Denied})
	return entry
}

func fill(t *testing.T, s *store.Store, prefix string, count int) {
	must(0, s.Update(t.Context(), func(tx *store.Tx) error {
		for i := range count {
			deny(tx, fmt.Sprint(prefix, i), i%7)
		}
		return nil
	}))
}

func scan(log []audit.Entry, f store.Filter) (found []int64) {
	for _, e := range log {
		if e.Seq > f.After && (f.Before == 0 || e.Seq < f.Before) && (f.Member == "" || f.Member == e.Subject()) &&
			(f.Tool == "" || f.Tool == e.Tool) && (f.Correlation == "" || f.Correlation == e.Correlation) &&
			(f.Kind == "" || f.Kind == e.Kind) {
			found = append(found, e.Seq)
		}
	}
	if f.Newest {
		slices.Reverse(found)
	}
	return found[:min(len(found), f.Limit)]
}

func checkSearch(t *testing.T, tx *store.Tx, log []audit.Entry, random *rand.Rand) {
	pick := func(text string) string { return []string{"", text}[random.IntN(2)] }
	like := log[random.IntN(len(log))]
	f := store.Filter{
		Member:      pick(like.Subject()),
		Tool:        pick(like.Tool),
		Correlation: pick(pick(like.Correlation)),
		Kind:        audit.Kind(pick(string(like.Kind))),
		After:       random.Int64N(like.Seq) * random.Int64N(2),
		Before:      (like.Seq + random.Int64N(5000)) * random.Int64N(2),
		Newest:      random.IntN(2) == 0,
		Limit:       1 + random.IntN(70),
	}
	var got []int64
	for _, record := range tx.Records(f) {
		got = append(got, record.Seq)
	}
	if want := scan(log, f); !slices.Equal(got, want) {
		t.Errorf("%+v: got %v, want %v", f, got, want)
	}
	if like.Erased {
		return
	}
	if byKey, byID := tx.IntentByReplayKey(like.Personal.ReplayKey), tx.Intent(like.Intent); byKey == nil ||
		byID == nil || byKey.ID != like.Intent || byID.ID != like.Intent {
		t.Errorf("entry %d: got %+v by key, and %+v by ID", like.Seq, byKey, byID)
	}
}

// grow appends, erases and searches in one update, which it may abandon. It returns what the log should then be.
func grow(t *testing.T, s *store.Store, log []audit.Entry, round int, random *rand.Rand) []audit.Entry {
	abandon, next := random.IntN(4) == 0, slices.Clone(log)
	err := s.Update(t.Context(), func(tx *store.Tx) error {
		for i := range 1 + random.IntN(1+random.IntN(1500)) {
			key := fmt.Sprint(round, "-", i)
			if tx.IntentByReplayKey(key) != nil {
				t.Errorf("the new key %s is taken", key)
			}
			next = append(next, deny(tx, key, random.IntN(1+random.IntN(300))))
		}
		if old := &next[random.IntN(len(next))]; round%3 == 0 {
			tx.ErasePersonal(*old)
			old.Personal, old.Erased = audit.Personal{}, true
		}
		checkSearch(t, tx, next, random)
		if abandon {
			return errors.New("abandoned")
		}
		return nil
	})
	if (err != nil) != abandon {
		t.Fatal(err)
	}
	if abandon {
		return log
	}
	return next
}

// Replicas take turns to append, erase and roll back, through several blocks of the index.
func TestTheIndexAgreesWithAScan(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *storetest.Database) {
		replicas, random := []*store.Store{db.Open(t), db.Open(t), db.Open(t)}, rand.New(rand.NewPCG(5, 6))
		var log []audit.Entry
		for round := 0; len(log) < 13_000; round++ {
			log = grow(t, replicas[random.IntN(3)], log, round, random)
		}
		for _, s := range replicas {
			must(0, s.Update(t.Context(), func(tx *store.Tx) error {
				for i := 0; i < len(log); i += 97 {
					if in := tx.IntentByReplayKey(log[i].Personal.ReplayKey); (in == nil) != log[i].Erased {
						t.Errorf("entry %d: got %+v", i+1, in)
					}
				}
				return nil
			}))
		}
		must(0, replicas[0].View(t.Context(), func(tx *store.Tx) error {
			for range 100 {
				checkSearch(t, tx, log, random)
			}
			_, mismatch := tx.CheckedRecords(store.Filter{Limit: len(log)})
			return mismatch
		}))
	})
}

// The writer has a filter for each 262,144 entries. Gaps in the log get there quickly.
func TestKeysAreFoundAcrossALongLog(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *storetest.Database) {
		writer, watcher, late := db.Open(t), db.Open(t), db.Open(t)
		var keys []string
		allFound := func(tx *store.Tx) error {
			for _, key := range keys {
				if in := tx.IntentByReplayKey(key); in == nil || in.ID != "int "+key {
					t.Errorf("%s: got %+v", key, in)
				}
			}
			return nil
		}
		for _, segment := range []int{1, 2, 40} {
			db.Tamper(t, fmt.Sprintf("UPDATE head SET seq = %d", segment*262_144-3))
			fill(t, writer, fmt.Sprint(segment, "-"), 3+4096) // on to the end of a block
			for _, i := range []int{0, 2, 3, 4, 4098} {
				keys = append(keys, fmt.Sprint(segment, "-", i))
			}
			must(0, watcher.Update(t.Context(), allFound))
		}
		must(0, late.Warm(t.Context()))
		must(0, errors.Join(writer.Update(t.Context(), allFound), late.Update(t.Context(), allFound)))
	})
}

func TestAChangedIndexShows(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *storetest.Database) {
		s := db.Open(t)
		fill(t, s, "key", 4100)
		db.Tamper(t, "DELETE FROM audit_index WHERE bucket = (SELECT max(bucket) FROM audit_index)")
		err := s.View(t.Context(), func(tx *store.Tx) error {
			_, mismatch := tx.CheckedRecords(store.Filter{Limit: 10})
			return mismatch
		})
		if err == nil || !strings.Contains(err.Error(), "search terms of entry") {
			t.Error(err)
		}
	})
}

// After a restore or a failover, a replica meets a chain that is as long as the one it knew, and different.
func TestKeysOfAnotherChainAreLearned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *storetest.Database) {
		survivor := db.Open(t)
		fill(t, survivor, "lost", 5)
		db.Tamper(t, "DELETE FROM audit; UPDATE head SET seq = 0, hash = ''")
		fill(t, db.Open(t), "new", 6)
		must(0, survivor.Update(t.Context(), func(tx *store.Tx) error {
			if tx.IntentByReplayKey("new1") == nil || tx.IntentByReplayKey("lost1") != nil {
				t.Error("the replica still believes its old chain")
			}
			return nil
		}))
	})
}

func TestAnIntentNeedsItsEntry(t *testing.T) {
	err := storetest.SQLite(t).Open(t).Update(t.Context(), func(tx *store.Tx) error {
		tx.AddIntent(&store.Intent{ID: "int", ReplayKey: "key", Status: gate.Pending})
		return nil
	})
	if err == nil {
		t.Error("a replay key was accepted that no retry could find")
	}
}

// Each replica has cached that nothing is tripped.
func TestAStopHoldsOnEveryReplica(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *storetest.Database) {
		one, other := db.Open(t), db.Open(t)
		for _, count := range []int{0, 1, 2000} { // past what is cached whole
			must(0, one.Update(t.Context(), func(tx *store.Tx) error {
				for i := range count {
					tx.Breakers.Put(fmt.Sprint(i), store.Flag{})
				}
				return nil
			}))
			must(0, other.Update(t.Context(), func(tx *store.Tx) error {
				for _, i := range []int{0, 999, 1999, 2000} {
					if tx.Breakers.Has(fmt.Sprint(i)) != (i < count) {
						t.Errorf("breaker %d of %d is wrong", i, count)
					}
				}
				return nil
			}))
		}
	})
}
