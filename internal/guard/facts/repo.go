package facts

import (
	"path"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// Repo implements [model.Facts].
func (m *Machine) Repo(file string) model.Repo {
	repo, known := m.repos[file]
	if known {
		return repo
	}
	if gitDir := m.GitDir(file); gitDir != "" {
		repo = model.Repo{Root: file, Common: gitDir}
		if common, err := m.ReadFile(gitDir + "/commondir"); err == nil {
			repo.Common = from(gitDir, common)
		}
	} else if parent := path.Dir(file); parent != file {
		repo = m.Repo(parent)
	}
	if m.repos == nil {
		m.repos = map[string]model.Repo{}
	}
	m.repos[file] = repo
	return repo
}

// GitDir is the git folder of a work tree whose root is dir, or empty.
func (m *Machine) GitDir(dir string) string {
	dotGit := strings.TrimSuffix(dir, "/") + "/.git"
	switch m.Kind(dotGit) {
	case model.Dir, model.Symlink:
		return dotGit
	case model.File:
		text, _ := m.ReadFile(dotGit) // one that cannot be read names no folder
		if target, ok := strings.CutPrefix(text, "gitdir:"); ok {
			return from(dir, target)
		}
	}
	return ""
}

func from(dir, line string) string {
	target := Portable(strings.TrimSpace(line))
	if path.IsAbs(target) {
		return path.Clean(target)
	}
	return path.Join(dir, target)
}
