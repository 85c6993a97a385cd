package judge

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/step/verdict"
)

var answers = map[string]string{
	`{"decision":"allow","reason":"ok","command":"ls -l"}`:        "",
	` {"command":"\t ls -l\r\n","reason":"","decision":"allow"} `: "",

	`{"decision":"allow","reason":"ok","command":"ls  -l"}`:      verdict.CodeCommandMismatch,
	`{"decision":"allow","reason":"ok","command":"ls -l; id"}`:   verdict.CodeCommandMismatch,
	`{"decision":"allow","reason":"ok","command":"ls -l\u00a0"}`: verdict.CodeCommandMismatch,
	`{"decision":"allow","reason":"ok","command":"l\u0455 -l"}`:  verdict.CodeCommandMismatch,
	`{"decision":"allow","reason":"ok","command":""}`:            verdict.CodeCommandMismatch,

	`{"decision":"block","reason":"no","command":""}`:        verdict.CodeModel,
	`{"decision":"conflict","reason":"x","command":"ls -l"}`: verdict.CodeModel,

	`{"decision":"block","decision":"allow","reason":"","command":"ls -l"}`: verdict.CodeBadAnswer,
	`{"Decision":"allow","reason":"","command":"ls -l"}`:                    verdict.CodeBadAnswer,
	`{"decision":"ALLOW","reason":"","command":"ls -l"}`:                    verdict.CodeBadAnswer,
	`{"decision":"allow ","reason":"","command":"ls -l"}`:                   verdict.CodeBadAnswer,
	`{"decision":"allow","reason":null,"command":"ls -l"}`:                  verdict.CodeBadAnswer,
	`{"decision":"allow","reason":"","command":"ls -l","run":"id"}`:         verdict.CodeBadAnswer,
	`{"decision":"allow","reason":"","command":"ls -l"} Hope that helps!`:   verdict.CodeBadAnswer,
	"```json\n" + `{"decision":"allow","reason":"","command":"ls -l"}`:      verdict.CodeBadAnswer,
	`{"decision":"allow","reason":"\ud800","command":"ls -l"}`:              verdict.CodeBadAnswer,
	`{"decision":"allow","reason":"","command":"ls -l`:                      verdict.CodeBadAnswer,
	`null`: verdict.CodeBadAnswer,
	``:     verdict.CodeBadAnswer,
}

func unmasked(text string) string { return text }

func TestAnswers(t *testing.T) {
	for reply, want := range answers {
		got := ""
		for _, finding := range readReply(reply, "ls -l\n", unmasked) {
			got += finding.Code
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", reply, got, want)
		}
	}
}

// FuzzAnswer holds the parser against another: whatever it allows must be an allow of that very script.
func FuzzAnswer(f *testing.F) {
	for reply := range answers {
		f.Add(reply, "ls -l")
	}
	f.Fuzz(func(t *testing.T, reply, script string) {
		if findings := readReply(reply, script, unmasked); len(findings) > 0 {
			if verdict.Worst(findings) == verdict.Allow || len(findings[0].Reason) > 2*maxReasonBytes {
				t.Fatalf("bad finding %+v", findings)
			}
			return
		}
		var fields map[string]string
		if err := json.Unmarshal([]byte(reply), &fields); err != nil || len(fields) != 3 ||
			fields["decision"] != "allow" ||
			strings.Trim(fields["command"], asciiSpace) != strings.Trim(script, asciiSpace) {
			t.Fatalf("allowed %q for %q", reply, script)
		}
	})
}
