package facts

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// maxWalked limits the search for unsaved files: folder entries, for all of one check.
const maxWalked = 200_000

// search gathers the unsaved files below one path.
type search struct {
	*Machine
	root string
	only *model.Selection
	lost []model.Loss
}

// Unsaved implements [model.Facts].
func (m *Machine) Unsaved(file string, only *model.Selection) ([]model.Loss, error) {
	kind := m.Kind(file)
	if kind == model.Special {
		if _, err := os.Lstat(Native(file)); err != nil {
			return nil, err
		}
	}
	if only != nil &&
		(only.OnlyEmpty ||
			len(only.Names) > 0 &&
				!slices.ContainsFunc(only.Names, func(name string) bool { return !model.Cache(name) })) {
		return nil, nil
	}
	if kind != model.File && kind != model.Dir {
		return nil, nil
	}
	s := search{Machine: m, root: file, only: only}
	var err error
	switch repo := m.Repo(file); {
	case inCache(strings.TrimPrefix(file, repo.Root)) && !irreplaceable(file):
	case repo.Root == "":
		err = s.plain(file, kind, model.Untracked, m.inBuildOutput(file), nil)
	default:
		err = s.inRepo(repo.Root, file)
	}
	slices.SortFunc(s.lost, func(a, b model.Loss) int { return strings.Compare(a.Path, b.Path) })
	return s.lost, err
}

func inCache(file string) bool { return anyName(file, model.Cache) }

func anyName(file string, is func(string) bool) bool {
	for name := range strings.SplitSeq(file, "/") {
		if is(name) {
			return true
		}
	}
	return false
}

// irreplaceable files are not build output wherever they lie.
func irreplaceable(file string) bool {
	return (model.Database(file) || (&model.Places{}).Secret(file)) && !strings.Contains(file, "/node_modules/")
}

// inBuildOutput recognises output outside a repository, by its name and the manifest beside it.
func (m *Machine) inBuildOutput(file string) bool {
	for ; len(file) > 1; file = path.Dir(file) {
		if m.IsBuildOutput(file) {
			return true
		}
	}
	return false
}

// IsBuildOutput recognises a folder of output by its name and the manifest beside it.
func (m *Machine) IsBuildOutput(dir string) bool {
	const manifests = "package.json Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle " +
		"build.gradle.kts CMakeLists.txt Makefile mix.exs"
	if !model.In("build _build dist out target coverage venv", path.Base(dir)) {
		return false
	}
	for manifest := range strings.FieldsSeq(manifests) {
		if m.Kind(path.Dir(dir)+"/"+manifest) == model.File {
			return true
		}
	}
	return false
}

func (s *search) add(file string, kind model.LossKind) {
	relative := path.Base(file)
	if len(file) > len(s.root) {
		relative = strings.TrimPrefix(file[len(s.root):], "/")
	}
	// A search can select its root too.
	if len(s.lost) < model.MaxLosses &&
		(s.only.Selects(relative, true) ||
			s.only.Narrow() && s.only.Root.Text != "" && s.only.Selects(path.Base(s.only.Root.Text), true)) {
		s.lost = append(s.lost, model.Loss{Path: file, Kind: kind})
	}
}

// plain searches files that git has no copy of. In output only precious files near the top count.
func (s *search) plain(file string, kind model.FileKind, loss model.LossKind, output bool, skip map[string]bool) error {
	name := path.Base(file)
	switch {
	case skip[file], len(s.lost) >= model.MaxLosses:
		return nil
	case kind == model.File:
		if irreplaceable(file) ||
			!output && !model.Cache(name) && path.Ext(name) != ".log" &&
				(loss != model.Ignored || !model.Output(name) && !isProgram(file)) {
			s.add(file, loss)
		}
		return nil
	case kind != model.Dir, model.Cache(name):
		return nil
	case s.GitDir(file) != "":
		return s.inRepo(file, file)
	}
	entries, err := s.List(file)
	s.walked += len(entries)
	if err == nil && s.walked > maxWalked {
		err = errTooLarge
	}
	output = output || loss == model.Ignored && model.Output(name) || loss == model.Untracked && s.IsBuildOutput(file)
	for _, entry := range entries {
		if err == nil && (!output || entry.Kind == model.File) {
			err = s.plain(file+"/"+entry.Name, entry.Kind, loss, output, skip)
		}
	}
	return err
}

