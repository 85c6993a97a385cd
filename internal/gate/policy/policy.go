// Package policy reads the gate's policy file and compiles its contracts. A
// loaded [Policy] is complete, checked and never changed.
//
// The doc tags are the descriptions in the published JSON Schema.
package policy

import (
	"time"

	"cel.dev/cel-go/cel"
)

// Version is the policy format that this build reads.
const Version = 1

// A Policy is the whole file.
type Policy struct {
	// The format's version: 1.
	Version int `yaml:"version" required:""`
	// Identity providers, by a name that scopes their members. Renaming one gives its members fresh budgets.
	Issuers map[string]*Issuer `yaml:"issuers"`
	// The systems that hold the business credentials.
	Backends map[string]*Backend `yaml:"backends"`
	// Model endpoints that agents reach at /models/NAME/, under their gateway key.
	Models map[string]*Model `yaml:"models"`
	// How the gate describes itself to MCP clients.
	MCP MCPFront `yaml:"mcp"`
	// A contract for each tool. Any other tool is denied.
	Tools map[string]*Tool `yaml:"tools"`
	// Limits whose breach trips the breaker of their scope and raises an alert.
	Budgets map[string]*Budget `yaml:"budgets"`
	// The queue of intents that wait for people.
	Approvals Approvals `yaml:"approvals"`
	// The memory behind from, confirm and session.
	Flow Flow `yaml:"flow"`
	// How members are asked.
	Confirmations Confirmations `yaml:"confirmations"`
	// How many high-risk denials trip a session's breaker.
	Denials Denials `yaml:"high_risk_denials"`
	// Where alerts go, besides the log.
	Alerts Alerts `yaml:"alerts"`
	// The host application's webhook for intents that settle later.
	Notify *Webhook `yaml:"notify"`
	// Where people reach the console, and how they sign in.
	Console Console `yaml:"console"`
	// How long records are kept. By default, for ever.
	Retention Retention `yaml:"retention"`
	// Rules that only record what they would have denied or held, and let it through: all, tools.NAME, or a rule's
	// path.
	Observe []string `yaml:"observe"`

	Hash string `yaml:"-"` // SHA-256 of the file
}

// An Issuer is an OpenID Connect provider, or a list of members that keys stand for.
type Issuer struct {
	// The token's iss, exactly.
	URL string `yaml:"url"`
	// A value that the token's aud must hold.
	Audience string `yaml:"audience"`
	// The OAuth clients whose tokens are accepted. It can stand in for audience, where tokens have no aud.
	Clients []string `yaml:"clients"`
	// The keys' address, for a provider with no discovery document.
	JWKSURL string `yaml:"jwks_url"`
	// Accepted signature algorithms. Default: RS256, ES256, EdDSA.
	Algorithms []string `yaml:"algorithms"`
	// Lets members sign in to the confirmation page. Register URL/confirm/callback with the provider.
	SignIn *MemberSignIn `yaml:"sign_in"`
	// Which claim gives what: a claim's exact name, or a dotted path.
	Claims Claims `yaml:"claims"`
	// In place of a provider: members that have no token, and act through a key made with --acts-as.
	Members map[string]Member `yaml:"members"`
}

// A Member is what a token would say of someone whom a key stands for.
type Member struct {
	Roles []string `yaml:"roles"`
	// By the name that bind and caller.claims use.
	Claims map[string]string `yaml:"claims"`
}

// Claims maps a token onto a caller.
type Claims struct {
	// Default: sub.
	Member string `yaml:"member"`
	// Default: sid. A member's tokens that lack it share one session.
	Session string `yaml:"session"`
	// A list, or words separated by spaces. Default: roles.
	Roles string `yaml:"roles"`
	// The OAuth client that the token was issued to. Default: client_id, or else azp.
	Client string `yaml:"client"`
	// More claims, by the name that bind and caller.claims use.
	Extra map[string]string `yaml:"extra"`
}

