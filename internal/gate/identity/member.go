package identity

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/oauth2"

	"github.com/interlock/interlock/internal/gate/policy"
)

// recentSignIn is how long ago a member may have last proved who they are.
const recentSignIn = 5 * time.Minute

// A MemberSignIn proves that a member is at the confirmation page. No token that an agent holds is any use for it.
type MemberSignIn struct {
	provider *SignIn
	spec     *policy.MemberSignIn
}

// NewMemberSignIn reads the client's secret, and contacts nothing.
func NewMemberSignIn(
	issuer *policy.Issuer, redirect string, secrets policy.Secrets, now func() time.Time,
) (*MemberSignIn, error) {
	spec := issuer.SignIn
	provider, err := NewSignIn(&policy.ConsoleOIDC{
		Issuer: issuer.URL, ClientID: spec.ClientID, ClientSecret: spec.ClientSecret, Scopes: spec.Scopes,
	}, redirect, secrets, now)
	return &MemberSignIn{provider, spec}, err
}

// Start returns the provider's page for an attempt.
func (s *MemberSignIn) Start(ctx context.Context, attempt string) (string, error) {
	if s.spec.ReuseSession {
		return s.provider.Start(ctx, attempt)
	}
	maxAge := strconv.Itoa(int(recentSignIn.Seconds()))
	return s.provider.Start(ctx, attempt, oauth2.SetAuthURLParam("prompt", "login"),
		oauth2.SetAuthURLParam("max_age", maxAge))
}

// Finish redeems the code that the provider sent back, and returns the member. They must have proved who they are
// since the call was made.
func (s *MemberSignIn) Finish(ctx context.Context, attempt, state, code string, called time.Time) (string, error) {
	claims, _, err := s.provider.redeem(ctx, attempt, state, code)
	if err != nil {
		return "", err
	}
	// An agent that drives the member's browser could take prompt=login out of the address.
	seconds, err := strconv.ParseFloat(claims.text("auth_time"), 64)
	signedIn := time.Unix(int64(seconds), 0)
	stale := signedIn.Unix() < called.Unix() || s.provider.now().Sub(signedIn) > recentSignIn
	if !s.spec.ReuseSession && (err != nil || stale) {
		return "", errors.New("the ID token has no auth_time that is recent and later than the call; " +
			"check the clocks, and see sign_in.reuse_session if the provider sends none")
	}
	member := claims.text(s.spec.Member)
	if member == "" {
		return "", fmt.Errorf("the ID token lacks the claim %q, which names the member", s.spec.Member)
	}
	return member, nil
}

// PageCode is a member's password at the confirmation page, while the built-in issuer stands in for a real one.
func (d *Dev) PageCode(member string) string {
	mac := hmac.New(sha256.New, d.key.Seed())
	mac.Write([]byte("confirmation page " + member))
	return base32.StdEncoding.EncodeToString(mac.Sum(nil)[:10])
}
