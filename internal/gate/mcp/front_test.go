package mcp_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/mcp"
)

type signedIn engine.Credentials

func (s signedIn) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(gate.KeyHeader, s.Key)
	r.Header.Set("Authorization", "Bearer "+s.Token)
	return http.DefaultTransport.RoundTrip(r)
}

func serve(t *testing.T, g *gatetest.Gate) string {
	mux := http.NewServeMux()
	mcp.Mount(mux, g.Engine)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func transport(t *testing.T, kind, url string, credentials engine.Credentials) sdk.Transport {
	if kind == "http" {
		return &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: signedIn(credentials)}}
	}
	in, toBridge := io.Pipe()
	fromBridge, out := io.Pipe()
	bridge := mcp.Bridge{URL: url, Credentials: func() (engine.Credentials, error) { return credentials, nil }}
	go func() { out.CloseWithError(bridge.Run(t.Context(), in, out)) }()
	return &sdk.IOTransport{Reader: fromBridge, Writer: toBridge}
}

func TestBothRevisionsOverBothTransports(t *testing.T) {
	for _, way := range []string{"http 2025-11-25", "http 2026-07-28", "stdio 2025-11-25", "stdio 2026-07-28"} {
		kind, revision, _ := strings.Cut(way, " ")
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			gatetest.Each(t,
				strings.Replace(loyalty.Policy, "permission: execute", "permission: execute\n    roles: [gold]", 1),
				func(t *testing.T, g *gatetest.Gate) {
					session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
						transport(t, kind, serve(t, g)+"/mcp", g.As(decide.Caller{Member: "M-1001"})),
						&sdk.ClientSessionOptions{ProtocolVersion: revision})
					if err != nil || session.InitializeResult().ProtocolVersion != revision {
						t.Fatal(err)
					}
					defer session.Close()
					converse(t, g, session)
				})
		})
	}
}

func converse(t *testing.T, g *gatetest.Gate, session *sdk.ClientSession) {
	call := func(tool, args string, want gate.Status, replay bool) (result gate.Result) {
		t.Helper()
		answer, err := session.CallTool(t.Context(), &sdk.CallToolParams{
			Name: tool, Arguments: json.RawMessage(args), Meta: sdk.Meta{"interlock/correlation_id": "chat"},
		})
		if err != nil {
			t.Fatal(err)
		}
		_ = json.Unmarshal([]byte(answer.Content[0].(*sdk.TextContent).Text), &result)
		if result.Status != want || result.Replay != replay || answer.IsError == (want == gate.Executed) ||
			answer.StructuredContent.(map[string]any)["id"] != result.ID {
			t.Errorf("%s: %+v", args, result)
		}
		return result
	}
	refund := func(rest string, want gate.Status, replay bool) gate.Result {
		t.Helper()
		return call("refund_issue", `{"member_id":"M-1001","reason":"delay","amount_cents":`+rest+`}`, want, replay)
	}
	list, err := session.ListTools(t.Context(), nil)
	if listed, _ := json.Marshal(list); err != nil || len(list.Tools) != 3 || list.CacheScope != "private" ||
		strings.Contains(string(listed), "redemption") ||
		strings.Count(string(listed), `"additionalProperties":false`) != 3 {
		t.Errorf("%s %v", listed, err)
	}
	for _, hidden := range []string{"redemption_execute", "absent"} {
		if _, err := session.CallTool(t.Context(),
			&sdk.CallToolParams{Name: hidden}); err == nil || !strings.Contains(err.Error(), "unknown tool") {
			t.Errorf("%s: %v", hidden, err)
		}
	}
	refund(`100`, gate.Executed, false)
	refund(`100`, gate.Executed, true)
	refund(`100,"idempotency_key":"again"`, gate.Executed, false)
	refund(`100,"idempotency_key":"again"`, gate.Executed, true)
	for _, bad := range []string{
		`200,"idempotency_key":"again"`, `200,"idempotency_key":7`, `1,"amount_cents":200`, `2e2,"idempotency_key":"k"`,
		`200,"idempotency_key":"a","idempotency_key":"b"`,
	} {
		refund(bad, gate.Denied, false)
	}
	handle := `{"id":"` + refund(`9000`, gate.Pending, false).ID + `"}`
	id := call("interlock_status", handle, gate.Pending, false).ID
	if _, err := g.Approve(t.Context(), engine.Operator{Name: "person", Roles: []identity.Role{identity.Approver}},
		engine.Target{ID: id}); err != nil {
		t.Fatal(err)
	}
	call("interlock_status", handle, gate.Executed, false)

	_, _ = g.RevokeKey(t.Context(), gatetest.Admin, engine.Target{ID: g.Key.ID})
	if _, err := session.CallTool(t.Context(), &sdk.CallToolParams{
		Name: "loyalty_lookup", Arguments: map[string]string{"member_id": "M-1001"},
	}); err == nil {
		t.Error("a revoked key was served")
	}
	if calls := g.Calls(gate.CallExecute); len(calls) != 3 || calls[1].CorrelationID != "chat" ||
		strings.Contains(string(calls[1].Args), "again") {
		t.Errorf("the backend got %+v", calls)
	}
}

