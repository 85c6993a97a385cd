package engine_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/repair"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/store/storetest"
	"github.com/interlock/interlock/internal/gate/views"
)

// Each folder in testdata/formats is a database that some version wrote. Every
// later version must go on from it. A released one is never written again.
var newFormat = flag.String("new-format", "", "write the present format to this folder of testdata/formats")

// A history names what is in such a database.
type history struct {
	Policy, PublicKey, AgentKey, RevokedKey string
	Paid, Denied, Pending, Unknown, Note    string
}

const historyStarts = 25 * time.Hour

func TestStoredFormatsStillOpen(t *testing.T) {
	folders := must(filepath.Glob("testdata/formats/*"))
	if len(folders) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, folder := range folders {
		var h history
		must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "history.json"))), &h))
		database := must(
			io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(folder, "gate.db.gz"))))))))
		gatetest.Each(t, h.Policy, func(t *testing.T, g *gatetest.Gate) {
			onPostgres := store.IsPostgres(g.Location)
			g.Database = storetest.SQLite(t)
			must(0, os.WriteFile(g.Location, database, 0o600))
			if old := g.Database; onPostgres {
				g.Database = storetest.Postgres(t)
				must(old.Open(t).MoveTo(t.Context(), g.Open(t)))
			}
			g.Advance(historyStarts)
			g.Signer, g.Key.Secret = audit.Signer{PublicKey: h.PublicKey}, h.AgentKey
			g.Engine = g.Replica(h.Policy)
			goOnFrom(tester{g, t}, h)
		})
	}
}

func goOnFrom(g tester, h history) {
	ctx := g.t.Context()
	report := must(g.Notary().Verify(ctx, admin, notary.Witnesses{}))
	g.equal([]any{report.Valid, report.Problem, report.Erased, report.Signed > 4096}, "[true  2 true]")
	g.equal(g.want(g.pay("a", 400, "paid"), gate.Executed, "").ID, h.Paid)
	g.equal(g.want(g.pay("a", 9001, "denied"), gate.Denied, gate.LimitExceeded).ID, h.Denied)
	g.want(g.poll("a", h.Denied), gate.Denied, gate.LimitExceeded)
	g.want(g.poll("d", h.Unknown), gate.Unknown, gate.NoReceipt)
	g.want(g.pay("erased", 5, "k"), gate.Denied, gate.IdempotencyConflict)
	g.want(g.pay("stopped", 5, ""), gate.Denied, gate.BreakerOpen)
	g.want(g.pay("reader", 5, ""), gate.Pending, gate.ApprovalRequired, "quarantine")
	g.equal(must(views.Of(g.Engine).Sightings(ctx, admin, engine.Target{ID: h.Note}))[0].Member, "dev/reader")
	g.equal(len(must(g.Views().Search(ctx, admin, store.Filter{Member: "a", Kind: audit.Executed}))), 2)
	g.want(g.pay("a", 201, ""), gate.Denied, gate.BudgetExceeded)
	g.equal(len(g.Calls(gate.CallExecute)), 0)

	g.equal(must(g.approve("second", h.Pending)).Status, gate.Executed)
	g.equal(must(g.Reverse(ctx, admin, repair.Reversal{Member: "a", IdempotencyKey: "paid"})).Status, gate.Executed)
	g.Pass(time.Minute)
	g.equal(len(g.Alerts(alert.UnknownOutcome)), 1)
	g.Key.Secret = h.RevokedKey
	g.want(g.pay("b", 5, ""), gate.Denied, gate.Unauthenticated)
}

func TestWriteTheFormat(t *testing.T) {
	if *newFormat == "" {
		t.Skip("skipped: it runs only with -new-format")
	}
	policy := shop + "retention: {entries: 24h}\n"
	each(t, policy, func(g tester) {
		if store.IsPostgres(g.Location) {
			return
		}
		h := makeHistory(g)
		h.Policy = policy
		compact := filepath.Join(t.TempDir(), "gate.db")
		g.Tamper(t, "VACUUM INTO '"+compact+"'")
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		must(packer.Write(must(os.ReadFile(compact))))
		must(0, packer.Close())
		folder := filepath.Join("testdata", "formats", *newFormat)
		must(0, os.MkdirAll(folder, 0o755))
		must(0, os.WriteFile(filepath.Join(folder, "gate.db.gz"), packed.Bytes(), 0o644))
		must(0,
			os.WriteFile(filepath.Join(folder, "history.json"), append(must(json.MarshalIndent(h, "", "  ")), '\n'),
				0o644))
	})
}

func makeHistory(g tester) (h history) {
	ctx := g.t.Context()
	// Retention deletes these, so that a small file has both a full block of the index and a tail.
	must(0, g.Open(g.t).Update(ctx, func(tx *store.Tx) error {
		for tx.Head().Seq < 4078 {
			tx.Append(audit.Entry{Event: audit.Event{Kind: audit.PolicyLoaded}})
		}
		return nil
	}))
	g.Pass(historyStarts)
	h.PublicKey, h.AgentKey = g.Signer.PublicKey, g.Key.Secret
	h.Paid, h.Denied = g.pay("a", 400, "paid").ID, g.pay("a", 9001, "denied").ID
	g.pay("erased", 5, "k")
	must(g.Notary().Erase(ctx, admin, engine.Target{ID: "erased"}))
	g.pay("a", 400, "")
	h.Pending = g.pay("c", 1500, "").ID
	must(g.approve("first", h.Pending))
	must(g.TripBreaker(ctx, admin, engine.Target{ID: "member:stopped"}))
	revoked := g.NewKey("revoked", "agent")
	must(g.RevokeKey(ctx, admin, engine.Target{ID: revoked.ID}))
	h.RevokedKey = revoked.Secret
	g.Answer = func(gate.Call) backend.Outcome {
		return backend.Outcome{Certainty: backend.Done, Result: []byte(`{"note":"hello"}`)}
	}
	h.Note = g.profile("reader").Provenance[1].ID
	must(g.Quarantine(ctx, admin, engine.Target{ID: h.Note}))
	g.Answer = func(gate.Call) backend.Outcome { return backend.Outcome{} }
	h.Unknown = g.pay("d", 5, "").ID
	must(0, g.Notary().Checkpoint(ctx))
	return h
}
