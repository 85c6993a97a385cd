package backend

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http/httpguts"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/web"
)

// api maps calls onto a JSON service's own requests.
type api struct {
	*Remote
	spec   *policy.API
	client *http.Client
}

func newAPI(spec *policy.API, secrets policy.Secrets) (*api, error) {
	remote, err := NewRemote(&spec.Remote, secrets)
	return &api{remote, spec, web.Client(remote, 0)}, err
}

func (a *api) Do(ctx context.Context, call gate.Call) Outcome { return a.clean(a.do(ctx, call)) }

func (a *api) do(ctx context.Context, call gate.Call) Outcome {
	action := a.spec.Actions[call.Action]
	if action == nil {
		return Outcome{Certainty: NotSent, Detail: "the policy no longer has the action " + call.Action}
	}
	mapping, lookup := &action.Request, call.Type == gate.CallStatus
	if lookup {
		mapping = action.StatusLookup
		if mapping == nil {
			return Outcome{Detail: call.Action + " has no status look-up"}
		}
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := a.request(ctx, mapping, call)
	if err != nil {
		return Outcome{Certainty: NotSent, Detail: err.Error()}
	}
	name := a.spec.IdempotencyHeader
	if name != "" && (call.Type == gate.CallExecute || call.Type == gate.CallReverse) && action.Writes {
		// In lower case, or net/http would take Idempotency-Key as leave to send the request again.
		request.Header[strings.ToLower(name)] = []string{call.ID}
	}
	reply, err := Exchange(a.client, request)
	switch {
	case err == nil:
		return judge(mapping, reply, call.ID, lookup)
	case connected.Load():
		return Outcome{Detail: err.Error()}
	}
	return Outcome{Certainty: NotSent, Detail: err.Error()}
}

func (a *api) request(ctx context.Context, mapping *policy.Request, call gate.Call) (*http.Request, error) {
	values, err := variablesOf(call)
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, template := range mapping.Query {
		if value, present := values.fill(template); present && value != nil {
			query.Set(name, textOf(value))
		}
	}
	target, err := a.Resolve(values.path(mapping.Path), query.Encode())
	if err != nil {
		return nil, err
	}
	header := http.Header{"Accept": {"application/json"}}
	var body []byte
	if filled, present := values.fill(mapping.Body); present && mapping.Body != nil {
		var contentType string
		body, contentType, err = encodeBody(filled, mapping)
		if err != nil {
			return nil, err
		}
		header.Set("Content-Type", contentType)
	}
	for name, template := range mapping.Headers {
		value, present := values.fill(template)
		if !present || value == nil {
			continue
		}
		text := textOf(value)
		// Spaces at its ends would be dropped on the way, and the value would not be the one that was checked.
		if !httpguts.ValidHeaderFieldValue(text) || text != strings.TrimSpace(text) {
			return nil, fmt.Errorf("the header %s cannot hold this call's value", name)
		}
		header.Set(name, text)
	}
	if values.err != nil {
		return nil, values.err
	}
	request, err := http.NewRequestWithContext(ctx, mapping.Method, target.String(), bytes.NewReader(body))
	if err == nil {
		request.Header = header
	}
	return request, err
}

func judge(mapping *policy.Request, reply Reply, id string, lookup bool) Outcome {
	var body any
	if json.Unmarshal(reply.Body, &body) != nil {
		body, reply.Body = nil, bytes.ToValidUTF8(reply.Body, nil) // only the status can decide
	}
	succeeded, failed := mapping.Judge(reply.Status, body, id)
	const enough = 2048 // more than the record keeps, so that a secret is masked before it is cut
	said := fmt.Sprintf("HTTP %d %s", reply.Status, reply.Body[:min(len(reply.Body), enough)])
	var reason string
	if failed && mapping.Reason != "" {
		reason = textOf(valueAtPath(reply.Body, mapping.Reason))
	}
	switch {
	case succeeded && failed:
		return Outcome{Detail: "both success and failure hold for " + said}
	case succeeded:
		done := Outcome{Certainty: Done, Result: valueAtPath(reply.Body, mapping.Result)}
		if bytes.HasPrefix(done.Result, []byte("[")) {
			done.Result = fmt.Appendf(nil, `{"items":%s}`, done.Result)
		}
		if mapping.Transaction != "" {
			done.Transaction = textOf(valueAtPath(reply.Body, mapping.Transaction))
		}
		return done
	case failed && !lookup:
		return Outcome{Certainty: Refused, ThisAttempt: true, Detail: said, Reason: reason}
	case failed && reply.Status/100 == 2: // "not found" can race the original
		return Outcome{Certainty: Refused, Detail: said, Reason: reason}
	}
	return Outcome{Detail: "no definite answer: " + said}
}
