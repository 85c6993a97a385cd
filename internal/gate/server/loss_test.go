//go:build unix

package server_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/server"
	"github.com/interlock/interlock/internal/gate/store"
)

// The gate is killed at once, so no checkpoint need cover what is lost.
func TestALostWriteAheadLogHaltsTheGate(t *testing.T) {
	for name, spoil := range map[string]func(wal string){
		"lost": func(wal string) { must(0, os.Remove(wal)) },
		"damaged": func(wal string) {
			content := must(os.ReadFile(wal))
			content[len(content)*3/4] ^= 0xff
			must(0, os.WriteFile(wal, content, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir(), "", 1000)
			r.start()
			for ref := range 20 {
				must(r.pay(ref))
			}
			r.offline(func(e *engine.Engine, _ *store.Store) {
				must(keys.Of(e).Revoke(t.Context(), gatetest.Admin, engine.Target{ID: r.key}))
			})
			r.kill()
			spoil(r.data.Path("gate.db-wal"))

			r.start()
			ready := func() int {
				response, err := r.http.Get(r.url.Load().(string) + "/readyz")
				if err != nil {
					t.Fatal(err)
				}
				defer response.Body.Close()
				return response.StatusCode
			}
			for ref := range 20 {
				if result, _ := r.payWith(r.key, ref, time.Minute); result.Code != gate.Unavailable {
					t.Fatalf("a halted gate answered %+v", result)
				}
			}
			if status := ready(); status != http.StatusServiceUnavailable || len(r.effects) != 20 {
				t.Errorf("/readyz is %d, after %d effects", status, len(r.effects))
			}

			r.offline(func(e *engine.Engine, _ *store.Store) {
				must(notary.Of(e).AcceptLoss(t.Context(), gatetest.Admin, notary.Acceptance{Reason: "the disk failed"}))
			})
			if result := must(r.pay(100)); result.Status != gate.Executed || ready() != http.StatusOK {
				t.Errorf("after the loss was accepted: %+v, and /readyz is %d", result, ready())
			}
		})
	}
}

func TestTheLossOfAWholeDatabaseCanBeAccepted(t *testing.T) {
	r := newRig(t, t.TempDir(), "", 1000)
	r.offline(func(e *engine.Engine, _ *store.Store) { must(0, notary.Of(e).Checkpoint(t.Context())) })
	must(0, os.Remove(r.data.Path("gate.db")))
	if _, err := r.data.Open(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "accept-loss") {
		t.Fatal(err)
	}
	options := must(r.data.OpenAfterLoss(t.Context(), ""))
	must(notary.Of(engine.New(options)).AcceptLoss(t.Context(), gatetest.Admin, notary.Acceptance{Reason: "afresh"}))
	must(0, options.Store.Close())
	r.check(nil)
}

func TestAKeyThatCannotSignIsRefused(t *testing.T) {
	stranger, _, _ := audit.NewKey()
	for _, key := range []string{"", "\n", "nonsense", stranger} {
		data := server.Data(t.TempDir())
		must(0, must(data.Open(t.Context(), "")).Store.Close())
		must(0, os.WriteFile(data.Path("audit.key"), []byte(key), 0o600))
		if _, err := data.Open(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "audit.key") {
			t.Errorf("%.20q: %v", key, err)
		}
	}
}
