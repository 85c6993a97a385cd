// Package api is the gate's HTTP front: one handler for agents and hosts, and
// another, for its own listener, for operators.
package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/agents"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
)

const maxRequestBytes = 4 << 20

// Agents serves what an agent's or a host's credentials can reach. Other fronts add their routes to it.
func Agents(e *engine.Engine) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/intents", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(io.LimitReader(r.Body, engine.MaxIntentBytes+1))
		ctx := r.Context()
		if err != nil {
			// The start of an intent is not an intent. A failed read also ends the context, which must not pass for a
			// failed store.
			body, ctx = nil, context.WithoutCancel(ctx)
		}
		proposal := engine.ParseProposal(body)
		proposal.Traceparent = r.Header.Get("Traceparent")
		result := e.Submit(ctx, Credentials(r.Header), proposal)
		write(w, statusOf(result), &result)
	})
	mux.HandleFunc("GET /v1/intents/{id}", func(w http.ResponseWriter, r *http.Request) {
		result, err := agents.Of(e).Poll(r.Context(), Credentials(r.Header), r.PathValue("id"))
		reply(w, result, err)
	})
	mux.HandleFunc("POST /v1/intents/{id}/withdraw", func(w http.ResponseWriter, r *http.Request) {
		result, err := agents.Of(e).Withdraw(r.Context(), Credentials(r.Header), r.PathValue("id"))
		reply(w, result, err)
	})
	mountConfirmations(mux, e)
	mux.HandleFunc("GET /v1/tools", func(w http.ResponseWriter, r *http.Request) {
		tools, err := agents.Of(e).Tools(r.Context(), Credentials(r.Header))
		reply(w, tools, err)
	})
	mux.HandleFunc("POST /v1/turns", func(w http.ResponseWriter, r *http.Request) {
		var turn gate.Turn
		// A turn may be large, so a stranger's is not read.
		if _, _, err := e.Authenticate(r.Context(), Credentials(r.Header), identity.Host); err != nil {
			reply(w, nil, err)
		} else if read(w, r, &turn) {
			stamps, err := agents.Of(e).Register(r.Context(), Credentials(r.Header), turn)
			reply(w, stamps, err)
		}
	})
	mux.HandleFunc("GET /openapi.json", serveOpenAPI)
	return mux
}

// Credentials reads the two credentials. A header that is sent twice counts as missing.
func Credentials(header http.Header) engine.Credentials {
	var credentials engine.Credentials
	if keys := header.Values(gate.KeyHeader); len(keys) == 1 {
		credentials.Key = keys[0]
	}
	if values := header.Values("Authorization"); len(values) == 1 {
		if scheme, token, _ := strings.Cut(values[0], " "); strings.EqualFold(scheme, "Bearer") {
			credentials.Token = strings.TrimSpace(token)
		}
	}
	return credentials
}

// statusOf gives 200 only to an execution, so that a careless client errs on the safe side.
func statusOf(result gate.Result) int {
	switch {
	case result.Status == gate.Executed:
		return http.StatusOK
	case result.Status == gate.Pending:
		return http.StatusAccepted
	case result.Code == gate.Unavailable:
		return http.StatusServiceUnavailable
	case result.Status == gate.Unknown:
		return http.StatusGatewayTimeout
	case result.Status == gate.Failed:
		return http.StatusUnprocessableEntity
	case result.Code == gate.Unauthenticated:
		return http.StatusUnauthorized
	case result.Code == gate.TooLarge:
		return http.StatusRequestEntityTooLarge
	case result.Code == gate.InvalidIntent:
		return http.StatusBadRequest
	}
	return http.StatusForbidden
}

// Problem is the body of a refusal by any call but POST /v1/intents.
type Problem struct {
	Error string `json:"error"`
}

// StatusOf is the HTTP status for an error from the engine.
func StatusOf(err error) int {
	switch {
	case errors.Is(err, engine.ErrUnauthenticated):
		return http.StatusUnauthorized
	case errors.Is(err, engine.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, engine.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, engine.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, engine.ErrConflict):
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}

func read(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxRequestBytes), into, json.RejectUnknownMembers(true))
	if err != nil {
		write(w, http.StatusBadRequest, Problem{err.Error()})
	}
	return err == nil
}

func reply(w http.ResponseWriter, value any, err error) {
	switch status := StatusOf(err); {
	case err == nil:
		write(w, http.StatusOK, value)
	case status == http.StatusServiceUnavailable:
		write(w, status, Problem{"the gate cannot use its store"})
	default:
		write(w, status, Problem{err.Error()})
	}
}

func write(w http.ResponseWriter, status int, value any) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Cache-Control", "no-store")
	if status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(status)
	// the client has gone
	_ = json.MarshalWrite(w, value, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
}
