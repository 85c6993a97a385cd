package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/login"
)

// A form offers an action on one thing.
type form struct {
	action
	Name, Subject, URL, Token string
	// Key changes when what the form would do changes, so that a page that refreshes itself can tell.
	Key string
}

// form returns nil for an action that the person may not take. The engine checks again.
func (v *visit) form(name, id, subject string) *form { return v.formAsSeen(name, id, subject, "") }

// formAsSeen is for an action that holds only while things are as the page shows them.
func (v *visit) formAsSeen(name, id, subject, seen string) *form {
	offered := actions[name]
	allowed := offered.approvers && v.may(identity.Approver) || offered.operators && v.may(identity.Operator)
	if !allowed {
		return nil
	}
	query := url.Values{"id": {id}, "back": {v.here}, "once": {rand.Text()}}
	if seen != "" {
		query.Set("seen", seen)
	}
	address := root + "do/" + name + "?" + query.Encode()
	return &form{offered, name, subject, address, v.token(), engine.HashOf(name, seen, id)}
}

// labelled changes the words on a form's buttons.
func (f *form) labelled(label string) *form {
	if f != nil {
		f.Label = label
	}
	return f
}

// withEffect changes what a form says that it will do.
func (f *form) withEffect(effect string) *form {
	if f != nil {
		f.Effect = effect
	}
	return f
}

func forms(offered ...*form) []*form {
	return slices.DeleteFunc(offered, func(f *form) bool { return f == nil })
}

// instant writes a time for a form to send back.
func instant(at time.Time) string { return strconv.FormatInt(at.UnixMicro(), 10) }

func (v *visit) seenAt() time.Time {
	micros, _ := strconv.ParseInt(v.query.Get("seen"), 10, 64) // anything else is before every stop
	return time.UnixMicro(micros)
}

func (v *visit) typed(field string) string { return strings.TrimSpace(v.r.PostForm.Get(field)) }

// submitted names this showing of a form by its address, which has a random part.
func (v *visit) submitted() login.Form {
	return login.Form{Session: v.session, Content: v.r.URL.RequestURI() + " " + v.r.PostForm.Encode()}
}

// act takes an action. A form that is sent twice gets its first outcome both times.
func (v *visit) act() error {
	name := v.r.PathValue("action")
	chosen, known := actions[name]
	// A form that lets the person name the target sends the rest of its ID.
	target := engine.Target{ID: v.query.Get("id") + v.typed("name"), Reason: v.typed("reason")}
	switch {
	case !known:
		return problem(engine.ErrNotFound, "The console has no such action.")
	case target.Reason == "" && !chosen.Urgent:
		return problem(engine.ErrInvalid, "This needs a reason, for the audit log.")
	}
	run := func(ctx context.Context) (string, error) {
		v.ctx = ctx
		done, err := chosen.run(v, target)
		return done.String(), err
	}
	var outcome string
	var err error
	if v.query.Has("once") {
		outcome, err = v.sessions.Once(v.ctx, v.submitted(), run)
	} else {
		outcome, err = run(v.ctx)
	}
	switch {
	case errors.Is(err, engine.ErrForbidden):
		return cmp.Or(v.sessions.Note(v.ctx, v.who, audit.Refused, name+": "+err.Error()), err)
	case errors.Is(err, login.ErrUnderWay):
		outcome = flash{warn, "That is still under way. This page shows how things stand."}.String()
	case errors.Is(err, engine.ErrConflict), errors.Is(err, engine.ErrNotFound), errors.Is(err, engine.ErrHalted):
		// The page that it came from shows how things stand now.
		outcome = flash{bad, "Nothing was done: " + v.whyNot(target, err) + "."}.String()
	case err != nil:
		return err
	}
	v.setCookie(flashCookie, outcome, time.Minute)
	return v.goTo(v.back())
}

// whyNot puts a refusal in the page's words, which name an intent by its state and not by its ID.
func (v *visit) whyNot(target engine.Target, refused error) string {
	if !errors.Is(refused, engine.ErrIntentState) && !errors.Is(refused, engine.ErrNoIntent) {
		return refused.Error()
	}
	review, err := v.views.Review(v.ctx, v.who, target)
	if err != nil {
		return "the gate no longer has that call"
	}
	return "it has changed since you looked, and now reads “" + v.status(review.Intent).Text + "”"
}

// A flash says what an action did, on the page that follows it.
type flash struct {
	Tone    tone
	Message string
}

func (f flash) String() string { return string(f.Tone) + " " + f.Message }

// takeFlash leaves the flash alone for a page that is only refreshing itself.
func (v *visit) takeFlash() flash {
	if v.refreshing() {
		return flash{}
	}
	shade, message, _ := strings.Cut(v.takeCookie(flashCookie), " ")
	return flash{tone(shade), message}
}
