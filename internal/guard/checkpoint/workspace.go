package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/interlock/interlock/internal/guard/checkpoint/content"
	"github.com/interlock/interlock/internal/guard/checkpoint/framelog"
	"github.com/interlock/interlock/internal/guard/model"
)

// Workspace is the checkpoints of one project, its worktrees included. It is locked until Close.
type Workspace struct {
	Content *content.Store

	store    Store
	dir      string
	lock     *flock.Flock
	listings listings
	history  *framelog.Log
	openedAt int64     // the latest checkpoint in the history as it was read
	appended []*record // since then
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// acquire locks a file, and makes its folder if need be.
func acquire(file string, deadline time.Time) (*flock.Flock, error) {
	lock := flock.New(file)
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return nil, err
		}
		locked, err = lock.TryLock()
	}
	if locked || err != nil {
		return lock, err
	}
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	locked, _ = lock.TryLockContext(ctx, 2*time.Millisecond)
	if !locked {
		return nil, errors.New("another checkpoint or an undo is taking too long")
	}
	return lock, nil
}

// Workspaces lists the names that Open takes.
func (s Store) Workspaces() (names []string, err error) {
	entries, err := os.ReadDir(s.path(workspacesFolder))
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	if missing(err) {
		return nil, nil
	}
	return names, err
}

// NameOf is the name of the workspace that keeps a project's checkpoints.
func NameOf(project string) string { return shortHash(project) }

