package console

import (
	"cmp"
	"strings"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// A tone is a colour. It always comes with words.
type tone string

const (
	plain tone = ""
	good  tone = "good"
	warn  tone = "warn"
	bad   tone = "bad"
)

// A label is a few words in a tone.
type label struct {
	Text string
	Tone tone
}

// meanings finish the sentence "This is so because".
var meanings = map[gate.Code]string{
	gate.Unauthenticated:      "the agent's key or the member's token was not accepted",
	gate.TooLarge:             "the call was too large",
	gate.InvalidIntent:        "the call did not fit the tool's contract",
	gate.ToolNotAllowed:       "the agent may not use that tool",
	gate.IdentityMismatch:     "the call named someone other than the signed-in member",
	gate.IdempotencyConflict:  "its idempotency key was used for another call",
	gate.BreakerOpen:          "a breaker is tripped",
	gate.ConditionFailed:      "a condition in the policy did not hold",
	gate.LimitExceeded:        "it is over a limit",
	gate.BudgetExceeded:       "it is over a budget",
	gate.Busy:                 "an earlier call that rests on the same facts had no outcome yet",
	gate.Rejected:             "a person rejected it",
	gate.Declined:             "the member declined it",
	gate.Withdrawn:            "its sender withdrew it",
	gate.Expired:              "nobody answered in time",
	gate.ApprovalRequired:     "it needs approval",
	gate.ConfirmationRequired: "it needs the member's confirmation",
	gate.BackendRefused:       "the backend refused",
	gate.BackendUnavailable:   "the backend could not be reached",
	gate.NoReceipt:            "the backend gave no receipt, so it may have happened",
	gate.Unavailable:          "the gate could not go on",
}

// meaningOf leaves out what the code says when a person decided, since their reason says more.
func meaningOf(entry audit.Entry) string {
	switch {
	case entry.Kind == audit.Deferred:
		return "it keeps waiting"
	case entry.Kind == audit.Observed:
		return "observe mode let it through, though " + meanings[entry.Code]
	case entry.Operator != "", entry.Kind == audit.Queued, entry.Kind == audit.Confirmed,
		entry.Kind == audit.BreakerTripped:
		return ""
	}
	return meanings[entry.Code]
}

// outcomeWords says what became of a call that was sent and not executed.
func outcomeWords(in *store.Intent) string {
	if in.Status == gate.Unknown {
		return "its outcome is unknown: " + cmp.Or(meanings[in.Code], "the backend has not answered yet")
	}
	return "it did not happen: " + meanings[in.Code]
}

func obstacleWords(obstacle engine.Obstacle) string {
	switch {
	case obstacle.Halted:
		return "the gate is halted"
	case obstacle.Outage:
		return "a look-up of its facts failed"
	case obstacle.Code == gate.BreakerOpen:
		return "a breaker has stopped " + scopeWords(string(obstacle.Stopped))
	case obstacle.Code == gate.Unauthenticated,
		obstacle.Code == gate.ConditionFailed && policy.IsFactsRule(obstacle.Rule):
		return obstacle.Detail
	case obstacle.Code == gate.BudgetExceeded, obstacle.Code == gate.LimitExceeded:
		return "it is over " + ruleWords(obstacle.Rule)
	case obstacle.Code == gate.ConditionFailed:
		return ruleWords(obstacle.Rule) + " does not hold"
	}
	return "the policy has changed, and " + meanings[obstacle.Code]
}

// ruleWords names a rule by the last part of its path.
func ruleWords(rule string) string {
	name := rule[strings.LastIndex(rule, ".")+1:]
	switch {
	case policy.IsBudgetRule(rule):
		return "the budget " + name
	case strings.HasSuffix(rule, ".amount.max"):
		return "the cap for one call"
	case strings.HasSuffix(rule, ".conditions."+name):
		return "the condition " + name
	}
	return "the limit " + name
}

type kindName struct {
	Kind audit.Kind
	label
}

// kinds is in the order of the search form.
var kinds = []kindName{
	{audit.Denied, label{"Denied", bad}},
	{audit.Queued, label{"Queued", warn}},
	{audit.Approved, label{"Approved", good}},
	{audit.Deferred, label{"Approval tried", warn}},
	{audit.Confirmed, label{"Confirmed by the member", good}},
	{audit.Observed, label{"Only observed", warn}},
	{audit.Authorized, label{"Allowed", good}},
	{audit.Executed, label{"Executed", good}},
	{audit.Failed, label{"Failed", bad}},
	{audit.Unknown, label{"Outcome unknown", warn}},
	{audit.Resent, label{"Sent again", warn}},
	{audit.Replayed, label{"Replayed", plain}},
	{audit.Reversing, label{"Reversal asked for", plain}},
	{audit.Message, label{"Message", plain}},
	{audit.Document, label{"Document", plain}},
	{audit.Restarted, label{"Fresh conversation", plain}},
	{audit.BreakerTripped, label{"Breaker tripped", bad}},
	{audit.BreakerReset, label{"Breaker reset", plain}},
	{audit.Quarantined, label{"Quarantined", bad}},
	{audit.Released, label{"Released", plain}},
	{audit.Cleared, label{"Member cleared", plain}},
	{audit.KeyCreated, label{"Key created", plain}},
	{audit.KeyRevoked, label{"Key revoked", bad}},
	{audit.Readmitted, label{"Let back in", plain}},
	{audit.PolicyLoaded, label{"Policy loaded", plain}},
	{audit.Erased, label{"Data erased", plain}},
	{audit.LossAccepted, label{"Loss accepted", bad}},
	{audit.LinkCreated, label{"Sign-in link made", plain}},
	{audit.SignedIn, label{"Signed in", plain}},
	{audit.SignedOut, label{"Signed out", plain}},
	{audit.Exported, label{"Exported", plain}},
	{audit.Refused, label{"Action refused", bad}},
}

var reversalLabels = map[audit.Kind]label{
	audit.Executed: {"Reversed", plain},
	audit.Failed:   {"Reversal failed", bad},
	audit.Unknown:  {"Reversal's outcome unknown", warn},
	audit.Resent:   {"Reversal sent again", warn},
}

// settlements are the outcomes that can rest on an operator's word, and not on a backend's receipt.
var settlements = map[audit.Kind]label{audit.Executed: {"executed", good}, audit.Failed: {"failed", bad}}

func denialLabel(code gate.Code) label {
	switch code {
	case gate.Rejected:
		return label{"Rejected", bad}
	case gate.Declined:
		return label{"Declined by the member", bad}
	case gate.Withdrawn:
		return label{"Withdrawn", bad}
	case gate.Expired:
		return label{"Expired", bad}
	}
	return label{"Denied", bad}
}

func entryLabel(entry audit.Entry) label {
	if entry.Kind == audit.Denied {
		return denialLabel(entry.Code)
	}
	if outcome, ends := settlements[entry.Kind]; ends && entry.Operator != "" {
		if entry.Reverses != "" {
			return label{"Reversal settled as " + outcome.Text, plain}
		}
		return label{"Settled as " + outcome.Text, outcome.Tone}
	}
	if entry.Kind == audit.Deferred && entry.Code == gate.ConfirmationRequired {
		return label{"The member tried to confirm", warn}
	}
	if ofReversal, found := reversalLabels[entry.Kind]; found && entry.Reverses != "" {
		return ofReversal
	}
	for _, known := range kinds {
		if known.Kind == entry.Kind {
			return known.label
		}
	}
	return label{Text: string(entry.Kind)}
}

// waits reports whether an intent is pending. One whose time is up has expired, even before that is stored.
func (c *console) waits(in *store.Intent) bool {
	return in.Status == gate.Pending && c.now().Before(in.Due)
}

func (c *console) status(in *store.Intent) label {
	switch {
	case c.waits(in) && in.Code == gate.ConfirmationRequired:
		return label{"Waiting for the member", warn}
	case c.waits(in):
		return label{"Waiting for approval", warn}
	case in.Status == gate.Pending:
		return denialLabel(gate.Expired)
	case in.Status == gate.Denied:
		return denialLabel(in.Code)
	case in.Status == gate.Failed:
		return label{"Failed", bad}
	case in.Code == gate.InFlight:
		return label{"With the backend", warn}
	case in.Status == gate.Unknown:
		return label{"Outcome unknown", warn}
	case in.Code == gate.Reversed:
		return label{"Reversed", plain}
	case in.ReversedBy != "":
		return label{"Reversal unconfirmed", warn}
	case in.FailedReversal != "":
		return label{"Executed, reversal failed", bad}
	}
	return label{"Executed", good}
}
