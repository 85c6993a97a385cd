// Package scenario reads, plays and reports tests of a policy. A scenario runs
// on the real engine, with a scratch store, a scripted backend and a clock that
// only the scenario moves. It contacts nothing and reads no secret.
package scenario

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/yamlfile"
)

// Version is the scenario format that this build reads.
const Version = 1

// DefaultStart is when a scenario begins unless it says otherwise: noon on a Wednesday.
var DefaultStart = time.Date(2030, time.January, 9, 12, 0, 0, 0, time.UTC)

// A File is one suite.
type File struct {
	Version    int                 `yaml:"version"`
	Identities map[string]Identity `yaml:"identities,omitempty"`
	Scenarios  []Scenario          `yaml:"scenarios,omitempty"`
	Shell      []ShellCase         `yaml:"shell,omitempty"`
	Scripts    []ScriptCase        `yaml:"script_steps,omitempty"`
	// Accepted gives the reason why each of these derived attacks may succeed.
	Accepted map[string]string `yaml:"accepted_risks,omitempty"`

	Path string `yaml:"-"`
	at   yamlfile.Place
}

// An Identity is what an end user's token says.
type Identity struct {
	Member  string            `yaml:"member"`
	Issuer  string            `yaml:"issuer,omitempty"` // default: the policy's only one
	Session string            `yaml:"session,omitempty"`
	Roles   []string          `yaml:"roles,omitempty,flow"`
	Claims  map[string]string `yaml:"claims,omitempty,flow"`
}

// A Scenario is steps, played in order on a gate that has seen nothing else.
type Scenario struct {
	Name  string    `yaml:"name"`
	Start time.Time `yaml:"start,omitempty"`
	Steps []Step    `yaml:"steps"`

	// For derived scenarios: what a failure means, whether it only warns, and why there are no steps.
	Meaning  string `yaml:"-"`
	Advisory bool   `yaml:"-"`
	Skip     string `yaml:"-"`
	// Vital makes a skip a failure, since it leaves a write untried.
	Vital bool `yaml:"-"`
}

// A Step is one action, and what must come of it.
type Step struct {
	Note string `yaml:"note,omitempty"`

	// An intent: a tool with arguments, or the exact body of a request.
	As      string `yaml:"as,omitempty"`
	Session string `yaml:"session,omitempty"`
	Call    string `yaml:"call,omitempty"`
	Args    JSON   `yaml:"args,omitempty"`
	Raw     string `yaml:"raw,omitempty"`
	Key     string `yaml:"key,omitempty"` // default: a fresh one
	Keyless bool   `yaml:"keyless,omitempty"`
	Agent   string `yaml:"agent,omitempty"` // names the gateway key
	ID      string `yaml:"id,omitempty"`
	Repeat  int    `yaml:"repeat,omitempty"`
	// Agrees has the member confirm, if they are asked. A scenario with such a step may ask any number of times.
	Agrees bool `yaml:"member_agrees,omitempty"`

	// What the host registers: the member's message, documents by their source, or a fresh conversation.
	Say   string            `yaml:"say,omitempty"`
	Show  map[string]string `yaml:"show,omitempty"`
	Fresh bool              `yaml:"fresh,omitempty"`

	// These take the ID of an earlier intent.
	Confirm    string `yaml:"confirm,omitempty"`
	Decline    string `yaml:"decline,omitempty"`
	Approve    string `yaml:"approve,omitempty"`
	Reject     string `yaml:"reject,omitempty"`
	By         string `yaml:"by,omitempty"`
	Poll       string `yaml:"poll,omitempty"`
	Reverse    string `yaml:"reverse,omitempty"`
	Settle     string `yaml:"settle,omitempty"`
	Quarantine string `yaml:"quarantine,omitempty"`

	Wait   time.Duration `yaml:"wait,omitempty"`
	Trip   string        `yaml:"trip,omitempty"`
	Reset  string        `yaml:"reset,omitempty"`
	Revoke string        `yaml:"revoke,omitempty"` // an agent
	Hold   string        `yaml:"hold,omitempty"`   // an identity, whose agent read something that is now quarantined
	Clear  string        `yaml:"clear,omitempty"`

	// How backends answer during this step.
	Facts   map[string]JSON `yaml:"facts,omitempty"`
	Backend Answer          `yaml:"backend,omitempty"`
	Result  JSON            `yaml:"result,omitempty"`

	Expectation `yaml:",inline"`
}

// Answer is how a backend treats a call. The zero Answer executes it.
type Answer string

// The answers.
const (
	Executes    Answer = "executes"
	Refuses     Answer = "refuses"
	Unreachable Answer = "unreachable"
	TimesOut    Answer = "times_out"
)

// DefaultAgent names the gateway key of a step that names none.
const DefaultAgent = "agent"

// IdentityFor returns the name of the caller's identity, which it adds if need be. The session is left to the step.
func (f *File) IdentityFor(caller decide.Caller) string {
	if f.Identities == nil {
		f.Identities = map[string]Identity{}
	}
	for name, n := caller.Member, 2; ; name, n = fmt.Sprintf("%s-%d", caller.Member, n), n+1 {
		known, taken := f.Identities[name]
		if !taken {
			f.Identities[name] = Identity{
				Member: caller.Member, Issuer: caller.Issuer, Roles: caller.Roles, Claims: caller.Claims,
			}
			return name
		}
		if known.Member == caller.Member && known.Issuer == caller.Issuer && slices.Equal(known.Roles, caller.Roles) &&
			maps.Equal(known.Claims, caller.Claims) {
			return name
		}
	}
}

// YAML writes the file as [Load] reads it.
func (f *File) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(f)
	return out.Bytes(), err
}
