package console

import (
	"context"
	"errors"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/repair"
)

// An action is one thing that a person can do. A button opens what it will do, and a second one does it.
type action struct {
	Label, Effect string
	Tone          tone
	// Urgent actions only stop things, so nobody has to type a reason first.
	Urgent      bool
	Transaction bool // it also asks for the backend's transaction ID
	approvers   bool // they may take it
	operators   bool
	run         func(*visit, engine.Target) (flash, error)
}

var actions = map[string]action{
	"approve": {
		Label: "Approve", Tone: good, approvers: true, run: (*visit).approve,
		Effect: "Yours is the last approval. Every check runs again, and exactly this call is sent.",
	},
	"reject": {
		Label: "Reject", Tone: bad, approvers: true, operators: true,
		Effect: "It will never run. One person is enough.",
		run:    does((*engine.Engine).Reject, "Rejected. It will not run."),
	},
	"reverse": {
		Label: "Reverse", Tone: bad, operators: true, run: (*visit).reverse,
		Effect: "The backend is asked to undo it, once. No budget comes back.",
	},
	"executed": {
		Label: "It happened", Transaction: true, operators: true, run: settle(gate.Executed),
		Effect: "Say this only after you have seen it in the backend's own records.",
	},
	"failed": {
		Label: "It did not happen", operators: true, run: settle(gate.Failed),
		Effect: "Its budget is freed. Say this only if the backend has no record of it, and can no longer act on it.",
	},
	"quarantine": {
		Label: "Quarantine", Tone: bad, Urgent: true, operators: true, run: (*visit).quarantine,
		Effect: "No agent is given a document with exactly this content again, from any source. " +
			"Every member whose agent has read it needs an approver for each write, until you clear them.",
	},
	"release": {
		Label: "Release", operators: true,
		Effect: "Agents are given this content again, from every source. Held members stay held.",
		run:    does((*engine.Engine).Release, "Released. Held members stay held."),
	},
	"clear": {
		Label: "Clear", operators: true,
		Effect: "This member's writes run without an approver again, within the policy.",
		run:    does((*engine.Engine).ClearMember, "The member is no longer held."),
	},
	"clear-ticked": {
		Label: "Clear those ticked", operators: true, run: (*visit).clearTicked,
		Effect: "Their writes run without an approver again, within the policy.",
	},
	"clear-all": {
		Label: "Clear all", operators: true, run: (*visit).clearAll,
		Effect: "Their writes run without an approver again, within the policy.",
	},
	"stop": {
		Label: "Stop all agents", Tone: bad, Urgent: true, operators: true, run: (*visit).stop,
		Effect: "Every new call from every agent is denied, until someone resumes. " +
			"Calls that are already with a backend finish.",
	},
	"resume": {
		Label: "Resume", operators: true, run: resets("Resumed."),
		Effect: "Calls go through again, within the policy. No budget comes back.",
	},
	"trip": {
		Label: "Stop", Tone: bad, Urgent: true, operators: true, run: (*visit).stop,
		Effect: "Its new calls are denied, until someone resets the breaker.",
	},
	"reset": {
		Label: "Reset", operators: true, run: resets("The breaker is reset."),
		Effect: "Its calls go through again. No budget comes back, so a spent budget trips it again.",
	},
	"revoke": {
		Label: "Revoke", Tone: bad, Urgent: true, operators: true,
		Effect: "The key stops working for good, and so do its waiting intents, approvals and sessions.",
		run:    revokes("The key is revoked."),
	},
	"cut-off": {
		Label: "Cut off", Tone: bad, Urgent: true, operators: true,
		Effect: "Their sessions end, their approvals of what still waits are void, " +
			"and they cannot sign in until an operator lets them back in.",
		run: revokes("They are cut off."),
	},
	"readmit": {
		Label: "Let back in", operators: true, run: (*visit).readmit,
		Effect: "They can sign in again. Their earlier sessions and approvals stay void.",
	},
}

// does makes an action of an engine's method that has only one thing to report.
func does[Out any](
	do func(*engine.Engine, context.Context, engine.Operator, engine.Target) (Out, error), done string,
) func(*visit, engine.Target) (flash, error) {
	return func(v *visit, target engine.Target) (flash, error) {
		_, err := do(v.engine, v.ctx, v.who, target)
		return flash{good, done}, err
	}
}

