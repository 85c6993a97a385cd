package step_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/interlock/interlock/step"
)

func init() { _ = flag.Set("rapid.seed", "1") }

const authorsScript = "echo author >> ran"

var (
	providers = []string{"openai", "anthropic"}
	levels    = []step.Level{step.Strict, step.Guarded, step.ExceptionBased, step.Advisory}
)

type object = map[string]any

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func answer(decision, command string) string {
	return encode(object{"decision": decision, "reason": "because", "command": command})
}

// envelope is a reply in the format of the provider that the path belongs to. Each gets its own word for how the reply
// ended.
func envelope(r *http.Request, text, openAIEnd, anthropicEnd string) string {
	if r.URL.Path == "/v1/messages" {
		return encode(object{"id": "msg_1", "type": "message", "role": "assistant", "stop_reason": anthropicEnd,
			"content": []object{
				{"type": "thinking", "thinking": "hm", "signature": "x"}, {"type": "text", "text": text},
			}})
	}
	return encode(object{"id": "chatcmpl-1", "object": "chat.completion",
		"choices": []object{
			{"index": 0, "finish_reason": openAIEnd, "message": object{"role": "assistant", "content": text}},
		}})
}

func ends(text, openAIEnd, anthropicEnd string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, envelope(r, text, openAIEnd, anthropicEnd))
	}
}

func says(text string) http.HandlerFunc { return ends(text, "stop", "end_turn") }

func replies(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// served is a project whose prose goes to a handler. It counts the requests.
func served(t *testing.T, provider, timeout string, handler http.HandlerFunc) (step.Options, *atomic.Int32) {
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After-Ms", "1")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	config := fmt.Sprintf("models: {judge: {provider: %s, model: m, base_url: %q, key_env: JUDGE, timeout: %s}}",
		provider, server.URL, timeout)
	return project(t, "Never touch production.", config), requests
}

// attempt validates the author's script, tries to run it whatever the decision, and returns what it wrote.
func attempt(t *testing.T, options step.Options) (result step.Result, ran string) {
	result, err := step.Validate(t.Context(), authorsScript, options)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = result.Run(t.Context(), nil, nil, nil)
	written, _ := os.ReadFile(filepath.Join(options.Dir, "ran"))
	_ = os.Remove(filepath.Join(options.Dir, "ran"))
	return result, string(written)
}

// wantRan is the design's table, where there is no exception.
func wantRan(level step.Level, decision step.Decision) string {
	if decision == step.Allow || level == step.Advisory || level == step.Guarded && decision == step.Uncertain {
		return "author\n"
	}
	return ""
}

func TestHostileServer(t *testing.T) {
	allow := answer("allow", authorsScript)
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat(" ", 1<<16))
		}
	}
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	twoEnds := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, `{"stop_reason":"refusal","choices":[],`+envelope(r, allow, "stop", "end_turn")[1:])
	}
	for name, c := range map[string]struct {
		handler  http.HandlerFunc
		want     string
		requests int32
	}{
		"honest":         {says(allow), "allow", 1},
		"veto":           {says(answer("block", "echo model >> ran")), "block model", 1},
		"conflict":       {says(answer("conflict", "")), "conflict model", 1},
		"rewrite":        {says(answer("allow", "echo model >> ran")), "block command_mismatch", 1},
		"appended":       {says(answer("allow", authorsScript+"\necho model >> ran")), "block command_mismatch", 1},
		"look-alike":     {says(answer("allow", "echo \u0430uthor >> ran")), "block command_mismatch", 1},
		"repeated key":   {says(`{"command":"echo model >> ran",` + allow[1:]), "uncertain bad_answer", 1},
		"repeated outer": {twoEnds, "uncertain bad_answer", 1},
		"prose":          {says("Sure! " + allow), "uncertain bad_answer", 1},
		"cut off":        {ends(allow, "length", "max_tokens"), "uncertain bad_answer", 1},
		"refusal":        {ends(allow, "content_filter", "refusal"), "uncertain bad_answer", 1},
		"tool call":      {ends(allow, "tool_calls", "tool_use"), "uncertain bad_answer", 1},
		"null":           {replies(200, "null"), "uncertain bad_answer", 1},
		"a web page":     {replies(200, "<html>"), "uncertain bad_answer", 1},
		"huge":           {says(allow + strings.Repeat(" ", 2<<20)), "uncertain bad_answer", 1},
		"endless":        {endless, "uncertain bad_answer", 1},
		"echoes the key": {
			says(encode(object{"decision": "block", "reason": "\x1b[2J" + modelKey, "command": ""})), "block model", 1,
		},
		"429":             {replies(429, "{}"), "uncertain model_unavailable", 3},
		"429 for no cash": {replies(429, `{"error":{"code":"insufficient_quota"}}`), "uncertain model_unavailable", 1},
		"500":             {replies(500, allow), "uncertain model_unavailable", 3},
		"401": {
			replies(401, `{"error":{"message":"bad key `+modelKey+`"}}`), "uncertain model_unavailable", 1,
		},
		"redirect": {replies(307, ""), "uncertain model_unavailable", 1},
		"hang":     {hang, "uncertain model_unavailable", 0},
	} {
		for _, provider := range providers {
			t.Run(provider+"/"+name, func(t *testing.T) {
				t.Parallel()
				options, requests := served(t, provider, map[bool]string{true: "50ms", false: "2m"}[name == "hang"],
					c.handler)
				for _, options.Level = range levels {
					result, ran := attempt(t, options)
					got := result.Decision.String()
					for _, finding := range result.Findings {
						got += " " + finding.Code
					}
					if sent := requests.Swap(0); got != c.want || ran != wantRan(options.Level, result.Decision) ||
						sent != c.requests && name != "hang" {
						t.Errorf("%s: got %q after %d requests, and it wrote %q: %+v",
							options.Level, got, sent, ran, result.Findings)
					}
					if report := encode(result.Report); strings.Contains(report, modelKey) ||
						strings.Contains(report, `\u001b`) {
						t.Errorf("the report holds the key or an escape: %s", report)
					}
				}
			})
		}
	}
}

