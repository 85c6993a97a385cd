package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

var errNoAnswer = errors.New("the backend did not answer in time")

func callFor(in *store.Intent, kind gate.CallType, action string) gate.Call {
	return gate.Call{
		Version: 1, Type: kind, ID: in.ID, Action: action, Args: in.Args,
		Issuer: in.Caller.Issuer, Member: in.Caller.Member, Session: in.Caller.Session, CorrelationID: in.Correlation,
		Variables: in.Dispatch.Variables,
	}
}

func (l *loaded) timeout(backendName string) time.Duration {
	if spec := l.Backends[backendName]; spec != nil {
		return spec.Timeout
	}
	return 0
}

// askBackend puts a question, which changes nothing and so needs no permit.
func (l *loaded) askBackend(ctx context.Context, name string, question gate.Call) backend.Outcome {
	return l.reach(ctx, name, question, func(ctx context.Context, to backend.Backend) backend.Outcome {
		ctx, cancel := context.WithTimeoutCause(ctx, l.timeout(name), errNoAnswer)
		defer cancel()
		return to.Do(ctx, question)
	})
}

// reach makes a call where the observer can see it.
func (l *loaded) reach(
	ctx context.Context, name string, call gate.Call, send func(context.Context, backend.Backend) backend.Outcome,
) backend.Outcome {
	opened := l.OpenBackends[name]
	switch {
	case opened == nil:
		return backend.Outcome{Certainty: backend.NotSent, Detail: "the policy no longer has the backend " + name}
	case l.engine.options.Observer == nil:
		return send(ctx, opened)
	}
	return l.engine.options.Observer.Call(ctx, name, call, func(ctx context.Context) backend.Outcome {
		return send(ctx, opened)
	})
}

// dispatch is the only way that an effect reaches a backend. A write outlives the
// caller's context, because hanging up must not turn an outcome into an unknown one.
func (e *Engine) dispatch(ctx context.Context, p *permit) gate.Result {
	if p.used.Swap(true) {
		panic("a permit was used twice")
	}
	if !p.readOnly {
		ctx = context.WithoutCancel(ctx)
	}
	outcome := p.reach(ctx, p.backend, p.call, p.send)
	if (outcome.Certainty == backend.NotSent || outcome.ThisAttempt) && !p.first {
		outcome.Certainty = backend.Unknown
	}
	return e.record(context.WithoutCancel(ctx), p.loaded, &p.call, outcome)
}

// record stores what a backend said.
func (e *Engine) record(ctx context.Context, l *loaded, call *gate.Call, outcome backend.Outcome) gate.Result {
	id := call.ID
	var result gate.Result
	err := e.store.UpdateWith(ctx, l.settlementPrefetcher(call), func(tx *store.Tx) error {
		in := tx.Intent(id)
		if in == nil {
			return ErrNotFound
		}
		l.settle(tx, in, outcome, "")
		result = answer(tx, in)
		return nil
	})
	if err != nil {
		e.log.Error("an outcome could not be recorded, so it stays unknown", "intent", id, "done",
			outcome.Certainty == backend.Done, "transaction", outcome.Transaction, "error", err)
		return gate.Result{ID: id, Status: gate.Unknown, Code: gate.Unavailable}
	}
	return result
}

