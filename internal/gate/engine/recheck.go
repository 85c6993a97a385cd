package engine

import (
	"context"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// A recheck is a waiting intent on its way through the checks again, after an approver's or the member's yes.
type recheck struct {
	*loaded
	turn
}

// resume runs a transaction that judges, again with facts if it needs them, and dispatches what it permits.
func (e *Engine) resume(ctx context.Context, r *recheck, decide func(*store.Tx) (step, error)) (*store.Intent, error) {
	step, err := e.decideInTurn(ctx, r.loaded, &r.turn, nil, func(tx *store.Tx) (step, error) {
		if err := Halted(tx); err != nil {
			return step{}, err
		}
		return decide(tx)
	})
	if err != nil {
		return nil, err
	}
	return e.proceed(ctx, r.intent, step.permit)
}

// judge decides on the recorded identity and the current policy.
func (r *recheck) judge(tx *store.Tx, in *store.Intent) (decide.Call, decide.Decision) {
	r.intent = in
	in.Approvals = ValidApprovals(tx, in)
	call, denial := decide.Screen(r.Policy, in.Caller, in.Tool, in.Args)
	switch {
	case !r.stillTrusts(tx, in):
		return call, call.Deny(gate.Unauthenticated, policy.RuleCredentials,
			"the key that sent it is revoked, or its issuer is no longer trusted")
	case denial != nil:
		return call, *denial
	case len(in.Approvals) < in.Approvers:
		return call, decide.Decision{
			Verdict: decide.Queue, Code: gate.ApprovalRequired, Approvers: in.Approvers, Complete: in.Complete,
		}
	}
	return call, decide.Decide(decide.Input{
		Policy: r.Policy, Call: call, State: state{tx}, Now: tx.Now, Facts: r.facts, Flow: r.flowOf(tx, in),
		Required: in.Approvers, Approved: len(in.Approvals), QueuedIn: in.Unit,
	})
}
