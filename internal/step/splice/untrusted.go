package splice

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/internal/guard/model"
)

var expressionTokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[a-z_][\w-]*(?:\.[\w*-]+|\[[^\]]*\])*|'[^']*'|[=!<>]=|&&|\S`)
})

// Fields of a GitHub event that anyone who opens an issue, comments or pushes to a fork can write.
const (
	textFields  = "title body message page_name email display_title head_branch description"
	textEndings = "head.ref head.label author.name committer.name head.repo.default_branch head.repo.homepage " +
		"head_repository.name title.from body.from"
	textHolders = "event issue pull_request comment review discussion commits head_commit pages workflow_run head " +
		"author committer"
	ownersFields = "repository organization inputs client_payload release deployment label milestone"
)

// Untrusted names the part of a GitHub expression through which an outsider's text can reach its value, if there is
// one.
func (v Values) Untrusted(expression string) string {
	for _, token := range operands(expression) {
		names := strings.FieldsFunc(token, func(r rune) bool { return strings.ContainsRune(".[]' *0123456789", r) })
		if v[plainName(token)].Untrusted || setByOutsiders(names) {
			return token
		}
	}
	return ""
}

// operands lists the names whose text can reach an expression's value. One that is only tested cannot.
func operands(expression string) (names []string) {
	const comparisons = "== != <= >= < >"
	tokens := expressionTokens().FindAllString(strings.ToLower(expression), -1)
	tested := 0 // how deep in the arguments of a function that gives true or false
	for i, token := range tokens {
		switch {
		case token == "(" && (tested > 0 || i > 0 && model.In("contains startswith endswith hashfiles", tokens[i-1])):
			tested++
		case token == ")" && tested > 0:
			tested--
		case tested > 0, token[0] == '\'', i > 0 && model.In(comparisons+" !", tokens[i-1]),
			i+1 < len(tokens) && model.In(comparisons+" &&", tokens[i+1]):
		default:
			names = append(names, token)
		}
	}
	return names
}

func setByOutsiders(names []string) bool {
	switch {
	case len(names) == 0 || names[0] != "github":
		return false
	case len(names) == 1, names[1] == "head_ref":
		return true
	case strings.Join(names, ".") == "github.event.pull_request.commits": // a count, where a push has a list
		return false
	case names[1] != "event", len(names) > 2 && model.In(ownersFields, names[2]):
		return false
	}
	last, path := names[len(names)-1], strings.Join(names, ".")
	return model.In(textFields, last) || model.In(textHolders, last) ||
		slices.ContainsFunc(strings.Fields(textEndings), func(ending string) bool {
			return strings.HasSuffix(path, "."+ending)
		})
}
