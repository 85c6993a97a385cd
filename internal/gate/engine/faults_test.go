package engine_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/repair"
	"github.com/interlock/interlock/internal/gate/store"
)

// withAddresses is the shop with a write that moves no money.
var withAddresses = strings.Replace(shop, "  staff:",
	"  move: {permission: execute, backend: shop, args: {member: *member, to: {type: integer}}}\n  staff:", 1)

func (g tester) move(to int) gate.Result {
	return g.send("a", "move", fmt.Sprintf(`{"member":"a","to":%d}`, to), "")
}

func TestALaterWriteEndsATwinsWindow(t *testing.T) {
	each(t, withAddresses, func(g tester) {
		first := g.move(1)
		g.profile("a")
		g.pay("b", 5, "")
		g.Answer = func(gate.Call) backend.Outcome { return backend.Outcome{Certainty: backend.Refused} }
		g.move(3)
		g.Answer = nil
		g.equal(g.move(1).ID, first.ID) // a read, another member's write and a failed one end nothing

		g.move(2)
		again := g.want(g.move(1), gate.Executed, "")
		g.equal([]any{again.Replay, again.ID == first.ID}, "[false false]")
		calls := g.Calls(gate.CallExecute)
		g.equal(string(calls[len(calls)-1].Args), `{"member":"a","to":1}`)
		g.equal(g.move(1).ID, again.ID)
	})
}

func TestAMoneyTwinStaysAReplay(t *testing.T) {
	each(t, withAddresses, func(g tester) {
		first := g.pay("a", 5, "")
		g.pay("a", 6, "")
		g.move(1)
		twin := g.pay("a", 5, "")
		g.equal([]any{twin.ID == first.ID, twin.Replay, len(g.Calls(gate.CallExecute))}, "[true true 3]")
		g.equal(strings.HasPrefix(twin.Message, "Nothing new was paid"), true)
	})
}

func TestATwinMaySpellItsAmountAnotherWay(t *testing.T) {
	const bank = `version: 1
backends: {bank: {webhook: {url: "https://bank.example", secret: {env: S}}}}
tools:
  pay:
    permission: execute
    scope: shared
    backend: bank
    args: {amount: {type: decimal}, currency: {type: string, enum: [EUR, eur, USD]}}
    amount: {arg: amount, currency: EUR, currency_from: args.currency, rates: {USD: 1}}
    reversal: unpay
budgets: {all: {tools: [pay], per: global, window: 1h, sum: 100.00}}
`
	each(t, bank, func(g tester) {
		replayed := func(amount, currency string) bool {
			args := fmt.Sprintf(`{"amount":%s,"currency":%q}`, amount, currency)
			return g.want(g.send("a", "pay", args, ""), gate.Executed, "").Replay
		}
		g.equal(replayed(`"5.50"`, "eur"), false)
		g.equal([]bool{replayed(`"5.5"`, "eur"), replayed(`5.5`, "EUR")}, "[true true]")
		g.equal([]bool{replayed(`5.05`, "EUR"), replayed(`5.5`, "USD")}, "[false false]")
		g.equal(string(g.Calls(gate.CallExecute)[0].Args), `{"amount":"5.50","currency":"eur"}`)
	})
}

func TestTheClockIsCorrectedAfterAJump(t *testing.T) {
	each(t, shop, func(g tester) {
		g.Pass(time.Hour)
		for range 3 {
			g.profile("a")
		}
		g.Pass(-time.Hour)
		g.want(g.profile("a"), gate.Denied, gate.LimitExceeded) // going back frees nothing
		for i := range 4 {
			g.pay(fmt.Sprint("m", i), 9001, "")
			g.Pass(40 * time.Second)
		}
		g.want(g.profile("a"), gate.Executed, "")
		g.equal([]any{len(g.Alerts(alert.HighRiskDenial)), len(g.Alerts(alert.ClockSetBack))}, "[4 1]")

		for range 12 {
			g.Pass(time.Hour)
		}
		g.equal(g.intent(g.profile("a").ID).Created, g.Now())
	})
}

