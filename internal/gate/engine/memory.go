package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

func transcripts(tx *store.Tx) *store.Table[flow.Transcript] { return tx.Transcripts }

func expiredRecords(context.Context) backlog[store.ExpiredRecord] {
	return backlog[store.ExpiredRecord]{
		due: func(tx *store.Tx, limit int) []store.ExpiredRecord { return tx.Journals.Expired(limit) },
		claim: func(tx *store.Tx, record store.ExpiredRecord) func() {
			tx.Journals.Delete(record)
			return nil
		},
	}
}

func sessionOf(caller decide.Caller) flow.SessionID {
	return flow.SessionOf(caller.Subject(), caller.Session)
}

// memory returns the caller's, or nil if the policy has no flow rule. Only the token selects it.
func (l *loaded) memory(tx *store.Tx, caller decide.Caller) *flow.Memory {
	if l.Flow.Memory == nil {
		return nil
	}
	session := sessionOf(caller)
	conversation, _ := tx.Conversations.Get(string(session))
	return &flow.Memory{
		Conversation: conversation, Settings: l.Flow.Memory, Journals: tx.Journals, Transcripts: tx.Transcripts,
		Session: session, Now: tx.Now,
	}
}

// remember changes the caller's memory, if the policy keeps one.
func (l *loaded) remember(tx *store.Tx, caller decide.Caller, change func(*flow.Memory)) {
	memory := l.memory(tx, caller)
	if memory == nil {
		return
	}
	before := memory.Conversation
	change(memory)
	if memory.Conversation != before {
		tx.Conversations.Put(string(memory.Session), memory.Conversation)
	}
}

// flowOf is for judging an intent again. What the agent has read since cannot have shaped the call, and a fresh
// start since then does not clear it.
func (l *loaded) flowOf(tx *store.Tx, in *store.Intent) decide.Flow {
	memory := l.memory(tx, in.Caller)
	if memory != nil {
		memory.Context = in.Conversation
	}
	return decide.Flow{Memory: memory, Confirmed: !in.Question.Confirmed.IsZero(), Shown: in.Complete}
}

// startTurn notes that a host speaks for the session, and restarts its memory if the host says so.
func (l *loaded) startTurn(tx *store.Tx, caller decide.Caller, fresh bool) {
	l.remember(tx, caller, func(memory *flow.Memory) {
		if fresh {
			memory.Restart()
		} else if !memory.Hosted && l.readUnwatched(tx, caller) {
			memory.Untrusted, memory.Private = true, true
		}
		memory.Hosted = true
	})
}

// rememberShown takes in a message or a document that a host has registered.
func (l *loaded) rememberShown(tx *store.Tx, seq int64, entry audit.Entry) {
	l.remember(tx, entry.Personal.Caller, func(memory *flow.Memory) {
		if entry.Kind == audit.Message {
			memory.RememberText(entry.Personal.Text, flow.Voucher{Source: flow.Member, Seq: seq})
			return
		}
		stamp := entry.Personal.Provenance[0]
		var source policy.DocumentSource
		if listed := l.Flow.Documents[stamp.Source]; listed != nil {
			source = *listed
		}
		// A host should withhold a quarantined document. If it does not, that is untrusted.
		trusted := source.Trusted && !stamp.Quarantined
		memory.Untrusted, memory.Private = memory.Untrusted || !trusted, memory.Private || source.Private
		if trusted {
			by := flow.Voucher{Source: flow.DocumentsPrefix + stamp.Source, Provenance: stamp.ID, Seq: seq}
			memory.RememberText(entry.Personal.Text, by)
		}
	})
}

// handOver takes in a result before it is given to the reader's agent. Seq is its audit entry, if that is known.
func (l *loaded) handOver(tx *store.Tx, reader decide.Caller, in *store.Intent, result gate.Result, seq int64) {
	if result.Result == nil {
		return
	}
	l.remember(tx, reader, func(memory *flow.Memory) {
		tool := l.Tools[in.Tool]
		if tool == nil {
			memory.Untrusted, memory.Private = true, true
			return
		}
		reading, failed := tool.Read(result.Result), result.Status != gate.Executed
		memory.Untrusted = memory.Untrusted || reading.Untrusted || failed
		memory.Private = memory.Private || reading.Private
		if failed || len(reading.Values) == 0 {
			return
		}
		// Outside its own conversation, a result could otherwise teach the call's own arguments.
		if seq == 0 || memory.Number != in.Conversation.Number {
			args, err := tool.ParseArgs(in.Args)
			if err != nil {
				return
			}
			memory.Send(flow.Sent{Values: tool.Chosen(args)}, false)
		}
		for source, values := range reading.Values {
			memory.Learn(values, flow.Voucher{Source: source, Provenance: result.Provenance[0].ID, Seq: seq})
		}
	})
}

