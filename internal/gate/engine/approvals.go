package engine

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// approval is one person's consent on its way through the checks.
type approval struct {
	*recheck
	who    Operator
	target Target
	seen   *string // the mark of the outlook that they were shown, if any

	setBack error // why it was not applied, though the attempt is on record
}

// Approve adds one person's consent. With the last one, every check runs
// again, on the recorded identity and the current policy, and the intent is
// executed or denied. A passing [Obstacle] leaves it waiting, without this consent.
func (e *Engine) Approve(ctx context.Context, who Operator, target Target) (*store.Intent, error) {
	return e.approve(ctx, &approval{who: who, target: target})
}

// ApproveAsSeen is [Engine.Approve] for a person who was shown an [Outlook].
// It does what that said or nothing, and so never denies the intent.
func (e *Engine) ApproveAsSeen(ctx context.Context, who Operator, target Target, mark string) (*store.Intent, error) {
	return e.approve(ctx, &approval{who: who, target: target, seen: &mark})
}

func (e *Engine) approve(ctx context.Context, a *approval) (*store.Intent, error) {
	if err := a.who.Needs(identity.Approver); err != nil {
		return nil, err
	}
	a.recheck = &recheck{loaded: e.current()}
	in, err := e.resume(ctx, a.recheck, a.decide)
	err = cmp.Or(err, a.setBack)
	if err != nil {
		return nil, err
	}
	return in, nil
}

// proceed dispatches an intent if it has a permit, and returns it as it then is.
func (e *Engine) proceed(ctx context.Context, in *store.Intent, granted *permit) (*store.Intent, error) {
	if granted == nil {
		return in, nil
	}
	e.dispatch(ctx, granted)
	return view(ctx, e, func(tx *store.Tx) (*store.Intent, error) { return FindIntent(tx, in.ID) })
}

func (a *approval) decide(tx *store.Tx) (step, error) {
	a.setBack = nil // the store may run this twice
	in, err := FindIntent(tx, a.target.ID)
	if err == nil && a.seen == nil && in.Code == gate.Unauthenticated && in.Approvers > 0 {
		a.intent = in // revoking its key has already given the answer that the checks would
		return step{}, nil
	}
	in, err = a.admit(tx)
	if err != nil {
		return step{}, err
	}
	signed := ValidApprovals(tx, in)
	in.Approvals = append(slices.Clone(signed), store.Approval{By: a.who.Name, Key: a.who.Key, At: tx.Now})

	call, decision := a.judge(tx, in)
	switch {
	case decision.Verdict == decide.NeedFacts:
		return step{needFacts: true}, nil
	case decision.Verdict == decide.Deny:
		if obstacle := a.obstacleOf(tx, call, decision); obstacle.Passing || a.seen != nil {
			a.putOff(tx, in, decision.Rule, decision.Detail, obstacle)
			return step{}, nil
		}
	case decision.Verdict == decide.Execute && a.seen != nil && !bytes.Equal(decision.Complete, in.Complete):
		const changed = "a value that the gate sets in it has changed"
		in.Approvals, in.Complete = signed, decision.Complete
		tx.SaveIntent(in)
		a.putOff(tx, in, "tools."+in.Tool+".set", changed, Refuse(ErrConflict, "since you looked, "+changed))
		return step{}, nil
	}
	tx.Append(a.entryBy(a.who, audit.Approved, in, a.target.Reason))
	var granted *permit
	if decision.Verdict == decide.Queue {
		in.Approvers = decision.Approvers
	} else {
		granted = a.apply(tx, in, call.Tool, decision, audit.Personal{Facts: factsJSON(a.facts)})
	}
	tx.SaveIntent(in)
	return step{permit: granted}, nil
}

