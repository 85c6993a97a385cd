package mcp

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/agents"
)

const (
	invitation  = "Your assistant wants to do something that needs your yes. Open this page to see what it is."
	requestName = "confirm"
	// A client of 2025-11-25 says only once that it can open a page. The gate keeps no sessions, so the session's
	// ID carries that. It decides only how the link is offered.
	sessionHeader = "Mcp-Session-Id"
	opensPages    = "url-"
	// patience is how long a call waits for a member who is at the page. Clients commonly give up after a minute.
	patience = 45 * time.Second
)

func declaresURLMode(capabilities jsontext.Value) bool {
	var declared struct {
		Elicitation struct {
			URL *struct{} `json:"url"`
		} `json:"elicitation"`
	}
	return json.Unmarshal(capabilities, &declared) == nil && declared.Elicitation.URL != nil
}

// noteCapabilities gives a session ID to a client whose initialize says that it can open a page.
func (x *exchange) noteCapabilities() {
	if x.message.method == "initialize" && x.front.engine.Policy().Flow.Memory != nil &&
		declaresURLMode(x.message.params["capabilities"]) {
		x.Header().Set(sessionHeader, opensPages+rand.Text())
	}
}

// resends reports whether the client opens a page after an error, and then sends its call again.
func (x *exchange) resends() bool {
	return strings.HasPrefix(x.request.Header.Get(sessionHeader), opensPages)
}

// offer presents a result, and has the client open the page of a call that waits for the member, if it can. What the
// client then says is never the answer, which only the page takes.
func (x *exchange) offer(result gate.Result, readOnly bool) (*toolResult, *jsonrpc.Error) {
	request := map[string]any{"mode": "url", "url": result.ConfirmURL, "message": invitation}
	switch {
	case result.ConfirmURL == "":
	case declaresURLMode(x.message.meta[sdk.MetaKeyClientCapabilities]):
		return &toolResult{
			ResultType: inputRequired, RequestState: result.ID,
			InputRequests: map[string]any{
				requestName: map[string]any{"method": "elicitation/create", "params": request},
			},
		}, nil
	// Such a client then sends the call again. A write finds its twin, where a read would only be asked about anew.
	case x.resends() && !readOnly && !result.Replay:
		request["elicitationId"] = result.ID
		data, _ := json.Marshal(map[string]any{"elicitations": []any{request}}) // it is a few strings
		return nil, &jsonrpc.Error{
			Code: sdk.CodeURLElicitationRequired, Message: invitation + " " + result.ConfirmURL, Data: data,
		}
	}
	return present(x.front.engine.Policy(), result), nil
}

// resume answers a call that comes back from input_required. Its state is only the ID of an intent, which tells
// nothing that the status tool would not.
func (x *exchange) resume(ctx context.Context, id string) (*toolResult, *jsonrpc.Error) {
	var responses map[string]struct {
		Action string `json:"action"`
	}
	_ = json.Unmarshal(x.message.params["inputResponses"], &responses) // without them there is nothing to wait for
	if responses[requestName].Action == "accept" {
		x.awaitMember(ctx, id)
	}
	return x.poll(ctx, id)
}

// awaitMember returns once the member has answered and the call has its outcome, or patience has run out.
func (x *exchange) awaitMember(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		result, err := agents.Of(x.front.engine).Poll(ctx, x.credentials, id)
		if err != nil || result.Code != gate.ConfirmationRequired && result.Code != gate.InFlight {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second / 2):
		}
	}
}
