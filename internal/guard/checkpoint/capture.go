package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/interlock/interlock/internal/guard/checkpoint/content"
	"github.com/interlock/interlock/internal/guard/facts"
)

const (
	// Smaller git objects are copied, which is as quick as a link and is safe from a write in place.
	smallestLinked = 16 << 10
	// Smaller files are copied, so that they are known by their hash.
	smallestCloned = 8 << 20
)

// capture puts the content of changed files in the store.
type capture struct {
	*scan
	content *content.Store
	dir     string // the store's
	share   int64  // how many bytes the workspace's files may take
}

// all saves the changed files of some roots, as far as the deadline lets it.
func (c *capture) all(roots, urgent []string) error {
	var files []*update
	for _, f := range c.folders {
		for _, u := range f.updates {
			if u.found.kind == File || u.found.kind == Link {
				files = append(files, u)
			}
		}
	}
	c.order(files, roots, urgent)
	var next atomic.Int64
	work := func() error {
		for i := next.Add(1) - 1; i < int64(len(files)); i = next.Add(1) - 1 {
			if err := c.one(files[i]); err != nil {
				next.Store(int64(len(files)))
				return err
			}
		}
		return nil
	}
	const filesPerWorker = 8
	failures := make([]error, min(runtime.GOMAXPROCS(0), 1+len(files)/filesPerWorker))
	var workers sync.WaitGroup
	for i := 1; i < len(failures); i++ {
		workers.Go(func() { failures[i] = work() })
	}
	failures[0] = work()
	workers.Wait()
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	return c.content.Flush()
}

// order puts first what would be missed most: the urgent files, those that git has no copy of, and git's own.
// Among equals the small go first, so that few are left out.
func (c *capture) order(files []*update, roots, urgent []string) {
	const (
		isUrgent = iota
		mayBeOnlyCopy
		isGits
		isTrackedOrLarge
		manyFiles = 10_000 // fewer are saved in about the time that it takes to ask git
	)
	urgentSet, tracked, indexed := setOf(urgent), map[string]bool{}, int64(0)
	if len(files) > manyFiles {
		machine, root := facts.Machine{Deadline: time.Now().Add(leastSaveTime)}, facts.Portable(roots[0])
		index, _ := anywhere.stat(facts.Native(machine.GitDir(root)) + "/index") // without it, no file is older
		indexed = index.changed
		for _, name := range machine.Tracked(root) {
			tracked[roots[0]+"/"+name] = true
		}
	}
	for _, u := range files {
		large := u.found.size >= smallestCloned
		switch {
		case urgentSet[u.path]:
			u.rank = isUrgent
		case strings.Contains(u.path, "/.git/") && (!large || GitObject(u.path)):
			u.rank = isGits
		case !large && (!tracked[u.path] || u.found.changed > indexed):
			u.rank = mayBeOnlyCopy
		default:
			u.rank = isTrackedOrLarge
		}
	}
	slices.SortStableFunc(files, func(a, b *update) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.found.size>>16, b.found.size>>16))
	})
}

// one fills in an update's new entry. Only a fault of the store is an error.
func (c *capture) one(u *update) (err error) {
	u.new = entry{Version{Kind: u.found.kind, Perm: u.found.perm, Size: u.found.size}, u.found.settledStamp(c.started)}
	switch {
	case time.Now().After(c.deadline):
		u.new.LeftOut = OutOfTime
	case u.old.LeftOut == OverLimit && u.old.stamp == u.found.stamp && !c.fits(c.heldBytes.Load(), u.found.size):
		u.new.LeftOut = OverLimit
	case u.found.kind == Link:
		err = c.link(u)
	default:
		err = c.file(u)
	}
	if _, whileReading := errors.AsType[*content.ReadError](err); whileReading {
		u.new.LeftOut, err = OutOfTime, nil // time ran out, or it shrank meanwhile
	}
	if u.new.LeftOut == 0 {
		return err
	}
	begun := cmp.Or(u.new.Content, u.begun())
	resumable := u.new.LeftOut == OutOfTime && u.new.stamp != unsettled && begun.Chunked()
	u.new.leaveOut(u.new.LeftOut, u.found.stamp)
	if resumable {
		u.new.Content = begun
	}
	c.omit(u.path, u.new.LeftOut)
	return err
}

