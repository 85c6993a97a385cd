package engine

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// An Obstacle keeps a waiting intent from being sent. As an error, it says that the intent still waits.
type Obstacle struct {
	decide.Decision // the denial that it would otherwise be
	// Passing says that time, or an operator, can clear it with no change to the policy or the facts.
	Passing        bool
	Outage, Halted bool
	Stopped        decide.Scope // the breaker, if that is what it is
}

func (o Obstacle) Error() string { return "nothing was sent, and it is still waiting: " + o.Detail }

// Unwrap makes it a conflict.
func (Obstacle) Unwrap() error { return ErrConflict }

func (r *recheck) obstacleOf(tx *store.Tx, call decide.Call, denial decide.Decision) Obstacle {
	o := Obstacle{Decision: denial}
	switch denial.Code {
	case gate.BreakerOpen:
		o.Stopped, o.Passing = decide.Stopped(state{tx}, call.Caller, call.Tool.Name)
	case gate.ConditionFailed:
		o.Outage = r.facts != nil && r.facts.Err != nil && !r.facts.Answered
		o.Passing = o.Outage
	case gate.LimitExceeded:
		o.Passing = slices.ContainsFunc(call.Tool.Caps, func(limit *policy.Limit) bool {
			fitsWhenUnused := limit.Sum == nil || denial.Measure.Counted <= *limit.Sum
			return limit.Rule == denial.Rule && fitsWhenUnused
		})
	}
	return o
}

// An Outlook is what one person's approval of a waiting intent would do now.
type Outlook struct {
	Signed     []store.Approval // those that count
	MoreNeeded int              // after this person's
	Counted    int64            // what the call adds to a budget
	Refusal    error            // why this person may not approve it
	Obstacle   *Obstacle        // what the last approval would meet
	Blocked    bool             // this person's would meet it
	// Mark stands for all that a person relies on when they approve. See [Engine.ApproveAsSeen].
	Mark string
}

// Outlook asks no backend, so it goes by the facts that the intent was queued with.
func (e *Engine) Outlook(ctx context.Context, who Operator, in *store.Intent) (Outlook, error) {
	l := e.current()
	if err := who.Needs(identity.Viewer); err != nil {
		return Outlook{}, err
	}
	return view(ctx, e, func(tx *store.Tx) (Outlook, error) { return l.outlook(tx, who, in), nil })
}

func (l *loaded) outlook(tx *store.Tx, who Operator, in *store.Intent) Outlook {
	o := Outlook{Signed: ValidApprovals(tx, in), Refusal: MayApprove(tx, who, in)}
	r, needed := &recheck{loaded: l}, in.Approvers
	judge := func() (decide.Call, decide.Decision) {
		approved := *in
		approved.Approvals = make([]store.Approval, needed)
		return r.judge(tx, &approved)
	}
	call, decision := judge()
	switch decision.Verdict {
	case decide.NeedFacts:
		r.facts = recordedFacts(tx, in, call.Tool)
		call, decision = judge()
	case decide.Queue: // the policy has come to ask for more
		needed = decision.Approvers
		call, decision = judge()
	}
	o.MoreNeeded, o.Counted = max(0, needed-len(o.Signed)-1), cmp.Or(decision.Measure.Counted, in.Amount)
	onOldFacts := r.facts != nil && decision.Code == gate.ConditionFailed
	switch {
	case tx.Halted() != "":
		halt := decide.Decision{Code: gate.Unavailable, Detail: ErrHalted.Error()}
		o.Obstacle, o.Blocked = &Obstacle{Decision: halt, Passing: true, Halted: true}, true
	case decision.Verdict == decide.Deny && !onOldFacts:
		o.Obstacle = new(r.obstacleOf(tx, call, decision))
		o.Blocked = len(o.Signed)+1 >= in.Approvers || slices.Contains(metByEveryApproval, decision.Code)
	}
	var marks []string
	for _, part := range l.reliedOn(tx, in, o) {
		marks = append(marks, HashOf(part.value)[:8])
	}
	o.Mark = strings.Join(marks, ".")
	return o
}

// metByEveryApproval are the denials that do not wait for the last one.
var metByEveryApproval = []gate.Code{
	gate.Unauthenticated, gate.ToolNotAllowed, gate.InvalidIntent, gate.IdentityMismatch,
}

// A premise is one thing that an approver relies on, and the words for its having changed.
type premise struct{ value, changed string }

func (l *loaded) reliedOn(tx *store.Tx, in *store.Intent, o Outlook) []premise {
	hold, _ := tx.Holds.Get(in.Caller.Subject())
	var route, obstacle string
	if tool := l.Tools[in.Tool]; tool != nil {
		route = strings.Join([]string{tool.Backend, tool.Action, tool.Reversal}, " ")
	}
	if o.Obstacle != nil {
		obstacle = o.Obstacle.Rule
	}
	var signers []string
	for _, given := range o.Signed {
		signers = append(signers, given.By)
	}
	consequence := "yours would now send it"
	if o.MoreNeeded > 0 {
		consequence = "yours would not be the last"
	}
	return []premise{
		{strings.Join(signers, "\n"), "its approvals have changed, and " + consequence},
		{strconv.Itoa(o.MoreNeeded), "the number of approvers has changed, and " + consequence},
		{hold.Reason, "what is in quarantine for this member has changed"},
		{route, "the policy has changed where it is sent, or how it is reversed"},
		{string(in.Complete), "a value that the gate sets in it has changed"},
		{obstacle, "what stands in its way has changed"},
	}
}

// checkSeen refuses an approval that was given on another outlook than the present one.
func (l *loaded) checkSeen(tx *store.Tx, who Operator, in *store.Intent, seen string) error {
	now := l.outlook(tx, who, in)
	if now.Blocked {
		return *now.Obstacle
	}
	was, is := strings.Split(seen, "."), strings.Split(now.Mark, ".")
	for i, part := range l.reliedOn(tx, in, now) {
		if i >= len(was) || was[i] != is[i] {
			return Refuse(ErrConflict, "since you looked, %s", part.changed)
		}
	}
	return nil
}

// recordedFacts are the answers that an intent was queued with, or else an error.
func recordedFacts(tx *store.Tx, in *store.Intent, tool *policy.Tool) *decide.Facts {
	const nearby = 100
	var answers map[string]jsontext.Value
	filter := store.Filter{Correlation: in.Correlation, Kind: audit.Queued, Since: in.Created, Limit: nearby}
	for _, entry := range tx.Entries(filter) {
		if entry.Intent == in.ID {
			_ = json.Unmarshal(entry.Personal.Facts, &answers) // with none, each fails below
		}
	}
	values := map[string]any{}
	for name, fact := range tool.Facts {
		value, err := fact.Parse(answers[name])
		if err != nil {
			return &decide.Facts{Err: err}
		}
		values[name] = value
	}
	return &decide.Facts{Values: values}
}
