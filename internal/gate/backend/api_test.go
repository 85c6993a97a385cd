package backend

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/redact"
)

const credential = "provider-0123456789"

func open(t *testing.T, policyText string) Backend {
	t.Helper()
	p, err := policy.Parse("policy.yaml", []byte(policyText))
	if err != nil {
		t.Fatal(err)
	}
	opened, err := Open(p.Backends["b"], func(policy.Secret) (string, error) { return credential, nil })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return opened
}

func openAPI(t *testing.T, handler http.HandlerFunc) (Backend, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return open(t, `version: 1
backends:
  b:
    api:
      url: `+server.URL+`/v1/?version=2
      auth: {bearer: {env: A}}
      idempotency_header: Idempotency-Key
      actions:
        pay:
          method: post
          path: /accounts/${args.to}/payments.json
          query: {memo: "${args.memo}", by: "m:${member}"}
          body: {sum: "${args.n}", memo: "${args.memo}", tags: [7, "to ${args.to}"], none: null}
          success: status == 201 && body.state == "paid"
          failure: status == 402 || body.void == true
          transaction: payments.0.id
          result: payments
          status_lookup: {method: GET, path: "/payments/${id}",
            success: body.state == "paid", failure: status == 404 || body.state == "void"}
        undo: {method: DELETE, path: "/payments/${original.transaction_id}", success: status == 204}
tools:
  pay:
    permission: execute
    scope: shared
    backend: b
    reversal: undo
    args:
      to: &text {type: string, max_length: 99, unsafe_free_text: a test}
      memo: {<<: *text, optional: true}
      n: {type: integer}
`), server
}

func pay(args string) gate.Call {
	return gate.Call{Type: gate.CallExecute, ID: "i", Action: "pay", Member: "M", Args: []byte(args)}
}

func TestArgumentsStayData(t *testing.T) {
	seen := make(chan string, 1)
	b, _ := openAPI(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Header.Get("Authorization") != "Bearer "+credential || r.Header.Get("Idempotency-Key") != "i" {
			t.Errorf("headers: %v", r.Header)
		}
		seen <- fmt.Sprint(r.Method, " ", r.RequestURI, " ", string(body))
	})
	for args, want := range map[string]string{
		`{"to":"a","n":9007199254740991}`: `POST /v1/accounts/a/payments.json?version=2&by=m%3AM ` +
			`{"none":null,"sum":9007199254740991,"tags":[7,"to a"]}`,
		`{"to":"a/b?c#${id}","n":1,"memo":"\"&by=x"}`: `POST /v1/accounts/a%2Fb%3Fc%23$%7Bid%7D/payments.json?` +
			`version=2&by=m%3AM&memo=%22%26by%3Dx ` +
			`{"memo":"\"&by=x","none":null,"sum":1,"tags":[7,"to a/b?c#${id}"]}`,
	} {
		b.Do(t.Context(), pay(args))
		if got := <-seen; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	undo := gate.Call{Type: gate.CallReverse, Action: "undo", Original: &gate.Original{ID: "no transaction"}}
	for _, call := range []gate.Call{
		pay(`{"to":".."}`), pay(`{"to":""}`), pay(`{"to":"a/../../admin"}`), pay(`{"to":"..;"}`), pay(`{"to":"a\\.."}`),
		undo,
	} {
		if got := b.Do(t.Context(), call); got.Certainty != NotSent || len(seen) > 0 {
			t.Errorf("%s: %+v", call.Args, got)
		}
	}
}

func TestOnlyTheMappedAnswersAreDefinite(t *testing.T) {
	for _, c := range []struct {
		status       int
		body         string
		call, lookup Certainty
	}{
		{201, `{"state":"paid"}`, Done, Done}, {201, `{"state":"queued"}`, Unknown, Unknown},
		{201, `<html>`, Unknown, Unknown},
		{402, `no`, Refused, Unknown}, {500, ``, Unknown, Unknown}, {307, ``, Unknown, Unknown},
		{404, `{}`, Unknown, Unknown},
		{200, `{"state":"void"}`, Unknown, Refused}, {201, `{"state":"paid","void":true}`, Unknown, Done},
		{201, `{"state":"void","state":"paid"}`, Unknown, Unknown},
	} {
		var requests atomic.Int32
		b, _ := openAPI(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		call, lookup := b.Do(t.Context(), pay(`{"to":"a"}`)), b.Do(t.Context(), gate.Call{
			Type: gate.CallStatus, ID: "i", Action: "pay",
		})
		if call.Certainty != c.call || lookup.Certainty != c.lookup || requests.Load() != 2 ||
			call.ThisAttempt != (c.call == Refused) {
			t.Errorf("%d %s: call %+v, look-up %+v", c.status, c.body, call, lookup)
		}
	}
}

func TestResultIsExactAndHoldsNoCredential(t *testing.T) {
	b, _ := openAPI(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintf(w, `{"state":"paid","payments":[{"id":18446744073709551615,"by":%q}]}`, credential)
	})
	got := b.Do(t.Context(), pay(`{"to":"a"}`))
	if got.Transaction != "18446744073709551615" ||
		string(got.Result) != `{"items":[{"id":18446744073709551615,"by":"[redacted]"}]}` {
		t.Errorf("%s %s", got.Transaction, got.Result)
	}
}

