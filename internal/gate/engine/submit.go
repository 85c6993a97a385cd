package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// Credentials are an agent runtime's key and its end user's token.
type Credentials struct{ Key, Token string }

// submission is one intent on its way through the checks.
type submission struct {
	*loaded
	proposal Proposal
	ring     keyring
	tokenErr error
	call     decide.Call
	denial   *decide.Decision // from the checks that need no state
	draft    store.Intent
	turn
	missedTurn bool
}

func (e *Engine) submit(ctx context.Context, credentials Credentials, proposal Proposal) gate.Result {
	s := &submission{loaded: e.current(), proposal: proposal}
	s.intent, s.draft.ID = &s.draft, newID("int_")
	var caller decide.Caller
	caller, s.tokenErr = e.identify(ctx, s.loaded, credentials)
	s.ring = keyringOf(credentials.Key, caller)
	if s.ring.empty() {
		return gate.Result{ID: s.draft.ID, Status: gate.Denied, Code: gate.Unauthenticated}
	}
	s.screen(caller)

	step, err := e.decideInTurn(ctx, s.loaded, &s.turn, s.prefetcher(), s.decide)
	if errors.Is(err, errBusy) {
		s.facts, s.missedTurn = nil, true
		step, err = update(ctx, e, s.decide)
	}
	switch {
	case err != nil:
		if !errors.Is(err, ErrHalted) { // the notary says so, every few seconds
			e.log.Error("an intent could not be recorded, so nothing was sent", "error", err)
		}
		if s.call.Tool != nil && s.call.Tool.Permission == policy.Read {
			return gate.Result{ID: s.draft.ID, Status: gate.Denied, Code: gate.Unavailable}
		}
		// This may be the retry of an intent that ran.
		return gate.Result{ID: s.draft.ID, Status: gate.Unknown, Code: gate.Unavailable}
	case step.permit != nil:
		return e.dispatch(ctx, step.permit)
	case step.result.Replay && step.result.Code == gate.InFlight:
		return s.asReplay(e.awaitFirst(ctx, caller, step.result))
	}
	return step.result
}

// screen does the work that needs no transaction.
func (s *submission) screen(caller decide.Caller) {
	p := s.proposal
	s.call, s.denial = decide.Screen(s.Policy, caller, p.Tool, p.Args)
	tool := s.call.Tool
	fault := cmp.Or(p.fault, p.check())
	switch {
	case fault != "":
		s.denial = new(s.call.Invalid("intent", fault))
		if p.tooLarge {
			s.denial.Code = gate.TooLarge
		}
	case s.denial == nil && tool.NeedsKey() && p.IdempotencyKey == "" && !p.Keyless:
		s.denial = new(s.call.Invalid("tools."+tool.Name+".idempotency_key", "this tool needs an idempotency_key"))
	}

	in := &s.draft
	in.Caller, in.Args, in.Correlation = caller, s.call.Args.JSON, in.ID
	in.Amount, in.Unit = s.call.Args.Measure.Amount, s.call.Args.Measure.Unit
	if p.CorrelationID != "" && IsLabel(p.CorrelationID) {
		in.Correlation = p.CorrelationID
	}
	if tool == nil {
		return
	}
	in.Tool = tool.Name
	switch {
	case s.denial != nil, tool.Permission == policy.Read:
	case p.IdempotencyKey != "":
		in.ReplayKey = KeyedReplay(caller.Subject(), p.IdempotencyKey)
	default:
		in.ReplayKey = HashOf(caller.Subject(), "twin", tool.Name, tool.Meaning(s.call.Args))
	}
}

// HashOf is a short ID for its parts, which must hold no NUL but in the last.
func HashOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return base64.RawURLEncoding.EncodeToString(sum[:18])
}

// A step is what a transaction leaves to do: answer, fetch facts, or dispatch.
type step struct {
	result    gate.Result
	needFacts bool
	permit    *permit
}

