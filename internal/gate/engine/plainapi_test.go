package engine_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/repair"
)

// A plainShop knows nothing of Interlock. It declines 13 cents, and pays 99 but loses the reply.
type plainShop struct {
	sync.Mutex
	refunds []map[string]any
}

func (s *plainShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer shop-key":
		w.WriteHeader(http.StatusUnauthorized)
	case route == "POST /v1/customers/M-1001/refunds":
		refund := map[string]any{"id": fmt.Sprint("re_", len(s.refunds)), "state": "paid", "internal": "not for agents"}
		_ = json.NewDecoder(r.Body).Decode(&refund)
		if refund["amount"] == 13.0 {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		s.refunds = append(s.refunds, refund)
		if refund["amount"] == 99.0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(refund)
	default:
		for _, refund := range s.refunds {
			if route == "GET /v1/refunds" && refund["reference"] == r.URL.Query().Get("reference") {
				_ = json.NewEncoder(w).Encode(map[string]any{"data": []any{refund}})
			} else if route == fmt.Sprint("POST /v1/refunds/", refund["id"], "/cancel") {
				refund["state"] = "cancelled"
				_ = json.NewEncoder(w).Encode(refund)
			}
		}
	}
}

func TestTheDocumentedPlainAPI(t *testing.T) {
	page, _ := os.ReadFile("../../../docs/gate/backends.md")
	_, documented, _ := strings.Cut(string(page), "```yaml\nbackends:\n  shop:")
	documented, _, _ = strings.Cut(documented, "```")
	documented = "version: 1\nbudgets: {all: {tools: [refund], per: global, window: 1h, count: 9}}\nbackends:\n" +
		"  shop:" +
		documented
	gatetest.Each(t, documented, func(t *testing.T, g *gatetest.Gate) {
		api := &plainShop{}
		server := httptest.NewServer(api)
		defer server.Close()
		spec := g.Policy().Backends["shop"]
		spec.API.URL = server.URL + "/v1"
		opened, err := backend.Open(spec, func(policy.Secret) (string, error) { return "shop-key", nil })
		if err != nil {
			t.Fatal(err)
		}
		g.Answer = func(call gate.Call) backend.Outcome { return opened.Do(t.Context(), call) }
		credentials := g.As(decide.Caller{Member: "M-1001"})
		refund := func(cents int) gate.Result {
			return g.Submit(t.Context(), credentials,
				engine.ParseProposal(
					fmt.Appendf(nil, `{"tool":"refund","args":{"member_id":"M-1001","amount_cents":%d}}`, cents)))
		}
		paid, declined, lost := refund(12), refund(13), refund(99)
		if string(paid.Result) != `{"id":"re_0","state":"paid"}` || declined.Code != gate.BackendRefused ||
			lost.Status != gate.Unknown {
			t.Errorf("%+v\n%+v\n%+v", paid, declined, lost)
		}
		g.Pass(time.Minute)
		reversal, err := g.Reverse(t.Context(), gatetest.Admin, repair.Reversal{ID: lost.ID})
		api.Lock()
		defer api.Unlock()
		if err != nil || reversal.Status != gate.Executed || len(api.refunds) != 2 ||
			api.refunds[0]["state"] != "paid" || api.refunds[1]["state"] != "cancelled" {
			t.Errorf("%+v, %v: %v", reversal, err, api.refunds)
		}
	})
}