// isProgram recognises a compiled program, which a build left there.
func isProgram(file string) bool {
	opened, err := os.Open(Native(file))
	if err != nil {
		return false
	}
	defer opened.Close()
	var magic [4]byte
	_, err = opened.Read(magic[:])
	return err == nil && Compiled(magic[:])
}

// within ignores letter case, as some volumes do.
func within(file, dir string) bool { return model.Within(strings.ToLower(file), strings.ToLower(dir)) }

// inRepo searches target, which lies in the work tree at root.
func (s *search) inRepo(root, target string) error {
	if gitDir := root + "/.git"; within(target, gitDir) && len(target) > len(gitDir) {
		if !strings.HasSuffix(target, ".lock") {
			s.add(target, model.History)
		}
		return nil
	} else if within(gitDir, target) && s.Kind(gitDir) == model.Dir && !s.only.Narrow() {
		unpushed, err := s.count(root, "--all", "--not", "--remotes")
		if err != nil {
			return err
		}
		if unpushed > 0 {
			s.add(gitDir, model.History)
		}
	}
	state, err := s.status(root, target)
	for i := 0; err == nil && i < len(state.changes); i++ {
		switch change := state.changes[i]; {
		case within(change.Path, target):
			err = s.changed(root, change.Path, change.Kind, state)
		case within(target, change.Path) && (change.Kind == model.Ignored || !state.holdsIgnored(target)):
			err = s.changed(root, target, change.Kind, state)
		}
	}
	modules, _ := s.ReadFile(root + "/.gitmodules") // most repositories have none
	for _, module := range model.SubmodulePaths(modules) {
		dir := path.Join(root, module)
		if err == nil && len(dir) > len(root) && within(dir, target) &&
			s.GitDir(dir) != "" && s.Kind(dir) == model.Dir {
			err = s.inRepo(dir, dir)
		}
	}
	return err
}

func (s *search) changed(root, file string, loss model.LossKind, state *status) error {
	kind := s.Kind(file)
	switch loss {
	case model.Modified:
		if kind != model.Dir {
			s.add(file, loss)
		}
		return nil
	case model.Ignored:
		return s.plain(file, kind, loss, anyName(path.Dir(file[len(root):]), model.Output), nil)
	}
	return s.plain(file, kind, loss, false, state.ignored)
}

// status is what git says of one top-level name in a work tree, or of all of it.
type status struct {
	scope   string
	changes []model.Loss
	ignored map[string]bool
}

func (st *status) holdsIgnored(file string) bool {
	for ; len(file) > 1; file = path.Dir(file) {
		if st.ignored[file] {
			return true
		}
	}
	return false
}

// status asks about the first target alone and, if another follows, about the whole work tree: at most two runs a
// repository.
func (m *Machine) status(root, target string) (*status, error) {
	scope, _, _ := strings.Cut(strings.TrimPrefix(target[len(root):], "/"), "/")
	if known := m.statuses[root]; known != nil {
		if known.scope == "" || known.scope == scope {
			return known, nil
		}
		scope = ""
	}
	settings, err := m.withoutFilters(root)
	if err != nil {
		return nil, err
	}
	// Looking into a submodule would run that one's filters, so each is asked on its own.
	args := []string{
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching",
		"--ignore-submodules=all",
	}
	if scope != "" {
		args = append(args, "--", ":(literal,icase)"+scope)
	}
	out, err := m.git(root, settings, args...)
	if err != nil {
		return nil, err
	}
	state := &status{scope: scope, ignored: map[string]bool{}}
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) < 4 || strings.Trim(entry[:2], "D ") == "" {
			continue // the commit still has a deleted file
		}
		change := model.Loss{Path: path.Join(root, entry[3:]), Kind: model.Modified}
		switch entry[0] {
		case '?':
			change.Kind = model.Untracked
		case '!':
			change.Kind, state.ignored[change.Path] = model.Ignored, true
		}
		state.changes = append(state.changes, change)
	}
	if m.statuses == nil {
		m.statuses = map[string]*status{}
	}
	m.statuses[root] = state
	return state, nil
}
