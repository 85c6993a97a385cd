// Package confirm is the page on which a member answers for one call, where the host has no screen of its own. It
// runs no script, and takes neither a key nor a token: the member signs in.
package confirm

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/loopback"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
)

const (
	attemptCookie = "interlock-confirm-attempt"
	ticketCookie  = "interlock-confirm-" // and the intent's ID
	putOffQuery   = "not-now"            // marks the page that follows a yes which could not be acted on
	maxFormBytes  = 4 << 10
)

type front struct {
	engine   *engine.Engine
	log      *slog.Logger
	template *template.Template
	policy   string // Content-Security-Policy
}

// Mount adds the page to the agents' listener.
func Mount(mux *http.ServeMux, e *engine.Engine, log *slog.Logger) {
	sum := sha256.Sum256([]byte(style))
	f := &front{
		engine: e, log: log, template: template.Must(template.New("page").Parse(markup)),
		policy: "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; style-src 'sha256-" +
			base64.StdEncoding.EncodeToString(sum[:]) + "'",
	}
	mux.Handle("GET "+loader.PageCallback, f.handler((*visit).finishSignIn))
	mux.Handle("GET "+loader.PagePath+"{id}", f.handler((*visit).show))
	mux.Handle("POST "+loader.PagePath+"{id}", f.handler((*visit).answer))
}

type visit struct {
	*front
	w  http.ResponseWriter
	r  *http.Request
	id string
}

func (f *front) handler(serve func(*visit) error) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", f.policy)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		v := &visit{f, w, r, r.PathValue("id")}
		if err := serve(v); err != nil {
			v.fail(err)
		}
	}))
}

func (v *visit) page() engine.MemberPage { return v.engine.MemberPage(v.id) }

// A screen is what the template shows.
type screen struct {
	Title, Text string
	Alert       string
	Question    *gate.Confirmation
	Form        string // the secret of the answer's form, while the call waits
	AskForCode  bool
	Retry       string
	Style       template.CSS
}

