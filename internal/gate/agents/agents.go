// Package agents answers the calls of agents and their hosts, apart from intents and confirmations.
package agents

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
)

// Calls are answered by one engine.
type Calls struct{ engine *engine.Engine }

// Of returns an engine's calls. They keep no state.
func Of(e *engine.Engine) Calls { return Calls{e} }

// Poll returns one of the member's own intents. Anyone else's is not found.
func (c Calls) Poll(ctx context.Context, credentials engine.Credentials, id string) (gate.Result, error) {
	caller, key, err := c.engine.Authenticate(ctx, credentials, identity.Agent)
	if err != nil {
		return gate.Result{}, err
	}
	return c.engine.Fetch(ctx, caller, own(caller, key, id))
}

func own(caller decide.Caller, key identity.Key, id string) func(*store.Tx) (*store.Intent, error) {
	return func(tx *store.Tx) (*store.Intent, error) {
		in, err := engine.FindIntent(tx, id)
		if err != nil || in.Caller.Subject() != caller.Subject() || in.Reverses != nil || !key.Reaches(in.Tool) {
			return nil, engine.ErrNotFound
		}
		return in, nil
	}
}

// Withdraw takes an intent out of the queue, since its sender will no longer act on the answer. One that no longer
// waits stays as it is. Where the gate would act itself, only people take an intent out.
func (c Calls) Withdraw(ctx context.Context, credentials engine.Credentials, id string) (gate.Result, error) {
	caller, key, err := c.engine.Authenticate(ctx, credentials, identity.Agent)
	if err != nil {
		return gate.Result{}, err
	}
	find := own(caller, key, id)
	_, err = engine.Update(ctx, c.engine, func(tx *engine.Tx) (*store.Intent, error) {
		in, err := find(tx.Tx)
		switch {
		case err != nil:
			return nil, err
		case !c.engine.Policy().CallerActs(in.Tool):
			return nil, engine.Refuse(engine.ErrForbidden, "only a call whose backend is its caller can be withdrawn")
		case in.Status == gate.Pending && tx.Now.Before(in.Due):
			tx.Dismiss(in, gate.Withdrawn, engine.Operator{Key: key.ID}, "")
		}
		return in, nil
	})
	if err != nil {
		return gate.Result{}, err
	}
	return c.engine.Fetch(ctx, caller, find)
}

// Tools lists the tools that the caller may call, with their schemas and nothing else of the policy.
func (c Calls) Tools(ctx context.Context, credentials engine.Credentials) ([]gate.Tool, error) {
	caller, key, err := c.engine.Authenticate(ctx, credentials, identity.Agent)
	if err != nil {
		return nil, err
	}
	return store.Read(ctx, c.engine.Store(), func(tx *store.Tx) ([]gate.Tool, error) {
		tools, all := []gate.Tool{}, c.engine.Policy().Tools
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if tool := all[name]; tool.Allows(caller.Roles) && key.Reaches(name) && !engine.Suspended(tx, name) {
				schema, err := json.Marshal(tool.Input.JSONSchema())
				if err != nil {
					return nil, err
				}
				tools = append(tools, gate.Tool{
					Name:        name,
					Description: tool.Description,
					ReadOnly:    tool.Permission == policy.Read,
					InputSchema: schema,
				})
			}
		}
		return tools, nil
	})
}

// Register records what a host is about to show its agent, and stamps each document.
func (c Calls) Register(
	ctx context.Context, credentials engine.Credentials, turn gate.Turn,
) ([]gate.Provenance, error) {
	caller, key, err := c.engine.Authenticate(ctx, credentials, identity.Host)
	if err != nil {
		return nil, err
	}
	if err := checkTurn(turn); err != nil {
		return nil, err
	}
	return engine.Update(ctx, c.engine, func(tx *engine.Tx) ([]gate.Provenance, error) {
		record := func(kind audit.Kind, text string, stamps ...gate.Provenance) {
			tx.Show(audit.Entry{
				Event:    audit.Event{Kind: kind, Correlation: turn.CorrelationID, Key: key.ID},
				Personal: audit.Personal{Caller: caller, Text: text, Provenance: stamps},
			})
		}
		if turn.Fresh {
			tx.Append(audit.Entry{
				Event:    audit.Event{Kind: audit.Restarted, Correlation: turn.CorrelationID, Key: key.ID},
				Personal: audit.Personal{Caller: caller},
			})
		}
		tx.StartTurn(caller, turn.Fresh)
		if turn.Message != "" {
			record(audit.Message, turn.Message)
		}
		stamps := make([]gate.Provenance, len(turn.Documents))
		for i, document := range turn.Documents {
			stamps[i] = tx.Stamp(document.Source, []byte(document.Content))
			stamps[i].Rule = document.Rule
			record(audit.Document, document.Content, stamps[i])
		}
		return stamps, nil
	})
}

func checkTurn(turn gate.Turn) error {
	const maxDocuments = 500
	unnamed := slices.ContainsFunc(turn.Documents, func(d gate.Document) bool {
		return d.Source == "" || engine.HasControl(d.Source) || max(len(d.Source), len(d.Rule)) > engine.MaxDetail
	})
	if turn.CorrelationID == "" || !engine.IsLabel(turn.CorrelationID) || unnamed ||
		len(turn.Documents) > maxDocuments {
		return engine.Refuse(engine.ErrInvalid,
			"a turn needs a correlation_id of at most %d visible ASCII characters, and has at most %d documents, "+
				"each with a one-line source", engine.MaxLabel, maxDocuments)
	}
	return nil
}
