// Package engine is the gate. Every front calls [Engine.Submit], which checks
// in a fixed order:
//
//	key and token -> schema -> binding -> replay? -> breakers -> contract -> flow -> approval -> budgets
//	-> record -> dispatch -> record
//
// The rules are in package decide. This package applies each decision in one
// transaction, dispatches, and takes approvals and stops. It keeps no state but
// the loaded policy, so any number of engines can share a store.
package engine

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// Options configure an engine. Only Store is needed.
type Options struct {
	Store   *store.Store // its clock is the engine's
	Signer  audit.Signer
	Dev     *identity.Dev // replaces the policy's issuers
	Log     *slog.Logger
	Secrets policy.Secrets // default: policy.Secret.Read
	// OperatorURL is where the console is, unless the policy says otherwise.
	OperatorURL string
	// URL is the agents' listener, which has the confirmation page.
	URL string
	// Observer may be nil, and then costs nothing.
	Observer Observer
	// Source reads the policy afresh, for [loader.Loader.Reload].
	Source func() (*policy.Policy, error)
	// These default to backend.Open and alert.Open.
	OpenBackend func(*policy.Backend, policy.Secrets) (backend.Backend, error)
	OpenSink    func(*policy.Sink, policy.Secrets) (alert.Sink, error)
}

// An Engine decides, records and dispatches. Until a policy is loaded it
// denies every intent, and serves operators.
type Engine struct {
	options Options
	store   *store.Store
	log     *slog.Logger
	loader  *loader.Loader
}

// New returns an engine with no policy.
func New(options Options) *Engine {
	e := &Engine{options: options, store: options.Store, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler))}
	e.loader = loader.New(loader.Options{
		Store: e.store, Log: e.log, Dev: options.Dev, Secrets: options.Secrets, Source: options.Source,
		OperatorURL: options.OperatorURL, URL: options.URL,
		OpenBackend: options.OpenBackend, OpenSink: options.OpenSink,
	})
	return e
}

// loaded is the engine under one policy. A request uses one from start to end.
type loaded struct {
	*loader.Loaded
	engine *Engine
}

func (e *Engine) current() *loaded { return &loaded{e.loader.Current(), e} }

// now is this process's clock.
func (l *loaded) now() time.Time { return l.engine.store.Now() }

// Loader holds the engine's policy, and replaces it.
func (e *Engine) Loader() *loader.Loader { return e.loader }

// Policy is the policy in force. Its Hash is empty until one is loaded.
func (e *Engine) Policy() *policy.Policy { return e.loader.Current().Policy }

// Store is the engine's store, whose clock is the engine's.
func (e *Engine) Store() *store.Store { return e.store }

// Signer is what signs the store's log.
func (e *Engine) Signer() audit.Signer { return e.options.Signer }

// Log takes what only an operator should read.
func (e *Engine) Log() *slog.Logger { return e.log }

// The kinds of refusal, for errors.Is. Any other error is the gate's own failure.
var (
	ErrUnauthenticated = errors.New("the key or the token is not accepted")
	ErrForbidden       = errors.New("forbidden")
	ErrNotFound        = errors.New("not found")
	ErrInvalid         = errors.New("invalid request")
	ErrConflict        = errors.New("conflict")
)

// Narrower kinds, for a refusal that names an intent.
var (
	ErrNoIntent    = fmt.Errorf("%w: there is no such intent", ErrNotFound)
	ErrIntentState = fmt.Errorf("%w: the intent's state does not allow it", ErrConflict)
)

type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

// Refuse returns an error of one of those kinds, whose message is for the person who asked.
func Refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// newID is ordered by time, so that indexes on it only grow at one end.
func newID(prefix string) string {
	id := uuid.Must(uuid.NewV7())
	return prefix + hex.EncodeToString(id[:])
}

func view[T any](ctx context.Context, e *Engine, read func(*store.Tx) (T, error)) (T, error) {
	return store.Read(ctx, e.store, read)
}

func update[T any](ctx context.Context, e *Engine, change func(*store.Tx) (T, error)) (T, error) {
	return store.Write(ctx, e.store, change)
}

// clip bounds text from outside before it is stored.
func clip(text string, most int) string {
	if len(text) > most {
		text = text[:most] + "..."
	}
	return strings.ToValidUTF8(text, "\ufffd")
}
