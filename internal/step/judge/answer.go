package judge

import (
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/internal/step/verdict"
)

// AnswerSchema describes the answer, for providers with structured output.
func AnswerSchema() map[string]any {
	text := map[string]any{"type": "string"}
	return map[string]any{
		"type": "object", "additionalProperties": false, "required": []string{"decision", "reason", "command"},
		"properties": map[string]any{
			"decision": map[string]any{"type": "string", "enum": []string{"allow", "block", "conflict", "uncertain"}},
			"reason":   text, "command": text,
		},
	}
}

const (
	asciiSpace     = " \t\n\v\f\r"
	maxReasonBytes = 600
)

// readReply reads a model's reply about a script. Only one exact form of allow gives no finding,
// and the reply's command is only ever compared. Mask hides secrets before the reason is cut short.
func readReply(reply, script string, mask func(string) string) []verdict.Finding {
	var answer struct {
		Decision *string `json:"decision"`
		Reason   *string `json:"reason"`
		Command  *string `json:"command"`
	}
	var decision verdict.Decision
	// The decoder also refuses repeated keys, keys in another case, bad UTF-8 and anything after the object.
	err := json.Unmarshal([]byte(reply), &answer, json.RejectUnknownMembers(true))
	switch {
	case err != nil || answer.Decision == nil || answer.Reason == nil || answer.Command == nil:
		return []verdict.Finding{{Decision: verdict.Uncertain, Code: verdict.CodeBadAnswer,
			Reason: "The model's answer is not one JSON object with exactly a decision, a reason and a command."}}
	case decision.UnmarshalText([]byte(*answer.Decision)) != nil || decision.String() != *answer.Decision:
		return []verdict.Finding{
			{
				Decision: verdict.Uncertain,
				Code:     verdict.CodeBadAnswer,
				Reason:   "The model's decision is not allow, block, conflict or uncertain.",
			},
		}
	case decision != verdict.Allow:
		reason := mask(*answer.Reason)
		if len(reason) > maxReasonBytes {
			reason = strings.ToValidUTF8(reason[:maxReasonBytes], "") + "…"
		}
		return []verdict.Finding{{Decision: decision, Code: verdict.CodeModel, Reason: "The model says: " + reason}}
	case strings.Trim(*answer.Command, asciiSpace) != strings.Trim(script, asciiSpace):
		return []verdict.Finding{
			{
				Decision: verdict.Block,
				Code:     verdict.CodeCommandMismatch,
				Reason:   "The model allowed a command that is not the script.",
			},
		}
	}
	return nil
}
