package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

const provenancePrefix = "prov_"

func provenanceID(source string, content []byte) string {
	sum := sha256.Sum256(slices.Concat([]byte(source), []byte{0}, content))
	return provenancePrefix + hex.EncodeToString(sum[:16])
}

func stamp(tx *store.Tx, source string, content []byte) gate.Provenance {
	id := provenanceID(source, content)
	return gate.Provenance{ID: id, Source: source, Quarantined: isWithheld(tx, id, content)}
}

const maxDocuments = 5000

// bounded drops a result that would hold up every decision while it is stamped.
// A write still happened. A read has nothing to give, so it fails.
func (l *loaded) bounded(in *store.Intent, outcome backend.Outcome) backend.Outcome {
	if tool := l.Tools[in.Tool]; tool == nil || !tooDeep(outcome.Result) && !tooManyDocuments(tool, outcome.Result) {
		return outcome
	}
	outcome.Result, outcome.Detail = nil, fmt.Sprintf("the result was dropped: it has over %d levels or %d documents",
		maxDepth, maxDocuments)
	if in.Dispatch.ReadOnly {
		outcome.Certainty = backend.Unknown
	}
	return outcome
}

func tooManyDocuments(tool *policy.Tool, result []byte) bool {
	if len(tool.Documents) == 0 || len(result) <= maxDocuments {
		return false
	}
	documents := 0
	for _, name := range tool.Documents {
		documents += len(policy.Documents(result, name))
	}
	return documents > maxDocuments
}

// stampResult names a result as a whole, and then each document in it.
func stampResult(tx *store.Tx, tool *policy.Tool, result []byte) []gate.Provenance {
	if result == nil {
		return nil
	}
	stamps := []gate.Provenance{stamp(tx, tool.Name, result)}

	for _, name := range tool.Documents {
		for _, document := range policy.Documents(result, name) {
			stamps = append(stamps, stamp(tx, tool.Name+"."+name, document))
		}
	}
	return stamps
}

// DocumentIn finds the document in a tool's result that a stamp names, or returns nil.
func DocumentIn(result []byte, tool string, stamped gate.Provenance) jsontext.Value {
	for _, document := range policy.Documents(result, strings.TrimPrefix(stamped.Source, tool+".")) {
		if provenanceID(stamped.Source, document) == stamped.ID {
			return document
		}
	}
	return nil
}

// noteSightings notes who was given the content in an audit entry, for a later quarantine.
func noteSightings(tx *store.Tx, seq int64, entry audit.Entry) {
	for _, p := range entry.Personal.Provenance {
		if !p.Quarantined {
			tx.AddSighting(store.Sighting{
				Provenance: p.ID, Member: entry.Subject(), Correlation: entry.Correlation, Source: p.Source, Seq: seq,
			})
		}
	}
}

// answer is what an agent may know about an intent. Quarantine applies on
// every serving, so a replay or a poll cannot bring content back.
func answer(tx *store.Tx, in *store.Intent) gate.Result {
	result := gate.Result{
		ID:         in.ID,
		Status:     in.Status,
		Code:       in.Code,
		Message:    in.Message,
		Result:     in.Result,
		Provenance: slices.Clone(in.Provenance),
	}
	if in.Status == gate.Pending && !tx.Now.Before(in.Due) {
		result.Status, result.Code = gate.Denied, gate.Expired
	}
	var withheld []gate.Provenance
	for i, p := range result.Provenance {
		if !p.Quarantined && !tx.Quarantine.Has(p.ID) {
			continue
		}
		result.Provenance[i].Quarantined = true
		if result.Code == "" {
			result.Code = gate.Quarantined
		}
		if i == 0 {
			result.Result, result.Provenance = nil, result.Provenance[:1]
			break
		}
		withheld = append(withheld, p)
	}
	if result.Result != nil && withheld != nil {
		result.Result = without(result.Result, in.Tool, withheld)
	}
	return result
}

func without(result []byte, tool string, withheld []gate.Provenance) []byte {
	sources, ids := map[string]bool{}, map[string]bool{}
	for _, p := range withheld {
		sources[p.Source], ids[p.ID] = true, true
	}
	for source := range sources {
		result = policy.WithoutDocuments(result, strings.TrimPrefix(source, tool+"."),
			func(document jsontext.Value) bool {
				return ids[provenanceID(source, document)]
			})
	}
	return result
}