// serve answers a poll or a replay, which may come from another session than the call did.
func (l *loaded) serve(tx *store.Tx, reader decide.Caller, in *store.Intent) gate.Result {
	result := l.answerWithLink(tx, in)
	l.handOver(tx, reader, in, result, 0)
	return result
}

// Fetch gives a reader the result of the intent that find returns. It writes only if the policy keeps a memory.
func (e *Engine) Fetch(
	ctx context.Context, reader decide.Caller, find func(*store.Tx) (*store.Intent, error),
) (gate.Result, error) {
	l := e.current()
	result, err := view(ctx, e, func(tx *store.Tx) (gate.Result, error) {
		in, err := find(tx)
		if err != nil {
			return gate.Result{}, err
		}
		return l.answerWithLink(tx, in), nil
	})
	if result.Result == nil || l.Flow.Memory == nil {
		return result, err
	}
	return update(ctx, e, func(tx *store.Tx) (gate.Result, error) {
		in, err := find(tx)
		if err != nil {
			return gate.Result{}, err
		}
		return l.serve(tx, reader, in), nil
	})
}

// readUnwatched reports whether the session was given anything before the policy had a flow rule.
func (l *loaded) readUnwatched(tx *store.Tx, caller decide.Caller) bool {
	mark, _ := tx.Marks.Get(loader.MarkUnwatched)
	through, _ := strconv.ParseInt(mark, 10, 64) // without it there is nothing to look at
	return slices.ContainsFunc(entriesShown(tx, caller.Subject(), through), func(entry audit.Entry) bool {
		return entry.Personal.Caller.Session == caller.Session
	})
}

// entriesShown lists the entries that hold the newest content which a member's agent was given up to an entry.
func entriesShown(tx *store.Tx, subject string, through int64) (entries []audit.Entry) {
	const mostSightings, mostEntries, mostBytes = 500, 30, 1 << 20
	var size int
	for _, sighting := range tx.SightingsBy(subject, through, mostSightings) {
		if len(entries) == mostEntries || size > mostBytes {
			break
		}
		if len(entries) > 0 && entries[len(entries)-1].Seq == sighting.Seq {
			continue
		}
		for _, entry := range tx.Entries(store.Filter{After: sighting.Seq - 1, Limit: 1}) {
			entries, size = append(entries, entry), size+len(entry.Personal.Text)+len(entry.Personal.Result)
		}
	}
	return entries
}

// explain looks for the content that each value with no origin was taken from. The oldest wins, since later results
// may only repeat it.
func (l *loaded) explain(tx *store.Tx, subject string, origins []flow.Origin) []flow.Origin {
	if len(origins) == 0 || origins[0].Trusted() { // those that failed come first
		return origins
	}
	origins = slices.Clone(origins)
	for _, entry := range entriesShown(tx, subject, tx.Head().Seq) {
		stamps := entry.Personal.Provenance
		if len(stamps) == 0 {
			continue // it was erased
		}
		blame := func(content string, stamp gate.Provenance) {
			mentions := flow.Mentions(content)
			for i, origin := range origins {
				if !origin.Trusted() && mentions(origin.Value) {
					origin.Kind, origin.Source = flow.FromUntrusted, stamp.Source
					origin.Provenance, origin.Seq = stamp.ID, entry.Seq
					origins[i] = origin
				}
			}
		}
		blame(entry.Personal.Text+string(entry.Personal.Result), stamps[0])
		if tool := l.Tools[entry.Tool]; tool != nil {
			for _, path := range tool.Documents {
				for _, document := range policy.Documents(entry.Personal.Result, path) {
					source := tool.Name + "." + path
					blame(string(document), gate.Provenance{ID: provenanceID(source, document), Source: source})
				}
			}
		}
	}
	return origins
}