// admit returns the intent, if this person can approve it as it is.
func (a *approval) admit(tx *store.Tx) (*store.Intent, error) {
	in, err := findPending(tx, a.target.ID)
	if err == nil {
		err = MayApprove(tx, a.who, in)
	}
	switch {
	case err != nil:
		return nil, err
	case a.Hash == "":
		return nil, Refuse(ErrConflict, "approving takes a running gate")
	case a.seen != nil:
		return in, a.checkSeen(tx, a.who, in, *a.seen)
	}
	return in, nil
}

// putOff records an approval that was not applied.
func (a *approval) putOff(tx *store.Tx, in *store.Intent, rule, detail string, why error) {
	a.recordDeferral(tx, a.who, in, rule, detail)
	a.setBack = why
}

func (l *loaded) recordDeferral(tx *store.Tx, who Operator, in *store.Intent, rule, detail string) {
	entry := l.entryBy(who, audit.Deferred, in, detail)
	entry.Rule = rule
	tx.Append(entry)
}

// ValidApprovals leaves out the consent of anyone whose access has since been revoked.
func ValidApprovals(tx *store.Tx, in *store.Intent) []store.Approval {
	return slices.DeleteFunc(slices.Clone(in.Approvals), func(given store.Approval) bool {
		key, _ := tx.Keys.Get(given.Key)
		return key.Voids(given.At)
	})
}

// MayApprove says why a person's approval of a pending intent would be refused, or returns nil.
func MayApprove(tx *store.Tx, who Operator, in *store.Intent) error {
	if err := who.Needs(identity.Approver); err != nil {
		return err
	}
	if in.Code == gate.ConfirmationRequired {
		return Refuse(ErrIntentState, "%s waits for the member's confirmation, which no approver can give", in.ID)
	}
	for _, name := range []string{who.Name, who.Member} {
		if strings.EqualFold(name, in.Caller.Member) || strings.EqualFold(name, in.Caller.Subject()) {
			return Refuse(ErrForbidden, "nobody may approve their own intent")
		}
	}
	for _, given := range ValidApprovals(tx, in) {
		key, _ := tx.Keys.Get(given.Key)
		sameMember := key.Member != "" && strings.EqualFold(key.Member, who.Member)
		sameKey := given.Key != "" && given.Key == who.Key // a provider may let a person change their name
		if sameMember || sameKey || strings.EqualFold(given.By, who.Name) {
			return Refuse(ErrConflict, "%s has already approved this; it needs another person", who.Name)
		}
	}
	return nil
}

func findPending(tx *store.Tx, id string) (*store.Intent, error) {
	in, err := FindIntent(tx, id)
	if err != nil {
		return nil, err
	}
	if now := answer(tx, in); now.Status != gate.Pending {
		return nil, Refuse(ErrIntentState, "%s is not pending: it is %s",
			id, strings.TrimSpace(string(now.Status)+" "+string(now.Code)))
	}
	return in, nil
}

func (l *loaded) entryBy(who Operator, kind audit.Kind, in *store.Intent, reason string) audit.Entry {
	entry := l.entry(kind, in)
	entry.Operator, entry.Key, entry.Personal.Detail = who.Name, who.Key, clip(reason, MaxDetail)
	return entry
}

// Reject denies a pending intent. One approver or operator is enough.
func (e *Engine) Reject(ctx context.Context, who Operator, target Target) (*store.Intent, error) {
	role := identity.Approver
	if identity.Grants(who.Roles, identity.Operator) {
		role = identity.Operator
	}
	return act(ctx, e, who, role, func(tx *store.Tx) (*store.Intent, error) {
		in, err := findPending(tx, target.ID)
		if err == nil {
			e.current().dismiss(tx, in, gate.Rejected, who, target.Reason)
		}
		return in, err
	})
}

func (l *loaded) dismiss(tx *store.Tx, in *store.Intent, code gate.Code, who Operator, reason string) {
	conclude(tx, in, gate.Denied, code)
	tally(tx, decide.Deny)
	in.Detail = clip(reason, MaxDetail)
	tx.Append(l.entryBy(who, audit.Denied, in, reason))
	tx.SaveIntent(in)
}
