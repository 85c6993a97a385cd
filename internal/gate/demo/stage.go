// Package demo runs the examples against a real gate, in a throwaway folder on loopback.
package demo

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/login"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/server"
)

const freePort = "127.0.0.1:0"

// A Stage is the gate, the example's backend, and a pager that receives alerts.
type Stage struct {
	*server.Server
	Data    server.Data
	Backend *loyalty.Backend
	Keys    map[string]string // secrets, by name: agent, host, operator, approver-1, approver-2
	Tokens  map[string]string // by member
	Admin   engine.Operator
	Alerts  chan alert.Alert // the first few that reach the pager

	history bool
	secret  string // of every backend
	stop    context.CancelFunc
	running errgroup.Group
	mu      sync.Mutex
	calls   []gate.Call
}

// Start sets the stage with the example's policy, or a variant of it.
func Start(ctx context.Context, policyText string, log *slog.Logger) (*Stage, error) {
	return set(ctx, &Stage{}, policyText, log)
}

// StartWithHistory is [Start], after a day of use that ends in an incident, so that the console has something to show.
func StartWithHistory(ctx context.Context, policyText string, log *slog.Logger) (*Stage, error) {
	return set(ctx, &Stage{history: true}, policyText, log)
}

func set(ctx context.Context, s *Stage, policyText string, log *slog.Logger) (*Stage, error) {
	dir, err := os.MkdirTemp("", "interlock-demo-")
	if err != nil {
		return nil, err
	}
	s.Data, s.Backend, s.Alerts = server.Data(dir), loyalty.NewBackend(), make(chan alert.Alert, 64)
	s.Admin = engine.Operator{Name: "demo", Roles: []identity.Role{identity.Admin, identity.Operator}}
	ctx, s.stop = context.WithCancel(ctx)
	if err := s.start(ctx, policyText, log); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stage) start(ctx context.Context, policyText string, log *slog.Logger) error {
	secret := backend.NewSecret()
	s.secret = secret
	verifier, err := gate.NewVerifier(secret)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", freePort)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", verifier.Handler(s.handle))
	mux.HandleFunc("/pager", func(_ http.ResponseWriter, r *http.Request) {
		var received alert.Alert
		if verifier.Verify(r, &received) == nil {
			select {
			case s.Alerts <- received:
			default:
			}
		}
	})
	s.running.Go(func() error { return server.Serve(ctx, listener, mux) })

	policyText = strings.Replace(policyText, "http://127.0.0.1:8710", server.URL(listener), 1) +
		"\nalerts: {sinks: {pager: {webhook: {url: '" + server.URL(listener) +
		"/pager', secret: {env: PAGER_SECRET}}}}}\n"
	if err := os.WriteFile(s.Data.Path("policy.yaml"), []byte(policyText), 0o600); err != nil {
		return err
	}
	secrets := func(named policy.Secret) (string, error) {
		if named.File != "" { // a variant's, for a backend of its own
			return named.Read()
		}
		return secret, nil
	}
	if s.history {
		if err := s.playHistory(ctx, secrets); err != nil {
			return err
		}
	}
	s.Server, err = server.Start(ctx, server.Config{
		Policy:         s.Data.Path("policy.yaml"),
		Data:           s.Data,
		Listen:         freePort,
		OperatorListen: freePort,
		Dev:            true,
		Log:            log,
		Secrets:        secrets,
	})
	if err != nil {
		return err
	}
	s.running.Go(s.Wait)
	return s.issueCredentials(ctx)
}

func (s *Stage) issueCredentials(ctx context.Context) error {
	s.Keys, s.Tokens = map[string]string{}, map[string]string{}
	for _, name := range []string{"agent", "host", "operator", "approver-1", "approver-2"} {
		role, _, _ := strings.Cut(name, "-")
		key, err := keys.Of(s.Engine).Create(ctx, s.Admin, keys.Request{
			Name: name, Roles: []identity.Role{identity.Role(role)},
		})
		if err != nil {
			return err
		}
		s.Keys[name] = key.Secret
	}
	for _, member := range []string{"M-1001", "M-2002", "M-3003"} {
		token, err := s.mint(member)
		if err != nil {
			return err
		}
		s.Tokens[member] = token
	}
	return nil
}

func (s *Stage) mint(member string) (string, error) {
	dev, err := s.Data.Dev()
	if err != nil {
		return "", err
	}
	return dev.Mint(decide.Caller{Member: member, Session: "demo"}, time.Now().Add(7*24*time.Hour))
}

func (s *Stage) handle(ctx context.Context, call gate.Call) (gate.Receipt, error) {
	s.mu.Lock()
	s.calls = append(s.calls, call)
	s.mu.Unlock()
	if s.history && call.Member == silentMember && call.Action == "refund_issue" {
		return gate.Receipt{}, errors.New("no answer")
	}
	return s.Backend.Handle(ctx, call)
}

// Calls returns all that has reached the backend, whatever it made of them.
func (s *Stage) Calls() []gate.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Host is the chat application, with a member signed in.
func (s *Stage) Host(member string) loyalty.Host {
	return loyalty.Host{
		URL: s.URL, HostKey: s.Keys["host"], AgentKey: s.Keys["agent"], Member: member, Token: s.Tokens[member],
	}
}

// Close stops everything and removes the folder.
func (s *Stage) Close() error {
	s.stop()
	return errors.Join(s.running.Wait(), os.RemoveAll(string(s.Data)))
}

// ConsoleLink returns a one-time link that signs in the holder of one of the Keys.
func (s *Stage) ConsoleLink(ctx context.Context, name string) (string, error) {
	who, err := keys.Of(s.Engine).Operator(ctx, s.Keys[name])
	if err != nil {
		return "", err
	}
	link, err := login.Of(s.Engine).NewLink(ctx, who, struct{}{})
	return link.URL, err
}
