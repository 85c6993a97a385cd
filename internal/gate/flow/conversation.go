package flow

import (
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"time"
)

// A Conversation is what outlasts a session's journal. It is never dropped, since forgetting that something untrusted
// was read would make the gate ask less. It holds no value and no name.
type Conversation struct {
	Context `json:",inline"`
	// SaturatedUntil is set when something that the agent sent could not be marked. Results teach nothing until then.
	SaturatedUntil time.Time `json:"saturated_until,omitzero"`
}

// A Context is a conversation as it stood when a call was made.
type Context struct {
	Number    int  `json:"number,omitzero"` // it rises with each fresh start
	Hosted    bool `json:"hosted,omitzero"` // a host has registered a turn
	Untrusted bool `json:"untrusted,omitzero"`
	Private   bool `json:"private,omitzero"`
}

// ReadUntrusted reports whether the agent may have read untrusted content. With no host, the gate cannot know what
// else the agent reads.
func (c Context) ReadUntrusted() bool { return c.Untrusted || !c.Hosted }

const digestLength = 16

func digest(text string) string { return string(appendDigest(make([]byte, 0, digestLength), text)) }

func appendDigest(to []byte, text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.AppendEncode(to, sum[:digestLength/4*3])
}

// MemberJournal names a member's own journal. It starts the name of all else that is remembered for them.
func MemberJournal(subject string) string { return digest(subject) }

// A SessionID names one member's session.
type SessionID string

// SessionOf hashes both names.
func SessionOf(subject, session string) SessionID {
	return SessionID(appendDigest(appendDigest(make([]byte, 0, 2*digestLength), subject), session))
}

// MemberJournal names the journal of the session's member.
func (s SessionID) MemberJournal() string { return string(s[:digestLength]) }

// Journal names the journal of one of the session's conversations, and its [Transcript].
func (s SessionID) Journal(c Context) string { return string(s) + strconv.Itoa(c.Number) }
