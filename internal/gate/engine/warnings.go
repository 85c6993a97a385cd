package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/gate/alert"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// warnOfBudgets alerts when a call that has just been charged takes a budget towards its breach.
func warnOfBudgets(tx *store.Tx, in *store.Intent, tool *policy.Tool) {
	for _, budget := range tool.Budgets {
		for _, charge := range in.Dispatch.Charges {
			if scope, ok := strings.CutSuffix(charge.Counter, budget.Rule); !ok || !strings.HasSuffix(scope, " ") {
				continue
			}
			warning := decide.Warning(budget, state{tx}.Counter(charge.Counter), tx.Now, charge.Amount)
			if warning != "" {
				raise(tx, alert.BudgetWarning, warning, in)
			}
		}
	}
}

// alertOnDenial pages for a high-risk denial, unless it may be a slip and the member has made few of those.
func (l *loaded) alertOnDenial(tx *store.Tx, in *store.Intent, innocent bool) {
	summary := in.Tool + " was denied: " + string(in.Code)
	if innocent && !l.slipsTooOften(tx, in.Caller) {
		raiseAt(tx, alert.HighRiskDenial, policy.Warning, summary+", perhaps by an honest mistake", in)
		return
	}
	raise(tx, alert.HighRiskDenial, summary, in)
}

// slipsTooOften counts a slip. In a flood the counter's newest slice says enough, and is not written again.
func (l *loaded) slipsTooOften(tx *store.Tx, caller decide.Caller) bool {
	id := slipsOf(caller)
	return state{tx}.Counter(id).Latest(tx.Now, l.Denials.Window) >= l.Denials.PageAfter ||
		count(tx, id, l.Denials.Window, 0) >= l.Denials.PageAfter
}

func slipsOf(caller decide.Caller) string {
	return string(caller.Scope(policy.PerMember, "")) + " " + policy.RuleStrikes + ".page_after"
}

// recordObserved records and reports what rules in observe mode would have done to a call that goes on.
func (l *loaded) recordObserved(tx *store.Tx, in *store.Intent, observed []decide.Decision) {
	for _, would := range observed {
		entry := l.entry(audit.Observed, in)
		entry.Code, entry.Rule, entry.Personal.Detail = would.Code, would.Rule, clip(would.Detail, MaxDetail)
		tx.Append(entry)
		raise(tx, alert.Observed, "observe mode let a call to "+in.Tool+" past "+would.Rule, in)
	}
}

// announce sends an event for an executed call that moved money, took an
// approval, or cannot be undone. Events are not grouped, so they go in the
// host's outbox, where no number of them can delay a page.
func (l *loaded) announce(tx *store.Tx, in *store.Intent, tool *policy.Tool) {
	if !tool.Money() && len(in.Approvals) == 0 && tool.Irreversible == "" {
		return
	}
	var event *alert.Alert
	for name, sink := range l.Alerts.Sinks {
		if !sink.Wants(policy.Info) {
			continue
		}
		if event == nil {
			event = new(alert.Alert{
				Version: 1, ID: newID("alert_"), Kind: alert.HighRiskExecution, Severity: policy.Info, Group: in.ID,
				Summary: in.Tool + " was executed", Amount: in.Amount, Unit: in.Unit,
			}.With(alert.Sample{Member: in.Caller.Subject(), Intent: in.ID, Correlation: in.Correlation}, tx.Now))
		}
		tx.Notices.Put(event.ID+" "+name, store.Delivery{Sink: name, Alert: event, Due: tx.Now})
	}
}

// firesFor is how long after its last event an alert is repeated.
const firesFor = 10 * time.Minute

// repeatAlerts sends each alert that still fires to each Alertmanager again.
// Repeats are harmless and soon superseded, so they need no outbox.
func (e *Engine) repeatAlerts(ctx context.Context) error {
	l := e.current()
	managers := map[string]*policy.Sink{}
	for name, sink := range l.Alerts.Sinks {
		if sink.Alertmanager != nil {
			managers[name] = sink
		}
	}
	if len(managers) == 0 {
		return nil
	}
	firing, err := view(ctx, e, func(tx *store.Tx) ([]alert.Alert, error) { return stillFiring(tx), nil })
	var sending sync.WaitGroup
	for name, sink := range managers {
		sending.Go(func() {
			for _, a := range firing {
				if !sink.Wants(a.Severity) {
					continue
				}
				err := l.send(ctx, a.ID, store.Delivery{Sink: name, Alert: &a})
				if err != nil && !errors.Is(err, context.Canceled) {
					e.log.Error("alerts could not be repeated", "sink", name, "error", err)
					return
				}
			}
		})
	}
	sending.Wait()
	return err
}

func stillFiring(tx *store.Tx) (firing []alert.Alert) {
	var tripped []string
	for _, breaker := range tx.Breakers.List("", MaxPage) {
		by := breaker.Value.By
		if by != policy.RuleStrikes && !policy.IsBudgetRule(by) {
			by = byOperator
		}
		tripped = append(tripped, trippedSummary(decide.Scope(breaker.ID), by))
	}
	for _, group := range tx.Alerts.List("", MaxPage) {
		if sent := group.Value.Sent; tx.Now.Sub(sent.Last) < firesFor || slices.Contains(tripped, sent.Summary) {
			firing = append(firing, sent)
		}
	}
	return firing
}

const byOperator = "an operator"

func trippedSummary(scope decide.Scope, by string) string {
	which := "the " + string(scope)
	per, _, _ := strings.Cut(string(scope), ":")
	if per == string(policy.PerMember) || per == string(policy.PerSession) {
		which = "a " + per + "'s"
	}
	return fmt.Sprintf("%s breaker was tripped by %s", which, by)
}
