package console

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/login"
	"github.com/interlock/interlock/internal/loopback"
)

const (
	sessionCookie = "interlock-session"
	attemptCookie = "interlock-sign-in"
	wantedCookie  = "interlock-wanted" // the page that a person came for
	flashCookie   = "interlock-flash"

	signInPatience = 30 * time.Minute
)

// local reports whether the browser reached this machine's loopback, the only place where http will do.
func (v *visit) local() bool {
	return v.r.TLS == nil && loopback.Is((&url.URL{Host: v.r.Host}).Hostname())
}

// blankCookie has the __Host- prefix wherever it can, so that no sibling domain can set it.
func (v *visit) blankCookie(name string) *http.Cookie {
	// Lax, for links in alerts
	cookie := &http.Cookie{Name: name, Path: root, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if !v.local() {
		cookie.Name, cookie.Path, cookie.Secure = "__Host-"+name, "/", true
	}
	return cookie
}

func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	cookie := v.blankCookie(name)
	cookie.Value, cookie.MaxAge = url.QueryEscape(value), int(lifetime.Seconds())
	http.SetCookie(v.w, cookie)
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(v.blankCookie(name).Name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value) // a damaged one is none
	return value
}

func (v *visit) takeCookie(name string) string {
	value := v.cookie(name)
	if value != "" {
		v.setCookie(name, "", -time.Second)
	}
	return value
}

// token goes in every form. Only a page of this session can know it.
func (v *visit) token() string { return identity.Present("form " + v.session).Hash }

func signedIn(handle func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		err := v.authenticate()
		if errors.Is(err, engine.ErrUnauthenticated) && v.r.Method == http.MethodPost {
			// The first of two taps may have revoked the person's own key.
			if done, _ := v.sessions.WasDone(v.ctx, v.submitted()); done {
				return v.goTo(v.back())
			}
		}
		if err != nil {
			return err
		}
		return handle(v)
	}
}

// authenticate finds the person, and checks that a form came from a page of their session.
func (v *visit) authenticate() (err error) {
	v.session = v.cookie(sessionCookie)
	damaged := v.r.ParseForm()
	v.who, err = v.sessions.Session(v.ctx, v.session)
	switch {
	case err != nil || v.r.Method != http.MethodPost:
		return err
	case damaged != nil:
		return problem(engine.ErrInvalid, "The form is damaged, or over 16 KiB.")
	case subtle.ConstantTimeCompare([]byte(v.r.PostForm.Get("token")), []byte(v.token())) != 1:
		return problem(engine.ErrForbidden, "That page was from another sign-in. Go back, and try again.")
	}
	return nil
}

type signInPage struct {
	Notice, Next string
	Provider     bool
	Code         string          // of a link that is still good,
	As           engine.Operator // and whom it signs in
	Attempt      string
}

func (v *visit) askToSignIn(cause error) {
	page := signInPage{Provider: v.engine.Policy().Console.OIDC != nil, Next: v.here}
	why, ours := errors.AsType[refusal](cause)
	switch {
	case ours:
		page.Notice, page.Next = sentence(why.message), within(v.cookie(wantedCookie))
	case v.r.Method == http.MethodPost:
		page.Notice, page.Next = "Your session has ended, so that was not done.", v.back()
	}
	if !v.refreshing() {
		v.setCookie(wantedCookie, page.Next, signInPatience)
	}
	v.render(http.StatusUnauthorized, "sign-in", frame{Title: "Sign in", Page: page})
}

func linkProblem(err error) error {
	if errors.Is(err, engine.ErrUnauthenticated) {
		return problem(engine.ErrUnauthenticated, "That link has been used, or has expired.")
	}
	return err
}

// offerLink asks for a click, since chat programs and browsers fetch links that nobody opened.
func (v *visit) offerLink() error {
	code := v.query.Get("code")
	if code == "" {
		return v.goTo(root)
	}
	who, err := v.sessions.PeekLink(v.ctx, code)
	if err == nil {
		page := signInPage{Code: code, As: who, Attempt: rand.Text()}
		v.render(http.StatusOK, "sign-in", frame{Title: "Sign in", Page: page})
	}
	return linkProblem(err)
}

func (v *visit) redeemLink() error {
	if !v.local() && strings.HasPrefix(v.r.Header.Get("Origin"), "http:") {
		return problem(engine.ErrForbidden, "Beyond loopback the console needs https. The link is still unused.")
	}
	session, err := v.sessions.RedeemLink(v.ctx, v.r.PostFormValue("code"), v.r.PostFormValue("attempt"))
	if err != nil {
		return linkProblem(err)
	}
	return v.enter(session, v.cookie(wantedCookie))
}

func (v *visit) enter(session, next string) error {
	v.setCookie(sessionCookie, session, login.SessionLifetime)
	v.takeCookie(wantedCookie)
	return v.goTo(within(next))
}

func (v *visit) startOIDC() error {
	attempt := rand.Text()
	address, err := v.sessions.StartOIDC(v.ctx, attempt)
	if err != nil {
		return err
	}
	v.setCookie(attemptCookie, attempt+" "+within(v.query.Get("next")), signInPatience)
	return v.goTo(address)
}

func (v *visit) finishOIDC() error {
	attempt, next, _ := strings.Cut(v.takeCookie(attemptCookie), " ")
	if refused := v.query.Get("error"); refused != "" && attempt != "" {
		return problem(engine.ErrUnauthenticated,
			fmt.Sprintf("The identity provider refused: %.60s %.200s", refused, v.query.Get("error_description")))
	}
	session, err := v.sessions.FinishOIDC(v.ctx, attempt, v.query.Get("state"), v.query.Get("code"))
	if errors.Is(err, engine.ErrForbidden) {
		return problem(engine.ErrUnauthenticated, err.Error())
	} else if err != nil {
		return err
	}
	return v.enter(session, next)
}

// signOut takes a session that has already ended for done.
func (v *visit) signOut() error {
	err := v.authenticate()
	if err == nil {
		err = v.sessions.EndSession(v.ctx, v.who, v.session)
	}
	if err != nil && !errors.Is(err, engine.ErrUnauthenticated) {
		return err
	}
	v.takeCookie(sessionCookie)
	return v.goTo(root)
}
