package backend

import (
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/gate"
)

// IntentMeta is the _meta key that carries the intent's ID to an MCP server.
const IntentMeta = "interlock/id"

// Do calls one of the server's tools, if its definition is still the pinned one.
func (s *MCPServer) Do(ctx context.Context, call gate.Call) Outcome { return s.clean(s.do(ctx, call)) }

func (s *MCPServer) do(ctx context.Context, call gate.Call) Outcome {
	listed, err := s.list(ctx)
	if err != nil {
		return Outcome{Certainty: NotSent, Detail: err.Error()}
	}
	pin := s.spec.Pins[call.Action]
	if pin == "" {
		return Outcome{Certainty: NotSent, Detail: "the policy no longer pins " + call.Action}
	}
	switch found, offered := listed.tools[call.Action]; {
	case !offered:
		return Outcome{Certainty: NotSent, Detail: "the server no longer offers " + call.Action}
	case found.Pin != pin:
		return Outcome{Certainty: NotSent, Changed: true, Detail: "the server's definition of " + call.Action +
			" is not the pinned one; review it with `interlock policy pins`, pin it, and reset this breaker"}
	}
	// A process that was frozen during the listing may wake before its timer has ended the context.
	if deadline, set := ctx.Deadline(); set && !time.Now().Before(deadline) {
		return Outcome{Certainty: NotSent, Detail: "the time ran out before the call was sent"}
	}
	result, err := listed.session.CallTool(ctx, &mcp.CallToolParams{
		Name: call.Action, Arguments: call.Args, Meta: mcp.Meta{IntentMeta: call.ID},
	})
	if rpc, ok := errors.AsType[*jsonrpc.Error](err); ok && s.refuses(rpc.Code) {
		return Outcome{Certainty: Refused, ThisAttempt: true, Detail: s.explain(err).Error(), Reason: rpc.Message}
	}
	if err != nil {
		return Outcome{Detail: s.explain(err).Error()}
	}
	return s.outcome(call.Action, result)
}

// refuses reports whether a JSON-RPC error means that the tool did nothing.
func (s *MCPServer) refuses(code int64) bool {
	switch {
	case code == jsonrpc.CodeInvalidRequest, code == jsonrpc.CodeMethodNotFound, code == jsonrpc.CodeInvalidParams:
		return true
	case code >= -32099 && code <= -32000, code == jsonrpc.CodeParseError:
		return false // SDKs use these for timeouts and lost connections
	}
	return s.spec.ErrorsAreFinal
}

func (s *MCPServer) outcome(tool string, result *mcp.CallToolResult) Outcome {
	writes := s.spec.Writes[tool]
	if result.NeedsInput() {
		return Outcome{Detail: "the server asked for input, which the gate does not pass on"}
	}
	fields := map[string]any{"content": append([]mcp.Content{}, result.Content...)}
	if result.StructuredContent != nil && exact(result.StructuredContent) {
		fields["structuredContent"] = result.StructuredContent
	}
	encoded, err := stdjson.Marshal(fields)
	outcome := Outcome{Certainty: Done, Result: encoded}
	if err != nil || len(encoded) > maxReplyBytes {
		outcome.Result, outcome.Detail = nil, "the result is over 1 MiB"
		if !writes {
			outcome.Certainty = Unknown // a read without its result has failed
		}
	}
	if result.IsError {
		outcome.Certainty, outcome.Detail = Unknown, fmt.Sprintf("the tool reported an error: %s",
			valueAtPath(outcome.Result, "content"))
		if !writes || s.spec.ErrorsAreFinal {
			outcome.Certainty, outcome.ThisAttempt = Refused, true
			outcome.Reason = textOf(valueAtPath(outcome.Result, "content.0.text"))
		}
	}
	return outcome
}

// exact reports whether decoding cannot have rounded an integer, such as a 64-bit ID.
func exact(value any) bool {
	inexact := func(item any) bool { return !exact(item) }
	switch value := value.(type) {
	case float64:
		return math.Abs(value) < 1<<53
	case []any:
		return !slices.ContainsFunc(value, inexact)
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), inexact)
	}
	return true
}
