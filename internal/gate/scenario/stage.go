package scenario

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// A Stage is a gate that only one scenario uses.
type Stage struct {
	file    *File
	policy  *policy.Policy
	engine  *engine.Engine
	store   *store.Store
	dir     string
	issuer  *identity.Dev
	outside *outside

	now    atomic.Int64 // Unix microseconds
	ticked time.Time
	keys   map[string]keys.NewKey
	tokens map[[2]string]string // by identity and session
	named  map[string]named     // by step ID
	serial int
}

// named is an intent that later steps can act on.
type named struct {
	id   string
	step Step
}

// Open starts a gate for the file's identities.
func Open(ctx context.Context, p *policy.Policy, f *File, start time.Time) (_ *Stage, err error) {
	s := &Stage{
		file: f, policy: p, issuer: identity.NewStandIn(), outside: &outside{answers: map[string]Answer{}},
		keys: map[string]keys.NewKey{}, tokens: map[[2]string]string{}, named: map[string]named{},
	}
	s.now.Store(cmp.Or(start, DefaultStart).UnixMicro())
	s.dir, err = os.MkdirTemp("", "interlock-test-")
	if err != nil {
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Stage) start(ctx context.Context) error {
	database, err := filepath.Abs(filepath.Join(s.dir, "gate.db"))
	if err != nil {
		return err
	}
	s.store, err = store.Open(ctx, store.Scratch+database, s.Now)
	if err != nil {
		return err
	}
	var signer audit.Signer
	if s.policy.Retention.Entries > 0 { // deleting takes a signature
		signer.PrivateKey, signer.PublicKey, err = audit.NewKey()
		if err != nil {
			return err
		}
	}
	s.engine = engine.New(engine.Options{
		Store: s.store, Dev: s.issuer, Signer: signer,
		Secrets:     func(policy.Secret) (string, error) { return "", errors.New("a scenario reads no secret") },
		OpenBackend: func(*policy.Backend, policy.Secrets) (backend.Backend, error) { return s.outside, nil },
		OpenSink:    func(*policy.Sink, policy.Secrets) (alert.Sink, error) { return s.outside, nil },
	})
	// Only the parts that decide, so that nothing else in a policy can reach out.
	p := s.policy
	return s.engine.Loader().Load(ctx, &policy.Policy{
		Version:       p.Version,
		Hash:          p.Hash,
		Issuers:       p.Issuers,
		Backends:      p.Backends,
		Tools:         p.Tools,
		Budgets:       p.Budgets,
		Approvals:     p.Approvals,
		Flow:          p.Flow,
		Confirmations: p.Confirmations,
		Denials:       p.Denials,
		Retention:     p.Retention,
		Alerts:        policy.Alerts{GroupInterval: p.Alerts.GroupInterval},
	}, staff.Name)
}

var staff = engine.Operator{Name: "operator", Roles: []identity.Role{identity.Admin, identity.Operator}}

// Now is the scenario's time.
func (s *Stage) Now() time.Time { return time.UnixMicro(s.now.Load()).UTC() }

// Close removes the stage's data.
func (s *Stage) Close() (err error) {
	if s.store != nil {
		err = s.store.Close()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *Stage) key(ctx context.Context, name string, role identity.Role) (key keys.NewKey, err error) {
	name = string(role) + " " + cmp.Or(name, DefaultAgent)
	key = s.keys[name]
	if key.Secret == "" {
		key, err = keys.Of(s.engine).Create(ctx, staff, keys.Request{
			Name: string(role), Roles: []identity.Role{role}, ExpiresIn: "never",
		})
		s.keys[name] = key
	}
	return key, err
}

// Caller is who sends the step.
func (s *Stage) Caller(step Step) decide.Caller {
	caller := s.file.caller(s.policy, step.As)
	caller.Session = cmp.Or(step.Session, caller.Session)
	return caller
}

func (s *Stage) credentials(ctx context.Context, step Step, role identity.Role) (engine.Credentials, error) {
	key, err := s.key(ctx, step.Agent, role)
	who := [2]string{step.As, step.Session}
	if err == nil && s.tokens[who] == "" {
		s.tokens[who], err = s.issuer.Mint(s.Caller(step), s.Now().AddDate(200, 0, 0))
	}
	return engine.Credentials{Key: key.Secret, Token: s.tokens[who]}, err
}

// outside plays every backend and sink.
type outside struct {
	mu      sync.Mutex
	step    Step
	tools   map[string]*policy.Tool
	answers map[string]Answer // by call, so that a status look-up learns no more than the call did
	sent    int
}

// scriptAnswers scripts the answers during one step.
func (o *outside) scriptAnswers(step Step, tools map[string]*policy.Tool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.step, o.tools, o.sent = step, tools, 0
}

func (o *outside) executions() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sent
}

func (*outside) Close()                                  {}
func (*outside) Send(context.Context, alert.Alert) error { return nil }

func (o *outside) Do(_ context.Context, call gate.Call) backend.Outcome {
	o.mu.Lock()
	defer o.mu.Unlock()
	if call.Type == gate.CallFacts {
		return o.facts(call.Action)
	}
	if call.Type == gate.CallExecute && o.step.Wait == 0 {
		o.sent++
	}
	switch cmp.Or(o.answers[call.ID], o.step.Backend) {
	case Refuses:
		return backend.Outcome{Certainty: backend.Refused}
	case Unreachable:
		return backend.Outcome{Certainty: backend.NotSent}
	case TimesOut:
		o.answers[call.ID] = TimesOut
		return backend.Outcome{}
	}
	return backend.Outcome{Certainty: backend.Done, Transaction: "tx-" + call.ID, Result: o.step.Result}
}

// facts answers with the fields of each of the step's facts that uses this action.
func (o *outside) facts(action string) backend.Outcome {
	var fields map[string]jsontext.Value
	for _, tool := range o.tools {
		for name, fact := range tool.Facts {
			given := o.step.Facts[name]
			if fact.Action == action && given != nil && json.Unmarshal(given, &fields) != nil {
				return backend.Outcome{Detail: "the step's facts." + name + " is not a map"}
			}
		}
	}
	if fields == nil {
		return backend.Outcome{Detail: "the step has no `facts` for it"}
	}
	result, _ := json.Marshal(fields) // they were parsed from JSON
	return backend.Outcome{Certainty: backend.Done, Result: result}
}
