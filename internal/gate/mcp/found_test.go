package mcp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/mcp"
)

const clock = `version: 1
issuers: {internal: {members: {bot: {}}}}
backends: {b: {webhook: {url: "https://b.example", secret: {env: S}}}}
tools: {time: {permission: read, scope: shared, backend: b}}
`

func TestATrailingSlashNullArgumentsAndNoToken(t *testing.T) {
	gatetest.Each(t, clock, func(t *testing.T, g *gatetest.Gate) {
		key, err := g.CreateKey(t.Context(), gatetest.Admin,
			keys.Request{Name: "bot", Roles: []identity.Role{identity.Agent}, ActsAs: "internal/bot"})
		if err != nil {
			t.Fatal(err)
		}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
			transport(t, "http", serve(t, g)+"/mcp/", engine.Credentials{Key: key.Secret}), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{
			Name: "time", Arguments: json.RawMessage("null"),
		})
		if err != nil || result.IsError {
			t.Errorf("%+v, %v", result, err)
		}
	})
}

func TestACancelledCallGetsNoAnswerThroughTheBridge(t *testing.T) {
	gatetest.Each(t, clock, func(t *testing.T, g *gatetest.Gate) {
		reached, release := make(chan struct{}), make(chan struct{})
		g.Answer = func(gate.Call) backend.Outcome {
			close(reached)
			<-release
			return backend.Outcome{Certainty: backend.Done}
		}
		credentials := g.As(decide.Caller{Member: "ann"})
		bridge := mcp.Bridge{
			URL: serve(t, g) + "/mcp", Credentials: func() (engine.Credentials, error) { return credentials, nil },
		}
		defer close(release)
		in, toBridge := io.Pipe()
		fromBridge, out := io.Pipe()
		go func() { out.CloseWithError(bridge.Run(t.Context(), in, out)) }()
		fmt.Fprintln(toBridge, `{"jsonrpc":"2.0","id":"slow","method":"tools/call","params":{"name":"time"}}`)
		<-reached
		fmt.Fprintln(toBridge, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"slow"}}`)
		fmt.Fprintln(toBridge, `{"jsonrpc":"2.0","id":2,"method":"ping"}`)
		toBridge.Close()
		// The bridge ends while the backend still holds the call.
		answers, err := io.ReadAll(fromBridge)
		if err != nil || !strings.Contains(string(answers), `"id":2`) || strings.Contains(string(answers), "slow") {
			t.Errorf("%s, %v", answers, err)
		}
	})
}
