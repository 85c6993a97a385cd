package replay

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/rules"
)

// Suggestion is an allow rule, and how many more commands it approves after the suggestions before it.
type Suggestion struct {
	Allow    string `json:"allow"`
	Approves int    `json:"approves"`
}

// approvalsByRules counts the commands that each set of rules would approve. A set is its patterns, sorted, one a line.
type approvalsByRules map[string]int

func (w approvalsByRules) add(decision *engine.Decision) {
	var patterns []string
	for _, piece := range decision.Uncovered {
		for piece.Via != "" && piece.Parent != nil { // a rule for a task covers its lines
			piece = piece.Parent
		}
		pattern := narrowRule(piece)
		if pattern == "" || pattern != engine.Clean(pattern) || len(decision.Findings) > 0 {
			return
		}
		patterns = append(patterns, pattern)
	}
	slices.Sort(patterns)
	if len(patterns) > 0 {
		w[strings.Join(slices.Compact(patterns), "\n")]++
	}
}

// narrowRule is empty for a piece that deserves its prompt. It ends in a wildcard only
// after a build or a commit, since a rule also clears the asks of whatever it matches.
func narrowRule(piece *model.Piece) string {
	builds, only := false, true
	for _, effect := range piece.Effects {
		if effect.Why == model.RunsInlineCode { // a rule for `python -` would cover any code
			return ""
		}
		switch effect.Kind {
		case model.Build, model.LocalGit:
			builds = true
		case model.Unknown, model.Configure:
			only = false
		case model.Read, model.Edit, model.Execute, model.Tune:
		default:
			return ""
		}
	}
	named := 1
	for named < min(len(piece.Argv), 3) && isSubcommand(piece.Argv[named]) &&
		(named == 1 || model.In("run exec", piece.Argv[1].Text)) {
		named++
	}
	switch git := piece.Program() == "git"; {
	case len(piece.Argv) == 0, git && (named == 1 || !model.In("add commit fetch", piece.Argv[1].Text)):
		return ""
	case builds && only && named > 1 && !model.In("run exec", piece.Argv[named-1].Text) && len(piece.Env) == 0 &&
		!model.In("make just mise task", piece.Program()):
		return rules.Pattern(&model.Piece{Argv: piece.Argv[:named]}) + " *"
	case !builds && piece.Listed:
		return "" // what it does is known, and is no build
	}
	return rules.Pattern(piece)
}

func isSubcommand(word model.Word) bool {
	return word.Text != "" && word.Text[0] != '-' &&
		strings.Trim(word.Text, "abcdefghijklmnopqrstuvwxyz0123456789-:_") == ""
}

// best picks, again and again, the rule that completes the most commands.
func (w approvalsByRules) best() []Suggestion {
	const most, leastApproved = 10, 3
	suggestions, chosen := []Suggestion{}, map[string]bool{}
	for len(suggestions) < most {
		gains := map[string]int{}
		for set, count := range w {
			missing := slices.DeleteFunc(strings.Split(set, "\n"), func(p string) bool {
				return chosen[p]
			})
			if len(missing) == 1 {
				gains[missing[0]] += count
			}
		}
		var next Suggestion
		for _, pattern := range slices.Sorted(maps.Keys(gains)) {
			if gains[pattern] > next.Approves {
				next = Suggestion{pattern, gains[pattern]}
			}
		}
		if next.Approves < leastApproved {
			break
		}
		suggestions, chosen[next.Allow] = append(suggestions, next), true
	}
	return suggestions
}
