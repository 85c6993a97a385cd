// Package model is the shell guard's vocabulary: words, effects, places,
// verdicts, and the facts that it may ask of the machine.
package model

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is an answer about a command, ordered from strictest to laxest.
type Verdict uint8

// The zero Verdict denies, so a forgotten answer fails closed.
const (
	Deny Verdict = iota
	Ask
	Passthrough // no objection and no approval
	Allow
)

func (v Verdict) String() string { return [...]string{"deny", "ask", "passthrough", "allow"}[v] }

// MarshalText gives the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// Severity ranks asks.
type Severity uint8

// The severities, from least to most severe.
const (
	NoSeverity Severity = iota // not an ask
	Info                       // worth a look under the strict profile
	Risk                       // it does what it says, and that is costly
	Misparse                   // it will not run the way it reads
)

func (s Severity) String() string { return [...]string{"", "info", "risk", "misparse"}[s] }

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Profile says how much is asked and how much is approved.
type Profile uint8

// The profiles, from laxest to strictest. The zero Profile leaves the choice to the config.
const (
	Autopilot Profile = iota + 1
	Balanced
	Strict
)

var profileNames = [...]string{"", "autopilot", "balanced", "strict"}

func (p Profile) String() string { return profileNames[p] }

// MarshalText gives the profile's name.
func (p Profile) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a profile's name in any letter case.
func (p *Profile) UnmarshalText(text []byte) error {
	index := slices.Index(profileNames[:], strings.ToLower(strings.TrimSpace(string(text))))
	if index < 0 {
		return fmt.Errorf("unknown profile %q; the profiles are balanced, strict and autopilot", text)
	}
	*p = Profile(index)
	return nil
}

// Pos is a place in the text that was checked. Both numbers count from 1.
type Pos struct{ Line, Column int }

// Cause is the kind of ground that a finding stands on. Other packages go by it, and never by the wording.
type Cause uint8

// The causes.
const (
	Conduct       Cause = iota // what the command would do, or how it is written; the reason quotes it
	StoppedByRule              // a user's rule, which Finding.Rule holds
	Unreadable                 // the text is refused as it stands; the reason quotes none of it
	NotFollowed                // code that will run was not looked at, for its length or its syntax
	Failed                     // a broken config, an unreadable event or a fault in Interlock
)

// Rule is a user's rule, as a finding refers to it.
type Rule interface {
	// Explain names the rule, or gives its author's reason, with its file and line.
	Explain() string
}

// Finding is one validator's answer about one place in a command.
type Finding struct {
	Validator string
	Harm      Harm // narrows a finding about a Destroy effect
	Cause     Cause
	Rule      Rule // nil unless the cause is StoppedByRule
	Verdict   Verdict
	Severity  Severity
	Reason    string
	Does      string // what Reason says of Piece, wherever that stands; "" if it says something else
	Safer     Advice
	Pos       Pos
	Piece     *Piece // nil when it is about the text as a whole

	Hard      bool     // no rule, profile, pass or pause overrides it
	System    bool     // it comes from the administrator's rule, which no pause lifts
	Sensitive bool     // only an allow rule that names the exact command clears it
	AtRisk    []string // the files that would be lost
	Undoable  bool     // it goes away once the files at risk are saved

	Target, Entry string // for a protected target: its name, and the entry of the list that it fits
}

// Outranks reports whether f decides rather than other.
func (f *Finding) Outranks(other *Finding) bool {
	switch {
	case f.Verdict != other.Verdict:
		return f.Verdict < other.Verdict
	case f.Hard != other.Hard:
		return f.Hard
	}
	return f.Severity > other.Severity
}

// Advice is a safer way to the same end. A command in it stands between
// backquotes, and a test holds each such command against the guard.
type Advice string