func (s *submission) decide(tx *store.Tx) (step, error) {
	in := s.draft // a copy, since the store may run this twice
	in.Created = tx.Now
	key, genuine := s.ring.find(tx)
	in.Key = key.ID
	if genuine && tx.Halted() != "" {
		return step{}, ErrHalted
	}
	if !genuine || !s.authenticate(tx, key, &in) {
		return step{result: gate.Result{ID: in.ID, Status: gate.Denied, Code: gate.Unauthenticated}}, nil
	}
	decision := s.denial
	if s.call.Tool != nil && !key.Reaches(in.Tool) {
		in.ReplayKey = ""
		decision = new(s.call.Deny(gate.ToolNotAllowed, "key", "the key is scoped to other tools"))
	}
	if decision == nil && in.ReplayKey != "" {
		first := s.first(tx)
		if first != nil && s.repeats(first) {
			return step{result: s.replay(tx, &in, first)}, nil
		}
		if first != nil {
			in.ReplayKey = ""
			detail := "the key was used for another intent, " + first.ID
			decision = new(s.call.Deny(gate.IdempotencyConflict, "idempotency", detail))
		}
	}
	if decision == nil {
		decision = new(s.judge(tx, &in))
	}
	if decision.Verdict == decide.NeedFacts {
		return step{needFacts: true}, nil
	}
	// A denial's twin is judged afresh, and so is the retry of a call that only missed its turn.
	if decision.Verdict == decide.Deny && (s.proposal.IdempotencyKey == "" || decision.Code == gate.Busy) {
		in.ReplayKey = ""
	}
	permit := s.apply(tx, &in, s.call.Tool, *decision, s.evidence())
	if decision.HighRisk {
		s.strike(tx, &in)
	}
	tx.AddIntent(&in)
	return step{result: s.answerWithLink(tx, &in), permit: permit}, nil
}

func (s *submission) judge(tx *store.Tx, in *store.Intent) decide.Decision {
	memory := s.memory(tx, in.Caller)
	if memory != nil {
		in.Conversation = memory.Context
	}
	decision := decide.Decide(decide.Input{
		Policy: s.Policy,
		Call:   s.call,
		State:  state{tx},
		Now:    tx.Now,
		Facts:  s.facts,
		Flow:   decide.Flow{Memory: memory},
	})
	if decision.Verdict == decide.NeedFacts && s.missedTurn {
		return decide.Decision{Code: gate.Busy, Rule: "lock", Detail: errBusy.Error(), Message: errBusy.Error()}
	}
	return decision
}

// A key that is revoked or expired has this many refusals recorded in an hour. The rest write nothing.
const recordedRefusals = 10

// authenticate records a refusal. It is only for a genuine key, so that strangers cannot fill the disk.
func (s *submission) authenticate(tx *store.Tx, key identity.Key, in *store.Intent) bool {
	keyErr := key.Usable(identity.Agent, tx.Now)
	err := cmp.Or(keyErr, s.tokenErr, mayActFor(key, in.Caller))
	if err == nil {
		return true
	}
	if keyErr != nil {
		counter := "key:" + key.ID + " refusals"
		if recorded, _ := (state{tx}).Counter(counter).Used(tx.Now, time.Hour); recorded >= recordedRefusals {
			return false
		}
		count(tx, counter, time.Hour, 0)
	}
	in.ReplayKey = ""
	evidence := s.evidence()
	if s.tokenErr != nil { // it names no member, so no erasure could find what it said
		in.Args, evidence = nil, audit.Personal{}
	}
	s.apply(tx, in, nil, s.call.Deny(gate.Unauthenticated, policy.RuleCredentials, err.Error()), evidence)
	tx.AddIntent(in)
	return false
}

// evidence is what an intent's first audit entry keeps of the request.
func (s *submission) evidence() audit.Personal {
	p := s.proposal
	evidence := audit.Personal{
		Args: s.draft.Args, IdempotencyKey: clip(p.IdempotencyKey, MaxLabel), Facts: factsJSON(s.facts),
	}
	if evidence.Args == nil || p.fault != "" {
		const enough = 2048
		evidence.Text = clip(cmp.Or(string(p.body), p.Tool+" "+string(p.Args)), enough)
	}
	return evidence
}
