package engine

import (
	"context"
	"errors"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// errKeyTakesNoToken keeps a key that stands for one member from acting for any other.
var errKeyTakesNoToken = errors.New("the key stands for one member, so it takes no token")

// identify finds the member behind a request: the token's, or with no token the
// one that the key stands for. Whether the key is still usable is left to the caller.
func (e *Engine) identify(ctx context.Context, l *loaded, credentials Credentials) (decide.Caller, error) {
	if credentials.Token != "" || credentials.Key == "" || !l.Verifier.ListsMembers() {
		return l.Verifier.Verify(ctx, credentials.Token)
	}
	return view(ctx, e, func(tx *store.Tx) (decide.Caller, error) {
		key, genuine := keyringOf(credentials.Key, decide.Caller{}).find(tx)
		if !genuine || key.ActsAs == "" {
			return decide.Caller{}, errors.New("there is no bearer token, and the key stands for no member")
		}
		return l.Verifier.Member(key)
	})
}

// mayActFor says why a key cannot be used with this caller, or returns nil.
func mayActFor(key identity.Key, caller decide.Caller) error {
	if key.ActsAs != "" && key.ActsAs != caller.Subject() {
		return errKeyTakesNoToken
	}
	return nil
}

// stillTrusts reports whether the credentials on record may still cause an effect.
func (l *loaded) stillTrusts(tx *store.Tx, in *store.Intent) bool {
	return !revoked(tx, in.Key) && l.Verifier.Knows(in.Caller)
}

func revoked(tx *store.Tx, keyID string) bool {
	key, _ := tx.Keys.Get(keyID)
	return !key.Revoked.IsZero()
}

// Authenticate checks both credentials, for calls other than [Engine.Submit].
func (e *Engine) Authenticate(
	ctx context.Context, credentials Credentials, role identity.Role,
) (decide.Caller, identity.Key, error) {
	caller, err := e.identify(ctx, e.current(), credentials)
	if err != nil {
		return decide.Caller{}, identity.Key{}, ErrUnauthenticated
	}
	key, err := e.usableKey(ctx, keyringOf(credentials.Key, caller), role)
	if err == nil && mayActFor(key, caller) != nil {
		err = ErrUnauthenticated
	}
	return caller, key, err
}

// CheckKey is [Engine.Authenticate] for a call that needs no member. It returns the key, if that can act in the role
// right now. A token counts only where its OAuth client stands for the key.
func (e *Engine) CheckKey(ctx context.Context, credentials Credentials, role identity.Role) (identity.Key, error) {
	var caller decide.Caller
	if credentials.Key == "" {
		caller, _ = e.current().Verifier.Verify(ctx, credentials.Token) // a bad token names no client
	}
	return e.usableKey(ctx, keyringOf(credentials.Key, caller), role)
}
