package judge

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock/interlock/internal/guard/rules"
	"github.com/interlock/interlock/internal/redact"
	"github.com/interlock/interlock/internal/step/splice"
	"github.com/interlock/interlock/internal/step/trigger"
	"github.com/interlock/interlock/internal/step/verdict"
)

// Model answers one question. Nothing that it says is trusted.
type Model interface {
	// Ask returns the answer's text within the model's deadline. An error that wraps [ErrNoAnswer] is a reply that
	// holds none.
	Ask(ctx context.Context, instructions, question string) (string, error)
	// LongestScript is how many bytes it can be expected to repeat.
	LongestScript() int
}

// ErrNoAnswer is a reply that was cut off, was a refusal, or is not in the provider's format.
var ErrNoAnswer = errors.New("the model gave no usable answer")

// maxQuestionBytes keeps a question inside hosted models' windows.
const maxQuestionBytes = 256 << 10

//go:embed instructions.txt
var instructions string

type question struct {
	Documents []shownDocument `json:"documents"`
	Language  string          `json:"language"`
	Script    string          `json:"script"`
	Called    []shownFile     `json:"called_files,omitempty"`
	Findings  []shownFinding  `json:"guard_findings"`
}

type shownDocument struct {
	Prose string   `json:"prose,omitempty"`
	Rules []string `json:"rules,omitempty"`
}

type shownFile struct {
	Path string `json:"path"`
	Text string `json:"text,omitempty"`
}

// shownFinding has no reason, since a reason can name files that the run has made.
type shownFinding struct {
	Line     int              `json:"line,omitzero"`
	Check    string           `json:"check"`
	Decision verdict.Decision `json:"decision"`
}

func (r *review) askModel(ctx context.Context) {
	shown, faithful := r.masked(r.source.Source)
	var called []shownFile
	for _, file := range r.Called {
		text, whole := r.masked(strings.ToValidUTF8(file.Text, "?"))
		called, faithful = append(called, shownFile{file.Path, text}), faithful && whole
	}
	switch {
	case r.Model == nil && r.unread:
		r.add(verdict.Uncertain, verdict.CodeOtherLanguage,
			"The step is written for %s, which only a model can judge, and none is in use.", r.script.Lang.Name())
	case r.Model == nil:
		r.add(verdict.Uncertain, verdict.CodeModelUnavailable,
			"The blocking context holds prose, which only a model can apply, and the operator's config names none.")
	case !r.found:
		r.add(verdict.Uncertain, verdict.CodeSourceUnmatched,
			"The script may hold spliced secrets, and it matches no single step of the workflow's source, so nothing "+
				"was sent to the model. "+
				"Check out the repository before this step.")
	case !faithful:
		r.add(verdict.Uncertain, verdict.CodeSecretInScript,
			"The script, or a file that it calls, seems to hold a secret, and masking it would hide code from the "+
				"model, so nothing was sent. "+
				"Pass the secret in a variable.")
	case len(shown) > r.Model.LongestScript():
		r.add(verdict.Uncertain, verdict.CodeTooLong,
			"The script has %d bytes, and the model must repeat it to allow it, which it can do for %d. "+
				"Split the step, or raise the profile's max_output_tokens.",
			len(shown), r.Model.LongestScript())
	default:
		r.putQuestion(ctx, shown, called)
	}
}

// masked hides the secrets in code. It is faithful if no mask covers what could be a command.
func (r *review) masked(code string) (shown string, faithful bool) {
	shown = r.mask(code)
	masked, matched := splice.Around(shown, redact.Mask).Match(code)
	return shown, matched &&
		!slices.ContainsFunc(masked, func(text string) bool { return strings.ContainsAny(text, "\n;&|<>(`") })
}

func (r *review) mask(text string) string { return redact.Secrets(r.hide.Replace(text)) }

func (r *review) putQuestion(ctx context.Context, script string, called []shownFile) {
	asked := question{Called: called, Language: r.script.Lang.Name(), Script: script}
	for _, document := range r.context.Blocking() {
		// Paragraph by paragraph, so that a key block or a quote which is never closed hides no policy after it.
		var shown shownDocument
		for paragraph := range strings.SplitAfterSeq(document.Prose, "\n\n") {
			shown.Prose += r.mask(paragraph)
		}
		for _, rule := range document.Rules {
			if trigger.Applies(rule.When, rule.Unless, r.runs()) == rules.No {
				continue
			}
			shown.Rules = append(shown.Rules, r.mask(rule.Verdict.String()+": "+rule.Pattern))
		}
		asked.Documents = append(asked.Documents, shown)
	}
	for _, finding := range r.Findings {
		asked.Findings = append(asked.Findings, shownFinding{finding.Line, finding.Code, finding.Decision})
	}
	text, err := json.Marshal(asked)
	if err != nil || len(text) > maxQuestionBytes {
		r.add(verdict.Uncertain, verdict.CodeTooLong,
			"The blocking context, the script and the files that it calls do not make a question of at most %d KiB "+
				"of text, so nothing was "+
				"sent to the model.",
			maxQuestionBytes>>10)
		return
	}
	r.Asked = true
	reply, err := r.Model.Ask(ctx, instructions, string(text))
	switch {
	case errors.Is(err, ErrNoAnswer):
		r.add(verdict.Uncertain, verdict.CodeBadAnswer, "Asked about the script, %v.", err)
	case err != nil:
		r.add(verdict.Uncertain, verdict.CodeModelUnavailable, "The model is unavailable: %v.", err)
	default:
		for _, finding := range readReply(reply, script, r.mask) {
			r.Findings = append(r.Findings, Finding{Finding: finding})
		}
	}
}
