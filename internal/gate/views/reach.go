package views

import (
	"context"
	"slices"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// A Reach is some content, and the members whose agents were given it.
type Reach struct {
	Content
	Readers []Reader
	More    bool // there are sightings after these
}

// A Reader is a member whose agent was given some content.
type Reader struct {
	LaterWrites
	Held          bool
	Conversations []string
}

// Reach follows a provenance ID. It skips some sightings, and covers at most limit more.
func (v Views) Reach(ctx context.Context, who engine.Operator, id string, skip, limit int) (Reach, error) {
	return inspect(ctx, v, who, func(tx *store.Tx) (Reach, error) {
		reach := Reach{Content: Content{Provenance: gate.Provenance{ID: id}}}
		var sightings []store.Sighting
		if engine.IsLabel(id) {
			sightings, reach.Stop = tx.SightingsOf(id, skip+limit+1), flagIn(tx.Quarantine, id)
		}
		if len(sightings) == 0 && reach.Stop == nil {
			return reach, engine.Refuse(engine.ErrNotFound, "no agent was given the content %.80q", id)
		}
		if len(sightings) > 0 {
			if content, found := contentSeen(tx, sightings[0]); found {
				reach.Content = content
			}
		}
		reach.More = len(sightings) > skip+limit
		for _, seen := range sightings[min(skip, len(sightings)):min(skip+limit, len(sightings))] {
			// They are in order of member.
			if len(reach.Readers) == 0 || reach.Readers[len(reach.Readers)-1].Member != seen.Member {
				later := v.laterWrites(tx, seen.Member, tx.FirstSighting(id, seen.Member), "")
				reach.Readers = append(reach.Readers, Reader{LaterWrites: later, Held: tx.Holds.Has(seen.Member)})
			}
			reader := &reach.Readers[len(reach.Readers)-1]
			reader.Conversations = append(reader.Conversations, seen.Correlation)
		}
		return reach, nil
	})
}

// LaterWrites are the writes that a member's agent was allowed, or had queued, after it read something.
// It follows the member, since an agent chooses its conversation IDs, and over MCP each call may have its own.
type LaterWrites struct {
	Member string
	Calls  []*store.Intent
	// MoreAfter is the audit entry at which the search stopped, or 0 if it reached the end.
	MoreAfter int64
}

// LaterWrites has at most maxLaterWrites, from at most maxLaterEntries, which are read a few at a time.
const (
	maxLaterWrites     = 10
	maxLaterEntries    = 300
	laterEntriesAtOnce = 50
)

// LaterWrites lists a member's writes after an audit entry, outside one conversation.
func (v Views) LaterWrites(
	ctx context.Context, who engine.Operator, member string, after int64, outside string,
) (LaterWrites, error) {
	return inspect(ctx, v, who, func(tx *store.Tx) (LaterWrites, error) {
		return v.laterWrites(tx, member, after, outside), nil
	})
}

func (v Views) laterWrites(tx *store.Tx, member string, after int64, outside string) LaterWrites {
	later := LaterWrites{Member: member}
	for range maxLaterEntries / laterEntriesAtOnce {
		entries := tx.Entries(store.Filter{Member: member, After: after, Limit: laterEntriesAtOnce})
		for _, entry := range entries {
			after = entry.Seq
			listed := slices.ContainsFunc(later.Calls, func(in *store.Intent) bool {
				return in.ID == entry.Intent
			})
			if listed || entry.Correlation == outside || !v.beginsWrite(entry) {
				continue
			}
			if len(later.Calls) == maxLaterWrites {
				later.MoreAfter = entry.Seq - 1
				return later
			}
			if in := tx.IntentOf(entry); in != nil {
				later.Calls = append(later.Calls, in)
			}
		}
		if len(entries) < laterEntriesAtOnce {
			return later
		}
	}
	later.MoreAfter = after
	return later
}

func (v Views) beginsWrite(entry audit.Entry) bool {
	tool := v.engine.Policy().Tools[entry.Tool]
	return (entry.Kind == audit.Authorized || entry.Kind == audit.Queued) &&
		(tool == nil || tool.Permission != policy.Read)
}
