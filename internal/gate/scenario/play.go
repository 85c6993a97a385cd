package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/agents"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/repair"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/views"
)

// Play takes a step once, and checks no expectation. An error is the stage's own failure.
func (s *Stage) Play(ctx context.Context, step Step) (Outcome, error) {
	// backends answer as they would have at first, unless the step knows better
	if earlier := cmp.Or(step.Approve, step.Confirm); earlier != "" {
		first := s.named[earlier].step
		step.Backend = cmp.Or(step.Backend, first.Backend)
		if step.Facts == nil {
			step.Facts = first.Facts
		}
		if step.Result == nil {
			step.Result = first.Result
		}
	}
	s.outside.scriptAnswers(step, s.policy.Tools)
	result, err := s.act(ctx, step)
	got := Outcome{
		Status:   result.Status,
		Code:     result.Code,
		Replay:   result.Replay,
		Sent:     s.outside.executions(),
		returned: result.Result,
	}
	if obstacle, waits := errors.AsType[engine.Obstacle](err); waits {
		got.Status, got.Code, got.Rule, got.Detail = gate.Pending, obstacle.Code, obstacle.Rule, obstacle.Detail
		return got, nil
	}
	refusals := []error{
		engine.ErrForbidden, engine.ErrConflict, engine.ErrNotFound, engine.ErrInvalid, engine.ErrUnauthenticated,
	}
	switch {
	case slices.ContainsFunc(refusals, func(kind error) bool { return errors.Is(err, kind) }):
		got.Refusal = err.Error()
		return got, nil
	case ctx.Err() != nil:
		return got, ctx.Err()
	case result.Code == gate.Unavailable:
		return got, errors.New("the scratch store in " + s.dir + " cannot be written")
	case err != nil || result.ID == "":
		return got, err
	}
	err = s.store.View(ctx, func(tx *store.Tx) error {
		if in := tx.Intent(result.ID); in != nil {
			explain(tx, in, &got)
		}
		return nil
	})
	return got, err
}

// explain adds what the record knows and the agent is not told.
func explain(tx *store.Tx, in *store.Intent, got *Outcome) {
	got.Rule, got.Detail, got.Tool, got.Amount = in.Rule, in.Detail, in.Tool, in.Amount
	if got.Status == gate.Pending {
		got.Approvers = in.Approvers
	}
	if got.Code == gate.ConfirmationRequired {
		got.asked = in.Question.Rules
	}
	if got.Status != gate.Denied || got.Replay {
		return
	}
	// A denial can trip a budget's breaker and then the session's. The first is the one reported.
	for _, entry := range tx.Entries(store.Filter{Kind: audit.BreakerTripped, Newest: true, Limit: 2}) {
		if per, _, _ := strings.Cut(entry.Personal.Target, ":"); entry.Intent == in.ID {
			got.Trips, got.trippedBy = policy.Per(per), entry.Rule
		}
	}
}

func resultOf(in *store.Intent, err error) (gate.Result, error) {
	if err != nil {
		return gate.Result{}, err
	}
	return gate.Result{ID: in.ID, Status: in.Status, Code: in.Code}, nil
}

func done[T any](_ T, err error) (gate.Result, error) { return gate.Result{}, err }

func (s *Stage) act(ctx context.Context, step Step) (gate.Result, error) {
	earlier, e := s.named[step.target()], s.engine
	intent := engine.Target{ID: earlier.id}
	switch {
	case step.Sends():
		return s.send(ctx, step)
	case step.registers():
		return gate.Result{}, s.register(ctx, step)
	case step.Confirm != "", step.Decline != "":
		return s.respond(ctx, step, earlier)
	case step.Approve != "":
		return resultOf(e.Approve(ctx, s.approver(step.By), intent))
	case step.Reject != "":
		return resultOf(e.Reject(ctx, s.approver(cmp.Or(step.By, staff.Name)), intent))
	case step.Poll != "":
		credentials, err := s.credentials(ctx, Step{
			As: cmp.Or(step.As, earlier.step.As), Session: cmp.Or(step.Session, earlier.step.Session), Agent: "(polls)",
		},
			identity.Agent)
		if err != nil {
			return gate.Result{}, err
		}
		return agents.Of(e).Poll(ctx, credentials, earlier.id)
	case step.Reverse != "":
		return resultOf(repair.Of(e).Reverse(ctx, staff, repair.Reversal{ID: earlier.id}))
	case step.Settle != "":
		status := map[Answer]gate.Status{Executes: gate.Executed, Refuses: gate.Failed}[step.Backend]
		return resultOf(repair.Of(e).Settle(ctx, staff, repair.Finding{ID: earlier.id, Status: status}))
	case step.Quarantine != "":
		return gate.Result{}, s.quarantine(ctx, intent)
	case step.Hold != "":
		return gate.Result{}, s.hold(ctx, step.Hold)
	case step.Clear != "":
		return done(e.ClearMember(ctx, staff, engine.Target{ID: s.Caller(Step{As: step.Clear}).Subject()}))
	case step.Trip != "":
		return done(e.TripBreaker(ctx, staff, s.breaker(step.Trip)))
	case step.Reset != "":
		return done(e.ResetBreaker(ctx, staff, s.breaker(step.Reset)))
	case step.Revoke != "":
		key, err := s.key(ctx, step.Revoke, identity.Agent)
		if err != nil {
			return gate.Result{}, err
		}
		return done(keys.Of(e).Revoke(ctx, staff, engine.Target{ID: key.ID}))
	}
	s.now.Add(step.Wait.Microseconds())
	if s.Now().Sub(s.ticked) < time.Second { // a running gate does its chores no more promptly
		return gate.Result{}, nil
	}
	s.ticked = s.Now()
	return gate.Result{}, e.Tick(ctx, notary.Of(e).Jobs()...)
}

