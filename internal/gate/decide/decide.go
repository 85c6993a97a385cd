package decide

import (
	"slices"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/policy"
)

// Verdict is what to do with a call.
type Verdict uint8

// An unset decision denies.
const (
	Deny      Verdict = iota
	NeedFacts         // fetch the tool's facts and ask again
	Confirm           // wait for the member
	Queue             // wait for approvers
	Execute
)

// A Decision is a verdict with its grounds and its consequences.
type Decision struct {
	Verdict Verdict
	Code    gate.Code
	Rule    string // the path of the deciding rule in the policy, or a built-in rule's name
	Detail  string // for operators
	Message string // for the agent; it holds nothing from the intent, and of the policy only what is meant for it

	HighRisk  bool       // Deny: raise an alert, and count it against the session
	Innocent  bool       // Deny: an honest member could cause it, so only repeats are critical
	Trip      Scope      // Deny: the breaker to trip
	Approvers int        // Queue: how many people it takes in all
	Charges   []Charge   // Execute: what to reserve before dispatch
	Variables []byte     // Execute: see [policy.Tool.Variables]
	Observed  []Decision // Execute: what rules in observe mode would have decided

	Asked    []string      // Confirm: every rule that asks
	Origins  []flow.Origin // of the guarded values, those that fail first
	Complete []byte        // the arguments with those that the gate sets, if it sets any
	Sent     flow.Sent     // Execute: what the agent wrote, if the memory needs it

	Measure policy.Measure // how much the call moves, if that is known
}

// A Charge adds a call to one counter.
type Charge struct {
	Counter string        `json:"counter"`
	Budget  bool          `json:"budget,omitzero"` // as opposed to a tool's own limit
	Window  time.Duration `json:"-"`
	// Until is when it leaves the window, in Unix microseconds. In older records it is unset.
	Until int64 `json:"until,omitzero"`
	// Amount is what the call counts as. In older records it is unset, and the intent's own.
	Amount int64 `json:"amount,omitzero"`
}

// A Call is an intent, as far as [Screen] could read it.
type Call struct {
	Caller Caller
	Tool   *policy.Tool // nil when the policy lists no such tool
	Args   policy.Args

	takenApart *callValues // nil until it is needed
}

// Deny is a denial of this call, which is high-risk if the tool moves money.
func (c Call) Deny(code gate.Code, rule, detail string) Decision {
	return Decision{
		Code: code, Rule: rule, Detail: detail, HighRisk: c.Tool != nil && c.Tool.Money(),
		Innocent: code == gate.ConditionFailed || code == gate.LimitExceeded,
	}
}

// Invalid denies a malformed call. The message must not quote the intent.
func (c Call) Invalid(rule, message string) Decision {
	denial := c.Deny(gate.InvalidIntent, rule, message)
	denial.Message = message
	return denial
}

func (c Call) invalidArgs(err error) *Decision {
	denial := c.Invalid(c.rule("args"), err.Error())
	denial.Innocent = true
	return &denial
}

func (c Call) rule(part string) string { return "tools." + c.Tool.Name + "." + part }

// Screen checks the tool, the schema and the bindings. It returns a denial, or nil.
func Screen(p *policy.Policy, caller Caller, tool string, args []byte) (Call, *Decision) {
	call := Call{Caller: caller, Tool: p.Tools[tool]}
	// To the agent, a tool that it may not call looks like one that does not exist.
	if call.Tool == nil {
		return call, new(call.Deny(gate.ToolNotAllowed, "tools", "the policy lists no such tool"))
	}
	if !call.Tool.Allows(caller.Roles) {
		return call, new(call.Deny(gate.ToolNotAllowed, call.rule("roles"), "the caller has none of the tool's roles"))
	}
	var err error
	call.Args, err = call.Tool.ParseArgs(args)
	if err != nil {
		return call, call.invalidArgs(err)
	}
	for _, bound := range call.Args.Bound {
		if claim := caller.Claim(bound.To); claim == "" || claim != bound.Value {
			denial := call.Deny(gate.IdentityMismatch, call.rule(bound.Arg+".bind"),
				bound.Arg+" is not the caller's "+bound.To)
			denial.HighRisk = true
			return call, &denial
		}
	}
	if p.Flow.Memory != nil {
		call.values()
	}
	return call, nil
}