// Open waits for a workspace's lock until the deadline.
func (s Store) Open(name string, deadline time.Time) (_ *Workspace, err error) {
	if s.Limit == 0 {
		s.Limit = s.keptLimit()
	}
	w := &Workspace{store: s, dir: s.path(workspacesFolder, name)}
	w.lock, err = acquire(filepath.Join(w.dir, lockName), deadline)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.Close())
		}
	}()
	w.listings.log, err = framelog.Open(filepath.Join(w.dir, "listings"))
	if err != nil {
		return nil, err
	}
	w.history, err = framelog.Open(filepath.Join(w.dir, historyName))
	if err != nil {
		return nil, err
	}
	opened, err := content.Open(w.dir)
	if err != nil {
		return nil, err
	}
	w.listings.load()
	w.Content, w.openedAt = opened, w.listings.seq
	if opened.Chunks() < w.listings.chunks {
		if err := w.doubtMissingContent(); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// doubtMissingContent has the next checkpoint read again each file whose content the store has lost.
func (w *Workspace) doubtMissingContent() error {
	w.listings.chunks = w.Content.Chunks()
	return w.listings.commit(w.listings.seq, w.listings.rewritten(func(_ string, _ []byte, each *entry) {
		if each.Held() && !w.Content.Has(each.Content) {
			each.stamp = unsettled
		}
	}))
}

// Close releases the workspace.
func (w *Workspace) Close() (err error) {
	if w.Content != nil {
		err = w.Content.Close()
	}
	for _, log := range [...]*framelog.Log{w.listings.log, w.history} {
		if log != nil {
			err = errors.Join(err, log.Close())
		}
	}
	return errors.Join(err, w.lock.Close())
}

// Read returns the content of a version that is held.
func (w *Workspace) Read(v Version) ([]byte, error) {
	if v.Kind == Absent {
		return nil, nil
	}
	if !v.Held() {
		return nil, fmt.Errorf("it was not saved: %v", v.LeftOut)
	}
	data := bytes.NewBuffer(make([]byte, 0, v.Size))
	err := w.Content.Copy(data, v.Content)
	return data.Bytes(), err
}

// Latest is what stood at a path at the latest checkpoint.
func (w *Workspace) Latest(file string) Version {
	found, _ := w.listings.find(file)
	return found.Version
}

// Look takes a checkpoint that belongs to no call.
func (w *Workspace) Look(roots []string, deadline time.Time) error {
	return w.checkpoint(&record{}, roots, deadline)
}

// During runs a change of the person's own, such as an undo, as a call between two checkpoints. Each gets this long.
func (w *Workspace) During(call Call, limit time.Duration, change func()) error {
	before := &record{cause: callStarts, call: call}
	if err := errors.Join(w.checkpoint(before, call.Roots, time.Now().Add(limit)), w.sync()); err != nil {
		return err
	}
	change()
	after := &record{cause: callEnded, started: before.seq, call: Call{Agent: call.Agent, Session: call.Session}}
	return w.checkpoint(after, call.Roots, time.Now().Add(limit))
}

func (w *Workspace) sync() error {
	return errors.Join(w.Content.Sync(), w.history.Sync(), w.listings.log.Sync())
}

// checkpoint brings the listings of some roots up to date, and completes the record with what has changed.
// Content is written first and the listings last, so that a kill at any moment leaves the checkpoint before intact.
func (w *Workspace) checkpoint(r *record, roots []string, deadline time.Time) error {
	found := newScan(w.listings.byPath, filepath.ToSlash(w.store.State), deadline)
	for _, root := range outermost(roots) {
		found.root(root)
	}
	sizeBefore := w.Content.Added() + w.history.Size()
	saving := capture{scan: found, content: w.Content, dir: w.dir, share: w.store.limit() / 2}
	if err := saving.all(roots, r.call.AtRisk); err != nil {
		return err
	}
	changed := map[string]listing{}
	for _, f := range found.folders {
		r.changes = w.merge(f, r.changes, changed)
	}
	slices.SortFunc(r.changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	slices.SortFunc(found.omitted, func(a, b Omitted) int { return strings.Compare(a.Path, b.Path) })
	r.seq, r.time, r.omitted = w.listings.seq+1, w.store.now(), found.omitted
	// The listings mark each file that is left out, so the history need not grow with them.
	stored := *r
	stored.omitted = r.omitted[:min(len(r.omitted), mostOmitted)]
	if err := w.append(&stored); err != nil {
		return err
	}
	w.listings.chunks = w.Content.Chunks()
	w.listings.grown += w.Content.Added() + w.history.Size() - sizeBefore
	return w.listings.commit(r.seq, changed)
}

func outermost(roots []string) (outer []string) {
	for _, root := range slices.Sorted(slices.Values(roots)) {
		if !model.WithinAny(root, outer) {
			outer = append(outer, root)
		}
	}
	return outer
}

// merge writes a folder's new listing into changed, and adds its differences to changes.
func (w *Workspace) merge(f *scannedFolder, changes []Change, changed map[string]listing) []Change {
	old := w.listings.byPath[f.path]
	if f.isRoot && !f.first && old.self().Version != f.self.Version {
		changes = append(changes, Change{Path: f.path, Before: old.self().Version, After: f.self.Version})
	}
	if f.self == old.self() && !slices.ContainsFunc(f.updates, func(u *update) bool { return u.old != u.new }) {
		return changes
	}
	updated := make(map[string]bool, len(f.updates))
	out := make(encoder, 0, len(old)+entrySize+len(f.updates)*(entrySize+16))
	out.entry(f.self)
	for _, u := range f.updates {
		updated[u.name] = true
		if u.new.Kind != Absent {
			out.text(u.name)
			out.entry(u.new)
		}
		if u.old.Version != u.new.Version && (!f.first || u.old.Kind != Absent) {
			changes = append(changes, u.change())
		}
		if u.old.Kind == Folder && u.new.Kind != Folder {
			changed[u.path] = nil
			w.listings.below(u.path, func(file string, gone entry) {
				changes = append(changes, Change{Path: file, Before: gone.Version})
				if gone.Kind == Folder {
					changed[file] = nil
				}
			})
		}
	}
	for name, kept := range old.entries().all() {
		if !updated[string(name)] {
			out.bytes(name)
			out.entry(kept)
		}
	}
	changed[f.path] = listing(out)
	return changes
}

func (u *update) change() Change {
	change := Change{Path: u.path, Before: u.old.Version, After: u.new.Version}
	if u.new.Kind != Absent {
		change.At = time.Unix(0, u.found.changed)
	}
	sameKind := u.old.Kind == u.new.Kind && u.old.Perm == u.new.Perm
	change.SameFile = sameKind && (u.new.Kind == Folder || u.old.stamp != unsettled && u.old.stamp == u.found.stamp)
	return change
}
