package engine

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// findScope reads a breaker's name. It refuses one that would stop nothing.
func findScope(tx *store.Tx, name string) (scope decide.Scope, about decide.Caller, err error) {
	kind, rest, _ := strings.Cut(name, ":")
	per := policy.Per(kind)
	divide := strings.LastIndex(rest, "#")
	switch {
	case name == string(decide.Global):
	case per == policy.PerTool:
		tools, _ := tx.Marks.Get(loader.MarkTools)
		if !slices.Contains(strings.Fields(tools), rest) && !tx.Breakers.Has(name) {
			err = Refuse(ErrNotFound, "the policy has no tool %.80q; it has: %s", rest, tools)
		}
	case per == policy.PerMember:
		about, err = FindMember(tx, rest)
	case per == policy.PerSession && divide > 0:
		about, err = FindMember(tx, rest[:divide])
		about.Session = rest[divide+1:]
		if unescaped, err := url.PathUnescape(about.Session); err == nil {
			about.Session = unescaped
		}
	default:
		err = Refuse(ErrInvalid, "a breaker is global, tool:NAME, member:MEMBER or session:MEMBER#SESSION")
	}
	return about.Scope(per, rest), about, err
}

// A Stop is a breaker that an operator asked to trip.
type Stop struct {
	store.Flag
	// Warning says why the request may not have done what was meant.
	Warning string `json:"warning,omitzero"`
}

// TripBreaker stops every call in a scope, from the next decision on. A
// breaker that is already tripped keeps its first cause, and the log gets both.
func (e *Engine) TripBreaker(ctx context.Context, who Operator, target Target) (Stop, error) {
	return act(ctx, e, who, identity.Operator, func(tx *store.Tx) (Stop, error) {
		scope, about, err := findScope(tx, target.ID)
		if err != nil {
			return Stop{}, err
		}
		stop := Stop{Flag: who.flag(tx, Target{string(scope), target.Reason}), Warning: warnOfStranger(tx, about)}
		first, already := tx.Breakers.Get(stop.ID)
		switch {
		case already && policy.IsBudgetRule(first.By):
			// A budget's stop leaves some tools open and a person's does not, so this one takes over.
			stop.Reason = strings.TrimSpace(stop.Reason + " (first tripped by " + first.By + ")")
		case already:
			stop.Flag = first
			stop.Warning = cmp.Or(stop.Warning, "It was already stopped by "+first.By+", whose reason stands.")
		}
		tx.Breakers.Put(stop.ID, stop.Flag)
		who.recordBreaker(tx, audit.BreakerTripped, scope, target.Reason, about)
		raiseTripped(tx, scope, byOperator, &store.Intent{Caller: about})
		return stop, nil
	})
}

// HasSeen reports whether the log has a call or a turn of this member's.
func HasSeen(tx *store.Tx, subject string) bool {
	kinds := []audit.Kind{audit.Authorized, audit.Denied, audit.Queued, audit.Message, audit.Document}
	return slices.ContainsFunc(kinds, func(kind audit.Kind) bool {
		return len(tx.Records(store.Filter{Member: subject, Kind: kind, Newest: true, Limit: 1})) > 0
	})
}

// warnOfStranger says that a member's name may be mistyped, or returns "".
func warnOfStranger(tx *store.Tx, about decide.Caller) string {
	if about.Member == "" || HasSeen(tx, about.Subject()) {
		return ""
	}
	warning := "Nobody by the name " + about.Subject() + " has been seen, so this may stop no one."
	for _, spelling := range []string{strings.ToUpper(about.Member), strings.ToLower(about.Member)} {
		other := decide.Caller{Issuer: about.Issuer, Member: spelling}.Subject()
		if HasSeen(tx, other) {
			return warning + " Did you mean " + other + "?"
		}
	}
	return warning + " A name must match exactly, capitals too."
}

// ResetBreaker lets calls through again. It restores no budget.
func (e *Engine) ResetBreaker(ctx context.Context, who Operator, target Target) (store.Flag, error) {
	return e.resetBreaker(ctx, who, target, func(store.Flag) bool { return true })
}

// ResetBreakerAsSeen is [Engine.ResetBreaker] for the stop that began at a given time, and no later one.
func (e *Engine) ResetBreakerAsSeen(
	ctx context.Context, who Operator, target Target, since time.Time,
) (store.Flag, error) {
	return e.resetBreaker(ctx, who, target, func(flag store.Flag) bool { return flag.Since.Equal(since) })
}

func (e *Engine) resetBreaker(
	ctx context.Context, who Operator, target Target, meant func(store.Flag) bool,
) (store.Flag, error) {
	return act(ctx, e, who, identity.Operator, func(tx *store.Tx) (store.Flag, error) {
		scope, about, err := findScope(tx, target.ID)
		if err != nil {
			return store.Flag{}, err
		}
		flag, tripped := tx.Breakers.Get(string(scope))
		switch {
		case !tripped:
			return flag, Refuse(ErrNotFound, "the breaker %.300s is not tripped", scope)
		case !meant(flag):
			return flag, Refuse(ErrConflict, "it has been stopped anew since you looked, by %s", flag.By)
		}
		tx.Breakers.Delete(flag.ID)
		tx.Counters.Delete(strikesOf(scope))
		who.recordBreaker(tx, audit.BreakerReset, scope, target.Reason, about)
		return flag, nil
	})
}

// recordBreaker names the tool of a tool's breaker, so that a search for the tool finds the entry.
func (o Operator) recordBreaker(tx *store.Tx, kind audit.Kind, scope decide.Scope, reason string, about decide.Caller) {
	entry := o.entry(kind, Target{string(scope), reason}, about)
	if tool, found := strings.CutPrefix(string(scope), string(policy.PerTool)+":"); found {
		entry.Tool = tool
	}
	tx.Append(entry)
}
