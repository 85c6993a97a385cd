package scenario

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/agents"
	"github.com/interlock/interlock/internal/gate/identity"
)

// registers reports whether the step is the host's account of a turn.
func (s *Step) registers() bool { return s.Say != "" || s.Show != nil || s.Fresh }

func (s *Stage) register(ctx context.Context, step Step) error {
	credentials, err := s.credentials(ctx, step, identity.Host)
	if err != nil {
		return err
	}
	turn := gate.Turn{CorrelationID: "scenario", Message: step.Say, Fresh: step.Fresh}
	for _, source := range slices.Sorted(maps.Keys(step.Show)) {
		turn.Documents = append(turn.Documents, gate.Document{Source: source, Content: step.Show[source]})
	}
	_, err = agents.Of(s.engine).Register(ctx, credentials, turn)
	return err
}

// respond passes on a member's answer about an intent. By default it is the member who sent it.
func (s *Stage) respond(ctx context.Context, step Step, asked named) (gate.Result, error) {
	who := Step{As: cmp.Or(step.As, asked.step.As), Session: asked.step.Session}
	credentials, err := s.credentials(ctx, who, identity.Host)
	if err != nil {
		return gate.Result{}, err
	}
	if step.Decline != "" {
		return s.engine.Decline(ctx, credentials, asked.id)
	}
	return s.engine.Confirm(ctx, credentials, asked.id)
}
