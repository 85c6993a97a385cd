package git

import (
	"path"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

// readsNewFiles describes what git add takes in, since a secret among it would go into history.
func readsNewFiles(c *table.Call) {
	if c.Has("-p") {
		c.Searches(nil, []model.Word{c.GitRoot()}, &model.Selection{OnlyTracked: true}) // it prints each change
	}
	var specs, excluded []model.Word
	for _, spec := range c.Operands {
		if name, ok := excludedBy(spec.Text); ok {
			excluded = append(excluded, spec.With(name))
		} else {
			specs = append(specs, spec)
		}
	}
	if len(specs) == 0 && (c.Has("-A") || len(excluded) > 0) {
		specs = []model.Word{c.GitRoot()}
	}
	first := len(c.Out.Effects)
	c.OnPathspecs(model.Read, specs, nil)
	for i := first; i < len(c.Out.Effects); i++ {
		effect, only := &c.Out.Effects[i], table.Excluding(excluded)
		if effect.Only != nil {
			only.Names = effect.Only.Names
		}
		only.OnlyUntracked, only.SkipsIgnored = true, !c.Has("-f --force")
		effect.Only = only
	}
}

// storesNewFiles withholds approval from a stash that takes in a secret, which git show could then print.
func storesNewFiles(c *table.Call) {
	c.Add(model.Effect{
		Kind: model.Read, Target: c.GitRoot(), Recursive: true, Measures: true,
		Only: &model.Selection{OnlyUntracked: true, SkipsIgnored: !c.Has("-a")},
	})
}

func describeGitMove(c *table.Call) {
	if path.Base(c.Operand(0)) == ".gitignore" {
		checksOut(c, model.Hole)
	}
	if !c.Has("-n --dry-run") {
		c.HandOn("mv", append([]model.Word{model.Literal("--")}, c.Operands...))
	}
}

// excludedBy is the pattern of a pathspec such as :!notes.
func excludedBy(spec string) (pattern string, ok bool) {
	for _, magic := range [...]string{":!", ":^", ":(exclude)"} {
		if pattern, ok := strings.CutPrefix(spec, magic); ok {
			return pattern, true
		}
	}
	return "", false
}
