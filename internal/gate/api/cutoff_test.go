package api_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/gatetest"
)

func TestABodyThatTimesOutIsInvalid(t *testing.T) {
	gatetest.Each(t, loyalty.Policy, func(t *testing.T, g *gatetest.Gate) {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		body := io.MultiReader(strings.NewReader(`{"tool":"loyalty_lookup","args":{"member_id":"M-1001"}}`),
			iotest.ErrReader(os.ErrDeadlineExceeded))
		request, reply := httptest.NewRequestWithContext(ended, http.MethodPost, "/v1/intents",
			body), httptest.NewRecorder()
		credentials := g.As(decide.Caller{Member: "M-1001"})
		request.Header.Set(gate.KeyHeader, credentials.Key)
		request.Header.Set("Authorization", "Bearer "+credentials.Token)
		api.Agents(g.Engine).ServeHTTP(reply, request)
		if reply.Code != http.StatusBadRequest {
			t.Errorf("got %d %s", reply.Code, reply.Body)
		}
	})
}
