package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/interlock/interlock/gate"
)

type endpoint struct {
	method, path, summary string
	operator              bool
	in, out               reflect.Type // in is nil when there is no body
}

type object = map[string]any

// OpenAPI describes both listeners, from the types that they really send.
func OpenAPI() ([]byte, error) {
	result, empty := reflect.TypeFor[gate.Result](), reflect.TypeFor[struct{}]()
	endpoints := []endpoint{
		{
			"post", "/v1/intents", "Propose a tool call. Every reply is a result, and only an execution gets 200.",
			false, reflect.TypeFor[gate.Intent](), result,
		},
		{"get", "/v1/intents/{id}", "Poll one of the member's own intents", false, nil, result},
		{"post", "/v1/intents/{id}/withdraw", "Withdraw an intent whose backend is its caller", false, nil, result},
		{"get", "/v1/tools", "List the tools that the member may call", false, nil, reflect.TypeFor[[]gate.Tool]()},
		{
			"post", "/v1/turns", "Register a message and retrieved documents, with a host key", false,
			reflect.TypeFor[gate.Turn](), reflect.TypeFor[[]gate.Provenance](),
		},
		{
			"get", "/v1/intents/{id}/confirmation", "What to ask the member, with a host key", false,
			nil, reflect.TypeFor[gate.Confirmation](),
		},
		{"post", "/v1/intents/{id}/confirm", "Give the member's yes, with a host key", false, empty, result},
		{"post", "/v1/intents/{id}/decline", "Give the member's no, with a host key", false, empty, result},
	}
	for _, op := range operations {
		endpoints = append(endpoints, op.describe())
	}
	d := description{schemas: object{}}
	paths := object{}
	for _, e := range endpoints {
		paths[e.path] = object{e.method: d.operation(e)}
	}
	if d.err != nil {
		return nil, d.err
	}
	return json.MarshalIndent(object{
		"openapi": "3.1.0",
		"info":    object{"title": "Interlock gate", "version": "1"},
		"servers": []object{{"url": "http://127.0.0.1:8700"}},
		"paths":   paths,
		"components": object{"schemas": d.schemas, "securitySchemes": object{
			"gatewayKey":  object{"type": "apiKey", "in": "header", "name": gate.KeyHeader},
			"userToken":   object{"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
			"operatorKey": object{"type": "http", "scheme": "bearer"},
		}},
	}, "", " ")
}

type description struct {
	schemas object
	err     error
}

func (d *description) operation(e endpoint) object {
	refusal := reflect.TypeFor[Problem]()
	if e.path == "/v1/intents" {
		refusal = e.out
	}
	op := object{
		"summary":  e.summary,
		"security": []object{{"gatewayKey": []string{}, "userToken": []string{}}},
		"responses": object{
			"200":     object{"description": "Done", "content": d.content(e.out)},
			"default": object{"description": "Not done", "content": d.content(refusal)},
		},
	}
	if e.operator {
		op["security"], op["servers"] = []object{{"operatorKey": []string{}}}, []object{
			{"url": "http://127.0.0.1:8701"},
		}
	}
	if e.in != nil {
		op["requestBody"] = object{"required": true, "content": d.content(e.in)}
	}
	if strings.Contains(e.path, "{id}") {
		op["parameters"] = []object{{"name": "id", "in": "path", "required": true, "schema": object{"type": "string"}}}
	}
	return op
}

func (d *description) content(t reflect.Type) object {
	return object{"application/json": object{"schema": d.schema(t)}}
}

func (d *description) schema(t reflect.Type) object {
	switch {
	case t.Kind() == reflect.Pointer:
		return d.schema(t.Elem())
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": d.schema(t.Elem())}
	case t.Name() == "":
		return object{"type": "object"}
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[gate.Status](): {
			Type: "string", Enum: []any{gate.Executed, gate.Denied, gate.Pending, gate.Failed, gate.Unknown},
		},
	}})
	if err != nil {
		d.err = err
	}
	d.schemas[t.String()] = schema
	return object{"$ref": "#/components/schemas/" + t.String()}
}

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	document, err := OpenAPI()
	reply(w, json.RawMessage(document), err)
}