func TestALostReplyIsNotSentAgain(t *testing.T) {
	var requests atomic.Int32
	b, server := openAPI(t, func(http.ResponseWriter, *http.Request) {
		if requests.Add(1) > 1 { // on a reused connection, where net/http is willing to retry
			panic(http.ErrAbortHandler)
		}
	})
	b.Do(t.Context(), pay(`{"to":"a"}`))
	if got := b.Do(t.Context(), pay(`{"to":"a"}`)); got.Certainty != Unknown || requests.Load() != 2 {
		t.Errorf("%+v after %d requests", got, requests.Load())
	}
	server.Close()
	if got := b.Do(t.Context(), pay(`{"to":"a"}`)); got.Certainty != NotSent ||
		strings.Contains(got.Detail, "accounts") {
		t.Errorf("with nobody listening: %+v", got)
	}
}

func TestAFormIsSentAsAForm(t *testing.T) {
	seen := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- r.Header.Get("Content-Type") + " " + strings.NewReplacer("%5B", "[", "%5D", "]").Replace(string(body))
	}))
	defer server.Close()
	b := open(t, `version: 1
backends:
  b:
    api:
      url: `+server.URL+`
      headers: {content-type: application/x-www-form-urlencoded}
      success: status == 200
      actions:
        whole: {method: POST, path: /}
        parts: {method: POST, path: /, body: {"tag[]": [a, "${args.to}"], pi: "${facts.o.pi}", no: "${facts.o.no}"}}
        plain: {method: POST, path: /, encoding: json, body: {to: "${args.to}"}}
`)
	for action, want := range map[string]string{
		"whole": policy.FormType + " lines[0][n]=1.50&to=a%26b%3Dc",
		"parts": policy.FormType + " pi=pi_1&tag[]=a&tag[]=a%26b%3Dc",
		"plain": `application/json {"to":"a&b=c"}`,
	} {
		outcome := b.Do(t.Context(), gate.Call{
			Action:    action,
			Args:      []byte(`{"to":"a&b=c","lines":[{"n":1.50}]}`),
			Variables: []byte(`{"facts.o.pi":"pi_1","facts.o.no":null}`),
		})
		if outcome.Certainty != Done {
			t.Fatalf("%s: %+v", action, outcome)
		}
		if got := <-seen; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := b.Do(t.Context(), gate.Call{
		Action: "whole", Args: []byte(`{"a":{"b][c":1}}`),
	}); got.Certainty != NotSent {
		t.Errorf("a name with brackets: %+v", got)
	}
}

const accounts = `version: 1
backends:
  b:
    api:
      url: URL
      headers: {Content-Type: application/json}
      auth: {query: {key: {env: A}}}
      success: status == 200
      actions:
        pay: {method: POST, path: /notes, query: {key: "${args.to}", q: "a b"}, body: "${args.note}", repeat: [tag],
          encoding: multipart, headers: {X-Account: "${args.to}", X-For: "m-${member}", If-Match: "${args.version}"}}
`

func TestHeadersMultipartAndAKeyInTheQuery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseMultipartForm(1 << 20); err != nil || r.URL.RawQuery != "key="+credential+"&q=a+b" {
			t.Errorf("%s: %v", r.URL, err)
			return
		}
		fmt.Fprintf(w, "%q", fmt.Sprint(r.Header["X-Account"], r.Header["X-For"], r.Header["If-Match"],
			r.MultipartForm.Value, r.URL.Query()["key"]))
	}))
	defer server.Close()
	b := open(t, strings.Replace(accounts, "URL", server.URL, 1))
	got := b.Do(t.Context(), pay(`{"to":"a","note":{"text":"x\r\n--y","tag":[1,2],"at":{"city":"Oslo"}}}`))
	want := `"[a] [m-M] [] map[at[city]:[Oslo] tag:[1 2] text:[x\r\n--y]] [` + redact.Mask + `]"`
	if string(got.Result) != want {
		t.Errorf("got %s %s, want %s", got.Result, got.Detail, want)
	}
	for _, args := range []string{
		`{"to":"a\r\nX-For: b","note":{}}`, `{"to":"a ","note":{}}`, `{"to":"a","note":{"a\"; name=\"admin":1}}`,
	} {
		if got := b.Do(t.Context(), pay(args)); got.Certainty != NotSent {
			t.Errorf("%s: %+v", args, got)
		}
	}
	for header, want := range map[string]string{
		"X-Api-Key": "looks like a credential", "host": "already set", "x-for": "already set",
		"content-type": "only name a kind of JSON",
	} {
		text := strings.NewReplacer("URL", server.URL, "If-Match", header).Replace(accounts)
		if _, err := policy.Parse("p", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", header, err)
		}
	}
}
