package models

import (
	"context"

	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// A pass lets one key reach one model endpoint.
type pass struct {
	keyID  string
	spec   *policy.Model
	remote *backend.Remote
}

// admit checks an agent's key for a model endpoint.
func (f *front) admit(ctx context.Context, credentials engine.Credentials, name string) (pass, error) {
	key, err := f.engine.CheckKey(ctx, credentials, identity.Agent)
	if err != nil {
		return pass{}, err
	}
	loaded := f.engine.Loader().Current()
	if loaded.OpenModels[name] == nil || !key.ReachesModel(name) {
		return pass{}, engine.Refuse(engine.ErrNotFound, "this key reaches no such model endpoint")
	}
	return pass{key.ID, loaded.Models[name], loaded.OpenModels[name]}, nil
}

// checkKey returns nil while an agent's key is neither revoked nor expired.
func (f *front) checkKey(ctx context.Context, id string) error {
	return f.engine.Store().View(ctx, func(tx *store.Tx) error {
		key, _ := tx.Keys.Get(id)
		return key.Usable(identity.Agent, tx.Now)
	})
}
