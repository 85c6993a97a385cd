package console_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/interlock/interlock/internal/gate/audit"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/login"
	"github.com/interlock/interlock/internal/gate/policy"
)

func TestALinkWorksOnceOnAnyReplica(t *testing.T) {
	each(t, shop, func(s *site) {
		key, other := s.NewKey("watcher", identity.Viewer), s.serve(s.Replica(shop))
		link := s.link(key)
		newPerson(s.t, s.URL).get(link).has(200, "signs you in as watcher") // looking does not use it
		var offers []page
		for _, base := range []string{s.URL, other, s.URL, other} {
			offers = append(offers, newPerson(s.t, base).get(link))
		}
		var won atomic.Int32
		var racers sync.WaitGroup
		for _, offer := range offers {
			racers.Go(func() {
				if offer.submit("/console/sign-in", nil).status == 200 {
					won.Add(1)
				}
			})
		}
		racers.Wait()
		if won.Load() != 1 || len(s.entries(audit.SignedIn)) != 1 {
			s.t.Errorf("%d people signed in with one link", won.Load())
		}
		late := s.link(key)
		s.Advance(15 * time.Minute)
		newPerson(s.t, s.URL).get(late).has(401, "has expired")
	})
}

func TestASessionEnds(t *testing.T) {
	each(t, shop, func(s *site) {
		other := s.serve(s.Replica(shop))
		for name, end := range map[string]func(page, keys.NewKey){
			"signing out": func(p page, _ keys.NewKey) { p.submit("/console/sign-out", nil) },
			"revocation": func(_ page, key keys.NewKey) {
				must(s.RevokeKey(s.t.Context(), gatetest.Admin, engine.Target{ID: key.ID}))
			},
			"time": func(page, keys.NewKey) { s.Pass(login.SessionLifetime) },
		} {
			key := s.NewKey(name, identity.Viewer)
			home := newPerson(s.t, s.URL).get(s.link(key)).submit("/console/sign-in", nil)
			copied := newPerson(s.t, other)
			copied.header.Set("Cookie", home.Jar.Cookies(home.at)[0].String())
			copied.get("/console/").has(200, "Signed in as "+name)
			end(home, key)
			copied.get("/console/").has(401, "interlock console")
		}
	})
}

func TestStrangersAndOtherSitesGetNothing(t *testing.T) {
	each(t, shop, func(s *site) {
		operator, stranger := s.signIn("on-call", identity.Operator), newPerson(s.t, s.URL)
		unused := must(url.Parse(s.link(s.NewKey("x", identity.Operator)))).Query().Get("code")
		stranger.header.Set("Cookie", "interlock-session="+unused) // a link is no session
		for _, path := range []string{
			"", "approvals", "intent", "trace", "document", "stops", "keys", "audit", "entry?id=1",
		} {
			if policy := stranger.get("/console/" + path).has(401).got.Get(
				"Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") ||
				strings.Contains(policy, "unsafe") {
				s.t.Error(path, policy)
			}
		}
		const stop = "/console/do/stop?id=global"
		for _, path := range []string{stop, "/console/export.csv", "/console/export.jsonl"} {
			stranger.do(http.MethodPost, path, nil).has(401)
			operator.do(http.MethodPost, path, nil).has(403)
			operator.get(path).has(404)
		}
		operator.do(http.MethodPost, stop, url.Values{
			"token": s.signIn("another", identity.Viewer).get("/").all(`name="token" value="(.*?)"`),
		}).has(403)
		home := operator.get("/")
		home.submit("/console/do/stop", url.Values{"reason": {strings.Repeat("x", 17<<10)}}).has(400, "16 KiB")
		for name, value := range map[string]string{
			"Sec-Fetch-Site": "same-site", "Origin": "https://elsewhere.example",
		} {
			operator.header = http.Header{name: {value}}
			home.act("stop").has(403)
		}
		if tripped := s.entries(audit.BreakerTripped); len(tripped) != 0 {
			s.t.Error(tripped)
		}
		operator.header = http.Header{}
		for _, back := range []string{
			"//elsewhere.example", "https://elsewhere.example/console/", `/console/../\elsewhere.example`,
			"/console/%2e%2e//elsewhere.example",
		} {
			if after := operator.do(http.MethodPost, stop+"&back="+url.QueryEscape(back), url.Values{
				"token": home.all(`name="token" value="(.*?)"`),
			}); after.at.String() != s.URL+"/console/" {
				s.t.Errorf("%s led to %s", back, after.at)
			}
		}
	})
}

func TestBeyondLoopbackItTakesHTTPS(t *testing.T) {
	each(t, shop, func(s *site) {
		_, code, _ := strings.Cut(s.link(s.NewKey("on-call", identity.Operator)), "?")
		from := func(origin string) *httptest.ResponseRecorder {
			answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost,
				"http://gate.example/console/sign-in", strings.NewReader(code))
			request.Header = http.Header{"Origin": {origin}, "Content-Type": {"application/x-www-form-urlencoded"}}
			handlerOf(s.Engine).ServeHTTP(answer, request)
			return answer
		}
		if plain := from("http://gate.example"); !strings.Contains(plain.Body.String(), "needs https") {
			s.t.Error(plain.Body)
		}
		// through a proxy that ends TLS
		cookie := must(http.ParseSetCookie(from("https://gate.example").Header().Get("Set-Cookie")))
		if !strings.HasPrefix(cookie.Name, "__Host-") || !cookie.Secure || !cookie.HttpOnly ||
			cookie.SameSite != http.SameSiteLaxMode {
			s.t.Error(cookie)
		}
	})
}

