package views

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// recentSightings is how much of what an agent read is shown beside an intent.
const recentSightings = 50

// MaxElsewhere is how much of what a member's agent read in other conversations a trace lists.
const MaxElsewhere = 200

// A Trace is one conversation, in order.
type Trace struct {
	Correlation string        `json:"correlation_id"`
	Entries     []audit.Entry `json:"entries"`
	// Truncated says that only the newest entries are here, or those around the intent that was named. Search pages
	// through the rest.
	Truncated bool `json:"truncated,omitzero"`
	// Elsewhere is what its members' agents had been given under other
	// correlation IDs, since an agent can choose the label that it sends.
	Elsewhere []store.Sighting `json:"seen_elsewhere"`
}

// Trace follows a correlation ID, or the conversation of an intent.
func (v Views) Trace(ctx context.Context, who engine.Operator, target engine.Target) (Trace, error) {
	return inspect(ctx, v, who, func(tx *store.Tx) (Trace, error) { return traceOf(tx, target.ID) })
}

func traceOf(tx *store.Tx, id string) (Trace, error) {
	trace := Trace{Correlation: id, Elsewhere: []store.Sighting{}}
	var in *store.Intent
	// Looking for an intent that is not there takes two searches of the whole log.
	if strings.HasPrefix(id, "int_") || strings.HasPrefix(id, "rev_") {
		in, _ = engine.FindIntent(tx, id) // otherwise it is a correlation ID
	}
	if in != nil && in.Correlation != "" {
		trace.Correlation = in.Correlation
	}
	if id != "" && engine.IsLabel(id) {
		trace.Entries = tx.Entries(store.Filter{Correlation: trace.Correlation, Newest: true, Limit: engine.MaxPage})
	}
	if len(trace.Entries) == 0 {
		return trace, engine.Refuse(engine.ErrNotFound, "there is no intent or correlation ID %.80q", id)
	}
	slices.Reverse(trace.Entries)
	trace.Truncated = len(trace.Entries) == engine.MaxPage
	if trace.Truncated && in != nil && !in.Created.After(trace.Entries[engine.MaxPage/2].At) {
		if around := entriesAround(tx, in); around != nil {
			trace.Entries = around
		}
	}
	last := map[string]int64{}
	for _, entry := range trace.Entries {
		last[entry.Subject()] = entry.Seq
	}
	for _, subject := range slices.Sorted(maps.Keys(last)) {
		trace.Elsewhere = append(trace.Elsewhere,
			tx.SightingsOutside(trace.Correlation, subject, last[subject], MaxElsewhere)...)
	}
	return trace, nil
}

// entriesAround is what came just before and after an intent in a long
// conversation, and then the rest of its own history. It is nil if retention took that.
func entriesAround(tx *store.Tx, in *store.Intent) []audit.Entry {
	const half, mostPages = engine.MaxPage / 2, 20
	var own []audit.Entry
	filter := store.Filter{Correlation: in.Correlation, Tool: in.Tool, Since: in.Created, Limit: engine.MaxPage}
	for range mostPages {
		page := tx.Entries(filter)
		for _, entry := range page {
			if entry.Intent == in.ID || entry.Reverses == in.ID {
				own = append(own, entry)
			}
			filter.After = entry.Seq
		}
		if len(page) < engine.MaxPage {
			break
		}
	}
	if own == nil {
		return nil
	}
	around := tx.Entries(store.Filter{Correlation: in.Correlation, Before: own[0].Seq, Newest: true, Limit: half})
	slices.Reverse(around)
	around = append(around,
		tx.Entries(store.Filter{Correlation: in.Correlation, After: own[0].Seq - 1, Limit: half})...)
	end := around[len(around)-1].Seq
	return append(around, slices.DeleteFunc(own, func(entry audit.Entry) bool { return entry.Seq <= end })...)
}

// A Review is what a person needs in order to judge an intent.
type Review struct {
	Intent *store.Intent    `json:"intent"`
	Limits []LimitUse       `json:"limits"` // under the policy in force
	Seen   []store.Sighting `json:"seen"`   // by this member's agent, newest first
}

// LimitUse is how much of a limit or budget is taken.
type LimitUse struct {
	Rule     string `json:"rule"`
	Window   string `json:"window"`
	Count    int64  `json:"count"`
	MaxCount *int64 `json:"max_count,omitzero"`
	Sum      int64  `json:"sum"`
	MaxSum   *int64 `json:"max_sum,omitzero"`
	Currency string `json:"currency,omitzero"` // of the sums, which are in its minor units
	Unit     string `json:"unit,omitzero"`     // of sums that are not money
}

// Review returns an intent with its context.
func (v Views) Review(ctx context.Context, who engine.Operator, target engine.Target) (Review, error) {
	return inspect(ctx, v, who, func(tx *store.Tx) (Review, error) {
		in, err := engine.FindIntent(tx, target.ID)
		if err != nil {
			return Review{}, err
		}
		tx.FillOrigins(in)
		review := Review{
			Intent: in, Limits: []LimitUse{}, Seen: tx.SightingsBy(in.Caller.Subject(), tx.Head().Seq, recentSightings),
		}
		tool := v.engine.Policy().Tools[in.Tool]
		if tool == nil {
			return review, nil
		}
		add := func(limit *policy.Limit) {
			id := decide.Call{Caller: in.Caller, Tool: tool}.CounterID(limit)
			calls, sum := counter(tx, id).Used(tx.Now, limit.Window)
			use := LimitUse{
				Rule: limit.Rule, Window: limit.Window.String(),
				Count: calls, MaxCount: limit.Count, Sum: sum, MaxSum: limit.Sum,
			}
			if tool.Amount != nil {
				use.Currency, use.Unit = tool.Amount.Currency, tool.Amount.Unit
			}
			review.Limits = append(review.Limits, use)
		}
		for _, limit := range tool.Caps {
			add(limit)
		}
		for _, budget := range tool.Budgets {
			add(&budget.Limit)
		}
		return review, nil
	})
}

// Search returns a page of the audit log.
func (v Views) Search(ctx context.Context, who engine.Operator, filter store.Filter) ([]audit.Entry, error) {
	return inspect(ctx, v, who, func(tx *store.Tx) ([]audit.Entry, error) {
		if filter.Member != "" {
			member, err := engine.FindMember(tx, filter.Member)
			if err != nil {
				return nil, err
			}
			filter.Member = member.Subject()
		}
		filter.Limit = engine.PageSize(filter.Limit)
		return tx.Entries(filter), nil
	})
}
