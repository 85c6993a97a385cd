package engine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// state shows a transaction to the decider.
type state struct{ tx *store.Tx }

func (s state) Tripped(scope decide.Scope) bool { return s.tx.Breakers.Has(string(scope)) }
func (s state) Held(subject string) bool        { return s.tx.Holds.Has(subject) }
func (s state) Pending(subject string) int      { return s.tx.CountOpen(subject, gate.Pending) }

func (s state) TrippedBy(scope decide.Scope) string {
	flag, _ := s.tx.Breakers.Get(string(scope))
	return flag.By
}

func (s state) Counter(id string) decide.Counter {
	usage, _ := s.tx.Counters.Get(id)
	return usage.Counter
}

// apply carries out a decision on an intent, which the caller then stores. For
// Execute it returns a permit, which is good once the transaction has committed.
func (l *loaded) apply(
	tx *store.Tx, in *store.Intent, tool *policy.Tool, d decide.Decision, evidence audit.Personal,
) (granted *permit) {
	in.Code, in.Rule, in.Detail, in.Message = d.Code, d.Rule, clip(d.Detail, MaxDetail), d.Message
	if d.Measure.Unit != "" {
		in.Amount, in.Unit = d.Measure.Amount, d.Measure.Unit
	}
	tally(tx, d.Verdict)
	if d.Origins != nil {
		evidence.Origins = l.explain(tx, in.Caller.Subject(), d.Origins)
		if d.Verdict != decide.Execute || in.Origins != nil { // see [store.Tx.FillOrigins]
			in.Origins = evidence.Origins
		}
	}
	in.Complete, evidence.Complete = d.Complete, d.Complete
	kind := audit.Denied
	switch d.Verdict {
	case decide.Execute:
		kind = audit.Authorized
		for _, charge := range d.Charges {
			count(tx, charge.Counter, charge.Window, charge.Amount)
		}
		in.Dispatch = store.Dispatch{
			At: tx.Now, Backend: tool.Backend, Action: tool.Action, Reversal: tool.Reversal,
			ReadOnly: tool.Permission == policy.Read, Charges: d.Charges, Variables: d.Variables,
		}
		granted = l.grant(tx, in)
		l.remember(tx, in.Caller, func(memory *flow.Memory) { memory.Send(d.Sent, !in.Dispatch.ReadOnly) })

		warnOfBudgets(tx, in, tool)
	case decide.Confirm:
		kind = audit.Queued
		l.ask(tx, in, d.Asked)
	case decide.Queue:
		kind = audit.Queued
		in.Status, in.Late, in.Approvers, in.Due = gate.Pending, true, d.Approvers, tx.Now.Add(l.Approvals.ExpireAfter)
		raise(tx, alert.ApprovalNeeded, in.Tool+" waits for approval", in)
	default:
		conclude(tx, in, gate.Denied, d.Code)
		if d.HighRisk {
			l.alertOnDenial(tx, in, d.Innocent)
		}
	}
	entry := l.entry(kind, in)
	evidence.Caller, evidence.Detail, evidence.ReplayKey = in.Caller, in.Detail, in.ReplayKey
	evidence.Message = in.Message
	entry.Personal = evidence
	in.Decided = tx.Append(entry)
	l.recordObserved(tx, in, d.Observed)
	if d.Trip != "" {
		l.trip(tx, in, d.Trip, d.Rule, d.Detail)
	}
	return granted
}

// MaxDetail is how much of a reason or a source is stored.
const MaxDetail = 1000

// entry starts an audit entry about an intent.
func (l *loaded) entry(kind audit.Kind, in *store.Intent) audit.Entry {
	entry := audit.Entry{
		Event: audit.Event{
			Kind: kind, Correlation: in.Correlation, Intent: in.ID, Tool: in.Tool, Code: in.Code, Rule: in.Rule,
			Amount: in.Amount, Unit: in.Unit, Transaction: in.Transaction, Policy: l.Hash, Key: in.Key,
		},
		Personal: audit.Personal{Caller: in.Caller, Detail: in.Detail},
	}
	if in.Reverses != nil {
		entry.Reverses = in.Reverses.ID
	}
	return entry
}

