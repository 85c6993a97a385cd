package facts

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// maxCommits is how much history is looked through.
const maxCommits = 1000

var (
	errLongHistory = errors.New("the history is too long to look through")
	errNoCommit    = errors.New("a revision names a file or a folder")
)

// GitFiles implements [model.GitFacts].
func (m *Machine) GitFiles(wanted *model.GitFiles) (files []string, err error) {
	switch wanted.Scope {
	case model.Indexed:
		files, err = m.TrackedFiles(wanted.Root)
	case model.Edited, model.EditedOrAdded:
		files, err = m.uncommitted(wanted.Root, wanted.Scope == model.EditedOrAdded)
	default:
		files, err = m.committed(wanted)
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return len(wanted.Paths) > 0 &&
			!slices.ContainsFunc(wanted.Paths, func(dir string) bool { return model.Within(file, dir) })
	}), err
}

func (m *Machine) uncommitted(root string, withUntracked bool) (files []string, err error) {
	losses, err := m.Unsaved(root, nil)
	for _, loss := range losses {
		if loss.Kind == model.Modified || withUntracked && loss.Kind == model.Untracked {
			files = append(files, loss.Path)
		}
	}
	return files, err
}

func (m *Machine) committed(wanted *model.GitFiles) (files []string, err error) {
	root := wanted.Root
	commits, err := m.commitsOf(root, wanted.Revisions)
	if err != nil || wanted.Scope == model.NoFiles {
		return nil, err
	}
	var names string
	if wanted.Scope == model.Snapshots {
		names, err = m.unlikeIndex(root, commits)
	} else {
		names, err = m.changedBy(wanted, commits)
	}
	for name := range strings.SplitSeq(names, "\x00") {
		if name != "" {
			files = append(files, path.Join(root, name))
		}
	}
	slices.Sort(files)
	return slices.Compact(files), err
}

// commitsOf gives the ID of each commit that revisions name, with a ^ before one that a range leaves out. A command
// fails on a name that git does not know, so such a name has none.
func (m *Machine) commitsOf(root string, revisions []string) (commits []string, err error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	out, err := m.line(root, append([]string{"rev-parse", "--revs-only"}, revisions...)...)
	if err == nil && out == "" {
		// git checkout also finds a branch of that name on any remote.
		out, err = m.line(root, "rev-parse", "--remotes=*/"+revisions[0])
	}
	if err != nil || out == "" {
		return nil, err
	}
	ids := strings.Fields(out)
	peeled := strings.ReplaceAll(strings.ReplaceAll(out+"\n", "^", ""), "\n", "^{}\n")
	kinds, err := m.gitReading(peeled, root, nil, "cat-file", "--batch-check=%(objecttype)")
	for i, kind := range strings.Split(strings.TrimSuffix(kinds, "\n"), "\n") {
		switch {
		case err != nil, strings.HasSuffix(kind, " missing"):
		case kind == "commit" && i < len(ids):
			commits = append(commits, ids[i])
		default:
			err = errNoCommit
		}
	}
	return commits, err
}

func (m *Machine) unlikeIndex(root string, commits []string) (string, error) {
	var all strings.Builder
	for _, commit := range commits {
		names, err := m.git(root, nil, "diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none",
			strings.TrimPrefix(commit, "^"), "--")
		if err != nil {
			return "", err
		}
		all.WriteString(names)
	}
	return all.String(), nil
}

func (m *Machine) changedBy(wanted *model.GitFiles, commits []string) (string, error) {
	if wanted.Scope == model.AllHistory {
		commits = strings.Fields(strings.ReplaceAll(strings.Join(commits, " "), "^", "") + " --all --reflog")
	}
	if len(commits) == 0 {
		return "", nil
	}
	list := []string{"rev-list", "--max-count=" + strconv.Itoa(min(cmp.Or(wanted.Most, maxCommits+1), maxCommits+1))}
	if wanted.Scope == model.Changes && !strings.Contains(strings.Join(commits, ""), "^") {
		list = []string{"rev-list", "--no-walk"}
	}
	folders := []string{"--"}
	if wanted.OnlyBelow {
		list = append(list, "--full-history")
		for _, file := range wanted.Paths {
			folders = append(folders, ":(literal)"+strings.TrimPrefix(file, wanted.Root+"/")+"/")
		}
	}
	listed, err := m.git(wanted.Root, nil, slices.Concat(list, commits, folders)...)
	if err != nil || strings.Count(listed, "\n") > maxCommits {
		return "", cmp.Or(err, errLongHistory)
	}
	return m.gitReading(listed, wanted.Root, nil,
		"diff-tree", "--stdin", "-r", "-m", "--root", "--no-commit-id", "--name-only", "-z", "--ignore-submodules=none")
}