// State is the stored state, as of one instant.
type State interface {
	Tripped(Scope) bool
	// TrippedBy is the rule or the operator behind a tripped breaker.
	TrippedBy(Scope) string
	Counter(id string) Counter
	// Held reports whether the member's agent saw content that is now quarantined.
	Held(subject string) bool
	Pending(subject string) int
}

// Facts are the answers to a tool's look-ups.
type Facts struct {
	Values map[string]any
	Err    error
	// Answered says that Err is the backend's own answer, such as "no such order", and not an outage.
	Answered bool
}

// Input is all that a decision depends on.
type Input struct {
	Policy *policy.Policy
	Call
	State State
	Now   time.Time
	Facts *Facts // nil until fetched
	// For an intent in the queue: the approvers that it was queued for, and those that it has.
	Required, Approved int
	QueuedIn           string // and the currency that they were shown

	Flow

	observed    []Decision
	origins     []flow.Origin
	unwritten   map[string]any // the facts without what the agent wrote, if it wrote any of them
	complete    []byte
	environment map[string]any
}

// Decide judges a call that passed [Screen].
func Decide(in Input) Decision {
	checks := []func() *Decision{
		in.breakers, in.caps, in.conditions, in.measure, in.set, in.flow, in.approval, in.budgets,
	}
	for _, check := range checks {
		if decision := check(); decision != nil {
			decision.Measure, decision.Origins, decision.Complete = in.Args.Measure, in.origins, in.complete
			return *decision
		}
	}
	decision := Decision{
		Verdict: Execute, Rule: in.rule("permission"), Measure: in.Args.Measure, Observed: in.observed,
		Origins: in.origins, Complete: in.complete,
		Variables: in.Tool.Variables(in.Caller.Claims, in.factValues(), in.Args.Measure),
	}
	if in.Memory != nil && in.Memory.Settings.Echoes {
		decision.Sent = in.sent()
	}
	counted := in.Args.Measure.Counted
	for _, limit := range in.Tool.Caps {
		decision.Charges = append(decision.Charges, in.charge(limit, false, counted))
	}
	for _, budget := range in.Tool.Budgets {
		if in.covers(budget) {
			decision.Charges = append(decision.Charges, in.charge(&budget.Limit, true, counted))
		}
	}
	return decision
}

// enforce returns the decision, unless its rule is in observe mode. Then it only notes it.
func (in *Input) enforce(decision Decision) *Decision {
	if !in.Tool.Observes(decision.Rule) {
		return &decision
	}
	if !slices.ContainsFunc(in.observed, func(noted Decision) bool { return noted.Rule == decision.Rule }) {
		in.observed = append(in.observed, decision)
	}
	return nil
}

func (in *Input) factValues() map[string]any {
	if in.Facts == nil || in.Facts.Values == nil {
		return map[string]any{}
	}
	return in.Facts.Values
}

func (in *Input) breakers() *Decision {
	state := in.State
	if in.Tool.StaysOpen {
		state = withoutBudgetStops{state}
	}
	if scope, stopped := Stopped(state, in.Caller, in.Tool.Name); stopped {
		return new(in.Deny(gate.BreakerOpen, "breakers", scope.TrippedDetail()))
	}
	return nil
}

type withoutBudgetStops struct{ State }

func (s withoutBudgetStops) Tripped(scope Scope) bool {
	return s.State.Tripped(scope) && !policy.IsBudgetRule(s.TrippedBy(scope))
}

func (in *Input) charge(limit *policy.Limit, budget bool, amount int64) Charge {
	return Charge{
		Counter: in.CounterID(limit), Budget: budget, Amount: amount,
		Window: limit.Window, Until: in.Now.Add(limit.Window).UnixMicro(),
	}
}

// Stopped returns a tripped breaker that covers the caller's use of the tool.
func Stopped(state State, caller Caller, tool string) (Scope, bool) {
	for _, per := range []policy.Per{policy.PerGlobal, policy.PerTool, policy.PerMember, policy.PerSession} {
		if scope := caller.Scope(per, tool); state.Tripped(scope) {
			return scope, true
		}
	}
	return "", false
}
