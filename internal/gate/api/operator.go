package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/login"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/repair"
	"github.com/interlock/interlock/internal/gate/views"
	"github.com/interlock/interlock/internal/web"
)

// An Operation is one of the engine's actions for operators. Its one
// declaration gives the route, the OpenAPI entry and the client.
type Operation[In, Out any] struct {
	path, summary string
	timeout       time.Duration // for the client; the default is callTimeout
	run           func(*engine.Engine, context.Context, engine.Operator, In) (Out, error)
}

type operation interface {
	route(*http.ServeMux, *engine.Engine)
	describe() endpoint
}

var operations []operation

func declare[In, Out any](
	name, summary string, run func(*engine.Engine, context.Context, engine.Operator, In) (Out, error),
) Operation[In, Out] {
	declared := Operation[In, Out]{path: "/v1/operator/" + name, summary: summary, run: run}
	operations = append(operations, declared)
	return declared
}

// callTimeout outlasts an approval that waits for its turn, its look-ups and its backend.
const callTimeout = 15 * time.Minute

// overWholeLog gives an operation the time that a very large log takes.
func (op Operation[In, Out]) overWholeLog() Operation[In, Out] {
	op.timeout = 6 * time.Hour
	return op
}

// on makes an operation from a method of something that is built on the engine.
func on[Part, In, Out any](
	of func(*engine.Engine) Part, method func(Part, context.Context, engine.Operator, In) (Out, error),
) func(*engine.Engine, context.Context, engine.Operator, In) (Out, error) {
	return func(e *engine.Engine, ctx context.Context, who engine.Operator, request In) (Out, error) {
		return method(of(e), ctx, who, request)
	}
}

// The operations.
var (
	Waiting = declare("intents/waiting", "List pending or unknown intents", on(views.Of, views.Views.Waiting))
	Review  = declare("intents/review", "Show an intent, its budgets, and what its agent had read",
		on(views.Of, views.Views.Review))
	Approve      = declare("intents/approve", "Approve a pending intent", (*engine.Engine).Approve)
	Reject       = declare("intents/reject", "Reject a pending intent", (*engine.Engine).Reject)
	Settle       = declare("intents/settle", "Settle an unknown outcome", on(repair.Of, repair.Repairs.Settle))
	Reverse      = declare("intents/reverse", "Reverse an executed intent, once", on(repair.Of, repair.Repairs.Reverse))
	Keys         = declare("keys/list", "List keys", on(views.Of, views.Views.Keys))
	CreateKey    = declare("keys/create", "Create a key", on(keys.Of, keys.Keys.Create))
	RevokeKey    = declare("keys/revoke", "Revoke a key", on(keys.Of, keys.Keys.Revoke))
	Breakers     = declare("breakers/list", "List tripped breakers", on(views.Of, views.Views.Breakers))
	TripBreaker  = declare("breakers/trip", "Trip a breaker", (*engine.Engine).TripBreaker)
	ResetBreaker = declare("breakers/reset", "Reset a breaker", (*engine.Engine).ResetBreaker)
	Quarantined  = declare("quarantine/list", "List quarantined provenance IDs", on(views.Of, views.Views.Quarantined))
	Quarantine   = declare("quarantine/add", "Quarantine a provenance ID", (*engine.Engine).Quarantine)
	Release      = declare("quarantine/release", "Serve a provenance ID again", (*engine.Engine).Release)
	Sightings    = declare("quarantine/sightings", "List the conversations that a provenance ID reached",
		on(views.Of, views.Views.Sightings))
	Holds = declare("quarantine/members", "List members who have lost automatic execution",
		on(views.Of, views.Views.Holds))
	ClearMember = declare("quarantine/clear", "Give a member automatic execution back", (*engine.Engine).ClearMember)
	Trace       = declare("audit/trace", "Follow a correlation ID or an intent", on(views.Of, views.Views.Trace))
	Search      = declare("audit/search", "Search the audit log", on(views.Of, views.Views.Search))
	Export      = declare("audit/export", "Read stored records and checkpoints", on(notary.Of, notary.Notary.Export))
	Verify      = declare("audit/verify", "Verify the audit log", on(notary.Of, notary.Notary.Verify)).overWholeLog()
	Erase       = declare("audit/erase", "Erase a member's personal data",
		on(notary.Of, notary.Notary.Erase)).overWholeLog()
	AcceptLoss = declare("audit/accept-loss", "Let a gate go on after its record lost something, or was restored",
		on(notary.Of, notary.Notary.AcceptLoss))
	ConsoleLink = declare("console/link", "Make a one-time link that signs you in to the console",
		on(login.Of, login.Sessions.NewLink))
	Reload = declare("policy/reload", "Read the policy file again", on(reloaderOf, reloader.reload))
)

// Operators serves people, who send their own key as a bearer token.
func Operators(e *engine.Engine) *http.ServeMux {
	mux := http.NewServeMux()
	for _, op := range operations {
		op.route(mux, e)
	}
	mux.HandleFunc("GET /openapi.json", serveOpenAPI)
	return mux
}

func (op Operation[In, Out]) route(mux *http.ServeMux, e *engine.Engine) {
	mux.HandleFunc("POST "+op.path, func(w http.ResponseWriter, r *http.Request) {
		who, err := keys.Of(e).Operator(r.Context(), Credentials(r.Header).Token)
		var request In
		if err != nil {
			reply(w, nil, err)
		} else if read(w, r, &request) {
			out, err := op.run(e, r.Context(), who, request)
			reply(w, out, err)
		}
	})
}

func (op Operation[In, Out]) describe() endpoint {
	return endpoint{
		method:   "post",
		path:     op.path,
		summary:  op.summary,
		operator: true,
		in:       reflect.TypeFor[In](),
		out:      reflect.TypeFor[Out](),
	}
}

// A Link is how a client reaches a gate: an engine in this process, or else the operators' listener.
type Link struct {
	Engine   *engine.Engine
	As       engine.Operator
	URL, Key string
}

// Call performs the operation.
func (op Operation[In, Out]) Call(ctx context.Context, link Link, request In) (out Out, _ error) {
	if link.Engine != nil {
		return op.run(link.Engine, ctx, link.As, request)
	}
	body, err := json.Marshal(request)
	if err != nil {
		return out, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(link.URL, "/")+op.path,
		bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	r.Header.Set("Authorization", "Bearer "+link.Key)
	r.Header.Set("Content-Type", "application/json")
	response, err := web.Client(nil, cmp.Or(op.timeout, callTimeout)).Do(r)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		err := json.UnmarshalRead(response.Body, &out)
		return out, err
	}
	var problem Problem
	if json.UnmarshalRead(response.Body, &problem) != nil {
		return out, fmt.Errorf("%s answered %s; is it a gate's listener for operators?", link.URL, response.Status)
	}
	return out, errors.New(problem.Error)
}
