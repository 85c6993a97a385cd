package gatecmd

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/cli/cliio"
	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/repair"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/views"
)

func keysCommand() *cobra.Command {
	var request keys.Request
	var roles []string
	create := linked("create NAME", "Create a key for an agent runtime, a host or a person", cobra.ExactArgs(1),
		calls(api.CreateKey, func(_ *cobra.Command, args []string) keys.Request {
			request.Name = args[0]
			for _, role := range roles {
				request.Roles = append(request.Roles, identity.Role(strings.ToLower(role)))
			}
			return request
		}, func(p printer, key keys.NewKey) {
			printKeys(p, []identity.Key{key.Key})
			if key.Secret != "" {
				p.line("\nIts secret is shown only this once:\n%s", key.Secret)
			}
		}))
	create.Flags().StringSliceVar(&roles, "role", []string{"agent"},
		"agent, host, or any of viewer, approver, operator and admin")
	create.Flags().StringVar(&request.ExpiresIn, "expires-in", "",
		"a `duration` such as 24h, or never (default 90 days)")
	create.Flags().StringVar(&request.Member, "member", "",
		"the person's own member `ID`, whose intents they may not approve")
	create.Flags().StringSliceVar(&request.Tools, "tool", nil,
		"the only `tools` that an agent's key reaches (default all)")
	create.Flags().StringSliceVar(&request.Models, "model", nil,
		"the only model `endpoints` that it reaches (default all)")
	create.Flags().StringVar(&request.Client, "oauth-client", "",
		"`ISSUER/CLIENT_ID`, whose tokens stand for this key in place of a secret")
	create.Flags().StringVar(&request.ActsAs, "acts-as", "",
		"`ISSUER/MEMBER`, a member listed in the policy, whom the key stands for with no token")
	return group("keys", "Create, list and revoke the gate's keys", create,
		listing("list", "List keys", api.Keys, func(k identity.Key) string { return k.ID }, printKeys),
		targeted("revoke KEY_ID", "Revoke a key, at once and for good", api.RevokeKey,
			func(p printer, key identity.Key) { printKeys(p, []identity.Key{key}) }))
}

func waiting(status gate.Status) func(*cobra.Command, []string, api.Link) error {
	return calls(api.Waiting, func(*cobra.Command, []string) engine.Queue { return engine.Queue{Status: status} },
		printIntents)
}

func approvalsCommand() *cobra.Command {
	return group("approvals", "Review the intents that wait for people",
		linked("list", "List pending intents", cobra.NoArgs, waiting(gate.Pending)),
		linked("show INTENT", "Show an intent, its budgets, and what its agent had read", cobra.ExactArgs(1),
			calls(api.Review, target, printReview)),
		targeted("approve INTENT", "Approve an intent; the last approval executes it", api.Approve, printIntent),
		targeted("reject INTENT", "Reject an intent", api.Reject, printIntent))
}

func flagID(f store.Flag) string { return f.ID }

func confirm(done string) func(printer, store.Flag) {
	return func(p printer, f store.Flag) { p.line("%s %s", done, f.ID) }
}

func printStop(p printer, stop engine.Stop) {
	p.line("Tripped %s", stop.ID)
	if stop.Warning != "" {
		p.line("%s", stop.Warning)
	}
}

func breakersCommand() *cobra.Command {
	const scopes = " global|tool:NAME|member:MEMBER|session:MEMBER#SESSION"
	return group("breakers", "Stop calls, and let them through again",
		listing("list", "List tripped breakers", api.Breakers, flagID, printFlags),
		targeted("trip"+scopes, "Deny every call in a scope", api.TripBreaker, printStop),
		targeted("reset"+scopes, "Reset a breaker; it restores no budget", api.ResetBreaker, confirm("Reset")))
}

func quarantineCommand() *cobra.Command {
	return group("quarantine", "Stop serving poisoned content",
		targeted("add PROVENANCE_ID", "Withhold content, and hold the members whose agent saw it", api.Quarantine,
			func(p printer, q engine.Quarantine) {
				p.line("Quarantined %s. %s member(s) now need approval for every write:", q.ID, len(q.Members))
				for _, member := range q.Members {
					p.line("  %s", member)
				}
			}),
		listing("list", "List quarantined content", api.Quarantined, flagID, printFlags),
		linked("sightings PROVENANCE_ID", "List the conversations that content reached", cobra.ExactArgs(1),
			calls(api.Sightings, target, printSightings)),
		targeted("release PROVENANCE_ID", "Serve content again", api.Release, confirm("Released")),
		listing("members", "List held members", api.Holds, flagID, printFlags),
		targeted("clear MEMBER", "Give a member automatic execution back", api.ClearMember, confirm("Cleared")))
}

func reverseCommand() *cobra.Command {
	var request repair.Reversal
	command := linked("reverse [INTENT]", "Undo an executed intent, exactly once", cobra.MaximumNArgs(1),
		func(cmd *cobra.Command, args []string, link api.Link) error {
			request.ID = strings.Join(args, "")
			reversal, err := api.Reverse.Call(cmd.Context(), link, request)
			// From the data folder it is only queued, and a running gate sends it.
			for deadline := time.Now().Add(3 * time.Second); err == nil && reversal.Code == gate.InFlight &&
				time.Now().Before(deadline); {
				time.Sleep(100 * time.Millisecond)
				var review views.Review
				review, err = api.Review.Call(cmd.Context(), link, engine.Target{ID: reversal.ID})
				reversal = review.Intent
			}
			if err != nil {
				return err
			}
			if err := show(cmd, reversal, printIntent); err != nil || reversal.Status == gate.Executed {
				return err
			}
			if reversal.Dispatch.Attempts == 0 {
				return errors.New("the reversal is queued, and the gate will send it when it runs")
			}
			return cliio.Failed
		})
	command.Flags().StringVar(&request.Member, "member", "", "with --idempotency-key, in place of the intent's ID")
	command.Flags().StringVar(&request.IdempotencyKey, "idempotency-key", "", "the `key` that the intent was sent with")
	command.Flags().StringVar(&request.Reason, "reason", "", "why, for the audit log")
	return command
}

func settleCommand() *cobra.Command {
	var finding repair.Finding
	settle := calls(api.Settle, func(_ *cobra.Command, args []string) repair.Finding {
		finding.ID, finding.Status = args[0], gate.Status(strings.Join(args[1:], ""))
		return finding
	}, printIntent)
	command := linked("settle [INTENT executed|failed]", "List unknown outcomes, or say what became of one",
		cobra.MaximumNArgs(2),
		func(cmd *cobra.Command, args []string, link api.Link) error {
			if len(args) == 0 {
				return waiting(gate.Unknown)(cmd, args, link)
			}
			return settle(cmd, args, link)
		})
	command.Flags().StringVar(&finding.TransactionID, "transaction", "", "the backend's transaction `ID`")
	command.Flags().StringVar(&finding.Reason, "reason", "", "how you know, for the audit log")
	return command
}

func traceCommand() *cobra.Command {
	return linked("trace CORRELATION_ID|INTENT", "Follow a conversation from message to transaction",
		cobra.ExactArgs(1), calls(api.Trace, target, printTrace))
}
