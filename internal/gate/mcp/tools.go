package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/agents"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/policy"
)

const (
	keyArgument       = "idempotency_key"
	correlationMeta   = "interlock/correlation_id"
	correlationHeader = "Interlock-Correlation-Id"
)

// route answers for tools, leaves the handshake to the SDK, and refuses the rest.
func (f *front) route(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		x := ctx.Value(exchangeKey{}).(*exchange)
		switch method {
		case methodCall:
			result, fault := x.call(ctx)
			if fault != nil {
				return nil, fault
			}
			return result, nil
		case "tools/list":
			return x.list(ctx)
		case "initialize", "ping", "server/discover", "subscriptions/listen":
		default:
			if !strings.HasPrefix(method, "notifications/") {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the gate offers only tools"}
			}
		}
		return next(ctx, method, request)
	}
}

func (x *exchange) list(ctx context.Context) (sdk.Result, error) {
	tools, err := agents.Of(x.front.engine).Tools(ctx, x.credentials)
	if err != nil {
		return nil, x.fail(err)
	}
	list := &sdk.ListToolsResult{Tools: []*sdk.Tool{}, Cacheable: sdk.Cacheable{CacheScope: "private"}}
	for _, tool := range tools {
		var schema jsonschema.Schema
		if err := schema.UnmarshalJSON(tool.InputSchema); err != nil {
			return nil, err
		}
		if !tool.ReadOnly && schema.Properties[keyArgument] == nil {
			schema.Properties[keyArgument] = label(
				"Optional. The same key returns the first answer. Without one, an identical call within 10 minutes " +
					"is taken as a retry.")
		}
		list.Tools = append(list.Tools, &sdk.Tool{
			Name:        tool.Name,
			Description: tool.Description,
			InputSchema: &schema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
		})
	}
	mayWait := func(tool gate.Tool) bool { return !tool.ReadOnly || x.front.engine.Policy().Flow.Memory != nil }
	if slices.ContainsFunc(tools, mayWait) {
		list.Tools = append(list.Tools, &sdk.Tool{
			Name:        policy.StatusTool,
			Description: "Ask what became of an earlier call whose status was pending or unknown.",
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
			InputSchema: &jsonschema.Schema{
				Type:                 "object",
				Required:             []string{"id"},
				Properties:           map[string]*jsonschema.Schema{"id": label("The id in that call's result.")},
				AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
			},
		})
	}
	return list, nil
}

func label(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Description: description, Pattern: "^[!-~]+$", MaxLength: new(200)}
}

func (x *exchange) call(ctx context.Context) (*toolResult, *jsonrpc.Error) {
	e := x.front.engine
	name, arguments, meta := x.message.params.text("name"), []byte(x.message.params["arguments"]), x.message.meta
	if name == policy.StatusTool {
		return x.poll(ctx, handleIn(arguments))
	}
	if state := x.message.params.text("requestState"); state != "" {
		return x.resume(ctx, state)
	}
	intent := gate.Intent{
		Tool:          name,
		Args:          arguments,
		CorrelationID: cmp.Or(meta.text(correlationMeta), x.request.Header.Get(correlationHeader)),
	}
	if intent.Args == nil || string(intent.Args) == "null" {
		intent.Args = []byte("{}")
	}
	if tool := e.Policy().Tools[intent.Tool]; tool != nil {
		takeKey(&intent, tool)
	}
	// The SDK does not pass on that the client has hung up, which is how a call is cancelled.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(x.request.Context(), cancel)()
	result := e.Submit(ctx, x.credentials, engine.Proposal{
		Intent:      intent,
		Keyless:     true,
		Resends:     x.resends(),
		Traceparent: cmp.Or(meta.text("traceparent"), x.request.Header.Get("Traceparent")),
	})
	switch result.Code {
	case gate.Unauthenticated:
		return nil, x.fail(engine.ErrUnauthenticated)
	case gate.ToolNotAllowed:
		if !result.Replay {
			data, _ := json.Marshal(&result) // it is a few strings
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "unknown tool", Data: data}
		}
	}
	tool := e.Policy().Tools[name]
	return x.offer(result, tool == nil || tool.Permission == policy.Read)
}

// takeKey moves an idempotency key out of the arguments, unless the contract takes one itself.
func takeKey(intent *gate.Intent, tool *policy.Tool) {
	args, ok := readObject(intent.Args)
	if !ok || args[keyArgument] == nil {
		return
	}
	const invalid = " " // for the engine to deny, since going on without the key could act twice
	intent.IdempotencyKey = cmp.Or(args.text(keyArgument), invalid)
	if tool.Args[keyArgument] == nil {
		delete(args, keyArgument)
		// after an error they are empty, and denied
		intent.Args, _ = json.Marshal(args, append(lenient, jsontext.PreserveRawStrings(true))...)
	}
}

// handleIn reads the status tool's arguments.
func handleIn(arguments []byte) string {
	var handle struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(arguments, &handle, json.RejectUnknownMembers(true)) != nil {
		return ""
	}
	return handle.ID
}

func (x *exchange) poll(ctx context.Context, id string) (*toolResult, *jsonrpc.Error) {
	result, err := agents.Of(x.front.engine).Poll(ctx, x.credentials, id)
	if errors.Is(err, engine.ErrNotFound) {
		return &toolResult{
			ResultType: complete,
			IsError:    true,
			Content:    []any{text(`There is no such call. Send {"id": ...} with the id in its result.`)},
		}, nil
	}
	if err != nil {
		return nil, x.fail(err)
	}
	return present(x.front.engine.Policy(), result), nil
}
