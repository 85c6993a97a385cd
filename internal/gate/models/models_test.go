package models_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/gatetest"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/models"
)

type send func(path, header, value string) *http.Response

func each(
	t *testing.T, provider http.HandlerFunc, test func(t *testing.T, g *gatetest.Gate, policyText string, post send),
) {
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	policyText := `{version: 1, models: {
		m: {url: "` + upstream.URL + `/v1", auth: {headers: {X-Api-Key: {env: A}}}},
		few: {url: "` + upstream.URL + `/v1", paths: [/chat/*]}}}`
	gatetest.Each(t, policyText, func(t *testing.T, g *gatetest.Gate) {
		mux := http.NewServeMux()
		models.Mount(mux, g.Engine, slog.New(slog.DiscardHandler))
		server := httptest.NewServer(mux)
		defer server.Close()
		test(t, g, policyText, func(path, header, value string) *http.Response {
			request, _ := http.NewRequest(http.MethodPost, server.URL+"/models/"+path, strings.NewReader("a prompt"))
			request.Header = http.Header{
				header: {value}, "Cookie": {"ilk_"}, "Openai-Project": {"ilk_"}, "Anthropic-Version": {"v"},
			}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			return response
		})
	})
}

func TestOnlyTheGatesKeyReachesTheProvider(t *testing.T) {
	each(t, func(w http.ResponseWriter, r *http.Request) {
		prompt, _ := io.ReadAll(r.Body)
		if strings.Contains(fmt.Sprint(r.Header, r.URL), "ilk_") || r.Header.Get("Authorization") != "" {
			t.Errorf("the provider got %v %v", r.URL, r.Header)
		}
		if r.URL.Path == "/v1/stale" {
			http.Error(w, "bad key "+r.Header.Get("X-Api-Key"), http.StatusUnauthorized)
		}
		fmt.Fprintln(w, r.RequestURI, string(prompt), r.Header.Get("Anthropic-Version"),
			r.Header.Get("X-Api-Key") == gatetest.Secret)
	}, func(t *testing.T, g *gatetest.Gate, _ string, post send) {
		key, token := g.Key.Secret, "Bearer "+g.As(decide.Caller{Member: "M", Client: "app"}).Token
		_, _ = g.CreateKey(t.Context(), gatetest.Admin, keys.Request{
			Name: "app", Roles: []identity.Role{identity.Agent}, Client: "dev/app", Models: []string{"few"},
		})
		for _, c := range [][4]string{
			{"m/chat?alt=sse&key=" + key, "Authorization", "Bearer " + key, "200 /v1/chat?alt=sse a prompt v true"},
			{"m/a%2Fb:stream", "X-Api-Key", key, "200 /v1/a%2Fb:stream a prompt v true"},
			{"few/chat/x", "Interlock-Key", key, "200 /v1/chat/x a prompt v false"},
			{"few/chat/x", "Authorization", token, "200"},
			{"m/chat", "Authorization", token, "404"},
			{"absent/chat", "Api-Key", key, "404"},
			{"few/files", "Api-Key", key, "403"},
			{"m/%2e%2e/admin", "Api-Key", key, "403"},
			{"m/chat", "X-Api-Key", key + "x", "401"},
			{"m/chat", "X-Api-Key", g.NewKey("person", identity.Admin).Secret, "401"},
			{"m/chat", "X", "", "401"},
			{"m/stale", "X-Goog-Api-Key", key, "502"},
		} {
			response := post(c[0], c[1], c[2])
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if got := fmt.Sprint(response.StatusCode, " ", string(body)); !strings.HasPrefix(got, c[3]) ||
				strings.Contains(got, gatetest.Secret) {
				t.Errorf("%s with %s: %s", c[0], c[1], got)
			}
		}
	})
}

func TestRevokingAKeyCutsItsOpenStreams(t *testing.T) {
	more, hungUp := make(chan struct{}), make(chan struct{}, 8)
	each(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		fmt.Fprint(w, "data: first\n")
		w.(http.Flusher).Flush()
		select {
		case <-more:
			fmt.Fprint(w, "data: last\n")
		case <-r.Context().Done():
			hungUp <- struct{}{}
		}
	}, func(t *testing.T, g *gatetest.Gate, policyText string, post send) {
		var streams []*bufio.Reader
		for _, key := range []string{g.Key.Secret, g.Key.Secret, g.NewKey("other", identity.Agent).Secret} {
			response := post("m/chat", "X-Api-Key", key)
			defer response.Body.Close()
			streams = append(streams, bufio.NewReader(response.Body))
			if line, err := streams[len(streams)-1].ReadString('\n'); line != "data: first\n" {
				t.Fatal(line, err)
			}
		}
		if _, err := keys.Of(g.Replica(policyText)).Revoke(t.Context(), gatetest.Admin,
			engine.Target{ID: g.Key.ID}); err != nil {
			t.Fatal(err)
		}
		for _, revoked := range streams[:2] {
			if _, err := io.ReadAll(revoked); err == nil {
				t.Error("a cut stream looked complete")
			}
			<-hungUp
		}
		more <- struct{}{}
		if rest, err := io.ReadAll(streams[2]); err != nil || string(rest) != "data: last\n" {
			t.Errorf("another key's stream: %q %v", rest, err)
		}
		again := post("m/chat", "X-Api-Key", g.Key.Secret)
		again.Body.Close()
		if again.StatusCode != http.StatusUnauthorized {
			t.Error(again.Status)
		}
	})
}
