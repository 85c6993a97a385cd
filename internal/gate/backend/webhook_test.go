package backend

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/policy"
)

func send(t *testing.T, url, secret string) Outcome {
	webhook, err := NewWebhook(&policy.Webhook{URL: url + "/hidden"}, func(policy.Secret) (string, error) {
		return secret, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	defer webhook.Close()
	return webhook.Do(t.Context(), gate.Call{ID: "i"})
}

func TestOnlyAReceiptIsBelieved(t *testing.T) {
	const done, failed = `{"id":"i","status":"executed"}`, `{"id":"i","status":"failed"}`
	for _, c := range []struct {
		status int
		body   string
		want   Certainty
	}{
		{200, done, Done}, {200, failed, Refused}, {409, failed, Refused}, {500, failed, Unknown}, {500, done, Unknown},
		{307, done, Unknown},
		{200, ``, Unknown}, {200, `{"message":"Workflow was started"}`, Unknown},
		{200, `{"id":"j","status":"executed"}`, Unknown},
		{404, `{"id":"i","status":"not_found"}`, Unknown}, {200, done + strings.Repeat(" ", maxReplyBytes), Unknown},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			if r.URL.Path != "/hidden" {
				t.Error("a redirect was followed")
			}
			_, _ = io.WriteString(w, c.body)
		}))
		if got := send(t, server.URL, NewSecret()); got.Certainty != c.want {
			t.Errorf("%d %.40s: got %+v", c.status, c.body, got)
		}
		server.Close()
	}
}

func TestSignature(t *testing.T) {
	secret := NewSecret()
	verifier, _ := gate.NewVerifier(NewSecret(), secret)
	server := httptest.NewServer(verifier.Handler(func(context.Context, gate.Call) (gate.Receipt, error) {
		return gate.Receipt{Status: gate.Executed}, nil
	}))
	if good, forged := send(t, server.URL, secret), send(t, server.URL, NewSecret()); good.Certainty != Done ||
		!strings.Contains(forged.Detail, "401") {
		t.Errorf("signed: %+v; forged: %+v", good, forged)
	}
	server.Close()
	if got := send(t, server.URL, secret); got.Certainty != NotSent || strings.Contains(got.Detail, "hidden") {
		t.Errorf("with nobody listening: %+v", got)
	}
}
