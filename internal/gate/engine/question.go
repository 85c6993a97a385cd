package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/decide"
	"github.com/interlock/interlock/internal/gate/flow"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/store"
	"github.com/interlock/interlock/internal/redact"
)

// question puts an intent into plain words for its member. It shows every value that the backend would get.
func (l *loaded) question(in *store.Intent) (gate.Confirmation, error) {
	tool := l.Tools[in.Tool]
	if tool == nil {
		return gate.Confirmation{}, Refuse(ErrConflict, "the policy no longer has this tool")
	}
	args, err := tool.ParseArgs(in.Args)
	if err != nil {
		return gate.Confirmation{}, Refuse(ErrConflict, "the policy no longer takes this call")
	}
	asked := gate.Confirmation{
		ID: in.ID, Tool: in.Tool, Action: cmp.Or(tool.Description, capitalized(policy.PlainName(tool.Name))),
		Details: []gate.Detail{}, Reasons: reasons(tool, in), Expires: in.Due, URL: l.pageOf(in),
	}
	if in.Unit != "" {
		asked.Amount = policy.ShowAmount(big.NewInt(in.Amount), in.Unit, tool.Money())
	}
	for _, leaf := range tool.Leaves(args) {
		detail := gate.Detail{Arg: leaf.Path, Label: capitalized(leaf.Label), Value: redact.PrintableLines(leaf.Text)}
		for _, origin := range in.Origins {
			if origin.Arg == leaf.Path && !origin.Trusted() {
				detail.Warnings = append(detail.Warnings, l.warning(leaf, origin))
			}
		}
		asked.Details = append(asked.Details, detail)
	}
	set := setTexts(tool, in)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		detail := gate.Detail{
			Arg: name, Label: capitalized(policy.PlainName(name)), Value: redact.PrintableLines(set[name]),
		}
		if hasFailed(in, name) {
			detail.Warnings = []string{"This is on file because the assistant entered it, and not you."}
		}
		asked.Details = append(asked.Details, detail)
	}
	return asked, nil
}

// setTexts has the arguments that the gate sets, as the member is shown them.
func setTexts(tool *policy.Tool, in *store.Intent) map[string]string {
	var complete map[string]jsontext.Value
	_ = json.Unmarshal(in.Complete, &complete) // there is none unless the gate sets an argument
	texts := map[string]string{}
	for name, value := range complete {
		if tool.Args[name] == nil {
			text := string(value)
			_ = json.Unmarshal(value, &text) // anything but a string is shown as JSON
			texts[name] = text
		}
	}
	return texts
}

func hasFailed(in *store.Intent, arg string) bool {
	return slices.ContainsFunc(in.Origins, func(o flow.Origin) bool { return o.Arg == arg && !o.Trusted() })
}

// confirmedTexts are the values that a yes makes the member's own.
func confirmedTexts(call decide.Call, in *store.Intent) []string {
	texts := call.Tool.Texts(call.Args)
	for name, text := range setTexts(call.Tool, in) {
		if hasFailed(in, name) {
			texts = append(texts, text)
		}
	}
	return texts
}

func reasons(tool *policy.Tool, in *store.Intent) []string {
	reasons, confirms := []string{}, slices.Contains(in.Question.Rules, tool.ConfirmRule())
	if !confirms || len(in.Question.Rules) > 1 {
		reasons = append(reasons, "The assistant chose details that could not be traced to you.")
	}
	if !confirms || tool.Confirm == nil {
		return reasons
	}
	reason := "This kind of action needs your own yes."
	if tool.Confirm.Test.Reads("session") {
		reason = "The assistant may have read private details, or text that others wrote, and could have been misled."
	}
	return append(reasons, cmp.Or(tool.Confirm.Reason, reason))
}

func (l *loaded) warning(leaf policy.Leaf, origin flow.Origin) string {
	what := "This " + leaf.Label
	if guard := leaf.Field.Guard(); guard != nil && (guard.Match == flow.Links || guard.Match == flow.Words) {
		what = fmt.Sprintf("“%s”", redact.Printable(origin.Value))
	}
	warning := what + " did not come from anything that you wrote."
	if origin.Kind == flow.FromUntrusted {
		warning = what + " came from " + l.ShownAs(origin.Source) + ", not from you."
	}
	if flow.MixesAlphabets(origin.Value) {
		warning += " It has letters that only look like ordinary ones."
	}
	return warning
}

func capitalized(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
