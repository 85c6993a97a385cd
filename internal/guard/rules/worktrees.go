package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// repository finds the git folder of the work tree at root, and its other work trees. The repository and the work tree
// must name each other, so that an unpacked archive cannot claim to belong to a repository that is trusted.
func repository(root string) (common string, others []string) {
	common = commonGitDir(root)
	if common == "" {
		return "", nil
	}
	trees := []string{filepath.Dir(common)}
	linked, _ := os.ReadDir(filepath.Join(common, "worktrees")) // most repositories have none
	for _, entry := range linked {
		dir := filepath.Join(common, "worktrees", entry.Name())
		trees = append(trees, filepath.Dir(pathIn(filepath.Join(dir, "gitdir"), "")))
	}
	if !slices.Contains(trees, root) {
		return "", nil
	}
	return common, slices.DeleteFunc(trees, func(tree string) bool {
		return tree == root || !filepath.IsAbs(tree) || commonGitDir(tree) != common
	})
}

// commonGitDir is the git folder that all of a repository's work trees share, or is empty.
func commonGitDir(root string) string {
	dotGit := filepath.Join(root, ".git")
	if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
		return dotGit
	}
	own := pathIn(dotGit, "gitdir:")
	if own == "" {
		return ""
	}
	return pathIn(filepath.Join(own, "commondir"), "")
}

// pathIn resolves the path that one of git's small files holds after a prefix. It is empty if there is none.
func pathIn(file, prefix string) string {
	const longest = 8 << 10
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	text, err := os.ReadFile(file)
	named, found := strings.CutPrefix(string(text), prefix)
	if err != nil || !found {
		return ""
	}
	named = strings.TrimSpace(named)
	if !filepath.IsAbs(named) {
		named = filepath.Join(filepath.Dir(file), named)
	}
	// The last name stays as it is: a link called .git must not move a work tree to where it leads.
	dir, err := filepath.EvalSymlinks(filepath.Dir(filepath.Clean(named)))
	if err != nil {
		return ""
	}
	return filepath.Join(dir, filepath.Base(named))
}
