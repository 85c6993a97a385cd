// Package facts answers the guard's questions from the real disk and from git.
package facts

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/interlock/interlock/internal/guard/model"
)

// Limits on one answer.
const (
	maxListed    = 50_000
	maxFileBytes = 1 << 20
	// maxStartBytes is about as much of a larger script as can be followed in the time for one check.
	maxStartBytes = 8 << 20
)

var errTooLarge = errors.New("too large to look through")

// Machine is this machine's facts. It remembers its answers, so it serves one check.
type Machine struct {
	Deadline time.Time // when git is given up on

	repos       map[string]model.Repo
	statuses    map[string]*status
	indexes     map[string]trackedNames // by work tree
	credentials map[string]bool
	runsCode    map[string]bool // by work tree
	walked      int
}

var _ model.Facts = (*Machine)(nil)

// Native respells a path for this system: on Windows, /c/Users becomes C:\Users.
func Native(file string) string {
	if runtime.GOOS != "windows" || len(file) < 2 || len(file) > 2 && file[2] != '/' {
		return file
	}
	return strings.ToUpper(file[1:2]) + `:\` + filepath.FromSlash(strings.TrimPrefix(file[2:], "/"))
}

// Portable is the reverse of [Native], and spells a Windows path as Git Bash does.
func Portable(file string) string {
	file = filepath.ToSlash(file)
	if volume := filepath.VolumeName(file); len(volume) == 2 {
		return "/" + strings.ToLower(volume[:1]) + strings.TrimSuffix(file[2:], "/")
	}
	return file
}

func kindOf(mode fs.FileMode) model.FileKind {
	switch {
	case mode.IsRegular():
		return model.File
	case mode.IsDir():
		return model.Dir
	case mode&fs.ModeSymlink != 0:
		return model.Symlink
	case mode&(fs.ModeDevice|fs.ModeCharDevice) == fs.ModeDevice:
		return model.BlockDevice
	}
	return model.Special
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) ||
		errors.Is(err, syscall.EINVAL)
}

// Kind implements [model.Facts].
func (*Machine) Kind(file string) model.FileKind {
	info, err := os.Lstat(Native(file))
	switch {
	case err == nil:
		return kindOf(info.Mode())
	case absent(err):
		return model.Missing
	}
	return model.Special
}

// LinkTarget implements [model.Facts].
func (*Machine) LinkTarget(file string) string {
	target, err := os.Readlink(Native(file))
	if err != nil {
		return model.Hole
	}
	return Portable(target)
}

// List implements [model.Facts].
func (m *Machine) List(dir string) ([]model.Entry, error) {
	// Opening anything else, such as a FIFO, could block.
	if info, err := os.Stat(Native(dir)); absent(err) || err == nil && !info.IsDir() {
		return nil, nil
	}
	folder, err := os.Open(Native(dir))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	found, err := folder.ReadDir(maxListed + 1)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(found) > maxListed:
		return nil, errTooLarge
	}
	entries := make([]model.Entry, len(found))
	for i, entry := range found {
		entries[i] = model.Entry{Name: entry.Name(), Kind: kindOf(entry.Type())}
	}
	return entries, nil
}

// ReadFile implements [model.Facts]. It reads only regular files of a script's size.
func (*Machine) ReadFile(file string) (string, error) {
	info, err := os.Stat(Native(file))
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errTooLarge
	case info.Size() > maxFileBytes:
		return startOf(file), errTooLarge
	case info.Size() == 0:
		return "", nil // files under /proc say so too, and reading some of them blocks
	}
	data, err := os.ReadFile(Native(file))
	return string(data), err
}

// startOf is the first whole lines of a regular file, or only the header of a binary one. It is empty if they cannot
// be read.
func startOf(file string) string {
	opened, err := os.Open(Native(file))
	if err != nil {
		return ""
	}
	defer opened.Close()
	var header [256]byte
	size, _ := opened.Read(header[:])
	if firstLine, _, _ := bytes.Cut(header[:size], []byte("\n")); bytes.IndexByte(firstLine, 0) >= 0 {
		return string(header[:size])
	}
	rest, _ := io.ReadAll(io.LimitReader(opened, maxStartBytes)) // what could be read is still its start
	if len(rest) == maxStartBytes {
		rest = rest[:bytes.LastIndexByte(rest, '\n')+1] // half a command may mean something else
	}
	return string(header[:size]) + string(rest)
}
