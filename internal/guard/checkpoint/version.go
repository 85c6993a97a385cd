package checkpoint

import (
	"errors"
	"io/fs"
	"math/bits"
	"syscall"
	"time"

	"github.com/interlock/interlock/internal/guard/checkpoint/content"
)

// Kind is what stands at a path. Pipes, sockets and devices count as absent.
type Kind uint8

// The kinds.
const (
	Absent Kind = iota
	File
	Folder
	Link
)

// Omission is why a checkpoint does not hold something.
type Omission uint8

// The reasons. The zero Omission is none.
const (
	Rebuildable Omission = iota + 1 // a folder of dependencies or build output
	TooLarge                        // for the store, or for its disk
	Unreadable
	OutOfTime // the next checkpoint goes on
	Changing  // a large file, whose copy would be out of date before it was done
	OverLimit // the workspace has used its share of the store
)

func (o Omission) String() string {
	return [...]string{
		"", "dependencies or build output", "larger than the store has room for", "not readable", "no time yet",
		"large, and still changing", "the workspace is over its limit",
	}[o]
}

// Version is what stood at a path. The zero Version is nothing.
type Version struct {
	Kind    Kind
	LeftOut Omission
	Perm    uint16 // as chmod takes it
	Size    int64
	// Content is a file's bytes or a link's target. For a file that was left out, it only tells versions apart,
	// or is as much of its start as there was time for.
	Content content.ID
}

// Held reports whether the version has content, and the checkpoint took it.
func (v Version) Held() bool { return (v.Kind == File || v.Kind == Link) && v.LeftOut == 0 }

// Mode is Perm as the os package takes it.
func (v Version) Mode() fs.FileMode {
	mode := fs.FileMode(v.Perm).Perm()
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if v.Perm&(0o1000<<i) != 0 {
			mode |= special
		}
	}
	return mode
}

// Change is one path's difference between two checkpoints.
type Change struct {
	Path          string // absolute, with forward slashes
	Before, After Version
	At            time.Time // when the file system says that After was made
	// SameFile is set when only what the store holds has changed, as when a file that was left out is saved.
	SameFile bool
}

// status is what the file system says of a path.
type status struct {
	kind    Kind
	perm    uint16
	size    int64
	inode   uint64
	changed int64  // in nanoseconds
	stamp   uint64 // differs after any change
}

// unsettled is the stamp of what must be looked at again, whatever its times say.
const unsettled = 0

func stampOf(found status, modified int64) uint64 {
	var stamp uint64
	for _, part := range [...]uint64{found.inode, uint64(found.size), uint64(found.changed), uint64(modified)} {
		high, low := bits.Mul64(stamp^part, 0x9e3779b97f4a7c15)
		stamp = high ^ low
	}
	return stamp | 1
}

// settledStamp is the stamp to remember. A second change within one tick of the file system's clock would leave
// the stamp as it is, so a fresh one is not trusted.
func (s status) settledStamp(now time.Time) uint64 {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	if now.Sub(time.Unix(0, s.changed)).Abs() < tick {
		return unsettled
	}
	return s.stamp
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
