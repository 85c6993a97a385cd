package hook

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/facts"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs"
)

// This file says what a file tool does. The agents spell its arguments in several ways, and each that is present
// counts. They also tidy a path before they open it, so each reading of a path counts too.

func (c *call) fileEffects(guard *engine.Guard) (all []model.Effect) {
	for _, effect := range c.namedEffects(guard) {
		if !effect.Kind.OnPath() {
			all = append(all, effect)
			continue
		}
		for _, file := range c.possiblePaths(effect.Target.Text, guard) {
			effect.Target = model.Literal(file)
			all = append(all, effect)
		}
	}
	return all
}

// possiblePaths lists the paths that a client may take a name for.
func (c *call) possiblePaths(name string, guard *engine.Guard) []string {
	names := []string{name, strings.TrimSpace(strings.Trim(name, "\ufeff"))} // as JavaScript trims
	if c.respell != nil {
		names = append(names, c.respell(c, name)...)
	}
	var files []string
	for _, name := range names {
		file := facts.Portable(strings.ReplaceAll(name, model.Hole, ""))
		file = model.ExpandHome(file, guard.Places.Home)
		files = append(files, file)
		// Node.js takes .. back along the path as it is written, and the kernel from where a link leads.
		if slices.Contains(strings.Split(file, "/"), "..") {
			files = append(files, path.Clean(file))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (c *call) paths(names ...string) (files []string) {
	for _, name := range names {
		files = append(files, c.args.texts(name)...)
	}
	return files
}

func (c *call) namedEffects(guard *engine.Guard) []model.Effect {
	files := c.paths("file_path", "filePath", "path", "paths", "notebook_path", "absolute_path", "dir_path")
	switch c.kind {
	case patch:
		return programs.PatchEffects(c.args.text("command", "patchText", "input", "patch"))
	case search:
		if strings.TrimSpace(strings.Join(files, "")) == "" {
			files = []string{guard.Dir}
		}
		return onEach(c.searchEffect(), files)
	case read:
		effects := onEach(model.Effect{Kind: model.Read}, files)
		for _, glob := range c.args.texts("include") {
			effects = append(effects, globRead(strings.ReplaceAll(glob, `\`, "/")))
		}
		return effects
	case write:
		return onEach(model.Effect{Kind: model.Overwrite}, files)
	case edit:
		return onEach(model.Effect{Kind: model.Edit}, files)
	case upload:
		return c.uploadEffects()
	}
	return onEach(model.Effect{Kind: model.Delete, Recursive: true}, files)
}

func onEach(effect model.Effect, files []string) (effects []model.Effect) {
	for _, file := range files {
		effect.Target = model.Literal(file)
		effects = append(effects, effect)
	}
	return effects
}

// searchEffect describes a search tool. Each is ripgrep or works like it: it reads hidden files, and ignored ones only
// when a glob or a flag says so.
func (c *call) searchEffect() model.Effect {
	var globs []string
	for _, glob := range c.paths("glob", "include_pattern", "include") {
		// Claude Code takes several globs in one.
		globs = append(append(globs, glob), splitOutside(glob, '{', '}')...)
		if !strings.Contains(glob, "{") || strings.ContainsAny(glob, " \t\n") {
			globs = append(globs, strings.Fields(glob)...)
		}
	}
	only := &model.Selection{
		Names: programs.GlobNames(globs), SkipsIgnored: len(globs) == 0 && !c.args.flag("no_ignore"),
	}
	wanted := &model.Search{
		// Only Claude Code's is known to mind letter case, and to print only names unless it is told otherwise.
		IgnoreCase: c.ownRules == nil || c.args.flag("-i"),
		AnyLine:    c.args.flag("multiline"),
		OnlyNames:  c.ownRules != nil && c.args.text("output_mode") != "content" || c.args.flag("names_only"),
	}
	if c.args.flag("fixed_strings") {
		wanted.Syntax = model.Fixed
	}
	if pattern := c.args.text("pattern"); pattern != "" {
		wanted.Patterns = []model.Word{model.Literal(pattern)}
	}
	return model.Effect{Kind: model.Read, Recursive: true, Only: only, Search: wanted}
}

// globRead reads a path, or all that a pattern such as src/**/*.go may match.
func globRead(glob string) model.Effect {
	effect := model.Effect{Kind: model.Read, Target: model.Literal(glob), Recursive: true}
	if wildcard := strings.IndexAny(glob, "*?[{("); wildcard >= 0 {
		effect.Target = model.Literal(path.Dir(glob[:wildcard] + "x"))
		if !strings.Contains(glob, "(") { // an extended glob may match any name
			effect.Only = &model.Selection{Names: programs.GlobNames([]string{glob})}
		}
	}
	return effect
}

// uploadEffects describes Claude Code's Projects and Artifact, which send local files to the vendor's service and keep
// documents there.
func (c *call) uploadEffects() []model.Effect {
	effects := onEach(model.Effect{Kind: model.Read}, c.paths("local_path", "file_path", "file_paths"))
	effects = append(effects, model.Effect{Kind: model.Send})
	if dir := c.args.text("out_dir"); dir != "" {
		saved := dir + "/" + cmp.Or(c.args.text("asset_id"), "asset")
		effects = append(effects, model.Effect{Kind: model.Overwrite, Target: model.Literal(saved)})
	}
	switch {
	case c.args.text("method") == "project_delete", c.args.text("action") == "delete_asset":
		effects = append(effects, model.Effect{Kind: model.Destroy, Why: "deletes a file that the service keeps"})
	case c.args.flag("force"):
		effects = append(effects, model.Effect{
			Kind: model.Destroy, Why: "discards a newer version that someone else published",
			Safer: "Merge the changes, and publish without force.",
		})
	}
	return effects
}

// judgeWorktreeExit describes Claude Code's ExitWorktree. It refuses to lose work unless it is told to discard it.
func (c *call) judgeWorktreeExit(guard *engine.Guard) *engine.Decision {
	if c.args.text("action") != "remove" {
		return nil
	}
	effects := []model.Effect{{Kind: model.Unknown, Why: "removes a worktree and its branch"}}
	repo := new(facts.Machine).Repo(guard.Dir)
	root := model.Literal(repo.Root)
	switch {
	case !c.args.flag("discard_changes"):
	case repo.Root == "" || repo.Common == repo.Root+"/.git":
		effects[0].Kind, effects[0].Why = model.Destroy, "discards the work in a worktree that the event does not name"
	default:
		effects = append(effects,
			model.Effect{Kind: model.DiscardEdits, Target: root, Recursive: true},
			model.Effect{Kind: model.CleanUntracked, Target: root, Recursive: true},
			model.Effect{Kind: model.CleanIgnored, Target: root, Recursive: true},
			model.Effect{Kind: model.DropCommits, Target: root, Ref: "HEAD"})
	}
	return guard.CheckFiles(c.tool, effects)
}
