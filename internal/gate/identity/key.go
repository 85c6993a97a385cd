package identity

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Role is what a key, or a person, may do.
type Role string

// Agent and Host are for programs, and stand alone. The others are for people.
const (
	Agent    Role = "agent"    // send intents
	Host     Role = "host"     // register messages and documents
	Viewer   Role = "viewer"   // read the record; every role below includes it
	Approver Role = "approver" // approve and reject
	Operator Role = "operator" // stop, reset, revoke, reverse, settle, quarantine, erase, reload
	Admin    Role = "admin"    // create keys
)

// Grants reports whether these roles include the one that is needed.
func Grants(roles []Role, needed Role) bool {
	return slices.ContainsFunc(roles, func(role Role) bool {
		return role == needed || needed == Viewer && (role == Approver || role == Operator || role == Admin)
	})
}

// CheckRoles refuses unknown roles, and any mix that would let a program act as something else.
func CheckRoles(roles []Role) error {
	for _, role := range roles {
		program := role == Agent || role == Host
		if !program && !Grants([]Role{role}, Viewer) {
			return fmt.Errorf("%q is not a role; the roles are agent, host, viewer, approver, operator and admin", role)
		}
		if program && len(roles) > 1 {
			return fmt.Errorf("a key with the role %s can have no other", role)
		}
	}
	if len(roles) == 0 {
		return errors.New("a key needs a role")
	}
	return nil
}

// A Key is the stored side of a credential. It does not hold the secret.
type Key struct {
	ID    string `json:"id"`
	Name  string `json:"name"` // of the runtime or the person
	Roles []Role `json:"roles"`
	// Member is the person's own member ID, so that they cannot approve their own intents.
	Member string `json:"member,omitzero"`
	// ActsAs is the one member, as ISSUER/MEMBER, that the key stands for. It then takes no token.
	ActsAs string `json:"acts_as,omitzero"`
	// Tools and Models, when set, are all that an agent's key reaches.
	Tools  []string `json:"tools,omitzero"`
	Models []string `json:"models,omitzero"`
	// Client is the OAuth client, as ISSUER/CLIENT_ID, whose tokens stand in for a secret.
	Client  string    `json:"client,omitzero"`
	Hash    string    `json:"hash,omitzero"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
	Revoked time.Time `json:"revoked,omitzero"`
	// Provider is set for a person who signs in through one. Their key has no secret, and their latest roles.
	Provider string    `json:"provider,omitzero"`
	SignedIn time.Time `json:"signed_in,omitzero"`
	// Readmitted is when such a person was let back in. What they began before then stays void.
	Readmitted time.Time `json:"readmitted,omitzero"`
}

// Voids reports whether a revocation has ended what the key's holder began at that time.
func (k Key) Voids(at time.Time) bool { return !k.Revoked.IsZero() || at.Before(k.Readmitted) }

// NewSecret returns a secret of 130 random bits, behind its key's ID.
func NewSecret() string { return "ilk_" + strings.ToLower(rand.Text()[:10]+"_"+rand.Text()) }

// Presented is a secret in the form that is compared.
type Presented struct{ ID, Hash string }

// Present prepares a secret for comparison. A fast hash is enough, since secrets are random.
func Present(secret string) Presented {
	const idLength = len("ilk_") + 10
	sum := sha256.Sum256([]byte(secret))
	presented := Presented{Hash: hex.EncodeToString(sum[:])}
	if len(secret) > idLength && strings.HasPrefix(secret, "ilk_") &&
		strings.Trim(secret[4:idLength], "abcdefghijklmnopqrstuvwxyz234567") == "" {
		presented.ID = secret[:idLength]
	}
	return presented
}

// Matches reports whether the secret is this key's.
func (k Key) Matches(secret Presented) bool {
	return subtle.ConstantTimeCompare([]byte(k.Hash), []byte(secret.Hash)) == 1
}

// Reaches reports whether the key's scope includes a tool.
func (k Key) Reaches(tool string) bool { return k.Tools == nil || slices.Contains(k.Tools, tool) }

// ReachesModel reports whether the key's scope includes a model endpoint.
func (k Key) ReachesModel(name string) bool {
	return k.Models == nil || slices.Contains(k.Models, name)
}

// Scope describes the key's tools, models, OAuth client and member for people. It is empty for a plain key.
func (k Key) Scope() string {
	var parts []string
	if k.Tools != nil {
		parts = append(parts, "tools="+strings.Join(k.Tools, ","))
	}
	if k.Models != nil {
		parts = append(parts, "models="+strings.Join(k.Models, ","))
	}
	if k.Client != "" {
		parts = append(parts, "oauth-client="+k.Client)
	}
	if k.ActsAs != "" {
		parts = append(parts, "acts-as="+k.ActsAs)
	}
	return strings.Join(parts, " ")
}

// Usable says why the key cannot act in a role, or returns nil.
func (k Key) Usable(role Role, now time.Time) error {
	switch {
	case !k.Revoked.IsZero():
		return errors.New("the key is revoked")
	case !k.Expires.IsZero() && !now.Before(k.Expires):
		return errors.New("the key has expired")
	case !Grants(k.Roles, role):
		return fmt.Errorf("the key lacks the role %s", role)
	}
	return nil
}

// JoinRoles lists roles for people.
func JoinRoles(roles []Role) string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	return strings.Join(names, ",")
}
