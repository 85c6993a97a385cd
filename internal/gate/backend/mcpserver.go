package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/redact"
	"github.com/interlock/interlock/internal/web"
)

const (
	// startTimeout outlasts a call's, so that a server which installs itself first is ready for a later call.
	startTimeout = 2 * time.Minute
	listTimeout  = 30 * time.Second
	// An older server may meet server/discover with silence.
	discoverTimeout = 10 * time.Second
	longestCall     = 5 * time.Minute
)

// An MCPServer is a connection to an upstream server, made on first use and again after a failure.
type MCPServer struct {
	knownSecrets
	spec   *policy.MCPServer
	remote *Remote // nil for a command
	env    []string
	stderr tail
	client *mcp.Client

	open    context.Context // ends with Close
	close   context.CancelFunc
	mu      sync.Mutex
	next    *listing   // the one that has not begun yet
	lister  sync.Mutex // guards session and kill
	session *mcp.ClientSession
	kill    context.CancelFunc // ends the session's program, if closing it did not
}

// NewMCPServer reads the server's secrets. It starts nothing.
func NewMCPServer(spec *policy.MCPServer, secrets policy.Secrets) (_ *MCPServer, err error) {
	s := &MCPServer{
		spec: spec, client: mcp.NewClient(&mcp.Implementation{Name: "interlock", Version: "1"}, &mcp.ClientOptions{
			Capabilities: &mcp.ClientCapabilities{}, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		}),
	}
	s.client.AddSendingMiddleware(neverCache, withinDeadline)
	s.open, s.close = context.WithCancel(context.Background())
	if spec.URL != "" {
		s.remote, err = NewRemote(&spec.Remote, secrets)
		if err != nil {
			return nil, err
		}
		s.knownSecrets = s.remote.knownSecrets
		return s, nil
	}
	return s, s.prepareEnvironment(secrets)
}

// neverCache keeps a server from using its list's lifetime to hide a change.
func neverCache(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if list, ok := result.(*mcp.ListToolsResult); ok {
			list.TTLMs = 0
		}
		return result, err
	}
}

// withinDeadline holds a request to its deadline, which writing to a program that has stopped reading would ignore.
func withinDeadline(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "server/discover" {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, discoverTimeout)
			defer cancel()
		}
		var result mcp.Result
		var err error
		done := make(chan struct{})
		go func() {
			defer close(done)
			result, err = next(ctx, method, request)
		}()
		select {
		case <-done:
			return result, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// A listing is the server's tools at one moment, and the session that gave them.
type listing struct {
	done    chan struct{}
	session *mcp.ClientSession
	tools   map[string]Definition
	err     error
}

// list returns a listing that began after this call did. So no notice from the
// server is relied on, and a dead session is found before a call is lost in it.
// Calls that wait together share one.
func (s *MCPServer) list(ctx context.Context) (*listing, error) {
	s.mu.Lock()
	if s.next == nil {
		s.next = &listing{done: make(chan struct{})}
		go s.run(s.next)
	}
	awaited := s.next
	s.mu.Unlock()
	select {
	case <-awaited.done:
		return awaited, awaited.err
	case <-ctx.Done():
		return nil, s.explain(errors.New("the server did not list its tools in time"))
	}
}

func (s *MCPServer) run(l *listing) {
	defer close(l.done)
	s.lister.Lock()
	defer s.lister.Unlock()
	s.mu.Lock()
	s.next = nil
	s.mu.Unlock()
	for fresh := false; !fresh; {
		fresh = s.session == nil
		if fresh {
			s.session, l.err = s.connect()
			if l.err != nil {
				break
			}
		}
		ctx, cancel := context.WithTimeout(s.open, listTimeout)
		l.session = s.session
		l.tools, l.err = definitions(ctx, s.session)
		cancel()
		if l.err == nil {
			return
		}
		go s.session.Close() // it waits for the calls in flight
		time.AfterFunc(longestCall, s.kill)
		s.session = nil
	}
	l.err = s.explain(l.err)
}

func (s *MCPServer) connect() (*mcp.ClientSession, error) {
	if err := s.open.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.open, startTimeout)
	defer cancel()
	var life context.Context
	life, s.kill = context.WithCancel(s.open)
	s.stderr.listen(true)
	session, err := s.client.Connect(ctx, s.transport(life), nil)
	if err != nil && s.remote == nil && ctx.Err() == nil {
		// Some older programs exit when the first message is not initialize.
		session, err = s.client.Connect(ctx, s.transport(life), &mcp.ClientSessionOptions{
			ProtocolVersion: "2025-11-25",
		})
	}
	s.stderr.listen(err != nil)
	if err != nil {
		s.kill()
	}
	return session, err
}

func (s *MCPServer) transport(life context.Context) mcp.Transport {
	if s.remote != nil {
		return &mcp.StreamableClientTransport{
			Endpoint:             s.spec.URL,
			HTTPClient:           web.Client(bounded{&slashFollower{next: s.remote}}, 0),
			DisableStandaloneSSE: true,
		}
	}
	return s.program(life)
}

// explain adds a program's last words to an error, and takes out the URL and any secret.
func (s *MCPServer) explain(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	text := err.Error()
	if said := s.stderr.String(); said != "" {
		text = fmt.Sprintf("%s; its last output: %s", text, said)
	}
	return errors.New(redact.Secrets(s.mask(text)))
}

// Close ends the session, and the program if there is one.
func (s *MCPServer) Close() {
	s.close()
	s.lister.Lock()
	defer s.lister.Unlock()
	if s.session != nil {
		s.session.Close()
		s.session = nil
	}
	if s.remote != nil {
		s.remote.Close()
	}
}

// bounded limits a reply over HTTP as the SDK limits a line from a program.
type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, 16<<20)
	}
	return response, err
}
