package console_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/login"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/store/storetest"
	"github.com/interlock/interlock/internal/gate/views"
)

var (
	entries = flag.Int64("entries", 1_000_000, "the length of the benchmark's audit log")
	decided = flag.Int64("decided", 10_000,
		"how many of its entries come from real decisions; the rest are copies, for other members and conversations")
)

type obliging struct{}

func (obliging) Close() {}

func (obliging) Do(_ context.Context, call gate.Call) backend.Outcome {
	return backend.Outcome{
		Certainty:   backend.Done,
		Transaction: call.ID,
		Result:      fmt.Appendf(nil, `{"name":%q,"note":"the same for everyone"}`, call.Member),
	}
}

const benchMembers = 10_000

// A benchGate has a backend that does whatever it is asked.
type benchGate struct {
	*engine.Engine
	send func(member int64, conversation, tool, args string) gate.Result
}

func newBenchGate(b *testing.B, location string, clock func() time.Time) benchGate {
	ctx, dev := b.Context(), identity.NewDev("bench")
	db := must(store.Open(ctx, location, clock))
	b.Cleanup(func() { db.Close() })
	e := engine.New(engine.Options{
		Store:       db,
		Dev:         dev,
		OperatorURL: "http://localhost",
		Secrets:     func(policy.Secret) (string, error) { return gatetest.Secret, nil },
		OpenBackend: func(*policy.Backend, policy.Secrets) (backend.Backend, error) { return obliging{}, nil },
	})
	if err := e.Loader().Load(ctx, must(policy.Parse("policy.yaml", []byte(shop))), "bench"); err != nil {
		b.Fatal(err)
	}
	agent := keys.Request{Name: "agent", Roles: []identity.Role{identity.Agent}}
	key := must(keys.Of(e).Create(ctx, gatetest.Admin, agent))
	return benchGate{e, func(member int64, conversation, tool, args string) gate.Result {
		token := must(dev.Mint(decide.Caller{Member: fmt.Sprint("m", member)}, clock().Add(time.Hour)))
		return e.Submit(ctx, engine.Credentials{Key: key.Secret, Token: token}, engine.Proposal{
			Intent: gate.Intent{Tool: tool, Args: []byte(args), CorrelationID: conversation},
		})
	}}
}

func (g benchGate) visitor(b *testing.B) *person {
	server := httptest.NewServer(handlerOf(g.Engine))
	b.Cleanup(server.Close)
	link, visitor := must(login.Of(g.Engine).NewLink(b.Context(), gatetest.Admin, struct{}{})), newPerson(b, server.URL)
	visitor.get(must(url.Parse(link.URL)).RequestURI()).submit("/console/sign-in", nil)
	return visitor
}

// lived is a gate whose log has at least so many entries, from a day of
// decisions for 10,000 members, and then one conversation to look at.
func lived(b *testing.B, location string, length int64) (visitor *person, pages map[string]string) {
	ctx, start := b.Context(), time.Now()
	var calls atomic.Int64
	g := newBenchGate(b, location, func() time.Time {
		return start.Add(time.Duration(calls.Load()) * (36 * time.Hour / time.Duration(*entries)))
	})
	e, db, send := g.Engine, g.Store(), g.send
	var agents errgroup.Group
	agents.SetLimit(256)
	for chat := int64(0); chat*5 < min(length, *decided); chat++ { // a read, a payment and a denial make five entries
		agents.Go(func() error {
			member, conversation, cents := chat%benchMembers, fmt.Sprint("chat-", chat), 1+chat/benchMembers
			send(member, conversation, "profile", `{}`)
			send(member, conversation, "pay", fmt.Sprintf(`{"cents":%d}`, cents))
			send(member, conversation, "pay", `{"cents":-1}`)
			if chat%20 == 0 {
				send(member, conversation, "pay", `{"cents":600}`)
			}
			calls.Add(3)
			return nil
		})
	}
	_ = agents.Wait()
	originals := must(views.Of(e).Search(ctx, gatetest.Admin, store.Filter{After: 2}))
	for head := min(length, *decided); head < length; head += 10_000 {
		calls.Add(6000)
		if err := db.Update(ctx, func(tx *store.Tx) error {
			for seq := head; seq < head+10_000; seq++ {
				entry := originals[seq%int64(len(originals))]
				entry.Intent, entry.Correlation = fmt.Sprint("int_", seq), fmt.Sprint("chat-", seq/5)
				entry.Personal.ReplayKey = ""
				entry.Personal.Caller.Member = fmt.Sprint("m", seq/5%benchMembers)
				tx.Append(entry)
			}
			return nil
		}); err != nil {
			b.Fatal(err)
		}
	}
	read := send(benchMembers, "last", "profile", `{}`).Provenance
	waiting := send(benchMembers, "last", "pay", `{"cents":2000}`).ID
	if head := must(
		views.Of(e).Search(ctx, gatetest.Admin, store.Filter{Newest: true, Limit: 1}))[0].Seq; head < length {
		b.Fatal("the log has only", head, "entries")
	}

	visitor = g.visitor(b)
	denied := send(1, "poisoned", "pay", `{"cents":-1}`).ID
	at := func(hours time.Duration) string { return start.Add(hours * time.Hour).UTC().Format("2006-01-02T15:04") }
	return visitor, map[string]string{
		"overview":                        "",
		"approvals":                       "approvals",
		"intent":                          "intent?id=" + waiting,
		"trace":                           "trace?id=last",
		"trace-of-a-denial":               "trace?id=" + denied,
		"document":                        "document?id=" + read[0].ID,
		commonDocument:                    "document?id=" + read[1].ID,
		"stops":                           "stops",
		"keys":                            "keys",
		"entry":                           "entry?id=3",
		"audit":                           "audit",
		"audit-deep-page":                 fmt.Sprint("audit?before=", 100+length/2),
		"audit-by-kind":                   "audit?kind=intent.denied",
		"audit-by-member":                 "audit?member=m0",
		"audit-by-time":                   "audit?since=" + at(0) + "&until=" + at(9),
		"audit-by-kind-and-member":        "audit?kind=intent.failed&member=m0",
		"audit-by-kind-and-tool":          "audit?kind=intent.denied&tool=pay",
		"audit-by-kind-and-tool-no-match": "audit?kind=intent.denied&tool=profile",
	}
}