// conclude gives an intent its final status, and tells the host if the agent could not be told.
func conclude(tx *store.Tx, in *store.Intent, status gate.Status, code gate.Code) {
	in.Status, in.Code, in.Settled, in.Due = status, code, tx.Now, time.Time{}
	releaseLock(tx, in)
	if in.Late && in.Reverses == nil && (!in.Dispatch.ReadOnly || in.Question.Rules != nil) {
		notifyHost(tx, in)
	}
}

func notifyHost(tx *store.Tx, in *store.Intent) {
	tx.Notices.Put(newID("msg_"), store.Delivery{Due: tx.Now, Settlement: &gate.Settlement{
		Type: "intent.settled", ID: in.ID, Tool: in.Tool, Status: in.Status, Code: in.Code,
		Issuer: in.Caller.Issuer, Member: in.Caller.Member, CorrelationID: in.Correlation,
	}})
}

// count adds a call to a counter, and returns the calls now in its window.
func count(tx *store.Tx, id string, window time.Duration, amount int64) int64 {
	counter := state{tx}.Counter(id).Add(tx.Now, window, amount)
	tx.Counters.Put(id, store.Usage{Counter: counter, Expires: tx.Now.Add(window)})
	calls, _ := counter.Used(tx.Now, window)
	return calls
}

// release gives back what a call that definitely did not happen had reserved.
// It still counts against rate limits, since the backend was asked.
func release(tx *store.Tx, in *store.Intent) {
	for _, charge := range in.Dispatch.Charges {
		if usage, ok := tx.Counters.Get(charge.Counter); ok {
			var calls int64
			if charge.Budget {
				calls = 1
			}
			usage.Counter = usage.Counter.Release(in.Dispatch.At, calls, cmp.Or(charge.Amount, in.Amount))
			tx.Counters.Put(charge.Counter, usage)
		}
	}
}

func strikesOf(scope decide.Scope) string { return string(scope) + " " + policy.RuleStrikes }

// strike counts a high-risk denial against its session. Denials that a breaker
// caused do not count, or one stop would leave others behind it.
func (l *loaded) strike(tx *store.Tx, in *store.Intent) {
	session := in.Caller.Scope(policy.PerSession, "")
	if in.Code == gate.BreakerOpen || (state{tx}).Tripped(session) {
		return
	}
	if strikes := count(tx, strikesOf(session), l.Denials.Window, 0); strikes >= l.Denials.Count {
		l.trip(tx, in, session, policy.RuleStrikes,
			fmt.Sprintf("%d high-risk denials in %s", strikes, l.Denials.Window))
	}
}

func (l *loaded) trip(tx *store.Tx, in *store.Intent, scope decide.Scope, rule, reason string) {
	tx.Breakers.Put(string(scope), store.Flag{ID: string(scope), Since: tx.Now, By: rule, Reason: reason})
	entry := l.entry(audit.BreakerTripped, in)
	entry.Rule, entry.Personal.Target, entry.Personal.Detail = rule, string(scope), reason
	tx.Append(entry)
	raiseTripped(tx, scope, rule, in)
}

func raiseTripped(tx *store.Tx, scope decide.Scope, by string, in *store.Intent) {
	raise(tx, alert.BreakerTripped, trippedSummary(scope, by), in)
}

// raise adds an event to the alert that has this summary. The summary must
// come from a bounded set: words of the policy, never of an intent.
func raise(tx *store.Tx, kind alert.Kind, summary string, in *store.Intent) {
	raiseAt(tx, kind, kind.Severity(), summary, in)
}

func raiseAt(tx *store.Tx, kind alert.Kind, severity policy.Severity, summary string, in *store.Intent) {
	id := alertGroupID(kind, summary)
	group, known := tx.Alerts.Get(id)
	if !known {
		group.NotBefore = tx.Now
	}
	if group.Unsent.Count == 0 {
		group.Unsent = alert.Alert{
			Version: 1, ID: newID("alert_"), Kind: kind, Severity: severity, Group: id, Summary: summary,
		}
	}
	sample := alert.Sample{Intent: in.ID, Correlation: in.Correlation}
	if in.Caller.Member != "" {
		sample.Member = in.Caller.Subject()
	}
	group.Unsent = group.Unsent.With(sample, tx.Now)
	tx.Alerts.Put(id, group)
}
