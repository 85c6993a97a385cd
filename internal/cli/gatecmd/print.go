package gatecmd

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/gate/views"
)

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// words joins those that are not empty.
func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

func outcome(status gate.Status, code gate.Code) string {
	if code == "" {
		return string(status)
	}
	return fmt.Sprintf("%s (%s)", status, code)
}

func printKeys(p printer, keys []identity.Key) {
	p.line("ID\tNAME\tROLES\tSTATE\tSCOPE")
	for _, key := range keys {
		state := "expires " + stamp(key.Expires)
		switch {
		case !key.Revoked.IsZero():
			state = "revoked " + stamp(key.Revoked)
		case key.Expires.IsZero():
			state = "never expires"
		case key.Expires.Before(time.Now()):
			state = "expired " + stamp(key.Expires)
		}
		p.line("%s\t%s\t%s\t%s\t%s", key.ID, key.Name, identity.JoinRoles(key.Roles), state, key.Scope())
	}
}

func printFlags(p printer, flags []store.Flag) {
	p.line("ID\tSINCE\tBY\tREASON")
	for _, f := range flags {
		p.line("%s\t%s\t%s\t%s", f.ID, stamp(f.Since), f.By, f.Reason)
	}
}

func printIntent(p printer, in *store.Intent) { printIntents(p, []*store.Intent{in}) }

func printIntents(p printer, intents []*store.Intent) {
	p.line("ID\tSTATUS\tMEMBER\tCALL")
	for _, in := range intents {
		status := words(outcome(in.Status, in.Code), in.Transaction)
		if in.Status == gate.Pending && in.Code != gate.ConfirmationRequired {
			status = fmt.Sprintf("pending (%d of %d approvals)", len(in.Approvals), in.Approvers)
		}
		p.line("%s\t%s\t%s\t%s %s",
			in.ID, status, in.Caller.Subject(), cmp.Or(in.Dispatch.Action, in.Tool), string(in.Args))
	}
}

func printReview(p printer, review views.Review) {
	in := review.Intent
	printIntent(p, in)
	p.line("\nWhy: %s", words(in.Rule, in.Detail))
	for _, origin := range in.Origins {
		p.line("%s", describeOrigin(origin))
	}
	if at := in.Question.Confirmed; !at.IsZero() {
		p.line("Confirmed by the member at %s", stamp(at))
	}
	for _, approval := range in.Approvals {
		p.line("Approved by %s at %s", approval.By, stamp(approval.At))
	}
	if len(review.Limits) > 0 { // only a running gate has the policy
		p.line("\nLIMIT\tWINDOW\tCALLS\tSUM")
	}
	for _, limit := range review.Limits {
		calls, sum := describeUse(limit)
		p.line("%s\t%s\t%s\t%s", limit.Rule, limit.Window, calls, sum)
	}
	p.line("\nThe agent had read:")
	printSightings(p, review.Seen)
}

func describeUse(limit views.LimitUse) (calls, sum string) {
	amount := func(n int64) string {
		return policy.ShowAmount(big.NewInt(n), limit.Currency+limit.Unit, limit.Currency != "")
	}
	calls = strconv.FormatInt(limit.Count, 10)
	if limit.MaxCount != nil {
		calls += fmt.Sprint(" of ", *limit.MaxCount)
	}
	if limit.Currency+limit.Unit != "" {
		sum = amount(limit.Sum)
	}
	if limit.MaxSum != nil {
		sum += " of " + amount(*limit.MaxSum)
	}
	return calls, sum
}

func describeOrigin(origin flow.Origin) string {
	text := fmt.Sprintf("%s: %q is %s", origin.Arg, origin.Value, origin)
	if origin.Seq != 0 {
		return text + " (" + words(fmt.Sprint("entry ", origin.Seq), origin.Provenance) + ")"
	}
	return words(text, origin.Provenance)
}

func printSightings(p printer, sightings []store.Sighting) {
	p.line("PROVENANCE\tSOURCE\tMEMBER\tCONVERSATION")
	for _, s := range sightings {
		p.line("%s\t%s\t%s\t%s", s.Provenance, s.Source, s.Member, s.Correlation)
	}
}

func printTrace(p printer, trace views.Trace) {
	if trace.Truncated {
		p.line("Only the newest %s entries are shown; `interlock audit search` pages through the rest.",
			len(trace.Entries))
	}
	printEntries(p, trace.Entries)
	if len(trace.Elsewhere) > 0 {
		p.line("\nRead earlier, in other conversations:")
		printSightings(p, trace.Elsewhere)
	}
}

func printEntries(p printer, entries []audit.Entry) {
	for _, entry := range entries {
		data := entry.Personal
		more := []string{
			words(labelled("args", string(data.Args)), labelled("facts", string(data.Facts))),
			labelled("result", string(data.Result)), data.Text,
			words(string(entry.Code), labelled("by the rule", entry.Rule)), data.Detail,
		}
		if entry.Code == "" || entry.Code == gate.InFlight {
			more[3] = ""
		}
		more = append(more, labelled("sent as", string(data.Complete)))
		for _, origin := range data.Origins {
			more = append(more, describeOrigin(origin))
		}
		for _, stamped := range data.Provenance {
			more = append(more,
				words(stamped.ID, "from", stamped.Source, labelled("admitted by", stamped.Rule),
					map[bool]string{true: "(withheld)"}[stamped.Quarantined]))
		}
		if entry.Erased {
			more = append(more, "(personal data erased)")
		}
		p.line("%s\t%s\t%s\t%s", entry.Seq, stamp(entry.At), entry.Kind, words(
			cmp.Or(data.Target, entry.Subject()), entry.Tool, entry.Intent,
			labelled("reverses", entry.Reverses), labelled("transaction", entry.Transaction),
			labelled("by", entry.Operator)))
		for _, detail := range more {
			if detail != "" {
				p.line("\t\t\t  %s", detail)
			}
		}
	}
}

func printReport(p printer, report audit.Report) {
	if !report.Valid {
		p.line("NOT VALID: %s", report.Problem)
		return
	}
	p.line("Valid: %s entries, %s with personal data erased. Signed through entry %s of %s.",
		report.Entries, report.Erased, report.Signed, report.Head.Seq)
	if report.Losses > 0 {
		p.line("Operators accepted %s loss(es) or restore(s): `interlock audit search --kind %s` lists them.",
			report.Losses, audit.LossAccepted)
	}
}
