package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/interlock/interlock/internal/guard/action"
)

// receipt is how to reverse an install. It is no copy of the settings, which may hold keys.
type receipt struct {
	Version int    `json:"version"`
	Digest  string `json:"digest"` // of the file as install left it
	Existed bool   `json:"existed"`
	Folders int    `json:"folders"` // how many of those above the file did not
	// Between the first Head bytes and the last Tail bytes stood Replaced.
	Head     int    `json:"head"`
	Tail     int    `json:"tail"`
	Replaced []byte `json:"replaced"`
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func newReceipt(original content, after string) receipt {
	before, head, tail := original.text, 0, 0
	shorter := min(len(before), len(after))
	for head < shorter && before[head] == after[head] {
		head++
	}
	for head+tail < shorter && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	return receipt{
		Version:  action.Version,
		Digest:   digest(after),
		Existed:  original.exists,
		Head:     head,
		Tail:     tail,
		Replaced: []byte(before[head : len(before)-tail]),
	}
}

// reverse is false unless the text is just as install left it.
func (r receipt) reverse(text string) (content, bool) {
	if r.Digest != digest(text) || min(r.Head, r.Tail) < 0 || r.Head+r.Tail > len(text) {
		return content{}, false
	}
	return content{text[:r.Head] + string(r.Replaced) + text[len(text)-r.Tail:], r.Existed}, true
}

func missingFolders(file string) (count int) {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			break
		}
		count++
	}
	return count
}

func (m Machine) receiptFile(file string) string {
	return filepath.Join(m.State, "installed", digest(file)[:16]+".json")
}

// receipt is the zero value when there is none that can be read; the hook can be taken out without one.
func (m Machine) receipt(file string) (kept receipt) {
	data, err := os.ReadFile(m.receiptFile(file))
	if err != nil || json.Unmarshal(data, &kept) != nil || kept.Version != action.Version {
		return receipt{}
	}
	return kept
}

func (m Machine) keepReceipt(file string, reversal receipt) error {
	data, err := json.Marshal(reversal)
	if err != nil {
		return err
	}
	return action.WriteFile(m.receiptFile(file), data)
}

// dropReceipt also removes the folders that install made, if they are empty.
func (m Machine) dropReceipt(file string) error {
	dir := filepath.Dir(file)
	for range m.receipt(file).Folders {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return os.RemoveAll(m.receiptFile(file))
}