// settle applies an outcome, from a backend or an operator, to a dispatched intent.
func (l *loaded) settle(tx *store.Tx, in *store.Intent, outcome backend.Outcome, operator string) {
	if in.Status != gate.Unknown {
		l.noteConflict(tx, in, outcome)
		return
	}
	outcome = l.bounded(in, outcome)
	in.Detail, in.Transaction = clip(outcome.Detail, MaxDetail), clip(outcome.Transaction, MaxLabel)
	kind := audit.Failed
	switch {
	case outcome.Certainty == backend.Done:
		kind = audit.Executed
		conclude(tx, in, gate.Executed, "")
		if tool := l.keepResult(tx, in, outcome); tool != nil {
			l.announce(tx, in, tool)
		}
	case outcome.Certainty == backend.Refused:
		conclude(tx, in, gate.Failed, gate.BackendRefused)
		l.keepResult(tx, in, outcome) // the backend's own account of its refusal
		release(tx, in)
	case outcome.Certainty == backend.NotSent, in.Dispatch.ReadOnly:
		conclude(tx, in, gate.Failed, gate.BackendUnavailable)
		release(tx, in)
	default:
		kind = audit.Unknown
		in.Code, in.Late, in.Due = gate.NoReceipt, true, tx.Now.Add(backoff(in.Dispatch.Attempts))
		raise(tx, alert.UnknownOutcome, "the outcome of a call to "+in.Tool+" is unknown", in)
	}
	entry := l.entry(kind, in)
	entry.Operator, entry.Personal.Result, entry.Personal.Provenance = operator, in.Result, in.Provenance
	seq := tx.Append(entry)
	noteSightings(tx, seq, entry)
	if l.Flow.Memory != nil {
		l.handOver(tx, in.Caller, in, answer(tx, in), seq)
	}
	tx.SaveIntent(in)
	if outcome.Changed {
		l.suspend(tx, in)
	}
	if in.Reverses != nil && !in.Open() {
		finishReversal(tx, in)
	}
}

// keepResult stores what the agent may see of a result, and returns the contract that said so, if any.
func (l *loaded) keepResult(tx *store.Tx, in *store.Intent, outcome backend.Outcome) *policy.Tool {
	tool := l.Tools[in.Tool]
	if tool == nil || in.Reverses != nil {
		return nil
	}
	in.Result = tool.Project(outcome.Result)
	if tool.ReturnsReason && outcome.Reason != "" {
		// clip leaves valid text
		in.Result, _ = json.Marshal(map[string]string{"reason": clip(outcome.Reason, MaxDetail)})
	}
	in.Provenance = stampResult(tx, tool, in.Result)
	return tool
}

// noteConflict handles an answer that comes after the intent was settled.
func (l *loaded) noteConflict(tx *store.Tx, in *store.Intent, outcome backend.Outcome) {
	done, refused := outcome.Certainty == backend.Done, outcome.Certainty == backend.Refused
	if in.Dispatch.ReadOnly || (!done || in.Status == gate.Executed) && (!refused || in.Status == gate.Failed) {
		return
	}
	entry := l.entry(audit.Unknown, in)
	entry.Transaction = clip(outcome.Transaction, MaxLabel)
	entry.Personal.Detail = "the backend's late answer contradicts the status " + string(in.Status)
	tx.Append(entry)
	raise(tx, alert.OutcomeConflict, "a backend contradicts how a call to "+in.Tool+" was settled", in)
}

// backoff doubles from 2 seconds to about 9 minutes.
func backoff(attempts int) time.Duration { return time.Second << min(max(attempts, 1), 9) }

// fetchFacts asks the tool's look-ups. They change nothing, so they need no permit.
func (l *loaded) fetchFacts(ctx context.Context, in *store.Intent, tool *policy.Tool) *decide.Facts {
	values := map[string]any{}
	for name, fact := range tool.Facts {
		question := callFor(in, gate.CallFacts, fact.Action)
		question.Variables = tool.Variables(in.Caller.Claims, nil, policy.Measure{})
		outcome := l.askBackend(ctx, fact.Backend, question)
		if outcome.Certainty != backend.Done {
			return &decide.Facts{
				Err:      fmt.Errorf("the look-up %s failed: %s", name, outcome.Detail),
				Answered: outcome.Certainty == backend.Refused,
			}
		}
		answer, err := fact.Parse(outcome.Result)
		if err != nil {
			return &decide.Facts{Err: fmt.Errorf("the look-up %s failed: %w", name, err), Answered: true}
		}
		values[name] = answer
	}
	return &decide.Facts{Values: values}
}

func factsJSON(facts *decide.Facts) []byte {
	if facts == nil || facts.Err != nil {
		return nil
	}
	data, _ := json.Marshal(facts.Values, json.Deterministic(true)) // they were parsed from JSON
	return data
}
