//go:build unix

package server_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/server"
	"github.com/interlock/interlock/internal/gate/store"
)

// The test binary doubles as the gate that gets killed.
func TestMain(m *testing.M) {
	data := server.Data(os.Getenv("GATE_CHILD_DATA"))
	if data == "" {
		os.Exit(m.Run())
	}
	if size, err := strconv.ParseUint(os.Getenv("GATE_CHILD_FILE_SIZE"), 10, 64); err == nil {
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: size}))
	}
	running := must(server.Start(context.Background(), server.Config{
		Policy: data.Path("policy.yaml"), Data: data, Database: os.Getenv("GATE_CHILD_DATABASE"),
		Listen: "127.0.0.1:0", OperatorListen: "127.0.0.1:0", Dev: true,
	}))
	fmt.Println(running.URL)
	must(0, running.Wait())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a gate whose replicas are processes. Its backend acts on every call
// that it gets, so any repeat by the gate shows.
type rig struct {
	*replica // the first
	t        *testing.T
	data     server.Data
	database string
	key      string
	tokens   []string
	http     *http.Client

	mu      sync.Mutex
	effects map[string][]gate.Call // by intent ID
	alerts  map[string]alert.Alert // by ID, since one may be delivered twice
}

type replica struct {
	rig   *rig
	url   atomic.Value
	child *exec.Cmd
}

type payment struct {
	Member string `json:"member"`
	Cents  int64  `json:"cents"`
	Ref    int    `json:"ref"`
}

func newRig(t *testing.T, dir, database string, budget int64) *rig {
	r := &rig{
		t:        t,
		data:     server.Data(dir),
		database: database,
		effects:  map[string][]gate.Call{},
		alerts:   map[string]alert.Alert{},
		http:     &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}},
	}
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if page := (alert.Alert{}); json.NewDecoder(request.Body).Decode(&page) == nil {
			r.alerts[page.ID] = page
		}
	}))
	t.Cleanup(pager.Close)
	bank := httptest.NewServer(must(gate.NewVerifier(gatetest.Secret)).Handler(
		func(_ context.Context, call gate.Call) (gate.Receipt, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			if call.Type == gate.CallExecute {
				r.effects[call.ID] = append(r.effects[call.ID], call)
			}
			if r.effects[call.ID] == nil {
				return gate.Receipt{Status: gate.Unknown}, nil
			}
			return gate.Receipt{Status: gate.Executed, TransactionID: "tx-" + call.ID}, nil
		}))
	t.Cleanup(bank.Close)
	r.offline(func(e *engine.Engine, _ *store.Store) {
		r.key = must(keys.Of(e).Create(t.Context(), gatetest.Admin, keys.Request{
			Name: "agent", Roles: []identity.Role{identity.Agent},
		})).Secret
	})
	for i := range 20 {
		r.tokens = append(r.tokens,
			must(must(r.data.Dev()).Mint(decide.Caller{Member: fmt.Sprint("M-", i)}, time.Now().Add(time.Hour))))
	}
	must(0, os.WriteFile(r.data.Path("policy.yaml"), fmt.Appendf(nil, `
version: 1
backends: {bank: {webhook: {url: %q, secret: {env: GATE_CHILD_SECRET}}, status_lookup: true, timeout: 1m}}
tools:
  pay:
    permission: execute
    backend: bank
    args:
      member: {type: string, pattern: 'M-\d+', max_length: 9, bind: member}
      cents: {type: integer, min: 1}
      ref: {type: integer}
    amount: {arg: cents, currency: USD}
    reversal: unpay
budgets: {all: {tools: [pay], per: global, window: 24h, sum: %d}}
alerts: {group_interval: 1s, sinks: {pager: {webhook: {url: %q, secret: {env: GATE_CHILD_SECRET}}}}}
high_risk_denials: {count: 1000000000}
`, bank.URL, budget, pager.URL), 0o600))
	r.replica = r.newReplica()
	return r
}