func TestRefusalsOnTheWire(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"loyalty_lookup",` +
		`"arguments":{"member_id":"M-1001"}}}`
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	const challenge = `Bearer resource_metadata="https://gate.example/.well-known/oauth-protected-resource/mcp", ` +
		`scope="tools"`
	gatetest.Each(t, loyalty.Policy+"mcp: {url: 'https://gate.example/mcp', scopes: [tools]}",
		func(t *testing.T, g *gatetest.Gate) {
			url, credentials := serve(t, g), g.As(decide.Caller{Member: "M-1001"})
			for _, c := range []struct {
				request, body, header, value string
				status                       int
				holds                        string
			}{
				{"POST /mcp", call, "Authorization", "", 401, challenge},
				{"POST /mcp", call, "Authorization", "Bearer x", 401, challenge},
				{"POST /mcp", call, gate.KeyHeader, g.Key.ID + "_wrong", 401, challenge},
				{"POST /mcp", list, gate.KeyHeader, "", 401, challenge},
				{"POST /mcp", call, "Origin", "https://other.example", 403, ""},
				{"POST /mcp", call, "Host", "other.example", 403, ""},
				{"POST /mcp", list, "Host", "gate.example", 200, "refund_issue"},
				{"POST /mcp", "[" + call + "]", "X", "", 400, "-32600"},
				{"POST /mcp", call + call, "X", "", 400, "-32700"},
				{"POST /mcp", strings.Replace(call, `"name"`, `"name":"other","name"`, 1), "X", "", 400, "-32600"},
				{"POST /mcp", call + strings.Repeat(" ", 1<<20), "X", "", 413, ""},
				{"POST /mcp", strings.Replace(call, `"id":1,`, "", 1), "X", "", 400, ""},
				{"POST /mcp", strings.Replace(list, "tools", "resources", 1), "X", "", 200, "-32601"},
				{"GET /mcp", "", "X", "", 405, ""},
				{
					"GET /.well-known/oauth-protected-resource/mcp", "", "Authorization", "", 200,
					`"resource":"https://gate.example/mcp","authorization_servers":["https://login.example.com"]`,
				},
			} {
				method, path, _ := strings.Cut(c.request, " ")
				request, _ := http.NewRequest(method, url+path, strings.NewReader(c.body))
				request.Header = http.Header{
					"Content-Type":  {"application/json"},
					"Accept":        {"*/*"},
					gate.KeyHeader:  {credentials.Key},
					"Authorization": {"Bearer " + credentials.Token},
				}
				request.Header.Set(c.header, c.value)
				request.Host = request.Header.Get("Host")
				response, err := http.DefaultClient.Do(request)
				if err != nil {
					t.Fatal(err)
				}
				body, _ := io.ReadAll(response.Body)
				response.Body.Close()
				if response.StatusCode != c.status ||
					!strings.Contains(response.Header.Get("WWW-Authenticate")+string(body), c.holds) {
					t.Errorf("%.90s with %s %q: %s %v %.200s",
						c.body, c.header, c.value, response.Status, response.Header, body)
				}
			}
			if calls := g.Calls(gate.CallExecute); len(calls) > 0 {
				t.Errorf("the backend got %+v", calls)
			}
		})
}
