// Package login signs people in to the console, by a one-time link or through
// an identity provider. Sessions are in the store, so any replica can serve one.
package login

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/loader"
	"github.com/interlock/interlock/internal/gate/store"
)

const (
	linkLifetime = 15 * time.Minute
	repeatWindow = 2 * time.Minute
	// SessionLifetime is how long a person stays signed in to the console.
	SessionLifetime = 8 * time.Hour
)

// Sessions are those of one engine's console.
type Sessions struct{ engine *engine.Engine }

// Of returns an engine's sessions. They keep no state.
func Of(e *engine.Engine) Sessions { return Sessions{e} }

// The purpose is hashed in, so that a link is no session and a session no link.
func linkID(code string) string      { return engine.HashOf("link", code) }
func sessionID(secret string) string { return engine.HashOf("session", secret) }

// A Link signs one person in to the console, once.
type Link struct {
	URL     string          `json:"url"`
	Name    string          `json:"name"`
	Roles   []identity.Role `json:"roles"`
	Expires time.Time       `json:"expires"`
}

// NewLink makes a link that signs in the person who asks, with the roles that they have.
func (s Sessions) NewLink(ctx context.Context, who engine.Operator, _ struct{}) (Link, error) {
	if err := who.Needs(identity.Viewer); err != nil {
		return Link{}, err
	}
	code := rand.Text()
	return store.Write(ctx, s.engine.Store(), func(tx *store.Tx) (Link, error) {
		address, _ := tx.Marks.Get(loader.MarkConsole)
		if address == "" {
			return Link{}, engine.Refuse(engine.ErrConflict,
				"the console is served by a running gate; start one with `interlock serve`")
		}
		login := store.Login{
			Name: who.Name, Member: who.Member, Key: who.Key, Roles: who.Roles, Expires: tx.Now.Add(linkLifetime),
		}
		tx.Logins.Put(linkID(code), login)
		who.Record(tx, audit.LinkCreated, engine.Target{}, decide.Caller{})
		return Link{address + "sign-in?code=" + code, who.Name, who.Roles, login.Expires}, nil
	})
}

// person is who a login stands for now. It ends with its key, and with its groups' roles.
func (s Sessions) person(tx *store.Tx, login store.Login) (engine.Operator, error) {
	who := engine.Operator{Name: login.Name, Roles: login.Roles, Member: login.Member, Key: login.Key}
	key, _ := tx.Keys.Get(login.Key)
	ended := !tx.Now.Before(login.Expires)
	switch {
	case login.Provider != "":
		who.Roles = s.engine.Loader().Current().ConsoleSignIn.Roles(login.Provider, login.Groups)
		ended = ended || key.Voids(began(login))
	case login.Key != "":
		ended = ended || key.Usable(identity.Viewer, tx.Now) != nil
	}
	if ended || who.Needs(identity.Viewer) != nil {
		return engine.Operator{}, engine.ErrUnauthenticated
	}
	return who, nil
}

func began(session store.Login) time.Time { return session.Expires.Add(-SessionLifetime) }

func (s Sessions) whoHolds(ctx context.Context, id string) (engine.Operator, error) {
	return store.Read(ctx, s.engine.Store(), func(tx *store.Tx) (engine.Operator, error) {
		login, _ := tx.Logins.Get(id)
		return s.person(tx, login)
	})
}

// Session authenticates a person by the secret in their cookie.
func (s Sessions) Session(ctx context.Context, secret string) (engine.Operator, error) {
	return s.whoHolds(ctx, sessionID(secret))
}

// PeekLink says whom a link would sign in, and leaves it unused.
func (s Sessions) PeekLink(ctx context.Context, code string) (engine.Operator, error) {
	return s.whoHolds(ctx, linkID(code))
}

// RedeemLink uses up a link, and returns the secret of a new session. An attempt
// is a random secret of one browser's. Sending the same one again gets the same
// session for a short while, since the first answer may never have arrived.
func (s Sessions) RedeemLink(ctx context.Context, code, attempt string) (string, error) {
	secret := rand.Text()
	if len(attempt) >= len(secret) {
		secret = engine.HashOf("secret", code, attempt)
	}
	repeats := func(tx *store.Tx) bool {
		session, found := tx.Logins.Get(sessionID(secret))
		return found && tx.Now.Sub(began(session)) < repeatWindow
	}
	err := s.engine.Store().View(ctx, func(tx *store.Tx) error { // strangers get no turn at the write lock
		if !repeats(tx) && !tx.Logins.Has(linkID(code)) {
			return engine.ErrUnauthenticated
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return store.Write(ctx, s.engine.Store(), func(tx *store.Tx) (string, error) {
		if repeats(tx) {
			return secret, nil
		}
		login, _ := tx.Logins.Get(linkID(code))
		if err := s.startSession(tx, secret, login, "a one-time link"); err != nil {
			return "", err
		}
		tx.Logins.Delete(linkID(code))
		return secret, nil
	})
}

func (s Sessions) startSession(tx *store.Tx, secret string, login store.Login, through string) error {
	who, err := s.person(tx, login)
	if err != nil {
		return err
	}
	login.Expires = tx.Now.Add(SessionLifetime)
	tx.Logins.Put(sessionID(secret), login)
	how := "as " + identity.JoinRoles(who.Roles) + ", through " + through
	who.Record(tx, audit.SignedIn, engine.Target{Reason: how}, decide.Caller{})
	return nil
}

// EndSession signs a person out, on every replica.
func (s Sessions) EndSession(ctx context.Context, who engine.Operator, secret string) error {
	return s.engine.Store().Update(ctx, func(tx *store.Tx) error {
		if tx.Logins.Has(sessionID(secret)) {
			tx.Logins.Delete(sessionID(secret))
			who.Record(tx, audit.SignedOut, engine.Target{}, decide.Caller{})
		}
		return nil
	})
}

// Note records something that a person did which changed nothing, such as an export.
func (s Sessions) Note(ctx context.Context, who engine.Operator, kind audit.Kind, detail string) error {
	return s.engine.Store().Update(ctx, func(tx *store.Tx) error {
		who.Record(tx, kind, engine.Target{Reason: detail}, decide.Caller{})
		return nil
	})
}
