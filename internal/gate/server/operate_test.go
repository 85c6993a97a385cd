//go:build unix

package server_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/server"
)

// loyaltyConfig is the example's gate. Its backend calls see first, with each request.
func loyaltyConfig(t *testing.T, see func(*http.Request)) server.Config {
	handler := must(gate.NewVerifier(gatetest.Secret)).Handler(loyalty.NewBackend().Handle)
	backend := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { see(r); handler.ServeHTTP(w, r) }))
	t.Cleanup(backend.Close)
	data := server.Data(t.TempDir())
	text := strings.NewReplacer("http://127.0.0.1:8710", backend.URL, "timeout: 5s",
		"timeout: 1m").Replace(loyalty.Policy)
	must(0, os.WriteFile(data.Path("policy.yaml"), []byte(text), 0o600))
	return server.Config{
		Policy: data.Path("policy.yaml"), Data: data, Listen: "127.0.0.1:0", OperatorListen: "127.0.0.1:0", Dev: true,
		Secrets: func(policy.Secret) (string, error) { return gatetest.Secret, nil },
	}
}

type running struct {
	*server.Server
	agent gate.Client
	stop  func() error
}

func run(t *testing.T, config server.Config) running {
	ctx, cancel := context.WithCancel(t.Context())
	s := must(server.Start(ctx, config))
	r := running{Server: s, stop: func() error { cancel(); return s.Wait() }}
	t.Cleanup(func() { must(0, r.stop()) })
	key := must(keys.Of(s.Engine).Create(ctx, gatetest.Admin, keys.Request{
		Name: "agent", Roles: []identity.Role{identity.Agent},
	}))
	token := must(must(config.Data.Dev()).Mint(decide.Caller{Member: "M-1001"}, time.Now().Add(time.Hour)))
	r.agent = gate.Client{URL: s.URL, Key: key.Secret, Token: token}
	return r
}

func refundOf(member string, cents int) gate.Intent {
	return gate.Intent{
		Tool:          "refund_issue",
		CorrelationID: "agent-wrote-this",
		Args:          fmt.Appendf(nil, `{"member_id":%q,"amount_cents":%d,"reason":"delay"}`, member, cents),
	}
}

func get(client *http.Client, url string) string {
	response, err := client.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
}

func holds(t *testing.T, text string, want bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != want {
			t.Errorf("holding %q should be %t: %.3000q", part, want, text)
		}
	}
}

func TestBeyondLoopbackTakesTLSOrAProxy(t *testing.T) {
	for want, change := range map[string]func(*server.Config){
		":0 is beyond loopback":        func(c *server.Config) { c.Listen = ":0" },
		"0.0.0.0:0 is beyond loopback": func(c *server.Config) { c.OperatorListen = "0.0.0.0:0" },
		"[::]:0 is beyond loopback":    func(c *server.Config) { c.MetricsListen = "[::]:0" },
		"for loopback only":            func(c *server.Config) { c.Listen, c.Dev, c.BehindProxy = ":0", true, true },
		"go together":                  func(c *server.Config) { c.TLSKey = "key.pem" },
		"the certificate missing.pem":  func(c *server.Config) { c.TLSCert, c.TLSKey = "missing.pem", "key.pem" },
	} {
		config := loyaltyConfig(t, func(*http.Request) {})
		config.Dev = false
		change(&config)
		_, err := server.Start(t.Context(), config)
		holds(t, fmt.Sprint(err), true, want)
	}
}

func TestTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer lender.Close()
	pair, config := lender.TLS.Certificates[0], loyaltyConfig(t, func(*http.Request) {})
	config.TLSCert, config.TLSKey = config.Data.Path("tls.crt"), config.Data.Path("tls.key")
	must(0,
		os.WriteFile(config.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
			0o600))
	must(0,
		os.WriteFile(config.TLSKey,
			pem.EncodeToMemory(&pem.Block{
				Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey)),
			}),
			0o600))
	r := run(t, config)
	r.agent.HTTP = lender.Client()
	holds(t, string(must(r.agent.Submit(t.Context(), refundOf("M-1001", 100))).Status), true, "executed")
	holds(t, get(lender.Client(), r.OperatorURL+"/readyz"), true, "200 ok")
	holds(t, get(http.DefaultClient, strings.Replace(r.URL, "https", "http", 1)+"/healthz"), false, "200")

	outdated := lender.Client().Transport.(*http.Transport).Clone()
	outdated.TLSClientConfig.MinVersion, outdated.TLSClientConfig.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	holds(t, get(&http.Client{Transport: outdated}, r.URL+"/healthz"), true, "protocol version")
}

