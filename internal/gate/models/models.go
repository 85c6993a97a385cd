// Package models passes agents' calls through to model providers, under the
// same key as their tools. It reads no prompt and no answer.
package models

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
)

const maxRequestBytes = 64 << 20

type front struct {
	engine  *engine.Engine
	log     *slog.Logger
	watches watches
}

// Mount serves each of the policy's model endpoints under /models/NAME/.
func Mount(mux *http.ServeMux, e *engine.Engine, log *slog.Logger) {
	f := &front{engine: e, log: log}
	f.watches = watches{check: f.checkKey, byKey: map[string]*watch{}}
	mux.Handle("GET /models/{name}/{path...}", f)
	mux.Handle("POST /models/{name}/{path...}", f)
}

var errCredential = errors.New("the provider does not accept the gate's key")

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	pass, err := f.admit(r.Context(), credentials(r.Header), name)
	if status := api.StatusOf(err); err != nil {
		if status == http.StatusServiceUnavailable {
			err = errors.New("the gate cannot use its store")
		}
		refuse(w, status, err.Error())
		return
	}
	rest, plain := strings.CutPrefix(r.URL.EscapedPath(), "/models/"+name+"/")
	query := r.URL.Query()
	query.Del("key") // where some SDKs put theirs
	target, err := pass.remote.Resolve("/"+rest, query.Encode())
	if !plain || err != nil || !pass.spec.Allows("/"+r.PathValue("path")) {
		refuse(w, http.StatusForbidden, "the policy does not allow this path")
		return
	}
	if r.ContentLength > maxRequestBytes {
		refuse(w, http.StatusRequestEntityTooLarge, "a request is at most 64 MiB")
		return
	}
	ctx, done := f.watches.while(r.Context(), pass.keyID)
	defer done()
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	// A provider may begin to answer before it has read the whole request.
	_ = http.NewResponseController(w).EnableFullDuplex()
	proxy := httputil.ReverseProxy{
		Transport: pass.remote, ErrorLog: slog.NewLogLogger(f.log.Handler(), slog.LevelDebug), FlushInterval: -1,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host = target, ""
			maps.DeleteFunc(p.Out.Header, func(name string, _ []string) bool { return !passedOn(name) })
		},
		ModifyResponse: func(response *http.Response) error {
			response.Header.Del("Set-Cookie")
			if response.StatusCode == http.StatusUnauthorized {
				return errCredential // its body may quote the key
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { f.fail(ctx, w, name, err) },
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

func (f *front) fail(ctx context.Context, w http.ResponseWriter, name string, err error) {
	switch {
	case errors.Is(context.Cause(ctx), errStopped):
		refuse(w, http.StatusUnauthorized, errStopped.Error())
	case ctx.Err() == nil: // or else the agent has gone
		f.log.Error("a model call failed", "endpoint", name, "error", err)
		if !errors.Is(err, errCredential) {
			err = errors.New("no answer came from the provider")
		}
		refuse(w, http.StatusBadGateway, err.Error())
	}
}

// credentials finds the gateway key wherever a provider's SDK puts its own.
func credentials(header http.Header) engine.Credentials {
	found := api.Credentials(header)
	for _, value := range []string{
		found.Token, header.Get("X-Api-Key"), header.Get("Api-Key"), header.Get("X-Goog-Api-Key"),
	} {
		if found.Key == "" && identity.Present(value).ID != "" {
			found.Key = value
		}
	}
	return found
}

// passedOn is a list of what is known to be harmless, so that no credential of
// the caller's, and no choice of account to bill, gets through under a new name.
func passedOn(header string) bool {
	return strings.HasPrefix(header, "X-Stainless-") || slices.Contains([]string{
		"Accept", "Accept-Encoding", "Content-Type", "Content-Encoding", "User-Agent", "Idempotency-Key", "Traceparent",
		"Anthropic-Version", "Anthropic-Beta", "Openai-Beta",
	}, header)
}

// refuse answers in the shape that the providers' SDKs show to people.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(status)
	// the client has gone
	_ = json.MarshalWrite(w, map[string]any{"error": map[string]string{"type": "interlock", "message": message}})
}
