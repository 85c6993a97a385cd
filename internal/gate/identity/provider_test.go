package identity

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/interlock/interlock/internal/gate/policy"
)

// A keyServer publishes one RSA key, and signs with it.
type keyServer struct {
	*httptest.Server
	key  *jose.JSONWebKey
	down atomic.Bool
	now  time.Time
}

func newKeyServer(t *testing.T) *keyServer {
	private, _ := rsa.GenerateKey(rand.Reader, 2048)
	s := &keyServer{key: &jose.JSONWebKey{Key: private, KeyID: "1"}, now: time.Now()}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if strings.HasSuffix(r.URL.Path, "openid-configuration") {
			_ = json.NewEncoder(w).Encode(map[string]any{"issuer": s.URL, "jwks_uri": s.URL + "/keys"})
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"keys": []any{s.key.Public()}})
	}))
	t.Cleanup(s.Close)
	return s
}

// verifier has the issuer "customers" take its keys from here.
func (s *keyServer) verifier(t *testing.T, issuers string) *Verifier {
	p, err := policy.Parse("p", []byte("version: 1\n"+issuers))
	if err != nil {
		t.Fatal(err)
	}
	p.Issuers["customers"].JWKSURL = s.URL
	return NewVerifier(p, nil, func() time.Time { return s.now })
}

func (s *keyServer) want(t *testing.T, verifier *Verifier, payload, want string) {
	t.Helper()
	claims := map[string]any{"exp": s.now.Add(time.Hour).Unix()}
	if err := json.Unmarshal([]byte(payload), &claims); err != nil {
		t.Fatal(err)
	}
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: s.key}, nil)
	token, _ := jwt.Signed(signer).Claims(claims).Serialize()
	if caller, err := verifier.Verify(t.Context(), token); !strings.Contains(fmt.Sprint(caller, err), want) {
		t.Errorf("%s: got %v, %v, want %s", payload, caller, err, want)
	}
}

func TestTheLastKeysServeThroughAnOutage(t *testing.T) {
	s := newKeyServer(t)
	verifier := s.verifier(t, `issuers: {customers: {url: "https://idp.example", audience: gate}}`)
	after := func(wait time.Duration, want string) {
		t.Helper()
		s.now = s.now.Add(wait)
		s.want(t, verifier, `{"iss":"https://idp.example","aud":"gate","sub":"ann"}`, want)
	}
	after(0, "<nil>")
	s.down.Store(true)
	after(6*time.Minute, "<nil>")
	beforeReload := verifier
	verifier = s.verifier(t, `issuers: {customers: {url: "https://idp.example", audience: gate}}`)
	verifier.Inherit(t.Context(), beforeReload)
	after(50*time.Minute, "<nil>")
	after(6*time.Minute, "503")
	s.down.Store(false)
	after(time.Second, "<nil>")
}

func TestADiscoveredProviderServesThroughReloadsInAnOutage(t *testing.T) {
	s := newKeyServer(t)
	var verifier *Verifier
	reloadAfter := func(wait time.Duration, want string) {
		t.Helper()
		s.now = s.now.Add(wait)
		p, err := policy.Parse("p", []byte(`{version: 1, issuers: {c: {url: "`+s.URL+`", audience: gate}}}`))
		if err != nil {
			t.Fatal(err)
		}
		reloaded := NewVerifier(p, nil, func() time.Time { return s.now })
		if verifier != nil {
			reloaded.Inherit(t.Context(), verifier)
		}
		verifier = reloaded
		s.want(t, verifier, `{"iss":"`+s.URL+`","aud":"gate","sub":"ann"}`, want)
	}
	reloadAfter(0, "<nil>")
	s.down.Store(true)
	reloadAfter(30*time.Minute, "<nil>")
	reloadAfter(25*time.Minute, "<nil>")
	reloadAfter(6*time.Minute, "503") // reloads do not stretch the hour
}

func TestTheDocumentedRecipes(t *testing.T) {
	const cognito = `"iss":"https://cognito-idp.eu-west-1.amazonaws.com/POOL_ID","sub":"u-1"`
	page, _ := os.ReadFile("../../../docs/gate/identity.md")
	s := newKeyServer(t)
	for _, c := range []struct{ recipe, payload, want string }{
		{"Auth0", `{"iss":"https://TENANT.eu.auth0.com/","sub":"auth0|6","azp":"app","scope":"openid",
			"aud":["https://gate.example.com","https://TENANT.eu.auth0.com/userinfo"],"permissions":["staff"]}`,
			"{customers auth0|6  app [staff] map[]} <nil>"},
		{"Entra", `{"iss":"https://login.microsoftonline.com/TENANT_ID/v2.0","aud":"API_APPLICATION_ID","ver":"2.0",
			"sub":"pairwise","oid":"o-1","tid":"t-1","sid":"s-1","azp":"app","scp":"use","roles":["staff"]}`,
			"{customers o-1 s-1 app [staff] map[tenant:t-1]} <nil>"},
		{"Okta", `{"iss":"https://ORG.okta.com/oauth2/default","aud":"api://default","ver":1,"sub":"ann@example.com",
			"uid":"00u1","cid":"0oa1","scp":["openid"],"groups":["staff"]}`,
			"{customers 00u1  0oa1 [staff] map[]} <nil>"},
		{"Cognito", `{` + cognito + `,"client_id":"APP_CLIENT_ID","token_use":"access","origin_jti":"j-1",
			"cognito:groups":["staff"]}`,
			"{customers u-1 j-1 APP_CLIENT_ID [staff] map[]} <nil>"},
		{"Cognito", `{` + cognito + `,"client_id":"another","token_use":"access"}`, "which the policy does not list"},
		{"Cognito", `{` + cognito + `,"aud":"APP_CLIENT_ID","token_use":"id"}`, "this token is meant for"},
		{"Keycloak", `{"iss":"https://sso.example.com/realms/REALM","aud":["interlock-gate","account"],"sub":"u-1",
			"typ":"Bearer","azp":"app","sid":"s-1","realm_access":{"roles":["staff"]}}`,
			"{customers u-1 s-1 app [staff] map[]} <nil>"},
		{"Keycloak", `{"iss":"https://sso.example.com/realms/REALM","aud":"account","sub":"u-1"}`, "expected audience"},
	} {
		_, recipe, _ := strings.Cut(string(page), "### "+c.recipe)
		_, recipe, _ = strings.Cut(recipe, "```yaml\n")
		recipe, _, _ = strings.Cut(recipe, "```")
		s.want(t, s.verifier(t, recipe), c.payload, c.want)
	}
}
