// Package mcp is the gate's MCP front. It offers tools and nothing else, and
// keeps no sessions, so any replica can answer any request.
package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/loopback"
)

const (
	endpoint     = "/mcp"
	metadataPath = "/.well-known/oauth-protected-resource"
	// maxMessageBytes is above the engine's limit, so that a call that is merely too large is denied on the record.
	maxMessageBytes = 4 * engine.MaxIntentBytes
)

var implementation = &sdk.Implementation{Name: "interlock", Version: "1"}

type front struct {
	engine *engine.Engine
	sdk    http.Handler
}

// Mount adds the MCP endpoint and its protected-resource metadata.
func Mount(mux *http.ServeMux, e *engine.Engine) {
	server := sdk.NewServer(implementation, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	f := &front{engine: e, sdk: sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server },
		// see isDNSRebinding
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true})}
	server.AddReceivingMiddleware(f.route)
	for _, slash := range []string{"", "/{$}"} {
		mux.Handle(endpoint+slash, http.NewCrossOriginProtection().Handler(f))
		mux.HandleFunc(metadataPath+endpoint+slash, f.serveMetadata)
	}
	mux.HandleFunc(metadataPath, f.serveMetadata)

}

// An exchange is one HTTP request. The SDK sets the status, so this corrects
// it when a call finds that its credentials are no good.
type exchange struct {
	http.ResponseWriter
	front        *front
	request      *http.Request
	credentials  engine.Credentials
	message      message
	unauthorized atomic.Bool
	begun        bool
}

type exchangeKey struct{}

func (x *exchange) WriteHeader(status int) {
	x.begun = true
	if x.unauthorized.Load() {
		status = http.StatusUnauthorized
		x.Header().Set("WWW-Authenticate", x.front.challenge(x.request))
	}
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(data []byte) (int, error) {
	if !x.begun {
		x.WriteHeader(http.StatusOK)
	}
	return x.ResponseWriter.Write(data)
}

func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

// fail turns an error from the engine into one for the client.
func (x *exchange) fail(err error) *jsonrpc.Error {
	if errors.Is(err, engine.ErrUnauthenticated) {
		x.unauthorized.Store(true)
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the gate cannot use its store"}
}

func (x *exchange) refuse(status int, fault *jsonrpc.Error) {
	x.Header().Set("Content-Type", "application/json")
	x.Header().Set("Cache-Control", "no-store")
	x.WriteHeader(status)
	_, _ = x.Write(errorMessage(nil, fault)) // the client has gone
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{ResponseWriter: w, front: f, request: r, credentials: api.Credentials(r.Header)}
	if f.isDNSRebinding(r) {
		x.refuse(http.StatusForbidden, &jsonrpc.Error{
			Code:    jsonrpc.CodeInvalidRequest,
			Message: "on loopback, the Host must be local or that of mcp.url in the policy",
		})
		return
	}
	if x.credentials == (engine.Credentials{}) {
		x.refuse(http.StatusUnauthorized, x.fail(engine.ErrUnauthenticated))
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessageBytes))
	if err != nil {
		x.refuse(http.StatusRequestEntityTooLarge, &jsonrpc.Error{
			Code: jsonrpc.CodeInvalidRequest, Message: "a message is at most 1 MiB, and must arrive whole",
		})
		return
	}
	message, fault := readMessage(body)
	// A call's credentials are checked in the transaction that decides it.
	if fault != nil || message.method != methodCall {
		if _, _, err := f.engine.Authenticate(r.Context(), x.credentials, identity.Agent); err != nil {
			x.refuse(api.StatusOf(err), x.fail(err))
			return
		}
	}
	if fault != nil && r.Method == http.MethodPost {
		x.refuse(http.StatusBadRequest, fault)
		return
	}
	x.message = message
	x.noteCapabilities()
	r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	r.Body = io.NopCloser(bytes.NewReader(body))
	f.sdk.ServeHTTP(x, r)
}

// isDNSRebinding reports whether a request reached loopback under a stranger's name, as after DNS rebinding.
func (f *front) isDNSRebinding(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if local == nil || !local.IP.IsLoopback() || loopback.Is((&url.URL{Host: r.Host}).Hostname()) {
		return false
	}
	return f.engine.Policy().MCP.URL == "" || !strings.EqualFold(f.resource(r).Host, r.Host)
}

// resource is the endpoint's address, as clients know it.
func (f *front) resource(r *http.Request) *url.URL {
	if configured, err := url.Parse(f.engine.Policy().MCP.URL); err == nil && configured.Host != "" {
		return configured
	}
	seen := &url.URL{Scheme: "http", Host: r.Host, Path: endpoint}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		seen.Scheme = "https"
	}
	return seen
}

func (f *front) challenge(r *http.Request) string {
	metadata := f.resource(r).ResolveReference(&url.URL{Path: "." + metadataPath + endpoint})
	challenge := fmt.Sprintf("Bearer resource_metadata=%q", metadata)
	if scopes := f.engine.Policy().MCP.Scopes; len(scopes) > 0 {
		challenge += fmt.Sprintf(", scope=%q", strings.Join(scopes, " "))
	}
	return challenge
}

func (f *front) serveMetadata(w http.ResponseWriter, r *http.Request) {
	p := f.engine.Policy()
	metadata := &oauthex.ProtectedResourceMetadata{
		Resource: f.resource(r).String(), ScopesSupported: p.MCP.Scopes, BearerMethodsSupported: []string{"header"},
	}
	for _, name := range slices.Sorted(maps.Keys(p.Issuers)) {
		if address := p.Issuers[name].URL; address != "" {
			metadata.AuthorizationServers = append(metadata.AuthorizationServers, address)
		}
	}
	auth.ProtectedResourceMetadataHandler(metadata).ServeHTTP(w, r)
}
