// Fill grows a gate's log through the real engine, without HTTP or a backend.
// Each intent has a key of its own, and one in ten is executed.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/server"
	"github.com/interlock/interlock/internal/gate/store"
)

type done struct{}

func (done) Close() {}

func (done) Do(context.Context, gate.Call) backend.Outcome {
	return backend.Outcome{Certainty: backend.Done}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	data := flag.String("data", "", "the gate's data folder")
	key := flag.String("key", "", "an agent's key")
	tokenFile := flag.String("tokens", "", "a token for each member from M-1000 on")
	entries := flag.Int64("entries", 0, "the least that the log is to hold")
	flag.Parse()
	ctx, tokens := context.Background(), strings.Fields(string(must(os.ReadFile(*tokenFile))))
	options := must(server.Data(*data).Open(ctx, ""))
	defer options.Store.Close()
	options.Dev = must(server.Data(*data).Dev())
	options.OpenBackend = func(*policy.Backend, policy.Secrets) (backend.Backend, error) { return done{}, nil }
	e := engine.New(options)
	must(0, e.Loader().Load(ctx, must(policy.Load("policy.yaml")), "fill"))
	var written atomic.Int64
	must(0, options.Store.View(ctx, func(tx *store.Tx) error { written.Store(tx.Head().Seq); return nil }))
	var clients sync.WaitGroup
	for range 512 {
		clients.Go(func() {
			for n := written.Add(1); n <= *entries; n = written.Add(1) {
				member, cents, want := n/10*7919%int64(len(tokens)), 200_000, gate.Denied
				if n%10 == 0 {
					cents, want = 1200, gate.Executed
				}
				args := fmt.Appendf(nil, `{"member_id":"M-%d","amount_cents":%d,"reason":"delay"}`, 1000+member, cents)
				intent := gate.Intent{Tool: "refund_issue", Args: args, IdempotencyKey: fmt.Sprint("fill-", n)}
				credentials := engine.Credentials{Key: *key, Token: tokens[member]}
				result := e.Submit(ctx, credentials, engine.Proposal{Intent: intent})
				if result.Status != want {
					log.Fatalf("got %+v, want %s", result, want)
				}
			}
		})
	}
	clients.Wait()
	must(0, notary.Of(e).Checkpoint(ctx))
}
