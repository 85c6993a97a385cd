package views

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// Content is something that an agent was given, with its text.
type Content struct {
	gate.Provenance        // its Quarantined says that the agent was not given it after all
	Seq             int64  // the audit entry that holds it
	Text            string // JSON, for a Whole result
	Whole           bool   // a tool's result, as opposed to a document
	Stop            *store.Flag
}

// contentOf finds the text behind one of an entry's stamps.
func contentOf(tx *store.Tx, entry audit.Entry, stamped gate.Provenance) Content {
	stored := engine.ContentIn(entry, stamped)
	content := Content{
		Provenance: stamped, Seq: entry.Seq, Text: string(stored), Stop: flagIn(tx.Quarantine, stamped.ID),
	}
	if entry.Kind == audit.Document {
		return content
	}
	content.Whole = stamped.Source == entry.Tool
	var text string
	if !content.Whole && json.Unmarshal(stored, &text) == nil {
		content.Text = text
	}
	return content
}

func contentSeen(tx *store.Tx, seen store.Sighting) (Content, bool) {
	entry, stamped, found := engine.Sighted(tx, seen)
	if !found {
		return Content{}, false
	}
	return contentOf(tx, entry, stamped), true
}

// A Casefile is a trace with the present state of all that it names.
type Casefile struct {
	Trace
	Intents  map[string]*store.Intent // by ID; one that retention took is missing
	Contents map[int64][]Content      // by entry
	Keys     map[string]identity.Key  // by ID
	Stops    map[string]*store.Flag   // the members' own breakers, by subject
	// Earlier is the newest of Elsewhere that this conversation did not see too, and Older is the rest.
	Earlier []Content
	Older   []store.Sighting
}

// earlierInFull is how much of what was read elsewhere comes with its text.
const earlierInFull = 8

// Casefile is [Views.Trace] for a person who means to act on it.
func (v Views) Casefile(ctx context.Context, who engine.Operator, target engine.Target) (Casefile, error) {
	return inspect(ctx, v, who, func(tx *store.Tx) (Casefile, error) {
		trace, err := traceOf(tx, target.ID)
		if err != nil {
			return Casefile{}, err
		}
		file := Casefile{
			Trace: trace, Intents: map[string]*store.Intent{}, Contents: map[int64][]Content{},
			Keys: map[string]identity.Key{}, Stops: map[string]*store.Flag{},
		}
		shown := map[string]bool{}
		for _, entry := range trace.Entries {
			file.add(tx, entry)
			for _, stamped := range entry.Personal.Provenance {
				shown[stamped.ID] = true
			}
		}
		for _, seen := range trace.Elsewhere {
			switch {
			case shown[seen.Provenance]:
			case len(file.Earlier) == earlierInFull:
				file.Older = append(file.Older, seen)
			default:
				if content, found := contentSeen(tx, seen); found {
					file.Earlier = append(file.Earlier, content)
				}
			}
			shown[seen.Provenance] = true
		}
		return file, nil
	})
}

// add looks up what an entry names.
func (f Casefile) add(tx *store.Tx, entry audit.Entry) {
	if entry.Intent != "" && f.Intents[entry.Intent] == nil {
		f.Intents[entry.Intent] = tx.IntentOf(entry)
	}
	if entry.Kind == audit.Replayed && f.Intents[entry.Intent] == nil { // of a denial in another conversation
		f.Intents[entry.Intent] = tx.Intent(entry.Intent)
	}
	if in := f.Intents[entry.Intent]; in != nil && in.Decided == entry.Seq && in.Origins == nil {
		in.Origins = entry.Personal.Origins // as [store.Tx.FillOrigins] would find
	}
	if key, found := tx.Keys.Get(entry.Key); found {
		key.Hash = ""
		f.Keys[key.ID] = key
	}
	if subject := entry.Subject(); subject != "" {
		f.Stops[subject] = flagIn(tx.Breakers, string(entry.Personal.Caller.Scope(policy.PerMember, "")))
	}
	for _, stamped := range entry.Personal.Provenance {
		f.Contents[entry.Seq] = append(f.Contents[entry.Seq], contentOf(tx, entry, stamped))
	}
}

// IsVoid reports whether the approval that an entry records does not count, or did not in the end.
func (f Casefile) IsVoid(approval audit.Entry) bool {
	in := f.Intents[approval.Intent]
	if in == nil || in.Tool == "" { // its record was erased
		return false
	}
	kept := slices.ContainsFunc(in.Approvals, func(given store.Approval) bool {
		return given.Key == approval.Key && given.By == approval.Operator && given.At.Equal(approval.At)
	})
	return !kept || in.Status == gate.Pending && f.Keys[approval.Key].Voids(approval.At)
}
