package identity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/web"
)

// A SignIn takes people through an identity provider, by the authorization
// code flow with PKCE. It keeps nothing between the two steps: each attempt has
// one random secret, which the browser holds, so any replica can finish it.
type SignIn struct {
	spec             *policy.ConsoleOIDC
	secret, redirect string
	now              func() time.Time
	client           *http.Client

	mu       sync.Mutex
	provider *oidc.Provider
	failure  error
	until    time.Time
}

// A Person is whom an ID token names.
type Person struct {
	Subject, Name, Member string
	Groups                []string // only those that have a role
}

// NewSignIn reads the client's secret, and contacts nothing.
func NewSignIn(
	spec *policy.ConsoleOIDC, redirect string, secrets policy.Secrets, now func() time.Time,
) (s *SignIn, err error) {
	s = &SignIn{spec: spec, redirect: redirect, now: now, client: web.DocumentClient(nil, 10*time.Second)}
	if spec.ClientSecret != nil {
		s.secret, err = secrets(*spec.ClientSecret)
	}
	return s, err
}

// Issuer names the provider.
func (s *SignIn) Issuer() string { return s.spec.Issuer }

// discover remembers failures too, so that strangers cannot flood the provider.
func (s *SignIn) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.now().Before(s.until) {
		s.provider, s.failure = oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), s.client),
			s.spec.Issuer)
		s.until = s.now().Add(refreshAfter)
		if s.failure != nil {
			s.until = s.now().Add(retryAfter)
		}
	}
	if s.failure != nil {
		return nil, nil, s.failure
	}
	return s.provider, &oauth2.Config{
		ClientID: s.spec.ClientID, ClientSecret: s.secret, RedirectURL: s.redirect, Endpoint: s.provider.Endpoint(),
		Scopes: append([]string{oidc.ScopeOpenID}, s.spec.Scopes...),
	}, nil
}

func derive(purpose, attempt string) string { return Present(purpose + " " + attempt).Hash }

// Start returns the provider's page for an attempt.
func (s *SignIn) Start(ctx context.Context, attempt string, more ...oauth2.AuthCodeOption) (string, error) {
	_, config, err := s.discover(ctx)
	if err != nil {
		return "", err
	}
	more = append(more, oidc.Nonce(derive("nonce", attempt)), oauth2.S256ChallengeOption(derive("verifier", attempt)))
	return config.AuthCodeURL(derive("state", attempt), more...), nil
}

// A grant is what a provider gives for a code.
type grant struct {
	provider *oidc.Provider
	tokens   *oauth2.Token
	subject  string
}

// redeem exchanges the code that the provider sent back, and returns the claims of the verified ID token.
func (s *SignIn) redeem(ctx context.Context, attempt, state, code string) (claimSet, grant, error) {
	if attempt == "" || state != derive("state", attempt) {
		return nil, grant{}, errors.New("it was started in another browser, or too long ago")
	}
	provider, config, err := s.discover(ctx)
	if err != nil {
		return nil, grant{}, err
	}
	ctx = oidc.ClientContext(ctx, s.client)
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(derive("verifier", attempt)))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its body may quote the client's secret
		return nil, grant{}, fmt.Errorf("the provider refused the code: %s %.80s",
			refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return nil, grant{}, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: s.spec.ClientID, Now: s.now}).Verify(ctx, raw)
	if err != nil {
		return nil, grant{}, err
	}
	if token.Nonce != derive("nonce", attempt) || token.Subject == "" {
		return nil, grant{}, errors.New("the ID token is for another sign-in, or has no subject")
	}
	var claims claimSet
	err = token.Claims(&claims)
	return claims, grant{provider, tokens, token.Subject}, err
}

// Finish redeems the code that the provider sent back.
func (s *SignIn) Finish(ctx context.Context, attempt, state, code string) (Person, error) {
	claims, granted, err := s.redeem(ctx, attempt, state, code)
	if err != nil {
		return Person{}, err
	}
	// In the code flow, a provider may keep all but sub out of the ID token.
	thin := claims.find(s.spec.Claims.Name) == nil ||
		claims.find(s.spec.Claims.Groups) == nil
	if thin && granted.provider.UserInfoEndpoint() != "" {
		more, err := userInfo(oidc.ClientContext(ctx, s.client), granted.provider, granted.tokens, granted.subject)
		if err != nil {
			return Person{}, err
		}
		maps.Copy(more, claims)
		claims = more
	}
	return s.person(granted.subject, claims)
}

func userInfo(
	ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string,
) (claims claimSet, _ error) {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil || info.Subject != subject { // the error may quote the access token
		return nil, errors.New(
			"the ID token lacks the name or the groups, and the provider's UserInfo did not answer for the same person")
	}
	err = info.Claims(&claims)
	return claims, err
}

func (s *SignIn) person(subject string, claims claimSet) (Person, error) {
	mapping, has := s.spec.Claims, strings.Join(slices.Sorted(maps.Keys(claims)), ", ")
	person := Person{Subject: subject, Name: claims.text(mapping.Name), Member: claims.text(mapping.Member)}
	if json.Unmarshal(claims.find(mapping.Groups), &person.Groups) != nil {
		person.Groups = []string{claims.text(mapping.Groups)}
	}
	known := s.spec.Roles.Groups()
	person.Groups = slices.DeleteFunc(person.Groups, func(group string) bool { return !slices.Contains(known, group) })
	switch {
	case person.Name == "" || len(person.Name) > 256 || strings.ContainsFunc(person.Name, unicode.IsControl):
		return Person{}, fmt.Errorf(
			"the claim %q, which names the person, is missing or is no name; the provider sent: %s", mapping.Name, has)
	case (mapping.Name == "email" || mapping.Groups == "email") && claims.text("email_verified") == "false":
		return Person{}, fmt.Errorf("the provider has not verified %s", person.Name)
	case len(person.Groups) == 0:
		return Person{}, fmt.Errorf(
			"%s has no role: nothing in the claim %q is listed under console.oidc.roles; the provider sent: %s",
			person.Name, mapping.Groups, has)
	}
	return person, nil
}

// Roles gives the roles of groups at a provider. It gives none for another provider.
func (s *SignIn) Roles(provider string, groups []string) (roles []Role) {
	if s == nil || provider != s.spec.Issuer {
		return nil
	}
	grant := func(role Role, listed []string) {
		if slices.ContainsFunc(listed, func(group string) bool { return slices.Contains(groups, group) }) {
			roles = append(roles, role)
		}
	}
	grant(Viewer, s.spec.Roles.Viewer)
	grant(Approver, s.spec.Roles.Approver)
	grant(Operator, s.spec.Roles.Operator)
	return roles
}
