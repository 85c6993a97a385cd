package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
)

const asking = `
version: 1
confirmations: {url: "https://gate.example"}
backends: {shop: {webhook: {url: "https://shop.example", secret: {env: S}}}}
tools:
  move: {permission: execute, scope: shared, backend: shop, args: {street: {type: string, from: [member]}}}
`

// pageIn finds the link in the error that has a client of 2025-11-25 open a page.
func pageIn(t *testing.T, err error) string {
	t.Helper()
	var data struct{ Elicitations []sdk.ElicitParams }
	fault, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || fault.Code != sdk.CodeURLElicitationRequired || json.Unmarshal(fault.Data, &data) != nil {
		t.Fatal(err)
	}
	return data.Elicitations[0].URL
}

// clientThat takes what a client does with a link, or nil if it cannot open one.
func clientThat(opens func(link string) string) *sdk.ClientOptions {
	if opens == nil {
		return &sdk.ClientOptions{}
	}
	return &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{
			Elicitation: &sdk.ElicitationCapabilities{URL: &sdk.URLElicitationCapabilities{}},
		},
		ElicitationHandler: func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: opens(r.Params.URL)}, nil
		},
	}
}

func TestEachKindOfClientIsGivenThePage(t *testing.T) {
	t.Parallel()
	gatetest.Each(t, asking, func(t *testing.T, g *gatetest.Gate) {
		agent, url := g.As(decide.Caller{Member: "ann"}), serve(t, g)+"/mcp"
		host := engine.Credentials{Key: g.NewKey("host", identity.Host).Secret, Token: agent.Token}
		confirm := func(link string) {
			if _, err := g.Confirm(t.Context(), host, path.Base(link)); err != nil {
				t.Error(link, err)
			}
		}
		move := func(kind, revision, street string, opens func(link string) string) (*sdk.CallToolResult, error) {
			options := clientThat(opens)
			session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(t.Context(),
				transport(t, kind, url, agent), &sdk.ClientSessionOptions{ProtocolVersion: revision})
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			return session.CallTool(t.Context(), &sdk.CallToolParams{
				Name: "move", Arguments: map[string]any{"street": street},
			})
		}
		agrees := func(link string) string {
			confirm(link)
			return "accept"
		}
		for _, kind := range []string{"http", "stdio"} {
			if result, err := move(kind, "2026-07-28", "over "+kind, agrees); err != nil || result.IsError {
				t.Error(kind, result, err)
			}
		}

		both := []string{"legacy", "in parallel"}
		for _, street := range both {
			_, err := move("http", "2025-11-25", street, agrees)
			confirm(pageIn(t, err))
		}
		// Each is sent again for its outcome. Only after that is the first a new change.
		for i, street := range append(both, both[0]) {
			result, err := move("http", "2025-11-25", street, agrees)
			text, _ := json.Marshal(result)
			if err != nil || result.IsError || strings.Contains(string(text), `"replay":true`) != (i < len(both)) {
				t.Error(street, string(text), err)
			}
		}

		for _, c := range []struct {
			revision string
			opens    func(string) string
		}{{"2025-11-25", nil}, {"2026-07-28", nil}, {"2026-07-28", func(string) string { return "decline" }}} {
			result, err := move("http", c.revision, "unanswered", c.opens)
			if text, _ := json.Marshal(result); err != nil || !result.IsError ||
				!strings.Contains(string(text),
					"this link, and do not open it yourself: https://gate.example/confirm/int_") {
				t.Error(c.revision, string(text), err)
			}
		}
		if sent := g.Calls(gate.CallExecute); len(sent) != 5 {
			t.Errorf("%d calls reached the backend", len(sent))
		}
	})
}