// commonDocument has more to show on a full gate, ten readers against one, so it is held to no ratio.
const commonDocument = "document-read-by-all"

// BenchmarkPages fetches each page in turns from an empty gate and from one
// with a million entries, and fails if they are more than 10x apart. It compares
// the fastest times, since other work on the machine delays the slower page more often.
func BenchmarkPages(b *testing.B) {
	for name, location := range map[string]func(*testing.B) string{
		"sqlite":   func(b *testing.B) string { return filepath.Join(b.TempDir(), "gate.db") },
		"postgres": func(b *testing.B) string { return storetest.Postgres(b).Location },
	} {
		b.Run(name, func(b *testing.B) {
			empty, emptyPages := lived(b, location(b), 0)
			full, fullPages := lived(b, location(b), *entries)
			for _, name := range slices.Sorted(maps.Keys(fullPages)) {
				b.Run(name, func(b *testing.B) {
					var times [2][]time.Duration
					for b.Loop() {
						for i, fetch := range []func() page{
							func() page { return empty.get("/console/" + emptyPages[name]) },
							func() page { return full.get("/console/" + fullPages[name]) },
						} {
							start := time.Now()
							answer := fetch()
							times[i] = append(times[i], time.Since(start))
							answer.has(200)
						}
					}
					fastest := func(i int) float64 { return slices.Min(times[i]).Seconds() * 1000 }
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(fastest(0), "empty-ms")
					b.ReportMetric(fastest(1), "full-ms")
					b.ReportMetric(fastest(1)/fastest(0), "times")
					if fastest(1) > 10*fastest(0) && name != commonDocument {
						b.Errorf("%.2f ms against %.2f ms", fastest(1), fastest(0))
					}
				})
			}
		})
	}
}

// BenchmarkCrowd times the two pages that grow with what is going on now, and not with the log.
func BenchmarkCrowd(b *testing.B) {
	for _, members := range []int64{500, 10_000} {
		g := newBenchGate(b, filepath.Join(b.TempDir(), "gate.db"), time.Now)
		var agents errgroup.Group
		agents.SetLimit(256)
		for member := range members {
			agents.Go(func() error {
				g.send(member, "", "pay", `{"cents":100}`)
				g.send(member, "", "pay", `{"cents":600}`)
				return nil
			})
		}
		_ = agents.Wait()
		visitor := g.visitor(b)
		for _, name := range []string{"overview", "approvals"} {
			b.Run(fmt.Sprint(name, "-", members), func(b *testing.B) {
				var times []time.Duration
				for b.Loop() {
					start := time.Now()
					visitor.get("/console/" + strings.TrimPrefix(name, "overview"))
					times = append(times, time.Since(start))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(slices.Min(times).Seconds()*1000, "fastest-ms")
			})
		}
	}
}
