// Package keys creates and revokes the keys of agents, hosts and people.
package keys

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// Keys are those in one engine's store.
type Keys struct{ engine *engine.Engine }

// Of returns an engine's keys. They keep no state.
func Of(e *engine.Engine) Keys { return Keys{e} }

// Operator authenticates a person by their key. An agent's or a host's key is refused.
func (k Keys) Operator(ctx context.Context, secret string) (engine.Operator, error) {
	key, err := k.engine.CheckKey(ctx, engine.Credentials{Key: secret}, identity.Viewer)
	return engine.Operator{Name: key.Name, Roles: key.Roles, Member: key.Member, Key: key.ID}, err
}

// A Request describes a new key.
type Request struct {
	Name   string          `json:"name"`
	Roles  []identity.Role `json:"roles"`
	Member string          `json:"member,omitzero"`
	// ActsAs is a member that the policy lists, as ISSUER/MEMBER. The key stands for them, and takes no token.
	ActsAs string `json:"acts_as,omitzero"`
	// Tools and Models narrow an agent's key. Left out, it reaches all of that kind.
	Tools  []string `json:"tools,omitzero"`
	Models []string `json:"models,omitzero"`
	// Client is an OAuth client, as ISSUER/CLIENT_ID. Its tokens stand for the key, which then has no secret.
	Client string `json:"client,omitzero"`
	// ExpiresIn is a duration such as "24h", or "never". The default is 90 days.
	ExpiresIn string `json:"expires_in,omitzero"`
}

// A NewKey is the only place where a key's secret ever appears.
type NewKey struct {
	identity.Key
	Secret string `json:"secret,omitzero"`
}

// Create makes a key for an agent runtime, a host or a person.
func (k Keys) Create(ctx context.Context, who engine.Operator, request Request) (NewKey, error) {
	return engine.Act(ctx, k.engine, who, identity.Admin, func(tx *engine.Tx) (NewKey, error) {
		if err := identity.CheckRoles(request.Roles); err != nil {
			return NewKey{}, engine.Refuse(engine.ErrInvalid, "%v", err)
		}
		name := strings.Join(strings.Fields(request.Name), " ")
		if name == "" || len(name) > engine.MaxLabel || engine.HasControl(name) {
			return NewKey{}, engine.Refuse(engine.ErrInvalid,
				"a key needs the name of its runtime or person, in at most %d bytes",
				engine.MaxLabel)
		}
		secret := identity.NewSecret()
		presented := identity.Present(secret)
		key := identity.Key{
			ID:      presented.ID,
			Hash:    presented.Hash,
			Name:    name,
			Roles:   request.Roles,
			Member:  request.Member,
			Created: tx.Now,
		}
		if err := request.expire(&key); err != nil {
			return NewKey{}, err
		}
		if err := cmp.Or(request.narrow(tx.Tx, &key), request.actAs(tx.Tx, &key)); err != nil {
			return NewKey{}, err
		}
		if key.Client != "" {
			key.Hash, secret = "", "" // so that no secret matches it
		}
		tx.Keys.Put(key.ID, key)
		described := strings.TrimSpace(name + ": " + identity.JoinRoles(key.Roles) + " " + key.Scope())
		who.Record(tx.Tx, audit.KeyCreated, engine.Target{ID: key.ID, Reason: described}, decide.Caller{})
		key.Hash = ""
		return NewKey{key, secret}, nil
	})
}

// Revoke stops a key for good, and denies the intents that it left in the queue.
func (k Keys) Revoke(ctx context.Context, who engine.Operator, target engine.Target) (identity.Key, error) {
	return engine.Act(ctx, k.engine, who, identity.Operator, func(tx *engine.Tx) (identity.Key, error) {
		key, err := findKey(tx.Tx, target.ID)
		if err != nil {
			return key, err
		}
		if key.Revoked.IsZero() {
			key.Revoked = tx.Now
			tx.Keys.Put(key.ID, key)
			who.Record(tx.Tx, audit.KeyRevoked, engine.Target{ID: key.ID, Reason: target.Reason}, decide.Caller{})
		}
		if identity.Grants(key.Roles, identity.Agent) {
			denyWaiting(tx, key, who)
		}
		key.Hash = ""
		return key, nil
	})
}

func denyWaiting(tx *engine.Tx, key identity.Key, who engine.Operator) {
	for _, in := range tx.OpenIntents(gate.Pending, math.MaxInt32) {
		if in.Key == key.ID {
			in.Rule = policy.RuleCredentials
			tx.Dismiss(in, gate.Unauthenticated, who, "the key of "+key.Name+" was revoked")
		}
	}
}

// findKey takes an ID, or a leaked secret, which names its key too.
func findKey(tx *store.Tx, name string) (identity.Key, error) {
	for _, id := range []string{identity.Present(name + "_").ID, name} {
		if engine.IsLabel(id) && tx.Keys.Has(id) {
			key, _ := tx.Keys.Get(id)
			return key, nil
		}
	}
	return identity.Key{}, engine.Refuse(engine.ErrNotFound,
		"there is no such key; `interlock keys list` shows their IDs")
}
