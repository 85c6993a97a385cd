package engine

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/gate"
)

// The limits on an intent.
const (
	MaxIntentBytes = 256 << 10
	maxDepth       = 32
	MaxLabel       = 200
)

// A Proposal is an intent as a front received it.
type Proposal struct {
	gate.Intent
	// Keyless says that the front's protocol has no idempotency key, so no contract can demand one.
	Keyless bool
	// Resends says that its client learns how a question to the member ended by sending the call again.
	Resends bool
	// Traceparent is the caller's W3C trace context. It only places a span.
	Traceparent string

	body     []byte
	fault    string
	tooLarge bool
}

// ParseProposal reads an intent's JSON strictly. A malformed one is still a
// proposal: submitting it records the denial.
func ParseProposal(body []byte) Proposal {
	p := Proposal{body: body}
	p.tooLarge = len(body) > MaxIntentBytes || tooDeep(body)
	if p.tooLarge {
		p.fault = "an intent is at most 256 KiB and 32 levels deep"
	} else if json.Unmarshal(body, &p.Intent, json.RejectUnknownMembers(true)) != nil {
		p.Intent = salvage(body)
		p.fault = "an intent is one JSON object with tool, args, and optionally idempotency_key and correlation_id, " +
			"and no field repeated"
	}
	return p
}

// salvage finds the tool and the conversation of a malformed intent, only so
// that its denial alerts and shows in the right trace.
func salvage(body []byte) gate.Intent {
	var intent gate.Intent
	decoder := jsontext.NewDecoder(bytes.NewReader(body), jsontext.AllowDuplicateNames(true),
		jsontext.AllowInvalidUTF8(true))
	_ = json.UnmarshalDecode(decoder, &intent) // whatever it got to is enough
	return gate.Intent{Tool: intent.Tool, CorrelationID: intent.CorrelationID}
}

func tooDeep(body []byte) bool {
	if bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) <= maxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(body))
	for decoder.StackDepth() <= maxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false // the parser will say what is wrong
		}
	}
	return true
}

// check says what is wrong outside the arguments, or returns "".
func (p Proposal) check() string {
	switch {
	case len(p.Args) > MaxIntentBytes:
		return "args is over 256 KiB"
	case !IsLabel(p.IdempotencyKey), !IsLabel(p.CorrelationID):
		return "idempotency_key and correlation_id are at most 200 visible ASCII characters, with no spaces"
	}
	return ""
}

// IsLabel reports whether text can be an ID: it is short, and visible ASCII.
func IsLabel(text string) bool {
	return len(text) <= MaxLabel && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
