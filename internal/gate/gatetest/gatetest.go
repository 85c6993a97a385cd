// Package gatetest runs the real engine for tests, with a scripted backend, a
// sink that keeps alerts, and a clock that only the test moves.
package gatetest

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store/storetest"
	"github.com/interlock/interlock/internal/gate/views"
)

// Secret is the value of every secret in a test's policy.
const Secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

// Admin can do all but approve.
var Admin = engine.Operator{Name: "admin", Roles: []identity.Role{identity.Admin, identity.Operator}}

// A Gate is an engine with its surroundings.
type Gate struct {
	*engine.Engine
	*storetest.Database
	Signer audit.Signer
	Key    keys.NewKey // an agent's
	// Answer scripts the backend, and Sink the alert sinks. By default all succeeds.
	Answer func(gate.Call) backend.Outcome
	Sink   func(alert.Alert) error

	t      *testing.T
	dev    *identity.Dev
	mu     sync.Mutex
	calls  []gate.Call
	alerts []alert.Alert
}

// Each runs test on every kind of database, with this policy loaded.
func Each(t *testing.T, policyText string, test func(*testing.T, *Gate)) {
	storetest.Each(t, func(t *testing.T, db *storetest.Database) {
		g := &Gate{Database: db, t: t, dev: identity.NewDev("test")}
		private, public, err := audit.NewKey()
		g.check(err)
		g.Signer = audit.Signer{PrivateKey: private, PublicKey: public, File: filepath.Join(t.TempDir(), "checkpoint")}
		g.Engine = g.Replica(policyText)
		g.Key = g.NewKey("agent", identity.Agent)
		test(t, g)
	})
}

func (g *Gate) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// Replica starts another engine on the same database, as a restart would too.
func (g *Gate) Replica(policyText string) *engine.Engine {
	g.t.Helper()
	e := engine.New(engine.Options{
		Store: g.Open(g.t), Signer: g.Signer, Dev: g.dev, OperatorURL: "http://localhost",
		Secrets:     func(policy.Secret) (string, error) { return Secret, nil },
		OpenBackend: func(*policy.Backend, policy.Secrets) (backend.Backend, error) { return outside{g}, nil },
		OpenSink:    func(*policy.Sink, policy.Secrets) (alert.Sink, error) { return outside{g}, nil },
	})
	p, err := policy.Parse("policy.yaml", []byte(policyText))
	g.check(err)
	g.check(e.Loader().Load(g.t.Context(), p, "test"))
	return e
}

// Views reads through the present engine.
func (g *Gate) Views() views.Views { return views.Of(g.Engine) }

// NewKey creates a key.
func (g *Gate) NewKey(name string, role identity.Role) keys.NewKey {
	key, err := g.CreateKey(g.t.Context(), Admin, keys.Request{Name: name, Roles: []identity.Role{role}})
	g.check(err)
	return key
}

// As returns the agent's key, and a fresh token for the caller.
func (g *Gate) As(caller decide.Caller) engine.Credentials {
	token, err := g.dev.Mint(caller, g.Now().Add(time.Hour))
	g.check(err)
	return engine.Credentials{Key: g.Key.Secret, Token: token}
}

// Notary signs, verifies and erases the gate's record.
func (g *Gate) Notary() notary.Notary { return notary.Of(g.Engine) }

// Pass moves the clock, and does the background work that falls due.
func (g *Gate) Pass(d time.Duration) {
	g.t.Helper()
	g.Advance(d)
	g.check(g.Tick(g.t.Context(), g.Notary().Jobs()...))
}

// Calls returns the calls of one type that reached a backend.
func (g *Gate) Calls(of gate.CallType) []gate.Call {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.calls), func(call gate.Call) bool { return call.Type != of })
}

// Alerts returns the alerts of one kind that the policy's sinks have accepted.
func (g *Gate) Alerts(of alert.Kind) []alert.Alert {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.alerts), func(a alert.Alert) bool { return a.Kind != of })
}

type outside struct{ *Gate }

func (o outside) Close() {}

func (o outside) Do(_ context.Context, call gate.Call) backend.Outcome {
	o.mu.Lock()
	o.calls = append(o.calls, call)
	o.mu.Unlock()
	if o.Answer != nil {
		return o.Answer(call)
	}
	return backend.Outcome{Certainty: backend.Done, Transaction: "tx-" + call.ID}
}

func (o outside) Send(_ context.Context, a alert.Alert) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.Sink != nil {
		if err := o.Sink(a); err != nil {
			return err
		}
	}
	o.alerts = append(o.alerts, a)
	return nil
}
