package engine

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/gate/policy"
)

const everyType = `
version: 1
backends: {shop: {webhook: {url: "https://shop.example", secret: {env: S}}}}
tools:
  order:
    permission: execute
    backend: shop
    args:
      member: {type: string, pattern: 'M-\d+', max_length: 9, bind: member}
      points: {type: integer, min: 1, max: 1000000}
      note: {type: string, optional: true, max_length: 20, unsafe_free_text: for this test}
      weight: {type: number, optional: true, min: 0}
      gift: {type: boolean, optional: true}
      lines:
        type: array
        optional: true
        max_items: 3
        items:
          type: object
          fields: {sku: {type: string, enum: [a, b]}, size: {type: integer, enum: [1, 2], optional: true}}
    amount: {arg: points, unit: points}
`

// What passes must mean the same to another JSON parser, fit the published
// schema by another validator, and be what is sent on.
func FuzzIntent(f *testing.F) {
	p, err := policy.Parse("policy.yaml", []byte(everyType))
	if err != nil {
		f.Fatal(err)
	}
	schema, err := p.Tools["order"].Input.JSONSchema().Resolve(nil)
	if err != nil {
		f.Fatal(err)
	}
	for _, rest := range []string{
		`}}`, `,"points":6}}`, `,"Points":6}} x`,
		`,"note":"\u00e9\ud83d\ude00<\n","weight":1.5e2,"gift":true},"idempotency_key":"k","correlation_id":"c"}`,
		`,"lines":[{"sku":"a","size":2},{"sku":"\u0062"}]}}`, `,"lines":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[`,
		`},"args":null}`,
	} {
		f.Add([]byte(`{"tool":"order","args":{"member":"M-1","points":5` + rest))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s := &submission{loaded: &loaded{Loaded: &loader.Loaded{Policy: p}}, proposal: ParseProposal(body)}
		s.screen(decide.Caller{Issuer: "dev", Member: "M-1"})
		if s.denial != nil {
			if s.denial.Verdict != decide.Deny || s.denial.Code == "" || len(s.denial.Message) > 200 {
				t.Fatalf("a strange denial: %+v", s.denial)
			}
			return
		}
		var received struct {
			Tool string
			Args map[string]any
		}
		var sent map[string]any
		if json.Unmarshal(body, &received) != nil || json.Unmarshal(s.draft.Args, &sent) != nil ||
			!reflect.DeepEqual(received.Args, sent) {
			t.Fatalf("%s is sent on as %s", body, s.draft.Args)
		}
		if err := schema.Validate(sent); err != nil || received.Tool != "order" || sent["member"] != "M-1" ||
			sent["points"] != float64(s.draft.Amount) {
			t.Fatalf("%s passed, with the amount %d: %v", body, s.draft.Amount, err)
		}
		if again, err := s.call.Tool.ParseArgs(s.draft.Args); err != nil || !bytes.Equal(again.JSON, s.draft.Args) {
			t.Fatalf("%s is read again as %s: %v", s.draft.Args, again.JSON, err)
		}
	})
}
