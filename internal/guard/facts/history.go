package facts

import (
	"slices"
	"strings"
)

// This file answers what checkpoints ask of git. Where git gives no answer, each says whatever saves or tells more.

// Tracked lists the files in the index, by their paths from a directory.
func (m *Machine) Tracked(dir string) []string {
	out, _ := m.git(dir, nil, "ls-files", "-z")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// BlobIDs lists the IDs of the files in a revision: of those with these names or, if they are many, of all.
func (m *Machine) BlobIDs(root, revision string, names []string) (ids []string) {
	const mostNames = 100
	if len(names) > mostNames {
		names = nil
	}
	args := slices.Concat([]string{"--literal-pathspecs", "ls-tree", "-r", "-z", "--end-of-options", revision}, names)
	out, _ := m.git(root, nil, args...)
	for entry := range strings.SplitSeq(out, "\x00") {
		if fields := strings.Fields(entry); len(fields) > 3 {
			ids = append(ids, fields[2])
		}
	}
	return ids
}

// Unreachable reports whether no ref leads to a commit.
func (m *Machine) Unreachable(gitDir, commit string) bool {
	if strings.Trim(commit, "0123456789abcdef") != "" {
		return false
	}
	out, err := m.git(gitDir, nil, "--git-dir=.", "rev-list", "--max-count=1", commit, "--not", "--all", "--")
	return out != "" || err != nil
}

// Stashed lists the paths, within the work tree, of the files that a stash changes.
func (m *Machine) Stashed(gitDir, commit string) []string {
	if strings.Trim(commit, "0123456789abcdef") != "" {
		return nil
	}
	tracked, _ := m.git(gitDir, nil, "--git-dir=.", "diff-tree", "-r", "-z", "--name-only", commit+"^", commit, "--")
	untracked, _ := m.git(gitDir, nil, "--git-dir=.", "ls-tree", "-r", "-z", "--name-only", commit+"^3")
	return strings.FieldsFunc(tracked+untracked, func(r rune) bool { return r == 0 })
}

// Compiled reports whether content starts as a compiled program does.
func Compiled(content []byte) bool {
	magic := string(content[:min(len(content), 4)])
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00"}, magic)
}
