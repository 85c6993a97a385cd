package targets

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

const everyBranch = "*"

// findPushes gives a push its branches and its remote's host.
func (c *call) findPushes() {
	if c.operand(0) == "subtree" &&
		slices.ContainsFunc(c.operands, func(w model.Word) bool { return w.Text == "push" }) {
		c.addRefspec(c.operand(len(c.operands)-1), "")
		return
	}
	if !model.In("push send-pack", c.operand(0)) || c.operand(0) == "push" && !c.does(model.Send) {
		for i := range c.operands {
			if address := c.operand(i); strings.Contains(address, "://") && !strings.Contains(address, " ") {
				c.add(model.Host, true, hostOf(address))
			}
		}
		return
	}
	dir := c.gitDir()
	repo := c.machine.Facts().Repo(dir)
	config := ""
	if repo.Root != "" {
		config = c.file(repo.Common + "/config")
	}
	remote := cmp.Or(c.operand(1), c.option("--repo"), "origin")
	section := `remote "` + remote + `"`
	addresses := slices.Concat(model.GitSettings(config, section, "url"), model.GitSettings(config, section, "pushurl"))
	for _, address := range append(addresses, remote) {
		if strings.Contains(address, ":") {
			c.add(model.Host, false, hostOf(address))
		}
	}
	var refspecs []string
	for i := 2; i < len(c.operands); i++ {
		if c.operand(i) == "tag" {
			i++
			continue
		}
		refspecs = append(refspecs, c.refspec(i))
	}
	if dashes := slices.IndexFunc(c.piece.Argv, func(w model.Word) bool { return w.Text == "--" }); dashes > 0 {
		for _, word := range c.piece.Argv[dashes+1:] {
			refspecs = append(refspecs, c.text(word))
		}
	}
	head := c.head(dir, repo.Root)
	switch {
	case c.has("--all --branches --mirror"):
		refspecs = []string{everyBranch}
	case len(refspecs) == 0 && len(c.operands) <= 2 && !c.has("--tags"):
		refspecs = c.defaultRefspecs(config, remote, head)
	}
	for _, refspec := range refspecs {
		c.addRefspec(refspec, head)
	}
}

// refspec is an operand of a push, and knows the usual ways to ask git for the current branch.
func (c *call) refspec(index int) string {
	switch strings.Trim(c.operands[index].Raw, `"`) {
	case "$(git branch --show-current)", "$(git rev-parse --abbrev-ref HEAD)", "$(git symbolic-ref --short HEAD)":
		if !c.has("-C") {
			return "HEAD"
		}
	}
	return c.operand(index)
}

// gitDir follows the -C options.
func (c *call) gitDir() string {
	dir := "."
	for _, given := range c.options {
		switch {
		case given.name != "-C":
		case strings.HasPrefix(given.value.Text, "/"), strings.HasPrefix(given.value.Text, model.Hole):
			dir = given.value.Text
		default:
			dir += "/" + given.value.Text
		}
	}
	return c.machine.Path(model.Literal(dir))
}

// head is the branch that is checked out; it is empty where there is none.
func (c *call) head(dir, root string) string {
	if tree := c.machine.History().Worktrees[cmp.Or(root, dir)]; tree != nil && tree.Branch != "" {
		return tree.Branch
	}
	if root == "" || c.Elsewhere || c.has("--git-dir") || c.getenv("GIT_DIR") != "" {
		return model.Hole
	}
	branch, err := c.machine.Facts().Branch(dir)
	if err != nil {
		return model.Hole
	}
	return branch
}

// defaultRefspecs is what a push without any sends, by the repository's config, the user's and any -c options.
func (c *call) defaultRefspecs(config, remote, head string) []string {
	config = c.file(c.getenv("HOME")+"/.gitconfig") + "\n" + config
	refspecs := model.GitSettings(config, `remote "`+remote+`"`, "push")
	modes := model.GitSettings(config, "push", "default")
	for _, given := range c.options {
		key, value, _ := strings.Cut(given.value.Text, "=")
		switch {
		case given.name != "-c":
		case strings.EqualFold(key, "push.default"):
			modes = append(modes, value)
		case strings.EqualFold(key, "remote."+remote+".push"):
			refspecs = append(refspecs, value)
		}
	}
	switch {
	case len(refspecs) > 0:
		return refspecs
	case slices.Contains(modes, "matching"):
		return []string{everyBranch}
	case slices.Contains(modes, "upstream"), slices.Contains(modes, "tracking"):
		return append(model.GitSettings(config, `branch "`+head+`"`, "merge"), head)
	}
	return []string{head}
}

func (c *call) addRefspec(refspec, head string) {
	refspec = strings.TrimPrefix(refspec, "+")
	name := refspec[strings.LastIndexByte(refspec, ':')+1:]
	switch {
	case refspec == ":", name == "refs/*":
		name = everyBranch
	case name == "HEAD", name == "@":
		name = head
	case strings.HasPrefix(name, "refs/") && !strings.HasPrefix(name, "refs/heads/"):
		return
	}
	c.add(model.RemoteBranch, false, strings.TrimPrefix(strings.TrimPrefix(name, "refs/"), "heads/"))
}

// findBranchesByAPI knows the forge's own ways to move a branch without a pull request.
func (c *call) findBranchesByAPI() {
	if c.piece.Program() != "gh" {
		return
	}
	// With no repository named, it is the local branch that is brought up to date.
	if c.operand(0) == "repo" && c.operand(1) == "sync" && len(c.operands) > 2 && !c.has("--help") {
		c.add(model.RemoteBranch, false, cmp.Or(c.option("-b --branch"), model.Hole))
	}
	if c.operand(0) != "api" || !c.does(model.Send, model.Destroy) {
		return
	}
	if _, branch, found := strings.Cut(c.operand(1), "/git/refs/heads/"); found {
		c.add(model.RemoteBranch, false, branch)
	}
	for _, given := range c.options {
		key, branch, _ := strings.Cut(given.value.Text, "=")
		if key == "branch" && scan.Mentions(c.operand(1), "/contents/ /merge-upstream") ||
			key == "base" && strings.HasSuffix(c.operand(1), "/merges") {
			c.add(model.RemoteBranch, false, branch)
		}
	}
}
