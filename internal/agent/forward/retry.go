package forward

import (
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// A retry spaces out the attempts at a destination that fails, so that a whole team does not hammer it.
type retry struct {
	delays backoff.ExponentialBackOff
	next   time.Time
}

// newRetry starts at one round of the forwarder, and backs off to about that many rounds.
func (f *Forwarder) newRetry(mostRounds time.Duration) *retry {
	return &retry{delays: backoff.ExponentialBackOff{
		InitialInterval: f.Interval, MaxInterval: mostRounds * f.Interval, Multiplier: 2,
		RandomizationFactor: backoff.DefaultRandomizationFactor,
	}}
}

func (r *retry) due() bool { return !time.Now().Before(r.next) }

// after takes the outcome of an attempt.
func (r *retry) after(failure error) {
	if failure == nil {
		r.delays.Reset()
		return
	}
	refused, _ := errors.AsType[refusal](failure) // any other failure names no delay
	r.next = time.Now().Add(max(r.delays.NextBackOff(), refused.retryAfter))
}
