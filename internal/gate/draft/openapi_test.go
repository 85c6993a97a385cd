package draft_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/draft"
	"github.com/interlock/interlock/internal/gate/policy"
)

var everything = draft.Options{Tools: []string{"*"}, FreeText: "only staff read it"}

const lettings = `openapi: 3.0.3
servers: [{url: "https://api.example"}]
components: {securitySchemes: {key: {type: apiKey, in: query, name: key}}}
paths:
  x-internal: {get: {operationId: extension}}
  /flats/$count:
    get:
      operationId: count
      parameters:
        - {name: key, in: query, required: true, schema: {type: string}}
        - {name: plan, in: query, schema: {type: string, enum: [1.10, 007]}}
        - {name: since, in: query, schema: {enum: [2024-01-01]}}
        - {name: X-Version, in: header, required: true, schema: {type: string, default: "2"}}
        - {name: X-Branch, in: header, required: true, schema: {type: string}}
  /flat:
    patch:
      operationId: patch
      requestBody: {content: {application/merge-patch+json: {schema: {properties: {rooms: {type: integer}}}}}}
      responses:
        200: {content: {application/json: {schema: {required: [ok], properties: {ok: {type: boolean}}}}}}
  /repairs:
    post:
      operationId: report
      requestBody: {content: {multipart/form-data: {schema: {properties: &repair
        {room: {type: integer}, photo: {type: string, format: binary}}}}}}
    put:
      operationId: upload
      requestBody: {content: {multipart/form-data: {schema: {required: [photo], properties: *repair}}}}
  /rent:
    post:
      operationId: rent
      requestBody: {content: {multipart/form-data: {schema: {oneOf: [
        {properties: {total: {type: number}}}, {properties: {fee: {type: number}}}]}}}}
  /plans: {servers: [{url: "https://files.example"}], get: {operationId: elsewhere}}
`

func TestADraftSendsWhatTheDescriptionAsksFor(t *testing.T) {
	seen := make(chan string, 1)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
		seen <- strings.Join([]string{r.RequestURI, r.Header.Get("X-Version"), mediaType, r.FormValue("room")}, "|")
		fmt.Fprint(w, `{"ok":false}`)
	}))
	defer api.Close()
	source := must(fromFile(t, written(t, t.TempDir(), "api.yaml", lettings), api.URL))
	got := must(source.AddTo("p", draft.Empty, everything))
	if len(got.Skipped) != 2 || !strings.Contains(got.Skipped["upload"], "needs a file") ||
		!strings.Contains(got.Skipped["elsewhere"], "files.example") {
		t.Errorf("%+v", got.Skipped)
	}
	if !strings.Contains(got.Text, "amount: {arg: total, currency: TODO}") {
		t.Errorf("the rent's total is not its amount:\n%s", got.Text)
	}
	for _, want := range []string{"variable KEY", "1 tool(s) need the header X-Branch", "count, return nothing"} {
		if !strings.Contains(fmt.Sprint(got.Notes), want) {
			t.Errorf("%q is not among %q", want, got.Notes)
		}
	}
	p := must(policy.Parse("p", []byte(got.Text)))
	opened := must(backend.Open(p.Backends["upstream"], func(s policy.Secret) (string, error) { return s.Env, nil }))
	for _, c := range []struct {
		tool, args, request string
		outcome             backend.Certainty
	}{
		{
			"count", `{"plan":"1.10","since":"2024-01-01"}`, "/flats/$count?key=KEY&plan=1.10&since=2024-01-01|2||",
			backend.Done,
		},
		{"patch", `{"rooms":2}`, "/flat?key=KEY||application/merge-patch+json|", backend.Refused},
		{"report", `{"room":3}`, "/repairs?key=KEY||multipart/form-data|3", backend.Done},
	} {
		args := must(p.Tools[c.tool].ParseArgs([]byte(c.args)))
		outcome := opened.Do(t.Context(), gate.Call{Action: c.tool, Args: args.JSON})
		if outcome.Certainty != c.outcome {
			t.Fatalf("%s: %+v", c.tool, outcome)
		}
		if request := <-seen; request != c.request {
			t.Errorf("%s: got %s, want %s", c.tool, request, c.request)
		}
	}
	if strings.Contains(got.Text, "unsafe_free_text: \"") {
		t.Errorf("an enum became free text:\n%s", got.Text)
	}
}

func TestAReferenceIsFollowedOrExplained(t *testing.T) {
	top := t.TempDir()
	file := written(t, top, "v1/api.yaml", "openapi: 3.0.3\npaths: {$ref: paths/all.yaml}")
	written(t, top, "v1/paths/all.yaml", `/shared: {$ref: ../../common/shared.yaml}
/spaced: {$ref: "two%20words.yaml"}
/broken: {$ref: "broken.yaml#/a"}
/missing: {$ref: missing.yaml}
`)
	written(t, top, "common/shared.yaml", "get: {operationId: shared, parameters: [{$ref: 'page.yaml#/Page'}]}")
	written(t, top, "common/page.yaml", "Page: {name: page, in: query, schema: {type: integer}}")
	written(t, top, "v1/paths/two words.yaml", "get: {operationId: spaced, parameters: [{$ref: '#/x-n'}]}\n"+
		"x-n: {name: n, in: query, schema: {type: integer}}")
	written(t, top, "v1/paths/broken.yaml", "a: 1\nb: : :\n")
	api := draft.OpenAPI{File: file, Address: "https://api.example"}
	narrow := must(draft.FromOpenAPI(t.Context(), api))
	for name, want := range map[string]string{"shared": "--ref-root", "broken": "line 2", "missing": "cannot be read"} {
		_, err := narrow.AddTo("p", draft.Empty, draft.Options{Tools: []string{name + "*"}})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	api.Root = top
	got := must(must(draft.FromOpenAPI(t.Context(), api)).AddTo("p", draft.Empty, everything))
	if fmt.Sprint(got.Allowed) != "[shared spaced]" || !strings.Contains(got.Text, "page: {type: integer") {
		t.Errorf("%+v", got)
	}
	api.Root = filepath.Join(top, "common")
	if _, err := draft.FromOpenAPI(t.Context(), api); !strings.Contains(fmt.Sprint(err), "not inside") {
		t.Error(err)
	}
}

func TestADescriptionInAFolderNamedLikeAFragment(t *testing.T) {
	source := must(fromFile(t, written(t, t.TempDir(), "C#/api.yaml", openAPI), "https://api.example"))
	if got := must(source.AddTo("p", draft.Empty, everything)); len(got.Allowed) != 3 {
		t.Errorf("%+v", got.Skipped)
	}
}

func TestAToolWhoseArgumentsAreAUnion(t *testing.T) {
	choice := func(name string) any {
		return map[string]any{"required": []any{"id", name}, "properties": map[string]any{
			"id": map[string]any{"type": "integer"}, name: map[string]any{"type": "boolean"},
		}}
	}
	source := draft.FromMCP(t.Context(), &policy.MCPServer{Command: []string{"server"}}, map[string]backend.Definition{
		"set": {
			Pin: "sha256:1", InputSchema: map[string]any{"type": "object", "oneOf": []any{choice("a"), choice("b")}},
		},
	})
	tool := must(policy.Parse("p", []byte(must(source.AddTo("p", draft.Empty, everything)).Text))).Tools["set"]
	for args, fits := range map[string]bool{`{"id":1,"a":true}`: true, `{"id":1,"b":true}`: true, `{"a":true}`: false} {
		if _, err := tool.ParseArgs([]byte(args)); (err == nil) != fits {
			t.Errorf("%s: %v", args, err)
		}
	}
}
