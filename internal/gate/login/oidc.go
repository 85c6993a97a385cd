package login

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

var errNoProvider = engine.Refuse(engine.ErrNotFound, "the policy has no console.oidc")

// StartOIDC returns the identity provider's page for an attempt, which is a random secret.
func (s Sessions) StartOIDC(ctx context.Context, attempt string) (string, error) {
	signIn := s.engine.Loader().Current().ConsoleSignIn
	if signIn == nil {
		return "", errNoProvider
	}
	address, err := signIn.Start(ctx, attempt)
	if err != nil {
		s.engine.Log().Error("the console's identity provider cannot be reached", "error", err)
		return "", engine.Refuse(engine.ErrConflict, "the identity provider cannot be reached; the gate's log says why")
	}
	return address, nil
}

// FinishOIDC takes the provider's answer, and returns the secret of a new session.
func (s Sessions) FinishOIDC(ctx context.Context, attempt, state, code string) (string, error) {
	signIn := s.engine.Loader().Current().ConsoleSignIn
	if signIn == nil {
		return "", errNoProvider
	}
	person, err := signIn.Finish(ctx, attempt, state, code)
	if err != nil {
		return "", engine.Refuse(engine.ErrForbidden, "the sign-in was refused: %v", err)
	}
	return store.Write(ctx, s.engine.Store(), func(tx *store.Tx) (string, error) {
		provider, secret := signIn.Issuer(), rand.Text()
		id := "oidc:" + engine.HashOf(provider, person.Subject)
		key, known := tx.Keys.Get(id)
		if !key.Revoked.IsZero() {
			return "", engine.Refuse(engine.ErrForbidden, "an operator has cut off %s", person.Name)
		}
		if !known {
			key = identity.Key{ID: id, Provider: provider, Created: tx.Now}
		}
		key.Name, key.Member, key.SignedIn = person.Name, person.Member, tx.Now
		key.Roles = signIn.Roles(provider, person.Groups)
		tx.Keys.Put(id, key)
		return secret, s.startSession(tx, secret, store.Login{
			Name: person.Name, Member: person.Member, Key: id,
			Provider: provider, Groups: person.Groups, Expires: tx.Now.Add(SessionLifetime),
		}, provider)
	})
}

// Readmit lets a person whose key was revoked sign in through the provider again.
// Their earlier sessions and approvals stay void.
func (s Sessions) Readmit(ctx context.Context, who engine.Operator, target engine.Target) (identity.Key, error) {
	if err := who.Needs(identity.Operator); err != nil {
		return identity.Key{}, err
	}
	return store.Write(ctx, s.engine.Store(), func(tx *store.Tx) (key identity.Key, _ error) {
		if engine.IsLabel(target.ID) {
			key, _ = tx.Keys.Get(target.ID)
		}
		if key.Provider == "" || key.Revoked.IsZero() {
			return key, engine.Refuse(engine.ErrNotFound, "that is no person who has been cut off")
		}
		key.Revoked, key.Readmitted = time.Time{}, tx.Now
		tx.Keys.Put(key.ID, key)
		who.Record(tx, audit.Readmitted, target, decide.Caller{})
		return key, nil
	})
}