func TestStoppingLetsACallFinish(t *testing.T) {
	reached, answer := make(chan bool), make(chan bool)
	r := run(t, loyaltyConfig(t, func(*http.Request) { close(reached); <-answer }))
	go func() {
		<-reached
		go r.stop() //nolint:errcheck // checked at clean-up
		for strings.HasPrefix(get(http.DefaultClient, r.URL+"/readyz"), "200") {
			time.Sleep(time.Millisecond)
		}
		close(answer)
	}()
	holds(t, string(must(r.agent.Submit(t.Context(), refundOf("M-1001", 100))).Status), true, "executed")
}

func TestMetrics(t *testing.T) {
	config := loyaltyConfig(t, func(*http.Request) {})
	config.MetricsListen = "127.0.0.1:0"
	r := run(t, config)
	for _, intent := range []gate.Intent{
		refundOf("M-1001", 2000), refundOf("M-2002", 1), refundOf("M-1001", 9000), {Tool: "agent-wrote-this"},
	} {
		must(r.agent.Submit(t.Context(), intent))
	}
	must(r.Engine.TripBreaker(t.Context(), gatetest.Admin, engine.Target{ID: "global"}))
	metrics := get(http.DefaultClient, r.MetricsURL+"/metrics")
	holds(t, metrics, true,
		`interlock_intents_total{code="",replay="false",status="executed",tool="refund_issue"} 1`,
		`interlock_intents_total{code="identity_mismatch",replay="false",status="denied",tool="refund_issue"} 1`,
		`interlock_intent_duration_seconds_count{status="denied"} 2`,
		`interlock_backend_calls_total{backend="loyalty",outcome="done",type="execute"} 1`,
		`interlock_intents_waiting{status="pending"} 1`, `interlock_store_up 1`,
		`interlock_breakers_tripped{scope="global"} 1`, `interlock_breakers_tripped{scope="tool"} 0`,
		`interlock_budget_used_ratio{budget="global_velocity"} 0.01`)
	holds(t, metrics, false, "M-1001", "agent-wrote-this")
	holds(t, get(http.DefaultClient, r.URL+"/metrics"), true, "404")
}

func TestTraces(t *testing.T) {
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	exports, forwarded := make(chan []byte, 10), make(chan http.Header, 1)
	collector := httptest.NewServer(
		http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { exports <- must(io.ReadAll(r.Body)) }))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	r := run(t, loyaltyConfig(t, func(r *http.Request) { forwarded <- r.Header }))
	r.agent.HTTP = &http.Client{
		Transport: withHeaders{
			"Traceparent": {"00-" + traceID + "-00f067aa0ba902b7-01"}, "Tracestate": {"a=agent-wrote-this"},
		},
	}
	result := must(r.agent.Submit(t.Context(), refundOf("M-1001", 100)))
	must(0, r.stop())

	var spans string // in protobuf, where strings and IDs are plain bytes
	for len(exports) > 0 {
		spans += string(<-exports)
	}
	holds(t, spans, true, "intent refund_issue", "execute refund_issue", result.ID,
		string(must(hex.DecodeString(traceID))))
	holds(t, spans, false, "M-1001", "agent-wrote-this")
	header := fmt.Sprint(<-forwarded)
	holds(t, header, true, traceID)
	holds(t, header, false, "00f067aa0ba902b7", "agent-wrote-this")
}

type withHeaders http.Header

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	maps.Copy(r.Header, h)
	return http.DefaultTransport.RoundTrip(r)
}
