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

// errNotDue stands for an attempt that was not made.
var errNotDue = errors.New("it is too soon to try again")

// attempt sends something about a call, unless it is too soon. Each call backs off by itself, so that one which is
// always refused holds up no other. A place that has failed gets no more in that round, since it may be timing out.
func (f *Forwarder) attempt(call *waitingCall, place string, mostRounds time.Duration, send func() error) error {
	if call.retries == nil {
		call.retries = map[string]*retry{}
	}
	if call.retries[place] == nil {
		call.retries[place] = f.newRetry(mostRounds)
	}
	if f.failed[place] || !call.retries[place].due() {
		return errNotDue
	}
	err := send()
	call.retries[place].after(err)
	f.failed[place] = err != nil
	return err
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
