package engine

import (
	"context"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/store"
)

// MarkClient names the mark that holds the ID of an OAuth client's key.
func MarkClient(issuer, client string) string { return "client " + HashOf(issuer, client) }

// A keyring is what a request offers to name its agent runtime: a key's secret
// or, only when it sent none, the OAuth client that its verified token was issued to.
type keyring struct {
	secret identity.Presented
	client string // its mark
}

func keyringOf(secret string, verified decide.Caller) keyring {
	if secret == "" && verified.Client != "" {
		return keyring{client: MarkClient(verified.Issuer, verified.Client)}
	}
	return keyring{secret: identity.Present(secret)}
}

func (k keyring) empty() bool { return k.client == "" && k.secret.ID == "" }

// find returns the key, whether or not it is still usable.
func (k keyring) find(tx *store.Tx) (key identity.Key, genuine bool) {
	if k.client != "" {
		id, _ := tx.Marks.Get(k.client)
		return tx.Keys.Get(id)
	}
	key, _ = tx.Keys.Get(k.secret.ID)
	return key, key.Matches(k.secret)
}

func (e *Engine) usableKey(ctx context.Context, ring keyring, role identity.Role) (identity.Key, error) {
	if ring.empty() {
		return identity.Key{}, ErrUnauthenticated
	}
	return view(ctx, e, func(tx *store.Tx) (identity.Key, error) {
		// A halted gate may have forgotten that this key was revoked. People still get in, to put that right.
		if (role == identity.Agent || role == identity.Host) && tx.Halted() != "" {
			return identity.Key{}, ErrHalted
		}
		return ring.usable(tx, role)
	})
}

// usable returns the key, if it can act in the role right now.
func (k keyring) usable(tx *store.Tx, role identity.Role) (identity.Key, error) {
	key, genuine := k.find(tx)
	if !genuine || key.Usable(role, tx.Now) != nil {
		return identity.Key{}, ErrUnauthenticated
	}
	return key, nil
}