// provider checks the client's secret and PKCE, and signs in whoever the test names.
type provider struct {
	URL    string
	claims atomic.Pointer[map[string]any]
}

func newProvider(t *testing.T) *provider {
	key, mux, p := must(rsa.GenerateKey(rand.Reader, 2048)), http.NewServeMux(), &provider{}
	keys, server := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}},
	}, httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	keys.SetIssuer(p.URL)
	mux.Handle("/", keys)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		asked := r.URL.Query()
		answer := url.Values{
			"state": {asked.Get("state")}, "code": {asked.Get("code_challenge") + " " + asked.Get("nonce")},
		}
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		challenge, nonce, _ := strings.Cut(r.FormValue("code"), " ")
		_, secret, _ := r.BasicAuth()
		if secret != url.QueryEscape(gatetest.Secret) ||
			oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != challenge {
			http.Error(w, "refused "+r.FormValue("client_secret"), http.StatusBadRequest)
			return
		}
		claims := map[string]any{
			"iss":    p.URL,
			"aud":    "console",
			"exp":    1 << 32,
			"nonce":  nonce,
			"sub":    "u1",
			"email":  "one@example.com",
			"groups": []string{"staff", "finance"},
		}
		maps.Copy(claims, *p.claims.Load())
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"a","token_type":"Bearer","id_token":%q}`,
			oidctest.SignIDToken(key, "k", oidc.RS256, string(must(json.Marshal(claims)))))
	})
	return p
}

func TestOIDC(t *testing.T) {
	idp := newProvider(t)
	each(t, shop, func(s *site) {
		withRoles := func(roles string) string {
			return shop +
				fmt.Sprintf(
					"console: {url: %q, oidc: {issuer: %q, client_id: console, client_secret: {env: S}, roles: %s}}",
					s.URL, idp.URL, roles)
		}
		text := withRoles("{approver: [finance], operator: [on-call]}")
		s.load(text)
		// Sign-in starts on another replica than the one that the provider returns to.
		other, waiting := s.serve(s.Replica(text)), "/console/intent?id="+
			s.send("m1", "chat", "pay", `{"cents":2000}`).ID
		as := func(claims map[string]any) page {
			idp.claims.Store(&claims)
			p := newPerson(s.t, other)
			after := p.get(p.get(waiting).has(401).first(`href="(/console/oidc[^"]*)"`))
			p.base = s.URL
			return after
		}
		for why, claims := range map[string]map[string]any{
			"has no role":                     {"groups": []string{"staff"}},
			"another sign-in":                 {"nonce": "old"},
			"audience":                        {"aud": "other"},
			"expired":                         {"exp": 1},
			"different provider":              {"iss": "https://elsewhere.example"},
			"not verified":                    {"email_verified": false},
			`"email", which names the person`: {"email": nil},
		} {
			as(claims).has(401, why).get("/console/").has(401)
		}
		newPerson(s.t, s.URL).get("/console/callback?code=x&state=y").has(401, "another browser")

		as(map[string]any{"sub": "m1"}).has(200, "It is your own").offers("reject")
		first := as(nil).has(200, "one@example.com (approver)", "20.00 USD").act("approve").has(200, "1 more approver")
		as(map[string]any{"email": "renamed@example.com"}).has(200, "You have approved this").offers("reject")

		people := s.signIn("on-call", identity.Operator).get("/console/keys").has(200, "renamed@example.com approver")
		id := people.first(`data-key="([^"]*)"><div><strong>renamed@`)
		people = people.submit("/console/do/cut-off?", nil, url.QueryEscape(id)).has(200, "renamed@example.com Cut off")
		first.get(waiting).has(401)
		as(nil).has(401, "cut off")
		s.Advance(time.Second)
		people.act("readmit")
		first.get(waiting).has(401)
		first = as(nil).has(200, "Void approval", "Needs 2 approvers").act("approve").has(200, "1 more approver")
		as(map[string]any{"sub": "u2", "email": "two@example.com", "groups": "finance"}).act("approve").has(200,
			"Approved and executed")

		s.load(withRoles("{viewer: [finance]}"))
		first.get("/console/").has(200, "(viewer)")
		s.load(shop)
		first.get("/console/").has(401)
	})
}

func TestMistakesInTheConsolesSettings(t *testing.T) {
	const provider = `oidc: {issuer: "https://id.example", client_id: c`
	for text, want := range map[string]string{
		`{url: "http://gate.example"}`:                                         "use https",
		`{url: "https://example.com/a/gate"}`:                                  "no path",
		`{` + provider + `, roles: {viewer: [a]}}}`:                            "needs console.url",
		`{url: "https://gate.example", ` + provider + `}}`:                     "nobody can sign in",
		`{url: "https://gate.example", ` + provider + `, roles: {admin: []}}}`: `unknown key "admin"`,
	} {
		if _, err := policy.Parse("policy.yaml", []byte("version: 1\nconsole: "+text)); err == nil ||
			!strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "policy.yaml:2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
