package engine

import (
	"context"
	"errors"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// ErrNotNow says that a member's yes met a passing obstacle, and that the call still waits for them.
// It names no cause, since that is for staff.
var ErrNotNow = errors.New("it cannot be done just now; it is still waiting, so confirm it again later")

// ask makes an intent wait for its member. The caller stores it.
func (l *loaded) ask(tx *store.Tx, in *store.Intent, rules []string) {
	in.Status, in.Late, in.Due = gate.Pending, true, tx.Now.Add(l.Confirmations.ExpireAfter)
	in.Question = store.Question{Rules: rules}
	count(tx, in.Caller.AsksCounter(), l.Confirmations.Window, 0)
}

// A respondent has proved that they speak for a member: as the host, or by signing in.
type respondent struct {
	caller  decide.Caller // as the host's token names them
	key     string
	through string
	// find returns the intent, if it is that member's.
	find func(*store.Tx) (*store.Intent, error)
}

// hostFor takes a host's key, which no agent holds, beside the member's token.
func (e *Engine) hostFor(ctx context.Context, credentials Credentials, id string) (respondent, error) {
	caller, key, err := e.Authenticate(ctx, credentials, identity.Host)
	find := func(tx *store.Tx) (*store.Intent, error) {
		in, err := FindIntent(tx, id)
		if err != nil || in.Caller.Subject() != caller.Subject() || in.Reverses != nil {
			return nil, ErrNotFound
		}
		return in, nil
	}
	return respondent{caller, key.ID, "the host", find}, err
}

// waiting returns the intent while it waits for the member.
func (r respondent) waiting(tx *store.Tx) (*store.Intent, error) {
	in, err := r.find(tx)
	if err == nil {
		in, err = findPending(tx, in.ID)
	}
	if err == nil && in.Code != gate.ConfirmationRequired {
		return nil, Refuse(ErrIntentState, "%s waits for an approver, and not for the member", in.ID)
	}
	return in, err
}

// Question returns what a host should ask its member.
func (e *Engine) Question(ctx context.Context, credentials Credentials, id string) (gate.Confirmation, error) {
	host, err := e.hostFor(ctx, credentials, id)
	if err != nil {
		return gate.Confirmation{}, err
	}
	in, err := view(ctx, e, host.waiting)
	if err != nil {
		return gate.Confirmation{}, err
	}
	return e.current().question(in)
}

// Confirm passes on the member's yes. Every check runs again, and any approver is still needed.
// After a passing obstacle the result still asks for a confirmation, with a message.
func (e *Engine) Confirm(ctx context.Context, credentials Credentials, id string) (gate.Result, error) {
	return e.answerAsHost(ctx, credentials, id, e.confirm)
}

// Decline passes on the member's no.
func (e *Engine) Decline(ctx context.Context, credentials Credentials, id string) (gate.Result, error) {
	return e.answerAsHost(ctx, credentials, id, e.decline)
}

func (e *Engine) answerAsHost(
	ctx context.Context, credentials Credentials, id string, give func(context.Context, respondent) error,
) (gate.Result, error) {
	host, err := e.hostFor(ctx, credentials, id)
	if err == nil {
		err = give(ctx, host)
	}
	putOff := errors.Is(err, ErrNotNow)
	if err != nil && !putOff {
		return gate.Result{}, err
	}
	result, err := e.Fetch(ctx, host.caller, host.find)
	if putOff && result.Code == gate.ConfirmationRequired {
		result.Message = ErrNotNow.Error()
	}
	return result, err
}

func (e *Engine) decline(ctx context.Context, member respondent) error {
	return e.store.Update(ctx, func(tx *store.Tx) error {
		in, err := member.waiting(tx)
		if err == nil {
			e.current().dismiss(tx, in, gate.Declined, Operator{Key: member.key}, "through "+member.through)
		}
		return err
	})
}

func (e *Engine) confirm(ctx context.Context, member respondent) error {
	r := &recheck{loaded: e.current()}
	var obstacle Obstacle
	_, err := e.resume(ctx, r, func(tx *store.Tx) (step, error) {
		obstacle = Obstacle{} // the store may run this twice
		in, err := member.waiting(tx)
		if err != nil {
			return step{}, err
		}
		in.Question.Confirmed = tx.Now
		call, decision := r.judge(tx, in)
		if decision.Verdict == decide.NeedFacts {
			return step{needFacts: true}, nil
		}
		if decision.Verdict == decide.Deny {
			obstacle = r.obstacleOf(tx, call, decision)
		}
		if obstacle.Passing {
			r.recordDeferral(tx, Operator{Key: member.key}, in, decision.Rule, decision.Detail)
			return step{}, nil
		}
		seq := tx.Append(r.entryBy(Operator{Key: member.key}, audit.Confirmed, in, "through "+member.through))
		if decision.Verdict != decide.Deny {
			r.remember(tx, in.Caller, func(memory *flow.Memory) { memory.Confirm(confirmedTexts(call, in), seq) })
		}
		granted := r.apply(tx, in, call.Tool, decision, audit.Personal{Facts: factsJSON(r.facts)})
		tx.SaveIntent(in)
		return step{permit: granted}, nil
	})
	if err == nil && obstacle.Passing || errors.Is(err, errBusy) || errors.Is(err, ErrHalted) {
		return ErrNotNow
	}
	return err
}
