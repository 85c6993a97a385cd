package loader

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/gate/store"
)

// The marks in the store that tell a process with no policy of the one that was loaded last.
const (
	// These hold names, with spaces between them.
	MarkIssuers = "issuers"
	MarkTools   = "tools"
	MarkModels  = "models"
	// MarkConsole holds the console's address, or "".
	MarkConsole = "console"
	// MarkUnwatched holds the last audit entry that was written before the gate kept a memory, and is empty while it
	// keeps none.
	MarkUnwatched = "unwatched"
)

func (l *Loaded) putMarks(tx *store.Tx) {
	tx.Marks.Put(MarkIssuers, strings.Join(l.Verifier.Issuers(), " "))
	tx.Marks.Put(MarkConsole, l.ConsoleURL)
	l.noteWatching(tx)
	tx.Marks.Put(MarkModels, strings.Join(slices.Sorted(maps.Keys(l.Models)), " "))
	tx.Marks.Put(MarkTools, strings.Join(slices.Sorted(maps.Keys(l.Tools)), " "))
}

func (l *Loaded) noteWatching(tx *store.Tx) {
	mark, _ := tx.Marks.Get(MarkUnwatched)
	switch {
	case l.Flow.Memory == nil && mark != "":
		tx.Marks.Delete(MarkUnwatched)
	case l.Flow.Memory != nil && mark == "":
		tx.Marks.Put(MarkUnwatched, strconv.FormatInt(tx.Head().Seq, 10))
	}
}