func (r *rig) newReplica() *replica {
	added := &replica{rig: r}
	r.t.Cleanup(added.kill)
	return added
}

func (r *rig) offline(use func(*engine.Engine, *store.Store)) {
	options := must(r.data.Open(r.t.Context(), r.database))
	defer options.Store.Close()
	use(engine.New(options), options.Store)
}

func (r *replica) start(env ...string) {
	r.child = exec.Command(must(os.Executable()))
	r.child.Env = append(
		[]string{
			"GATE_CHILD_DATA=" + string(r.rig.data), "GATE_CHILD_DATABASE=" + r.rig.database,
			"GATE_CHILD_SECRET=" + gatetest.Secret,
		},
		env...)
	r.child.Stderr = os.Stderr
	out := must(r.child.StdoutPipe())
	must(0, r.child.Start())
	r.url.Store(strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n'))))
}

func (r *replica) kill() {
	if r.child != nil {
		_ = r.child.Process.Kill()
		_ = r.child.Wait()
		r.child = nil
	}
}

// pay sends the same intent, under the same key, for the same ref.
func (r *replica) pay(ref int) (gate.Result, error) { return r.payWith(r.rig.key, ref, time.Minute) }

func (r *replica) payWith(key string, ref int, patience time.Duration) (gate.Result, error) {
	member := ref % len(r.rig.tokens)
	client := gate.Client{URL: r.url.Load().(string), Key: key, Token: r.rig.tokens[member], HTTP: r.rig.http}
	args := must(json.Marshal(payment{fmt.Sprint("M-", member), int64(ref%97 + 1), ref}))
	ctx, cancel := context.WithTimeout(r.rig.t.Context(), patience)
	defer cancel()
	return client.Submit(ctx, gate.Intent{Tool: "pay", Args: args, IdempotencyKey: fmt.Sprint("key-", ref)})
}

// check holds the record against what the clients were told and what the backend did. It returns the money moved.
func (r *rig) check(acknowledged map[int]gate.Result) (cents int64) {
	r.kill()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.offline(func(e *engine.Engine, s *store.Store) {
		if report := must(notary.Of(e).Verify(r.t.Context(), gatetest.Admin, notary.Witnesses{})); !report.Valid {
			r.t.Errorf("the chain is broken: %s", report.Problem)
		}
		// One view for them all would outlast PostgreSQL's time limit on a busy machine.
		for ref, told := range acknowledged {
			in := must(store.Read(r.t.Context(), s, func(tx *store.Tx) (*store.Intent, error) {
				return tx.Intent(told.ID), nil
			}))
			if in == nil || told.Status != gate.Unknown && in.Status != told.Status ||
				told.Status == gate.Executed && r.effects[told.ID] == nil {
				r.t.Errorf("ref %d was acknowledged as %+v, and the record has %+v", ref, told, in)
			}
		}
		paid := map[int]bool{}
		for id, calls := range r.effects {
			var p payment
			must(0, json.Unmarshal(calls[0].Args, &p))
			if len(calls) > 1 || paid[p.Ref] {
				r.t.Errorf("ref %d was paid twice", p.Ref)
			}
			authorized := must(store.Read(r.t.Context(), s, func(tx *store.Tx) ([]audit.Record, error) {
				return tx.Records(store.Filter{Correlation: id, Kind: audit.Authorized, Limit: 2}), nil
			}))
			if len(authorized) != 1 {
				r.t.Errorf("%s reached the backend without exactly one authorization on record", id)
			}
			paid[p.Ref], cents = true, cents+p.Cents
		}
	})
	return cents
}

func TestTwoHundredClients(t *testing.T) {
	const budget = 20_000
	r := newRig(t, t.TempDir(), "", budget)
	r.start()
	var mu sync.Mutex
	acknowledged := map[int]gate.Result{}
	var clients sync.WaitGroup
	for client := range 200 {
		clients.Go(func() {
			for i := range 12 {
				ref := client/4*12 + i // four clients race on each key
				result, err := r.pay(ref)
				mu.Lock()
				if first, seen := acknowledged[ref]; err != nil ||
					seen && (first.ID != result.ID || first.Status != result.Status) {
					t.Errorf("ref %d: got %+v, %v after %+v", ref, result, err, first)
				}
				acknowledged[ref] = result
				mu.Unlock()
			}
		})
	}
	clients.Wait()
	if spent := r.check(acknowledged); spent > budget || spent <= budget-97 {
		t.Errorf("spent %d of a budget of %d", spent, budget)
	}
}

// scripts/gate-crash runs this with 200 kills.
func TestKill(t *testing.T) {
	kills := must(strconv.Atoi(cmp.Or(os.Getenv("GATE_KILLS"), "5")))
	r := newRig(t, t.TempDir(), "", 1<<50)
	random := rand.New(rand.NewPCG(1, 2))
	var mu sync.Mutex
	acknowledged := map[int]gate.Result{}
	next := 0
	for range kills {
		r.start()
		var clients sync.WaitGroup
		var dead atomic.Bool
		serving := make(chan struct{})
		served := sync.OnceFunc(func() { close(serving) })
		cutOff := next
		for client := range 32 {
			clients.Go(func() {
				for turn := 0; !dead.Load(); turn++ {
					mu.Lock()
					ref := next
					if turn == 0 && client < 24 {
						ref = max(0, cutOff-1-2*client) // retry what the last kill may have cut off
					} else {
						next++
					}
					mu.Unlock()
					result, err := r.pay(ref)
					mu.Lock()
					if first, seen := acknowledged[ref]; err == nil && seen && first.ID != result.ID {
						t.Errorf("ref %d was %s, and is now %s", ref, first.ID, result.ID)
					} else if err == nil {
						acknowledged[ref] = result
						served()
					}
					mu.Unlock()
				}
			})
		}
		select {
		case <-serving:
		case <-time.After(time.Minute):
			t.Error("the restarted gate answered nobody")
		}
		time.Sleep(time.Duration(random.Int64N(int64(120 * time.Millisecond))))
		dead.Store(true)
		r.kill()
		clients.Wait()
	}
	r.check(acknowledged)
	t.Logf("%d kills, %d intents acknowledged, %d effects", kills, len(acknowledged), len(r.effects))
}

// By default a limit on file size stands in. scripts/gate-crash gives it a disk that really fills.
func TestFullDisk(t *testing.T) {
	dir, limit := t.TempDir(), "GATE_CHILD_FILE_SIZE=1500000"
	small := os.Getenv("GATE_SMALL_DISK")
	if small != "" {
		dir, limit = filepath.Join(small, "gate"), "GATE_CHILD_FILE_SIZE="
		must(0, os.WriteFile(filepath.Join(small, "ballast"), make([]byte, 4<<20), 0o600))
	}
	r := newRig(t, dir, "", 1<<50)
	r.start(limit)
	acknowledged := map[int]gate.Result{}
	effects := func() int { r.mu.Lock(); defer r.mu.Unlock(); return len(r.effects) }
	ref := 0
	for refused := 0; refused < 50; ref++ {
		before := effects()
		switch result := must(r.pay(ref)); {
		case ref > 5000:
			t.Fatal("the disk never filled")
		case result.Code != gate.Unavailable:
			acknowledged[ref] = result
		case result.Status != gate.Unknown:
			t.Fatalf("a gate that cannot record answered %+v", result)
		case effects() == before: // otherwise it was authorized on record, and only its outcome was not
			refused++
		}
	}
	if len(acknowledged) == 0 {
		t.Fatal("nothing ran before the disk filled")
	}
	if small != "" {
		must(0, os.Remove(filepath.Join(small, "ballast")))
		if result := must(r.pay(ref)); result.Status != gate.Executed {
			t.Errorf("with room again: %+v", result)
		}
	}
	r.check(acknowledged)
}
