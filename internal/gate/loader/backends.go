package loader

import (
	"context"
	"sync"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
)

// A policyBackend is a backend that outlives its policy by its last call, and no longer.
type policyBackend struct {
	open func() (backend.Backend, error)

	mu      sync.Mutex
	opened  backend.Backend // nil while it is closed
	calls   int
	retired bool
}

func openPolicyBackend(open func() (backend.Backend, error)) (*policyBackend, error) {
	opened, err := open()
	if err != nil {
		return nil, err
	}
	return &policyBackend{open: open, opened: opened}, nil
}

// Do opens the backend again for a request that was decided just before its policy was replaced.
func (b *policyBackend) Do(ctx context.Context, call gate.Call) backend.Outcome {
	opened, err := b.enter()
	if err != nil {
		return backend.Outcome{Certainty: backend.NotSent, Detail: err.Error()}
	}
	defer b.closeIfDone(func() { b.calls-- })
	return opened.Do(ctx, call)
}

func (b *policyBackend) enter() (backend.Backend, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.opened == nil {
		opened, err := b.open()
		if err != nil {
			return nil, err
		}
		b.opened = opened
	}
	b.calls++
	return b.opened, nil
}

// Close closes the backend now, or else when its last call ends.
func (b *policyBackend) Close() { b.closeIfDone(func() { b.retired = true }) }

func (b *policyBackend) closeIfDone(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	if b.retired && b.calls == 0 && b.opened != nil {
		b.opened.Close()
		b.opened = nil
	}
}
