package api

import (
	"context"
	"errors"

	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/loader"
)

// Reloaded names the policy that is now in force.
type Reloaded struct {
	Policy string `json:"policy"`
}

// A reloader reloads one engine's policy for operators.
type reloader struct{ policies *loader.Loader }

func reloaderOf(e *engine.Engine) reloader { return reloader{e.Loader()} }

func (r reloader) reload(ctx context.Context, who engine.Operator, _ struct{}) (Reloaded, error) {
	if err := who.Needs(identity.Operator); err != nil {
		return Reloaded{}, err
	}
	hash, err := r.policies.Reload(ctx, who.Name)
	switch {
	case errors.Is(err, loader.ErrNoSource):
		return Reloaded{}, engine.Refuse(engine.ErrConflict, "%v", err)
	case err != nil:
		return Reloaded{}, engine.Refuse(engine.ErrInvalid, "%v", err)
	}
	return Reloaded{hash}, nil
}