// A Backend carries out calls. Exactly one kind is set.
type Backend struct {
	// Signed calls, answered with receipts.
	Webhook *Webhook `yaml:"webhook"`
	// An MCP server, whose tools are the actions.
	MCP *MCPServer `yaml:"mcp"`
	// A JSON API that knows nothing of Interlock.
	API *API `yaml:"api"`
	// Nothing is sent. The caller polls, and acts once the intent is executed.
	Caller bool `yaml:"caller"`
	// After this the outcome is unknown. Default: 15s.
	Timeout time.Duration `yaml:"timeout"`
	// It acts once for each call ID, so a call with an unknown outcome may be sent again.
	Idempotent bool `yaml:"idempotent"`
	// It answers calls of type status.
	StatusLookup bool `yaml:"status_lookup"`
}

// A Webhook is an address that gets requests signed to Standard Webhooks.
type Webhook struct {
	URL string `yaml:"url" required:""`
	// whsec_ and 24 to 64 bytes in base64.
	Secret Secret `yaml:"secret" required:""`
	// Allow http beyond loopback, where the network itself is trusted.
	AllowHTTP bool `yaml:"allow_http"`
}

// Permission is how far an agent may go with a tool.
type Permission string

// The permissions.
const (
	Read    Permission = "read"    // changes nothing
	Execute Permission = "execute" // automatic within its limits
	Propose Permission = "propose" // needs approval, except below the lowest tier
)

// A Tool is one contract.
type Tool struct {
	// Shown to agents.
	Description string     `yaml:"description"`
	Permission  Permission `yaml:"permission" enum:"read,execute,propose" required:""`
	// A member tool, the default, needs a binding. A shared tool touches no member's data.
	Scope string `yaml:"scope" enum:"member,shared"`
	// The caller needs one of these. Default: any member.
	Roles   []string `yaml:"roles"`
	Backend string   `yaml:"backend" required:""`
	// The backend's name for it. Default: the tool's name.
	Action string            `yaml:"action"`
	Args   map[string]*Field `yaml:"args"`
	// One reason for all of the tool's free text.
	UnsafeFreeText string `yaml:"unsafe_free_text"`
	// The argument that caps, sums and tiers measure.
	Amount *Amount `yaml:"amount"`
	// Look-ups for conditions. A failed one denies.
	Facts      map[string]*Fact `yaml:"facts"`
	Conditions []*Condition     `yaml:"conditions"`
	// Rate limits and caps. A breach only denies.
	Limits map[string]*Limit `yaml:"limits"`
	// For propose: approvers by amount. With no tiers, every call needs one.
	Tiers []Tier `yaml:"approval"`
	// Default: optional. Without a key, an identical write is a retry.
	IdempotencyKey string `yaml:"idempotency_key" enum:"optional,required"`
	// What its calls take turns on. Default: the member, if it has facts.
	Lock *Lock `yaml:"lock"`
	// The backend action that undoes it.
	Reversal string `yaml:"reversal"`
	// Why it cannot be undone.
	Irreversible string `yaml:"irreversible"`
	// The result's fields that the agent gets. A dotted path reaches into objects and lists.
	Returns []string `yaml:"returns"`
	// Returned fields, as dotted paths, that get a provenance ID of their own, one for each item of a list.
	Documents []string `yaml:"documents"`
	// Returned fields that no outsider can write. A step of * is any key. All others are untrusted.
	Trusted []string `yaml:"trusted"`
	// Returned fields that make session.read_private true.
	Private []string `yaml:"private"`
	// What a member is told its results are, as in: a product review.
	ShownAs string `yaml:"shown_as"`
	// Arguments that the gate fills in, as CEL over facts, caller and args. The agent never sees them.
	Set map[string]string `yaml:"set"`
	// When a call waits for the member.
	Confirm *Confirm `yaml:"confirm"`
	// When the backend refuses, the agent gets its reason, as the result's field reason.
	ReturnsReason bool `yaml:"returns_reason"`
	// A breaker that a budget tripped does not stop it. Any other still does.
	StaysOpen bool `yaml:"stays_open"`

	Name                       string    `yaml:"-"`
	Input                      *Field    `yaml:"-"` // Args as one object
	Budgets                    []*Budget `yaml:"-"` // those that cover it, narrowest scope first
	Caps                       []*Limit  `yaml:"-"` // Limits, by name
	Guards                     []*Guard  `yaml:"-"` // its from rules
	returns                    fieldTree
	labelled                   *label
	settings                   map[string]setting
	usesSession, flowUsesFacts bool
	observe                    []string // the policy's
	sent                       []string // the variables that its requests use and a call does not carry
}

