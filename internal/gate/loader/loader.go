// Package loader puts a policy in force. It opens all that the policy names, records the change, and closes what the
// old policy had opened.
package loader

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// Options say how to open what a policy names. Only Store and Log are needed.
type Options struct {
	Store   *store.Store
	Log     *slog.Logger
	Dev     *identity.Dev  // replaces the policy's issuers
	Secrets policy.Secrets // default: policy.Secret.Read
	// OperatorURL is where the console is, unless the policy says otherwise.
	OperatorURL string
	// URL is the agents' listener, which has the confirmation page.
	URL string
	// Source reads the policy afresh, for [Loader.Reload].
	Source func() (*policy.Policy, error)
	// These default to backend.Open and alert.Open.
	OpenBackend func(*policy.Backend, policy.Secrets) (backend.Backend, error)
	OpenSink    func(*policy.Sink, policy.Secrets) (alert.Sink, error)
}

// A Loader holds the policy in force.
type Loader struct {
	options Options
	loading sync.Mutex
	current atomic.Pointer[Loaded]
}

// New returns a loader whose policy is empty, and so has no Hash.
func New(options Options) *Loader {
	if options.Secrets == nil {
		options.Secrets = policy.Secret.Read
	}
	if options.OpenBackend == nil {
		options.OpenBackend = backend.Open
	}
	if options.OpenSink == nil {
		options.OpenSink = alert.Open
	}
	l := &Loader{options: options}
	none := &policy.Policy{}
	l.current.Store(&Loaded{Policy: none, Verifier: identity.NewVerifier(none, nil, options.Store.Now)})
	return l
}

// Current is the policy in force.
func (l *Loader) Current() *Loaded { return l.current.Load() }

// Load puts a policy in force, all at once. After an error the old one stays.
func (l *Loader) Load(ctx context.Context, p *policy.Policy, by string) error {
	l.loading.Lock()
	defer l.loading.Unlock()
	next := &Loaded{Policy: p, Verifier: identity.NewVerifier(p, l.options.Dev, l.options.Store.Now)}
	next.Verifier.Inherit(ctx, l.Current().Verifier)
	err := next.open(l.options)
	if err == nil {
		err = l.options.Store.Update(ctx, func(tx *store.Tx) error {
			next.putMarks(tx)
			tx.Append(audit.Entry{Event: audit.Event{Kind: audit.PolicyLoaded, Policy: p.Hash, Operator: by}})
			return nil
		})
	}
	if err != nil {
		next.close()
		return err
	}
	l.current.Swap(next).close()
	if len(p.Observe) > 0 {
		l.options.Log.Warn("OBSERVE MODE: these rules let through what they would deny or hold", "rules", p.Observe)
	}
	return nil
}

// ErrNoSource says that this process does not know where the policy is.
var ErrNoSource = errors.New("reloading takes a running gate: set INTERLOCK_OPERATOR_KEY, or send the gate SIGHUP")

// Reload reads the policy again, loads it, and returns its hash.
func (l *Loader) Reload(ctx context.Context, by string) (string, error) {
	if l.options.Source == nil {
		return "", ErrNoSource
	}
	p, err := l.options.Source()
	if err != nil {
		return "", err
	}
	if err := l.Load(ctx, p, by); err != nil {
		return "", err
	}
	return p.Hash, nil
}

// Close closes each backend, once its last call has ended.
func (l *Loader) Close() { l.Current().close() }
