package api_test

import (
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
)

var update = flag.Bool("update", false, "rewrite the published description")

func TestPublishedDescription(t *testing.T) {
	const path = "../../../docs/gate/openapi.json"
	want, err := api.OpenAPI()
	if *update {
		_ = os.WriteFile(path, want, 0o644)
	}
	if got, _ := os.ReadFile(path); err != nil || string(got) != string(want) {
		t.Error("the published description is stale: go test ./internal/gate/api -update", err)
	}
}

type content struct {
	Content map[string]struct{ Schema json.RawMessage }
}

type description struct {
	Paths map[string]map[string]struct {
		RequestBody content
		Responses   map[string]content
	}
	Components struct{ Schemas json.RawMessage }
}

func (d description) check(t *testing.T, c content, body string) {
	t.Helper()
	text := `{"allOf":[` + string(c.Content["application/json"].Schema) + `],"$defs":` + string(d.Components.Schemas) +
		`}`
	var schema jsonschema.Schema
	var value any
	_ = json.Unmarshal([]byte(body), &value)
	err := json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &schema)
	if err == nil {
		var resolved *jsonschema.Resolved
		resolved, err = schema.Resolve(nil)
		if err == nil {
			err = resolved.Validate(value)
		}
	}
	if err != nil {
		t.Errorf("%s: %v", body, err)
	}
}

// Every described call is made, and what goes each way is held against the description.
func TestServerMatchesItsDescription(t *testing.T) {
	asking := strings.Replace(loyalty.Policy, "tools:\n",
		"tools:\n  close: {permission: execute, backend: loyalty, set: {id: caller.member}, confirm: {when: true}}\n",
		1)
	gatetest.Each(t, asking, func(t *testing.T, g *gatetest.Gate) {
		var d description
		document, _ := api.OpenAPI()
		_ = json.Unmarshal(document, &d)
		agent, called := g.As(decide.Caller{Member: "M-1001"}), map[string]bool{}
		person, _ := g.CreateKey(t.Context(), gatetest.Admin, keys.Request{
			Name: "p", Roles: []identity.Role{identity.Admin, identity.Operator, identity.Approver},
		})
		viewer := g.NewKey("v", identity.Viewer)
		send := func(mux http.Handler, as engine.Credentials, path, id, body string, want int) (result gate.Result) {
			t.Helper()
			for method, op := range d.Paths[path] {
				r := httptest.NewRequest(strings.ToUpper(method), strings.Replace(path, "{id}", id, 1),
					strings.NewReader(body))
				r.Header.Set(gate.KeyHeader, as.Key)
				r.Header.Set("Authorization", "Bearer "+as.Token)
				w := httptest.NewRecorder()
				mux.ServeHTTP(w, r)
				if w.Code != want {
					t.Fatalf("%s: %d %s, want %d", path, w.Code, w.Body, want)
				}
				called[path] = true
				if body != "" {
					d.check(t, op.RequestBody, body)
				}
				if want != http.StatusNotFound {
					d.check(t, op.Responses[map[bool]string{true: "200", false: "default"}[want == 200]],
						w.Body.String())
				}
				_ = json.Unmarshal(w.Body.Bytes(), &result)
			}
			return result
		}
		agents, operators := api.Agents(g.Engine), api.Operators(g.Engine)
		refund := func(cents string, want int) string {
			return send(agents, agent, "/v1/intents", "",
				`{"tool":"refund_issue","args":{"member_id":"M-1001","reason":"delay","amount_cents":`+cents+`}}`,
				want).ID
		}
		g.Answer = func(gate.Call) backend.Outcome { return backend.Outcome{} }
		unknown := refund("2", 504)
		g.Answer = func(gate.Call) backend.Outcome {
			return backend.Outcome{Certainty: backend.Done, Result: []byte(`{"amount_cents":1}`)}
		}
		done, approve, reject := refund("1", 200), refund("6000", 202), refund("7000", 202)
		refund("0", 400)
		refund("999999", 403)
		provenance := send(agents, agent, "/v1/intents/{id}", done, "", 200).Provenance[0].ID
		send(agents, agent, "/v1/intents/{id}/withdraw", reject, "", 403)
		send(agents, agent, "/v1/tools", "", "", 200)
		host := engine.Credentials{Key: g.NewKey("h", identity.Host).Secret, Token: agent.Token}
		for _, answer := range []string{"confirm", "decline"} {
			asked := send(agents, agent, "/v1/intents", "", `{"tool":"close","args":{},"idempotency_key":"`+answer+`"}`,
				202).ID
			send(agents, host, "/v1/intents/{id}/confirmation", asked, "", 200)
			send(agents, agent, "/v1/intents/{id}/"+answer, asked, `{}`, 401)
			send(agents, host, "/v1/intents/{id}/"+answer, asked, `{}`, 200)
			send(agents, host, "/v1/intents/{id}/"+answer, asked, `{}`, 409)
		}
		send(agents, host, "/v1/turns", "",
			`{"correlation_id":"c","documents":[{"source":"s","content":"x"}]}`, 200)

		id := func(id string) string { return `{"id":"` + id + `"}` }
		for _, c := range []struct {
			name, body  string
			viewer, all int
		}{
			{"intents/waiting", `{"status":"pending"}`, 200, 200}, {"intents/review", id(approve), 200, 200},
			{"intents/approve", id(approve), 403, 200},
			{"intents/reject", id(reject), 403, 200},
			{"intents/settle", `{"id":"` + unknown + `","status":"failed"}`, 403, 200},
			{"intents/reverse", id(done), 403, 200},
			{"keys/list", `{}`, 200, 200}, {"keys/create", `{"name":"n","roles":["agent"]}`, 403, 200},
			{"keys/revoke", id(g.Key.ID), 403, 200},
			{"breakers/trip", id("global"), 403, 200}, {"breakers/list", `{}`, 200, 200},
			{"breakers/reset", id("global"), 403, 200},
			{"quarantine/add", id(provenance), 403, 200}, {"quarantine/list", `{}`, 200, 200},
			{"quarantine/sightings", id(provenance), 200, 200},
			{"quarantine/members", `{}`, 200, 200}, {"quarantine/release", id(provenance), 403, 200},
			{"quarantine/clear", id("M-1001"), 403, 200},
			{"audit/trace", id(done), 200, 200}, {"audit/search", `{}`, 200, 200},
			{"audit/erase", id("M-1001"), 403, 200},
			{"audit/export", `{}`, 200, 200}, {"audit/verify", `{}`, 200, 200}, {"policy/reload", `{}`, 403, 409},
			{"console/link", `{}`, 200, 200}, {"audit/accept-loss", `{"reason":"restored"}`, 403, 200},
		} {
			path := "/v1/operator/" + c.name
			send(agents, engine.Credentials{Token: person.Secret}, path, "", c.body, 404)
			send(operators, agent, path, "", c.body, 401)
			send(operators, engine.Credentials{Token: agent.Key}, path, "", c.body, 401)
			send(operators, engine.Credentials{Token: viewer.Secret}, path, "", c.body, c.viewer)
			send(operators, engine.Credentials{Token: person.Secret}, path, "", c.body, c.all)
		}
		if len(called) != len(d.Paths) {
			t.Errorf("called %d of %d described paths", len(called), len(d.Paths))
		}
	})
}
