package store

import (
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/flow"
)

// A Question is the member's part in an intent that waited for them.
type Question struct {
	Rules     []string  `json:"rules"` // that asked
	Confirmed time.Time `json:"confirmed,omitzero"`
	// Ticket is the hash of the secret that the confirmation page gave the member's browser at SignedIn.
	Ticket   string    `json:"ticket,omitzero"`
	SignedIn time.Time `json:"signed_in,omitzero"`
	// Collected says that a client has sent the call again, and been given its outcome.
	Collected bool `json:"collected,omitzero"`
}

// FillOrigins gives its origins to an intent that ran at once. Only its audit entry has them, since its row is
// written twice while the agent waits.
func (tx *Tx) FillOrigins(in *Intent) {
	if in.Origins != nil || in.Decided == 0 {
		return
	}
	for _, entry := range tx.Entries(Filter{After: in.Decided - 1, Before: in.Decided + 1, Limit: 1}) {
		in.Origins = entry.Personal.Origins
	}
}

// FoldMarks leaves only remnants of what the members' agents wrote.
func (tx *Tx) FoldMarks(subjects ...string) {
	ends, names := tx.Journals.ends, make([]string, len(subjects))
	for i, subject := range subjects {
		names[i] = flow.MemberJournal(subject)
		ends.Prefetch(names[i])
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !ends.Has(name) })
	tx.Journals.catchUp(slices.Clone(names))
	for _, name := range names {
		tx.Journals.Fold(name)
	}
}

// ForgetMemory erases some of what flow rules remember for a member, and reports whether there may be more.
func (tx *Tx) ForgetMemory(subject string, limit int) (more bool) {
	prefix := flow.MemberJournal(subject)
	tx.FoldMarks(subject)
	more = tx.Journals.dropBelow(prefix)
	rows := tx.Transcripts.List(prefix, limit)
	for _, row := range rows {
		if !strings.HasPrefix(row.ID, prefix) {
			return more
		}
		tx.Transcripts.Delete(row.ID)
	}
	return more || len(rows) == limit
}