func TestARevokedKeyCostsLittle(t *testing.T) {
	each(t, shop, func(g tester) {
		must(g.RevokeKey(t.Context(), admin, engine.Target{ID: g.Key.ID}))
		recorded := func() int {
			return len(must(g.Views().Search(t.Context(), admin, store.Filter{Kind: audit.Denied})))
		}
		for range 50 {
			g.want(g.pay("a", 5, ""), gate.Denied, gate.Unauthenticated)
		}
		g.equal(recorded(), 10)
		g.Advance(2 * time.Hour)
		g.pay("a", 5, "")
		g.equal(recorded(), 11)
	})
}

// ownEngine replaces the gate's engine by one whose outside world the test supplies.
func (g tester) ownEngine(policyText string, options engine.Options) {
	options.Store, options.Signer, options.Dev = g.Open(g.t), g.Signer, identity.NewDev("test")
	options.Secrets = func(policy.Secret) (string, error) { return gatetest.Secret, nil }
	g.Engine = engine.New(options)
	must(0, g.Loader().Load(g.t.Context(), must(policy.Parse("policy.yaml", []byte(policyText))), "test"))
}

type fakeBackend struct {
	do    func(context.Context, gate.Call) backend.Outcome
	close func()
}

func (b fakeBackend) Do(ctx context.Context, call gate.Call) backend.Outcome { return b.do(ctx, call) }

func (b fakeBackend) Close() {
	if b.close != nil {
		b.close()
	}
}

type fakeSink func(context.Context) error

func (s fakeSink) Send(ctx context.Context, _ alert.Alert) error { return s(ctx) }

// beforeCall runs between a permit's commit and its use.
type beforeCall func(gate.Call)

func (beforeCall) Intent(ctx context.Context, _, _ string, submit func(context.Context) gate.Result) gate.Result {
	return submit(ctx)
}

func (b beforeCall) Call(
	ctx context.Context, _ string, call gate.Call, do func(context.Context) backend.Outcome,
) backend.Outcome {
	b(call)
	return do(ctx)
}

func (beforeCall) Delivered(string, error, bool) {}

func TestAReplicaThatWakesPastItsLeaseSendsNothing(t *testing.T) {
	for _, frozen := range []string{"before the call", "while it connects"} {
		each(t, shop, func(g tester) {
			var arrived atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				arrived.Add(1)
			}))
			other := g.Engine
			freeze := func(when string, call gate.Call) {
				if when == frozen {
					g.Advance(time.Minute)
					must(repair.Of(other).Settle(t.Context(), admin, repair.Finding{ID: call.ID, Status: gate.Failed}))
				}
			}
			g.ownEngine(
				strings.NewReplacer("https://shop.example", server.URL, "timeout: 1s", "timeout: 30s").Replace(shop),
				engine.Options{
					Observer: beforeCall(func(call gate.Call) { freeze("before the call", call) }),
					OpenBackend: func(spec *policy.Backend, secrets policy.Secrets) (backend.Backend, error) {
						webhook := must(backend.Open(spec, secrets))
						return fakeBackend{do: func(ctx context.Context, call gate.Call) backend.Outcome {
							freeze("while it connects", call)
							return webhook.Do(ctx, call)
						}}, nil
					},
				})
			g.want(g.pay("a", 5, "k"), gate.Failed, gate.BackendRefused)
			server.Close()
			g.equal(arrived.Load(), 0)
		})
	}
}

func TestOldBackendsCloseWithTheirLastCall(t *testing.T) {
	each(t, shop, func(g tester) {
		var open int
		reload := func() { must(0, g.Loader().Load(t.Context(), g.Policy(), "test")) }
		var beforeSending, duringCall func()
		g.ownEngine(shop, engine.Options{
			Observer: beforeCall(func(gate.Call) { beforeSending() }),
			OpenBackend: func(*policy.Backend, policy.Secrets) (backend.Backend, error) {
				open++
				return fakeBackend{close: func() { open-- }, do: func(context.Context, gate.Call) backend.Outcome {
					duringCall()
					g.equal(open, 2) // this one, and the new policy's
					return backend.Outcome{Certainty: backend.Done}
				}}, nil
			},
		})
		for range 25 {
			reload()
		}
		g.equal(open, 1)
		beforeSending, duringCall = func() {}, reload
		g.want(g.pay("a", 5, ""), gate.Executed, "")
		beforeSending, duringCall = reload, func() {}
		g.want(g.pay("a", 6, ""), gate.Executed, "")
		g.equal(open, 1)
		g.Loader().Close()
		g.equal(open, 0)
	})
}