// A Fact is a look-up in a trusted backend, which gets the call's arguments.
type Fact struct {
	// Default: the tool's.
	Backend string `yaml:"backend"`
	Action  string `yaml:"action" required:""`
	// The fields of the answer that conditions use.
	Fields map[string]*Field `yaml:"fields" required:""`

	shape *Field
}

// A Condition must be true for a call to go on.
type Condition struct {
	// For the audit log.
	Name string `yaml:"name" required:""`
	// CEL over args, caller, facts, now and session.
	Expr string `yaml:"expr" required:""`
	// It ties the call to the caller, so its failure is high-risk.
	Binding bool `yaml:"binding"`
	// What the agent is told when it is false.
	Message string `yaml:"message"`

	program cel.Program
}

// Per is the scope that a limit counts in.
type Per string

// The scopes, narrowest first.
const (
	PerSession Per = "session"
	PerMember  Per = "member"
	PerTool    Per = "tool"
	PerGlobal  Per = "global"
)

// A Limit bounds the calls, or the sum of their amounts, in a sliding window.
type Limit struct {
	Per    Per           `yaml:"per" enum:"session,member,tool,global" required:""`
	Window time.Duration `yaml:"window" required:""`
	// The most calls.
	Count *int64 `yaml:"count"`
	// The largest total amount.
	WrittenSum Numeral `yaml:"sum"`

	Sum *int64 `yaml:"-"` // in minor units

	// Rule is its path in the file. Usage is kept under it, across reloads.
	Rule string `yaml:"-"`
}

// A Budget is a limit over one or more tools that is also a circuit condition.
type Budget struct {
	Limit `yaml:",inline"`
	Tools []string `yaml:"tools" required:""`
	// Leave out calls that people approved.
	AutomaticOnly bool `yaml:"automatic_only"`
	// The percentage of use that raises a warning. Default: 80.
	WarnAt int64 `yaml:"warn_at"`
	// What a call beyond it does: trip the breaker, the default, or wait for an approver.
	Overflow Overflow `yaml:"overflow" enum:"trip,approve"`
}

// Overflow is what becomes of a call that a budget has no room for.
type Overflow string

// The choices.
const (
	OverflowTrips Overflow = "trip"
	OverflowWaits Overflow = "approve"
)

// Shared reports whether all members draw on the one budget.
func (b *Budget) Shared() bool { return b.Per == PerTool || b.Per == PerGlobal }

// A Tier is how many people must approve amounts above a threshold.
type Tier struct {
	// Leave it out to cover every call.
	WrittenAbove Numeral `yaml:"above"`
	// CEL over args, caller, facts, now and session. The tier applies unless it is false.
	When      string `yaml:"when"`
	Approvers int    `yaml:"approvers" required:""`

	Above *int64      `yaml:"-"` // in minor units
	Test  *Expression `yaml:"-"`
}

// Approvals bounds the queue.
type Approvals struct {
	// Default: 24h.
	ExpireAfter time.Duration `yaml:"expire_after"`
	// For each member. Default: 10.
	MaxPending int `yaml:"max_pending"`
}

// Denials is the rate of high-risk denials that trips a session's breaker.
type Denials struct {
	// Default: 10.
	Count int64 `yaml:"count"`
	// Default: 10m.
	Window time.Duration `yaml:"window"`
	// A denial that may be an honest mistake is a warning, and critical from a member's nth in the window. Default: 3.
	PageAfter int64 `yaml:"page_after"`
}

// Alerts says where alerts go.
type Alerts struct {
	// The first alert of a kind goes at once, and repeats go together this often. Default: 30s.
	GroupInterval time.Duration    `yaml:"group_interval"`
	Sinks         map[string]*Sink `yaml:"sinks"`
}

// Retention is how long records are kept. Zero is for ever.
type Retention struct {
	// After this, personal data and settled intents, with their idempotency keys, are erased.
	PersonalData time.Duration `yaml:"personal_data"`
	// After this, audit entries are deleted, behind a signed new start.
	Entries time.Duration `yaml:"entries"`
}
