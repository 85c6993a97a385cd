// Package audit is the format of the gate's record: entries, the hash chain
// over their stored bytes, and signed checkpoints.
package audit

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	stdjson "encoding/json"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/flow"
)

// Version is the format of an entry.
const Version = 1

// Kind is what happened.
type Kind string

// The kinds. An intent's first entry is Denied, Queued or Authorized, and holds its arguments.
const (
	Message   Kind = "message"
	Document  Kind = "document"
	Restarted Kind = "conversation.started" // a host had flow rules forget the session

	Denied     Kind = "intent.denied"
	Queued     Kind = "intent.queued"
	Confirmed  Kind = "intent.confirmed" // by the member
	Approved   Kind = "intent.approved"
	Deferred   Kind = "intent.deferred"   // an approval or a confirmation that left it waiting, and does not count
	Authorized Kind = "intent.authorized" // reserved, and about to be sent
	Reversing  Kind = "intent.reversing"  // the same, for a reversal
	Resent     Kind = "intent.resent"
	Executed   Kind = "intent.executed"
	Failed     Kind = "intent.failed"
	Unknown    Kind = "intent.unknown"
	Replayed   Kind = "intent.replayed"

	BreakerTripped Kind = "breaker.tripped"
	BreakerReset   Kind = "breaker.reset"
	KeyCreated     Kind = "key.created"
	KeyRevoked     Kind = "key.revoked"
	Readmitted     Kind = "key.readmitted" // a person who signs in through a provider
	Quarantined    Kind = "quarantine.added"
	Released       Kind = "quarantine.released"
	Cleared        Kind = "quarantine.cleared"
	PolicyLoaded   Kind = "policy.loaded"
	Erased         Kind = "data.erased"
	LossAccepted   Kind = "record.loss_accepted"

	LinkCreated Kind = "console.link"
	SignedIn    Kind = "console.signed_in"
	SignedOut   Kind = "console.signed_out"
	Exported    Kind = "console.exported"
	Refused     Kind = "console.refused" // an action that the person may not take
)

// Observed records what a rule in observe mode would have decided. The call went on.
const Observed Kind = "intent.observed"

// An Entry is one event.
type Entry struct {
	Event
	Personal Personal `json:"personal,omitzero"`
	Erased   bool     `json:"erased,omitzero"` // Personal is gone
}

// An Event is the part of an entry that is in the chain for good.
type Event struct {
	Version     int       `json:"version"`
	Seq         int64     `json:"seq"`
	At          time.Time `json:"at"`
	Kind        Kind      `json:"kind"`
	Correlation string    `json:"correlation_id,omitzero"`
	Intent      string    `json:"intent,omitzero"`
	Reverses    string    `json:"reverses,omitzero"`
	Tool        string    `json:"tool,omitzero"`
	Code        gate.Code `json:"code,omitzero"`
	Rule        string    `json:"rule,omitzero"`
	Amount      int64     `json:"amount,omitzero"`
	Unit        string    `json:"unit,omitzero"`
	Transaction string    `json:"transaction_id,omitzero"`
	Policy      string    `json:"policy,omitzero"`
	Key         string    `json:"key,omitzero"`
	Operator    string    `json:"operator,omitzero"`
	Count       int64     `json:"count,omitzero"`  // of entries erased
	Digest      string    `json:"digest,omitzero"` // of the salted personal data
}

// Personal is the part of an entry that can be erased.
type Personal struct {
	Salt           string             `json:"salt,omitzero"`
	Caller         decide.Caller      `json:"caller,omitzero"`
	Args           stdjson.RawMessage `json:"args,omitzero"`
	IdempotencyKey string             `json:"idempotency_key,omitzero"`
	// a hash of the member and that key, by which a retry finds the intent
	ReplayKey  string             `json:"replay_key,omitzero"`
	Facts      stdjson.RawMessage `json:"facts,omitzero"`
	Result     stdjson.RawMessage `json:"result,omitzero"`
	Provenance []gate.Provenance  `json:"provenance,omitzero"`
	// a message, a document, or the start of an intent that could not be read
	Origins  []flow.Origin      `json:"origins,omitzero"`
	Complete stdjson.RawMessage `json:"complete_args,omitzero"` // with those that the gate set
	Text     string             `json:"text,omitzero"`
	Target   string             `json:"target,omitzero"` // what an operator acted on
	Detail   string             `json:"detail,omitzero"`
	Message  string             `json:"message,omitzero"` // what the agent was told of a denial
}

// Subject is the member whom the entry is about, or "".
func (e Entry) Subject() string {
	if e.Personal.Caller.Member == "" {
		return ""
	}
	return e.Personal.Caller.Subject()
}

// A Record is an entry as it is stored and exported.
type Record struct {
	Seq      int64  `json:"seq"`
	Body     string `json:"body"`              // the Event, as JSON
	Hash     string `json:"hash"`              // of the previous hash, a newline and Body
	Personal string `json:"personal,omitzero"` // empty once erased
}

// A Head is the end of a chain. The zero Head is an empty chain.
type Head struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

// Seal fills in the entry's number, salt and digest, and makes the record that follows head.
func Seal(head Head, entry *Entry) (Record, error) {
	entry.Personal.Salt = rand.Text()
	buffer := make([]byte, 0, 2048) // on the stack
	personal, err := entry.Personal.appendJSON(buffer)
	if err != nil {
		return Record{}, err
	}
	entry.Version, entry.Seq, entry.Digest = Version, head.Seq+1, digest(personal)
	record := Record{Seq: entry.Seq, Personal: string(personal)}
	record.Body = string(entry.appendJSON(buffer))
	record.Hash = link(head, record.Body)
	return record, nil
}

// Entry decodes the record. It does not verify it.
func (r Record) Entry() (Entry, error) {
	entry := Entry{Erased: r.Personal == ""}
	err := json.Unmarshal([]byte(r.Body), &entry.Event)
	if err == nil && entry.Version != Version {
		err = fmt.Errorf("it has version %d, and this build reads %d", entry.Version, Version)
	}
	if err == nil && !entry.Erased {
		err = json.Unmarshal([]byte(r.Personal), &entry.Personal)
	}
	if err != nil {
		return Entry{}, fmt.Errorf("entry %d cannot be read: %w", r.Seq, err)
	}
	return entry, nil
}

func link(previous Head, body string) string {
	text := make([]byte, 0, 1024) // on the stack, for all but the longest
	return digest(append(append(append(text, previous.Hash...), '\n'), body...))
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	var text [2 * sha256.Size]byte
	return string(hex.AppendEncode(text[:0], sum[:]))
}
