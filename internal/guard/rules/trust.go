package rules

import (
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"

	"github.com/interlock/interlock/internal/statedir"
)

// TrustDir is the part of the state folder that holds the trust records.
const TrustDir = "trusted"

// TrustRecord is the file whose presence, with exactly this content, says that
// the user trusts a project's config. It holds the config's whole text, so no
// hash has to stand for it.
func TrustRecord(user statedir.Dirs, layer *Layer) (file, content string) {
	name := fnv.New64a()
	_, _ = name.Write([]byte(layer.Path)) // a hash never fails to write
	return filepath.Join(user.State, TrustDir,
		strconv.FormatUint(name.Sum64(), 16)), "version 1\n" + layer.Path + "\n" + layer.Text
}

// NewTrust gives the content of each record that makes a project's config trusted. Beside the work tree's own there is
// one for its repository, which outlasts the work tree.
func NewTrust(user statedir.Dirs, layer *Layer) map[string]string {
	file, content := TrustRecord(user, layer)
	records := map[string]string{file: content}
	if common, _ := repository(layer.root()); common != "" {
		file, content = TrustRecord(user, layer.movedTo(common))
		records[file] = content
	}
	return records
}

// TrustRecords lists the records that make a project's config trusted: its own, and those of the same text in its
// repository and the other work trees.
func TrustRecords(user statedir.Dirs, layer *Layer) (files []string) {
	places := []string{layer.root()}
	if common, others := repository(layer.root()); common != "" {
		places = append(append(places, common), others...)
	}
	for _, place := range places {
		file, found := recorded(user, layer.movedTo(place))
		if found {
			files = append(files, file)
		}
	}
	return files
}

func (l *Layer) root() string { return filepath.Dir(filepath.Dir(l.Path)) }

func (l *Layer) movedTo(root string) *Layer {
	return &Layer{Path: root + l.Path[len(l.root()):], Text: l.Text}
}

func recorded(user statedir.Dirs, layer *Layer) (file string, found bool) {
	file, want := TrustRecord(user, layer)
	got, err := os.ReadFile(file)
	return file, err == nil && string(got) == want
}

func trusted(user statedir.Dirs, layer *Layer) bool {
	if user.State == "" {
		return false
	}
	_, found := recorded(user, layer)
	return found || len(TrustRecords(user, layer)) > 0
}
