package decide

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/policy"
)

// CounterID names the counter that a limit keeps for this call.
func (c Call) CounterID(limit *policy.Limit) string {
	return string(c.Caller.Scope(limit.Per, c.Tool.Name)) + " " + limit.Rule
}

// exceeds says how the call would pass the limit, or returns "".
func (in *Input) exceeds(limit *policy.Limit) string {
	count, used := in.State.Counter(in.CounterID(limit)).Used(in.Now, limit.Window)
	amount := in.Args.Measure.Counted
	switch {
	case limit.Count != nil && count >= *limit.Count:
		return fmt.Sprintf("%d of %d calls per %s in %s are used", count, *limit.Count, limit.Per, limit.Window)
	case limit.Sum != nil && used+amount > *limit.Sum:
		return fmt.Sprintf("%s more would pass %s per %s in %s, of which %s is used", in.Tool.ShowCounted(amount),
			in.Tool.ShowCounted(*limit.Sum), limit.Per, limit.Window, in.Tool.ShowCounted(used))
	}
	return ""
}

func (in *Input) caps() *Decision {
	if amount := in.Tool.Amount; amount != nil && amount.Max != nil && in.Args.Measure.Counted > *amount.Max {
		detail := in.Tool.ShowCounted(in.Args.Measure.Counted) + " is above the cap of " +
			in.Tool.ShowCounted(*amount.Max)
		if denial := in.enforce(in.Deny(gate.LimitExceeded, in.rule("amount.max"), detail)); denial != nil {
			return denial
		}
	}
	for _, limit := range in.Tool.Caps {
		detail := in.exceeds(limit)
		if detail == "" {
			continue
		}
		if denial := in.enforce(in.Deny(gate.LimitExceeded, limit.Rule, detail)); denial != nil {
			return denial
		}
	}
	return nil
}

// measure counts a call whose currency is a fact. It comes after the
// conditions, so that a cap tells nothing about another member's order.
func (in *Input) measure() *Decision {
	if !in.Tool.CurrencyInFacts() {
		return nil
	}
	measured, err := in.Tool.Measure(in.Args.Values, in.factValues())
	if err != nil {
		return in.invalidArgs(err)
	}
	if in.QueuedIn != "" && in.QueuedIn != measured.Unit {
		detail := "it was approved in " + in.QueuedIn + ", and is now in " + measured.Unit
		return new(in.Deny(gate.ConditionFailed, in.rule("facts"), detail))
	}
	in.Args.Measure = measured
	return in.caps()
}

func (in *Input) approval() *Decision {
	if in.Tool.Permission == policy.Read {
		return nil
	}
	if needed := max(in.Required, in.Approvers(in.Args.Measure.Counted)); needed > in.Approved {
		detail := "the contract asks for " + english.Plural(needed, "approver", "")
		if queue := in.enforce(waitFor(needed, in.rule("approval"), detail)); queue != nil {
			return in.admit(*queue)
		}
	}
	if in.Approved == 0 && in.State.Held(in.Caller.Subject()) {
		return in.admit(waitFor(1, policy.RuleQuarantine, "this member's agent saw content that is now quarantined"))
	}
	return nil
}

func waitFor(approvers int, rule, detail string) Decision {
	return Decision{Verdict: Queue, Code: gate.ApprovalRequired, Approvers: approvers, Rule: rule, Detail: detail}
}

// admit lets a call into the queue, if the member has room there.
func (in *Input) admit(queue Decision) *Decision {
	waiting := in.Required > 0 || in.Confirmed
	if most := in.Policy.Approvals.MaxPending; !waiting && in.State.Pending(in.Caller.Subject()) >= most {
		detail := fmt.Sprintf("the member has %d intents waiting", most)
		return new(in.Deny(gate.LimitExceeded, "approvals.max_pending", detail))
	}
	return &queue
}

func (in *Input) covers(budget *policy.Budget) bool { return !budget.AutomaticOnly || in.Approved == 0 }

// budgets lets a call wait for an approver before any other budget trips, as a tier does.
// The others are asked again once it is approved.
func (in *Input) budgets() *Decision {
	for _, budget := range in.Tool.Budgets {
		if budget.Overflow != policy.OverflowWaits || in.Approved > 0 {
			continue
		}
		if detail := in.exceeds(&budget.Limit); detail != "" {
			if queue := in.enforce(waitFor(1, budget.Rule, detail)); queue != nil {
				return in.admit(*queue)
			}
		}
	}
	for _, budget := range in.Tool.Budgets {
		if budget.Overflow == policy.OverflowWaits || !in.covers(budget) {
			continue
		}
		if detail := in.exceeds(&budget.Limit); detail != "" {
			if denial := in.enforce(in.breach(budget, detail)); denial != nil {
				return denial
			}
		}
	}
	return nil
}

func (in *Input) breach(budget *policy.Budget, detail string) Decision {
	denial, per := in.Deny(gate.BudgetExceeded, budget.Rule, detail), budget.Per
	// A call too large for even an unused budget says nothing about the
	// others who share it, so it stops only the member who made it.
	if per != policy.PerSession && budget.Sum != nil && in.Args.Measure.Counted > *budget.Sum {
		per = policy.PerMember
	}
	denial.Trip = in.Caller.Scope(per, in.Tool.Name)
	return denial
}