const twoOfEach = `
version: 1
backends:
  hung: {webhook: &hung {url: "https://hung.example", secret: {env: S}}, timeout: 5m, status_lookup: true}
  well: {webhook: &well {url: "https://well.example", secret: {env: S}}}
tools:
  slow: {permission: execute, scope: shared, backend: hung}
  quick: {permission: execute, scope: shared, backend: well, reversal: undo}
alerts: {sinks: {hung: {webhook: *hung}, well: {webhook: *well}}}
`

// The hung destinations never answer, and have more waiting than one claim takes. Only a delay would time this out.
func TestAHangingDestinationDelaysNoOther(t *testing.T) {
	each(t, twoOfEach, func(g tester) {
		reversed, paged := make(chan struct{}), make(chan struct{})
		page := sync.OnceFunc(func() { close(paged) })
		g.ownEngine(twoOfEach, engine.Options{
			OpenBackend: func(*policy.Backend, policy.Secrets) (backend.Backend, error) {
				return fakeBackend{do: func(ctx context.Context, call gate.Call) backend.Outcome {
					switch {
					case call.Type == gate.CallStatus:
						<-ctx.Done()
					case call.Type == gate.CallReverse:
						close(reversed)
						fallthrough
					case call.Action == "quick":
						return backend.Outcome{Certainty: backend.Done}
					}
					return backend.Outcome{}
				}}, nil
			},
			OpenSink: func(spec *policy.Sink, _ policy.Secrets) (alert.Sink, error) {
				return fakeSink(func(ctx context.Context) error {
					if strings.Contains(spec.Webhook.URL, "hung") {
						<-ctx.Done()
						return ctx.Err()
					}
					page()
					return nil
				}), nil
			},
		})
		var sending sync.WaitGroup
		for i := range 200 {
			sending.Go(func() { g.send("a", "slow", `{}`, fmt.Sprint("k", i)) })
		}
		sending.Wait()
		must(0, g.Store().Update(t.Context(), func(tx *store.Tx) error {
			for i := range 200 {
				tx.Outbox.Put(fmt.Sprint(i), store.Delivery{Sink: "hung", Alert: &alert.Alert{}, Due: tx.Now})
			}
			return nil
		}))
		g.Advance(time.Minute)
		offline := engine.New(engine.Options{Store: g.Open(g.t)})
		must(repair.Of(offline).Reverse(t.Context(), admin, repair.Reversal{ID: g.send("a", "quick", `{}`, "").ID}))

		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { g.Run(ctx) })
		defer running.Wait()
		defer stop()
		for _, done := range []chan struct{}{reversed, paged} {
			select {
			case <-done:
			case <-time.After(time.Minute):
				g.t.Fatal("a healthy destination is waiting for a hung one")
			}
		}
	})
}

// Another replica writes between any two calls, so no cache helps.
func TestACommitTakesThreeRoundTrips(t *testing.T) {
	each(t, shop, func(other tester) {
		if !store.IsPostgres(other.Location) {
			return
		}
		direct, directEngine := other.Database, other.Engine
		relayed, trips := direct.CountingRoundTrips(other.t)
		other.Database = relayed
		counted := other.Replica(shop)
		other.Database = direct
		for round := range 3 {
			for cents, commits := range map[int]int64{5: 2, 9001: 1} {
				member := fmt.Sprint("m", round, cents)
				other.Engine = directEngine
				other.pay("other", 1, member)
				other.Pass(0)
				other.Engine = counted
				trips.Store(0)
				other.pay(member, cents, "k")
				if round > 0 && trips.Load() > 3*commits { // the first round learns which records are shared
					other.t.Errorf("%d commits took %d round trips", commits, trips.Load())
				}
			}
		}
	})
}