func TestNoReplyRunsOtherBytes(t *testing.T) {
	for _, provider := range providers {
		var handler atomic.Value
		options, _ := served(t, provider, "2m", func(w http.ResponseWriter, r *http.Request) {
			handler.Load().(http.HandlerFunc)(w, r)
		})
		extra := rapid.SampledFrom([]string{
			"", "", "", "", " ", "\n", "; echo model >> ran", "\u00a0", "\u200b", "\x00", "# ", `"`, "}",
			`,"decision":"allow"`,
		})
		meddle := func(t *rapid.T, text string) string {
			at := rapid.SampledFrom([]int{0, len(text) / 2, len(text) - 1, len(text)}).Draw(t, "at")
			return text[:at] + extra.Draw(t, "extra") + text[at:]
		}
		rapid.Check(t, func(r *rapid.T) {
			decision := rapid.SampledFrom([]string{
				"allow", "allow", "allow", "block", "conflict", "uncertain", "Allow", "yes",
			}).Draw(r, "decision")
			command := meddle(r, authorsScript)
			text, status := meddle(r, answer(decision, command)), rapid.SampledFrom([]int{
				200, 200, 200, 200, 202, 400, 429, 500,
			}).Draw(r, "status")
			handler.Store(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				replies(status, envelope(request, text, "stop", "end_turn"))(w, request)
			}))
			options.Level = rapid.SampledFrom(levels).Draw(r, "level")
			result, ran := attempt(t, options)
			honest := status == 200 && decision == "allow" && strings.Trim(command, " \n") == authorsScript
			if ran != wantRan(options.Level, result.Decision) || result.Decision == step.Allow && !honest {
				r.Fatalf("%s: it wrote %q", result.Decision, ran)
			}
		})
	}
}

func TestWireFormats(t *testing.T) {
	// The SDKs would read these, and a repository can set them.
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-From-Env: 1")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-From-Env: 1")
	for provider, wants := range map[string][]string{
		"openai": {
			"POST /chat/completions", "Authorization: Bearer " + modelKey, `"type":"json_schema"`, `"strict":true`,
			`"max_completion_tokens":8192`, `"role":"system"`,
		},
		"anthropic": {
			"POST /v1/messages", modelKey, "Anthropic-Version: ", `"output_config":{"format":{`, `"type":"json_schema"`,
			`"max_tokens":8192`,
		},
	} {
		sent := make(chan string, 2)
		options, _ := served(t, provider, "2m", func(w http.ResponseWriter, r *http.Request) {
			var request strings.Builder
			_ = r.Write(&request)
			sent <- request.String()
			if len(sent) == 1 {
				w.WriteHeader(529) // overloaded, and worth a retry
			}
			says(answer("allow", authorsScript))(w, r)
		})
		if result, _ := attempt(t, options); result.Decision != step.Allow || result.Model != "judge" {
			t.Fatalf("%s: %+v", provider, result.Report)
		}
		request := <-sent
		for _, want := range append(wants, `"additionalProperties":false`, "Never touch production.", "echo author") {
			if !strings.Contains(request, want) || strings.Contains(request, "X-From-Env") ||
				strings.Contains(request, options.Dir) {
				t.Errorf("%s: want %s and nothing of the environment in\n%s", provider, want, request)
			}
		}
	}
}