func (v *visit) render(status int, s screen) {
	var page bytes.Buffer
	s.Style = template.CSS(style) //nolint:gosec // it is embedded
	if err := v.template.Execute(&page, s); err != nil {
		v.log.Error("the confirmation page failed", "error", err)
		http.Error(v.w, "This page cannot be shown.", http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = v.w.Write(page.Bytes()) // the browser has gone
}

// fail tells the member what to do. The cause is for operators.
func (v *visit) fail(err error) {
	retry := v.address()
	switch {
	case errors.Is(err, engine.ErrNotFound):
		v.render(http.StatusNotFound, screen{
			Title: "There is no such request", Text: "Check that the link is complete.",
		})
	case errors.Is(err, engine.ErrForbidden):
		v.render(http.StatusForbidden, screen{
			Title: "This request is not yours",
			Text:  "Only the person whose assistant made it can answer.",
			Retry: retry,
		})
	case errors.Is(err, engine.ErrUnauthenticated):
		v.log.Warn("a member is not signed in at the confirmation page", "error", err)
		v.render(http.StatusUnauthorized, screen{
			Title: "You are not signed in", Text: "Nothing was done.", Retry: retry,
		})
	default:
		v.log.Error("the confirmation page failed", "error", err)
		v.render(http.StatusServiceUnavailable, screen{
			Title: "This cannot be answered just now", Text: "Try again in a moment.", Retry: retry,
		})
	}
}

// cookie has the __Host- prefix wherever it can, so that no sibling domain can set it.
func (v *visit) cookie(name, value string, lifetime time.Duration) *http.Cookie {
	cookie := &http.Cookie{
		Name: name, Value: value, MaxAge: int(lifetime.Seconds()),
		Path: loader.PagePath, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	page, err := url.Parse(v.engine.Policy().Confirmations.URL)
	if local := v.page().TakesCode() || err == nil && page.Scheme == "http" && loopback.Is(page.Hostname()); !local {
		cookie.Name, cookie.Path, cookie.Secure = "__Host-"+name, "/", true
	}
	return cookie
}

func (v *visit) held(name string) string {
	cookie, err := v.r.Cookie(v.cookie(name, "", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (v *visit) ticket() string { return v.held(ticketCookie + v.id) }

// formSecret goes in the form. Only a page that the signed-in member loaded can know it.
func (v *visit) formSecret() string { return engine.HashOf("form", v.ticket()) }

func (v *visit) show() error {
	view, err := v.page().View(v.r.Context(), v.ticket())
	if errors.Is(err, engine.ErrUnauthenticated) {
		return v.startSignIn()
	}
	if err != nil {
		return err
	}
	s := screen{Question: &view.Confirmation}
	if view.Code == gate.ConfirmationRequired {
		s.Title, s.Text = "Do you want this to happen?", "Your assistant asked for it. "+
			"Nothing is done until you say yes."
		s.Form = v.formSecret()
		if v.r.URL.Query().Has(putOffQuery) {
			s.Alert = "This cannot be done just now, so nothing has happened. " +
				"It is still waiting: say yes again in a little while."
		}
	} else {
		s.Title, s.Text = outcome(view)
	}
	v.render(http.StatusOK, s)
	return nil
}

func outcome(view engine.PageView) (title, text string) {
	switch {
	case view.Status == gate.Executed:
		return "Done", "You can go back to your assistant."
	case view.Status == gate.Pending:
		return "You said yes", "It now waits for a member of staff to approve it."
	case view.Status == gate.Unknown:
		return "You said yes", "It is not yet known whether it went through. Do not ask for it again."
	case view.Code == gate.Declined:
		return "You said no", "Nothing was done."
	case view.Code == gate.Expired:
		return "This request has expired", "Nothing was done. If you want it, ask your assistant again."
	}
	return "This could not be done", "Nothing was changed."
}

func (v *visit) startSignIn() error {
	if v.page().TakesCode() {
		v.render(http.StatusUnauthorized, screen{Title: "Sign in", AskForCode: true})
		return nil
	}
	attempt := rand.Text()
	address, err := v.page().StartSignIn(v.r.Context(), attempt)
	if err != nil {
		return err
	}
	http.SetCookie(v.w, v.cookie(attemptCookie, attempt+"."+v.id, engine.TicketLifetime))
	v.goTo(address)
	return nil
}

func (v *visit) finishSignIn() error {
	var attempt string
	attempt, v.id, _ = strings.Cut(v.held(attemptCookie), ".")
	if attempt == "" {
		v.render(http.StatusUnauthorized, screen{
			Title: "You are not signed in", Text: "Open the link from your assistant again, and allow cookies.",
		})
		return nil
	}
	http.SetCookie(v.w, v.cookie(attemptCookie, "", -time.Second))
	query := v.r.URL.Query()
	return v.enter(v.page().FinishSignIn(v.r.Context(), attempt, query.Get("state"), query.Get("code")))
}

func (v *visit) enter(ticket string, err error) error {
	if err == nil {
		http.SetCookie(v.w, v.cookie(ticketCookie+v.id, ticket, engine.TicketLifetime))
		v.goTo(v.address())
	}
	return err
}

func (v *visit) address() string { return loader.PagePath + url.PathEscape(v.id) }

func (v *visit) goTo(address string) { http.Redirect(v.w, v.r, address, http.StatusSeeOther) }

func (v *visit) answer() error {
	if code := v.r.PostFormValue("code"); code != "" {
		return v.enter(v.page().EnterCode(v.r.Context(), code))
	}
	if subtle.ConstantTimeCompare([]byte(v.r.PostFormValue("form")), []byte(v.formSecret())) != 1 {
		return engine.ErrUnauthenticated
	}
	give := v.page().Decline
	if v.r.PostFormValue("answer") == "yes" {
		give = v.page().Confirm
	}
	err := give(v.r.Context(), v.ticket())
	switch {
	case errors.Is(err, engine.ErrNotNow):
		v.goTo(v.address() + "?" + putOffQuery)
	case err == nil, errors.Is(err, engine.ErrConflict): // after a second tap, the page shows what became of the call
		v.goTo(v.address())
	default:
		return err
	}
	return nil
}