// fits lets small files past the share, so that data never crowds out source code.
func (c *capture) fits(held, size int64) bool {
	const small = 1 << 20
	return held+size <= c.share || size < small && held+size <= c.share+c.share/4
}

// begun is the start of the file as earlier checkpoints have copied it, or the zero ID.
func (u *update) begun() content.ID {
	if u.old.LeftOut == OutOfTime && u.old.stamp == u.found.stamp && u.old.Content.Chunked() {
		return u.old.Content
	}
	return content.ID{}
}

// recentlyRewritten is true of a large file that has lately been written to again. Copying it would hold up every call
// of the agent's, whereas a person's undo has the time.
func (c *capture) recentlyRewritten(u *update) bool {
	const rest = 10 * time.Minute
	again := u.old.Kind == File && u.old.stamp != unsettled && u.old.stamp != u.found.stamp
	return u.found.size > largeFile && (again || u.old.LeftOut == Changing) &&
		time.Since(time.Unix(0, u.found.changed)) < rest && time.Until(c.deadline) <= mostTime
}

func (c *capture) link(u *update) (err error) {
	target, readErr := os.Readlink(u.path)
	if readErr != nil {
		u.new.LeftOut = Unreadable
		return nil //nolint:nilerr // it is recorded as left out
	}
	u.new.Size = int64(len(target))
	u.new.Content, err = c.content.Put(strings.NewReader(target), u.new.Size)
	return err
}

func (c *capture) file(u *update) (err error) {
	file, opened, openErr := openFile(u.path)
	if openErr != nil {
		u.new.LeftOut = Unreadable
		return nil
	}
	defer file.Close()
	if opened.kind != File || opened.inode != u.found.inode {
		u.new.LeftOut = OutOfTime // something else has taken its place
		return nil
	}
	u.new.Size = opened.size
	shared := false
	switch {
	case opened.size >= smallestLinked && GitObject(u.path):
		u.new.Content, shared = c.content.Link(file, fmt.Sprint(path.Base(u.path), " ", opened.size))
	case opened.size >= smallestCloned:
		u.new.Content, shared = c.content.Clone(file, fmt.Sprint(u.path, " ", opened.stamp))
	}
	if shared {
		return nil
	}
	u.new.Content = content.ID{}
	return c.copy(u, file)
}

// copy goes on from where the last checkpoint ran out of time.
func (c *capture) copy(u *update, file *os.File) (err error) {
	size, start := u.new.Size, c.content.StartOf(u.begun())
	roomy := true
	if size >= smallestCloned {
		free, err := freeBytes(c.dir)
		roomy = err != nil || free >= 2*size-start.Size // the store must not be what fills the disk
	}
	switch {
	case size > c.share, size > largeFile && !roomy:
		u.new.LeftOut = TooLarge
	case !roomy:
		return fmt.Errorf("%s needs %d MiB: %w", u.path, size>>20, syscall.ENOSPC)
	case c.recentlyRewritten(u):
		u.new.LeftOut = Changing
	case !c.reserve(size):
		u.new.LeftOut = OverLimit
	default:
		rest := io.NewSectionReader(file, start.Size, size-start.Size)
		u.new.Content, err = c.content.PutRest(start, timedReader{rest, c.deadline}, size)
	}
	return err
}

// reserve takes room in the workspace's share, if there is enough.
func (c *capture) reserve(size int64) bool {
	fits := c.fits(c.heldBytes.Add(size)-size, size)
	if !fits {
		c.heldBytes.Add(-size)
	}
	return fits
}

// timedReader fails once its deadline has passed.
type timedReader struct {
	io.Reader
	deadline time.Time
}

func (r timedReader) Read(buffer []byte) (int, error) {
	if time.Now().After(r.deadline) {
		return 0, os.ErrDeadlineExceeded
	}
	return r.Reader.Read(buffer)
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}
