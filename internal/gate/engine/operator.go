package engine

import (
	"slices"
	"strings"
	"unicode"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/gate/store"
)

// An Operator is a person whom a front has authenticated. Every operator's
// action is a method of the form (ctx, Operator, request) (reply, error), which
// checks the role and writes the audit entry itself.
type Operator struct {
	Name   string
	Roles  []identity.Role
	Member string // their own member ID, if they are also a customer
	Key    string // the ID of the key that they used, if any
}

// Needs refuses an operator who lacks a role.
func (o Operator) Needs(role identity.Role) error {
	if o.Name == "" || !identity.Grants(o.Roles, role) {
		return Refuse(ErrForbidden, "this takes the role %s", role)
	}
	return nil
}

// A Target names what an operator acts on, and why.
type Target struct {
	ID     string `json:"id"`
	Reason string `json:"reason,omitzero"`
}

// A Page asks for a list in order of ID.
type Page struct {
	After string `json:"after,omitzero"`
	Limit int    `json:"limit,omitzero"`
}

// A Queue asks for the intents that wait: for approvers (pending), or for an outcome (unknown).
type Queue struct {
	Status gate.Status `json:"status"`
}

// MaxPage is the default and the largest number of items in a reply.
const MaxPage = 1000

// PageSize is the number of items in a reply to a request for limit.
func PageSize(limit int) int {
	if limit <= 0 || limit > MaxPage {
		return MaxPage
	}
	return limit
}

// Record logs an action. One about a member carries their name, so that erasure finds it.
func (o Operator) Record(tx *store.Tx, kind audit.Kind, target Target, about decide.Caller) {
	tx.Append(o.entry(kind, target, about))
}

func (o Operator) entry(kind audit.Kind, target Target, about decide.Caller) audit.Entry {
	return audit.Entry{
		Event:    audit.Event{Kind: kind, Operator: o.Name, Key: o.Key},
		Personal: audit.Personal{Caller: about, Target: target.ID, Detail: clip(target.Reason, MaxDetail)},
	}
}

func (o Operator) flag(tx *store.Tx, target Target) store.Flag {
	return store.Flag{ID: target.ID, Since: tx.Now, By: o.Name, Reason: clip(target.Reason, MaxDetail)}
}

// FindIntent returns an intent, or a refusal.
func FindIntent(tx *store.Tx, id string) (*store.Intent, error) {
	if IsLabel(id) {
		if in := tx.Intent(id); in != nil {
			return in, nil
		}
	}
	return nil, Refuse(ErrNoIntent, "there is no intent %.80q", id)
}

// FindMember reads "issuer/member", or a bare member when the policy has one issuer.
func FindMember(tx *store.Tx, name string) (decide.Caller, error) {
	mark, _ := tx.Marks.Get(loader.MarkIssuers)
	issuers := strings.Fields(mark)
	issuer, member, scoped := strings.Cut(name, "/")
	switch {
	case name == "" || HasControl(name):
		return decide.Caller{}, Refuse(ErrInvalid, "a member is needed")
	case scoped && slices.Contains(issuers, issuer):
		return decide.Caller{Issuer: issuer, Member: member}, nil
		// of an issuer that has since been removed
	case scoped && len(tx.Records(store.Filter{Member: name, Limit: 1})) > 0:
		return decide.Caller{Issuer: issuer, Member: member}, nil
	case len(issuers) == 1:
		return decide.Caller{Issuer: issuers[0], Member: name}, nil
	}
	return decide.Caller{}, Refuse(ErrInvalid, "write the member as ISSUER/MEMBER; the issuers are: %s",
		strings.Join(issuers, ", "))
}

// HasControl reports whether text has a control character, such as a line break.
func HasControl(text string) bool { return strings.ContainsFunc(text, unicode.IsControl) }
