//go:build unix

package server_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/store/storetest"
)

// A fleet is three replicas on one PostgreSQL server, and clients that keep them busy.
type fleet struct {
	*rig
	postgres *storetest.Server
	replicas []*replica

	next     atomic.Int64 // the next unused ref
	answered atomic.Int64
	told     sync.Mutex
	results  map[int]gate.Result
}

// client sends each new ref to two replicas at once, and now and then an old one.
func (f *fleet) client(seed uint64, stop *atomic.Bool) {
	random := rand.New(rand.NewPCG(seed, 1))
	for !stop.Load() {
		ref := f.newRef()
		if random.IntN(4) == 0 {
			ref = max(0, ref-1-random.IntN(500))
		}
		var racers sync.WaitGroup
		for _, i := range random.Perm(len(f.replicas))[:2] {
			racers.Go(func() { f.send(f.replicas[i], ref) })
		}
		racers.Wait()
	}
}

func (f *fleet) newRef() int { return int(f.next.Add(1)) }

func (f *fleet) send(to *replica, ref int) {
	result, err := to.payWith(f.key, ref, time.Second) // the retry of a call that died with its replica would wait long
	if err != nil || result.Code == gate.Unavailable {
		time.Sleep(20 * time.Millisecond)
		return
	}
	f.answered.Add(1)
	f.told.Lock()
	defer f.told.Unlock()
	if first, seen := f.results[ref]; seen && first.ID != result.ID {
		f.t.Errorf("ref %d was %s, and is now %s", ref, first.ID, result.ID)
	}
	f.results[ref] = result
}

func (f *fleet) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatal("gave up waiting for " + what)
		}
	}
}

func (f *fleet) awaitAnswers(more int64) {
	f.t.Helper()
	more += f.answered.Load()
	f.await("answers", func() bool { return f.answered.Load() >= more })
}

func (f *fleet) crashDatabase() {
	f.postgres.Crash(f.t)
	for _, r := range f.replicas {
		if result := must(r.pay(f.newRef())); result.Code != gate.Unavailable {
			f.t.Errorf("with the database away: %+v", result)
		}
	}
	f.postgres.Start(f.t)
}

// revokeAKey first has every replica use it, so that each has it cached.
func (f *fleet) revokeAKey() {
	f.offline(func(e *engine.Engine, _ *store.Store) {
		key := must(keys.Of(e).Create(f.t.Context(), gatetest.Admin, keys.Request{
			Name: "doomed", Roles: []identity.Role{identity.Agent},
		}))
		for _, revoked := range []bool{false, true} {
			if revoked {
				must(keys.Of(e).Revoke(f.t.Context(), gatetest.Admin, engine.Target{ID: key.ID}))
			}
			for _, r := range f.replicas {
				if result := must(
					r.payWith(key.Secret, f.newRef(), time.Minute)); (result.Code == gate.Unauthenticated) != revoked {
					f.t.Errorf("with revoked = %v: %+v", revoked, result)
				}
			}
		}
	})
}

// awaitAlerts waits until the pager has heard of each denial on record, all of which are high-risk.
func (f *fleet) awaitAlerts() (denials int64) {
	f.offline(func(_ *engine.Engine, s *store.Store) {
		must(0, s.View(f.t.Context(), func(tx *store.Tx) error {
			denials = int64(len(tx.Records(store.Filter{Kind: audit.Denied, Limit: 1 << 30})))
			return nil
		}))
	})
	var paged int64
	f.await("an alert for every denial", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		paged = 0
		for _, page := range f.alerts {
			if page.Kind == alert.HighRiskDenial {
				paged += page.Count
			}
		}
		return paged >= denials
	})
	if paged != denials {
		f.t.Errorf("%d denials were paged as %d", denials, paged)
	}
	return denials
}

// scripts/gate-replicas runs this with 60 rounds.
func TestReplicas(t *testing.T) {
	rounds := must(strconv.Atoi(cmp.Or(os.Getenv("GATE_ROUNDS"), "3")))
	budget := int64(rounds) * 4000 // runs out part of the way through
	f := &fleet{postgres: storetest.NewServer(t), results: map[int]gate.Result{}}
	f.rig = newRig(t, t.TempDir(), f.postgres.Database(t).Location, budget)
	f.replicas = []*replica{f.replica, f.newReplica(), f.newReplica()}
	for _, r := range f.replicas {
		r.start()
	}
	var stop atomic.Bool
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop.Store(true)
	for seed := range uint64(16) {
		clients.Go(func() { f.client(seed, &stop) })
	}
	random := rand.New(rand.NewPCG(3, 4))
	for round := range rounds {
		f.awaitAnswers(50 + random.Int64N(100))
		order := random.Perm(len(f.replicas))
		victim, other := f.replicas[order[0]], f.replicas[order[1]]
		if round%20 == 19 { // a frozen replica may hold the write lock
			must(0, victim.child.Process.Signal(syscall.SIGSTOP))
			f.await("the others to go on", func() bool {
				return must(other.pay(f.newRef())).Code != gate.Unavailable
			})
		}
		victim.kill()
		victim.start()
		if round%3 == 1 {
			f.crashDatabase()
			f.revokeAKey()
		}
	}
	f.await("the budget to run out", func() bool { return must(f.pay(f.newRef())).Status == gate.Denied })
	stop.Store(true)
	clients.Wait()
	denials := f.awaitAlerts()
	for _, r := range f.replicas {
		r.kill()
	}
	spent := f.check(f.results)
	if spent > budget || spent == 0 {
		t.Errorf("spent %d of a budget of %d", spent, budget)
	}
	t.Logf("%d kills, %d database crashes, %d intents acknowledged, %d effects, %d of %d cents spent, %d denials paged",
		rounds, (rounds+1)/3, len(f.results), len(f.effects), spent, budget, denials)
}