func (v *visit) approve(target engine.Target) (flash, error) {
	in, err := v.engine.ApproveAsSeen(v.ctx, v.who, target, v.query.Get("seen"))
	if obstacle, blocked := errors.AsType[engine.Obstacle](err); blocked {
		return flash{}, problem(engine.ErrConflict, "it is still waiting, because "+obstacleWords(obstacle))
	}
	switch {
	case err != nil:
		return flash{}, err
	case in.Code == gate.ConfirmationRequired:
		return flash{warn, "Your approval is recorded. It now waits for the member."}, nil
	case in.Status == gate.Pending:
		more := plural(in.Approvers-len(in.Approvals), "more approver")
		return flash{warn, "Your approval is recorded. It needs " + more + "."}, nil
	case in.Status == gate.Executed:
		return flash{good, "Approved and executed."}, nil
	}
	return flash{bad, "Approved, but " + outcomeWords(in) + "."}, nil
}

func (v *visit) reverse(target engine.Target) (flash, error) {
	reversal, err := repair.Of(v.engine).Reverse(v.ctx, v.who, repair.Reversal{ID: target.ID, Reason: target.Reason})
	switch {
	case err != nil:
		return flash{}, err
	case reversal.Status == gate.Executed:
		return flash{good, "Reversed."}, nil
	case reversal.Code == gate.InFlight:
		return flash{warn, "A reversal is already with the backend."}, nil
	}
	return flash{bad, "The reversal was asked for, but " + outcomeWords(reversal) + "."}, nil
}

func settle(status gate.Status) func(*visit, engine.Target) (flash, error) {
	return func(v *visit, target engine.Target) (flash, error) {
		in, err := repair.Of(v.engine).Settle(v.ctx, v.who, repair.Finding{
			ID: target.ID, Status: status, Reason: target.Reason, TransactionID: v.typed("transaction"),
		})
		switch {
		case err != nil:
			return flash{}, err
		case in.Reverses == nil:
			return flash{good, "Settled as " + string(status) + "."}, nil
		case status == gate.Executed:
			return flash{good, "The reversal is settled as executed, so the call is reversed."}, nil
		}
		return flash{warn, "The reversal is settled as failed, so the call stands. It can be reversed again."}, nil
	}
}

func (v *visit) quarantine(target engine.Target) (flash, error) {
	done, err := v.engine.Quarantine(v.ctx, v.who, target)
	return flash{good, "Quarantined, with " + plural(len(done.Members), "member") + " held."}, err
}

func (v *visit) stop(target engine.Target) (flash, error) {
	stop, err := v.engine.TripBreaker(v.ctx, v.who, target)
	if stop.Warning != "" {
		return flash{warn, stop.Warning}, err
	}
	return flash{good, "Stopped: " + scopeWords(stop.ID) + "."}, err
}

func revokes(done string) func(*visit, engine.Target) (flash, error) {
	return func(v *visit, target engine.Target) (flash, error) {
		_, err := keys.Of(v.engine).Revoke(v.ctx, v.who, target)
		return flash{good, done}, err
	}
}

func resets(done string) func(*visit, engine.Target) (flash, error) {
	return func(v *visit, target engine.Target) (flash, error) {
		_, err := v.engine.ResetBreakerAsSeen(v.ctx, v.who, target, v.seenAt())
		return flash{good, done}, err
	}
}

func (v *visit) clearTicked(target engine.Target) (flash, error) {
	ticked := v.r.PostForm["member"]
	if len(ticked) == 0 {
		return flash{}, problem(engine.ErrConflict, "no member was ticked")
	}
	return v.clear(engine.Clearance{Subjects: ticked, AsOf: v.seenAt(), Reason: target.Reason})
}

func (v *visit) clearAll(target engine.Target) (flash, error) {
	return v.clear(engine.Clearance{All: true, AsOf: v.seenAt(), Reason: target.Reason})
}

func (v *visit) clear(request engine.Clearance) (flash, error) {
	cleared, err := v.engine.ClearMembers(v.ctx, v.who, request)
	if err == nil && cleared == 0 {
		return flash{}, problem(engine.ErrConflict, "those members were already cleared, or have been held anew")
	}
	return flash{good, "Cleared " + plural(cleared, "member") + "."}, err
}

func (v *visit) readmit(target engine.Target) (flash, error) {
	_, err := v.sessions.Readmit(v.ctx, v.who, target)
	return flash{good, "They can sign in again."}, err
}