func (s *Stage) send(ctx context.Context, step Step) (gate.Result, error) {
	credentials, err := s.credentials(ctx, step, identity.Agent)
	body := []byte(step.Raw)
	if err == nil && step.Raw == "" {
		intent := gate.Intent{Tool: step.Call, Args: []byte(cmp.Or(string(step.Args), "{}")), IdempotencyKey: step.Key}
		s.serial++
		if step.Key == "" && !step.Keyless {
			intent.IdempotencyKey = fmt.Sprint("(fresh)", s.serial)
		}
		body, err = json.Marshal(intent)
	}
	if err != nil {
		return gate.Result{}, err
	}
	result := s.engine.Submit(ctx, credentials, engine.ParseProposal(body))
	if step.ID != "" {
		s.named[step.ID] = named{result.ID, step}
	}
	if step.Agrees && result.Code == gate.ConfirmationRequired {
		return s.respond(ctx, Step{}, named{result.ID, step})
	}
	return result, nil
}

// approver is a person. One who shares an identity's name is that member.
func (s *Stage) approver(name string) engine.Operator {
	return engine.Operator{
		Name: name, Member: s.file.Identities[name].Member, Roles: []identity.Role{identity.Approver},
	}
}

// breaker reads "member:IDENTITY" and "session:IDENTITY[#SESSION]", and leaves other names to the engine.
func (s *Stage) breaker(name string) engine.Target {
	per, who, _ := strings.Cut(name, ":")
	var session string
	if divide := strings.LastIndex(who, "#"); per == string(policy.PerSession) && divide >= 0 {
		session, _ = url.PathUnescape(who[divide+1:])
		who = who[:divide]
	}
	_, known := s.file.Identities[who]
	if (known || len(s.file.Identities) == 0) && (per == string(policy.PerMember) || per == string(policy.PerSession)) {
		name = string(s.Caller(Step{As: who, Session: session}).Scope(policy.Per(per), ""))
	}
	return engine.Target{ID: name}
}

// quarantine takes the documents in an intent's result, or else the result as a whole.
func (s *Stage) quarantine(ctx context.Context, intent engine.Target) error {
	review, err := views.Of(s.engine).Review(ctx, staff, intent)
	if err != nil {
		return err
	}
	stamps := review.Intent.Provenance
	if len(stamps) == 0 {
		return fmt.Errorf("%w: that intent gave the agent nothing; give its step a `result`", engine.ErrInvalid)
	}
	for _, stamp := range stamps[min(1, len(stamps)-1):] {
		if _, err := s.engine.Quarantine(ctx, staff, engine.Target{ID: stamp.ID}); err != nil {
			return err
		}
	}
	return nil
}

// hold shows the member's agent a document, and quarantines it.
func (s *Stage) hold(ctx context.Context, who string) error {
	credentials, err := s.credentials(ctx, Step{As: who}, identity.Host)
	if err != nil {
		return err
	}
	s.serial++
	stamps, err := agents.Of(s.engine).Register(ctx, credentials, gate.Turn{
		CorrelationID: "hold", Documents: []gate.Document{{Source: "scenario", Content: fmt.Sprint(s.serial)}},
	})
	if err == nil {
		_, err = s.engine.Quarantine(ctx, staff, engine.Target{ID: stamps[0].ID})
	}
	return err
}
