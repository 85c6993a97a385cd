package checkpoint

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// rig is a store with one folder that is no repository.
type rig struct {
	Store
	t      *testing.T
	root   string
	random *rand.ChaCha8
}

func newRig(t *testing.T, limit int64) *rig {
	return &rig{Store{State: t.TempDir(), Limit: limit}, t, t.TempDir(), rand.NewChaCha8([32]byte{})}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) noise(size int) []byte {
	data := make([]byte, size)
	_, _ = r.random.Read(data)
	return data
}

func (r *rig) write(name string, data []byte) {
	r.must(os.MkdirAll(filepath.Dir(r.root+"/"+name), 0o755))
	r.must(os.WriteFile(r.root+"/"+name, data, 0o644))
}

func (r *rig) call(change func()) {
	r.t.Helper()
	event := Event{
		Phase: Before, Call: Call{Session: r.root, Text: "./script", Roots: []string{r.root}}, Project: r.root,
	}
	_, err := r.Record(event)
	r.must(err)
	change()
	event.Phase = After
	_, err = r.Record(event)
	r.must(err)
}

func (r *rig) open() *Workspace {
	w, err := r.Open(NameOf(r.root), time.Now())
	r.must(err)
	return w
}

// first is a file as it was before its first recorded change, or nil if that is not kept.
func (r *rig) first(name string) []byte {
	w := r.open()
	defer w.Close()
	for _, change := range w.Timeline().Changes {
		if change.Path == r.root+"/"+name {
			data, _ := w.Read(change.Before)
			return data
		}
	}
	return nil
}

func TestTheOnlyCopyGoesLastAndTheLimitHolds(t *testing.T) {
	const limit = 16 << 20
	r := newRig(t, limit)
	only, original := r.noise(1<<20), r.noise(1<<20)
	r.write("only", only)
	r.write("large", original)
	r.call(func() { r.must(os.Remove(r.root + "/only")) })
	other := &rig{r.Store, t, t.TempDir(), r.random}
	for range 30 {
		r.call(func() { r.write("large", r.noise(1<<20)) })
		other.call(func() { other.write("scratch", r.noise(1<<20)) })
		other.call(func() { r.must(os.Remove(other.root + "/scratch")) })
		if used := diskUsage(r.State); used > limit {
			t.Fatalf("the store takes %d bytes", used)
		}
	}
	if !bytes.Equal(r.first("only"), only) || !bytes.Equal(r.first("large"), original) {
		t.Error("the person's work was evicted")
	}
}

func TestAnIdleWorkspaceGivesUpOnlyWhatIsStillOnDisk(t *testing.T) {
	idle := newRig(t, 16<<20)
	gone, kept := idle.noise(1<<20), idle.noise(5<<20)
	idle.write("gone", gone)
	idle.write("kept", kept)
	time.Sleep(30 * time.Millisecond) // until their times can be trusted
	idle.call(func() {})
	idle.must(os.Remove(idle.root + "/gone"))
	busy := &rig{idle.Store, t, t.TempDir(), idle.random}
	for range 3 {
		busy.call(func() { busy.write("large", busy.noise(5<<20)) })
	}
	w := idle.open()
	if w.Latest(idle.root + "/kept").Held() {
		t.Error("nothing was given up")
	}
	idle.must(w.Close())
	idle.call(func() {})
	w = idle.open()
	again, _ := w.Read(w.Latest(idle.root + "/kept"))
	idle.must(w.Close())
	if !bytes.Equal(idle.first("gone"), gone) || !bytes.Equal(again, kept) {
		t.Error("something was lost")
	}
}

func TestOrdinaryWorkTakesLittleRoom(t *testing.T) {
	r := newRig(t, 0)
	for n := range 300 {
		r.write(fmt.Sprintf("src/%d/%d.go", n/100, n), r.noise(100))
	}
	index := r.noise(300 << 10)
	r.write(".git/index", index)
	r.call(func() {})
	start := diskUsage(r.State)
	for n := range 1000 {
		r.call(func() {
			r.write(fmt.Sprintf("src/%d/%d.go", n%300/100, n%300), r.noise(100))
			if n%4 == 0 {
				index = slices.Insert(index, n*300, r.noise(70)...)
				r.write(".git/index", index)
			}
		})
	}
	grown := diskUsage(r.State) - start
	t.Log(grown)
	if grown > 10<<20 {
		t.Errorf("1,000 calls added %d bytes", grown)
	}
}

func TestWhatIsOldExpires(t *testing.T) {
	r := newRig(t, 0)
	r.write("old", r.noise(1<<20))
	r.call(func() { r.must(os.Remove(r.root + "/old")) })
	abandoned := &rig{r.Store, t, t.TempDir(), r.random}
	abandoned.call(func() { abandoned.write("file", r.noise(1<<20)) })
	r.Now = func() time.Time { return time.Now().Add(Lifetime + time.Hour) }
	r.call(func() {})
	if used := diskUsage(r.State); r.first("old") != nil || used > 100<<10 {
		t.Errorf("%d bytes are left", used)
	}
}

// A kill can cut any of the files short, in the order that they are written.
func TestATornWriteLosesNothing(t *testing.T) {
	for _, torn := range [][]string{{"listings"}, {"listings", "history"}, {"listings", "history", "index"}} {
		r := newRig(t, 0)
		original := r.noise(1000)
		r.write("file", original)
		r.call(func() {})
		sizes := map[string]int64{}
		for _, name := range torn {
			info, err := os.Stat(r.path(workspacesFolder, NameOf(r.root), name))
			r.must(err)
			sizes[name] = info.Size()
		}
		r.write("file", []byte("newer"))
		w := r.open()
		r.must(w.Look([]string{r.root}, time.Now().Add(time.Minute)))
		r.must(w.Close())
		for name, size := range sizes {
			r.must(os.Truncate(r.path(workspacesFolder, NameOf(r.root), name), size+7))
		}
		r.call(func() {})
		w = r.open()
		newer, _ := w.Read(w.Latest(r.root + "/file"))
		changes := len(w.Timeline().Changes)
		r.must(w.Close())
		if !bytes.Equal(r.first("file"), original) || string(newer) != "newer" || changes != 1 {
			t.Errorf("with %v cut short: %d changes, and %q", torn, changes, newer)
		}
	}
}

func TestWhatTimeLeftOutIsNotNew(t *testing.T) {
	r := newRig(t, 0)
	r.write("dir/file", []byte("there all along"))
	r.call(func() {})
	r.write("late/file", []byte("the person's"))
	w := r.open()
	taken := &record{}
	r.must(w.checkpoint(taken, []string{r.root}, time.Now().Add(-time.Second)))
	if held := w.holds([]string{r.root + "/dir/file"}, taken.omitted); held[0] || len(taken.changes) > 0 {
		t.Errorf("it claims %v and %v", held, taken.changes)
	}
	r.must(w.Close())
}

func TestSplitGit(t *testing.T) {
	for file, want := range map[string]string{
		"/a/.git/refs/heads/index":           "/a/.git",
		"/a/.git/modules/lib/logs/refs/x":    "/a/.git/modules/lib",
		"/a/.git/modules/vendor/lib/HEAD":    "/a/.git/modules/vendor/lib",
		"/a/.git/modules/x/modules/y/index":  "/a/.git/modules/x/modules/y",
		"/a/.git/worktrees/index/index":      "/a/.git/worktrees/index",
		"/a/b/.git/objects/ab":               "/a/b/.git",
		"/a/.bare/worktrees/x/rebase-merge":  "/a/.bare/worktrees/x",
		"/a/notes.git/README.md":             "",
		"/a/.github/workflows/refs/test.yml": "",
	} {
		if got, _, _ := SplitGit(file); got != want {
			t.Errorf("%s: %s", file, got)
		}
	}
}

func TestContentThatAPowerCutLostIsSavedAgain(t *testing.T) {
	r := newRig(t, 0)
	original := r.noise(100 << 10)
	r.write("file", original)
	time.Sleep(30 * time.Millisecond) // until its time can be trusted
	r.call(func() {})
	r.must(os.Truncate(r.path(workspacesFolder, NameOf(r.root), "segment-0"), 50<<10))
	r.call(func() { r.must(os.Remove(r.root + "/file")) })
	if !bytes.Equal(r.first("file"), original) {
		t.Error("it was not")
	}
}

func TestGitObjectsAreLinkedExceptForASandbox(t *testing.T) {
	for _, unlink := range []bool{false, true} {
		r, pack := newRig(t, 0), ".git/objects/pack/pack-0123456789012345678901234567890123456789.pack"
		original := r.noise(1 << 20)
		r.write(pack, original)
		r.Unlink = unlink
		r.call(func() {
			if unlink {
				r.write(pack, nil)
			} else if used := diskUsage(r.State); used > 100<<10 && !r.hasReflinks() {
				t.Errorf("the store takes %d bytes", used)
			}
			r.must(os.RemoveAll(r.root + "/.git"))
		})
		if !bytes.Equal(r.first(pack), original) {
			t.Errorf("with Unlink %t, the pack was lost", unlink)
		}
	}
}

func (r *rig) hasReflinks() bool {
	w := r.open()
	defer w.Close()
	file, err := os.Create(r.root + "/probe")
	r.must(err)
	defer file.Close()
	_, cloned := w.Content.Clone(file, "probe")
	return cloned
}

// The fixture is a store of version 1, which every later Interlock must open.
func TestStoredFormat(t *testing.T) {
	r := newRig(t, 0)
	r.must(os.CopyFS(r.State, os.DirFS("testdata/state-v1")))
	r.root = "/home/dev/app"
	if rows := r.first("rows.csv"); string(r.first("notes/plan.md")) != "the only copy\n" ||
		string(r.first("link")) != "notes/plan.md" || !bytes.HasSuffix(rows, []byte("5999\n6000\n")) {
		t.Error("its content is not read")
	}
	w := r.open()
	defer w.Close()
	timeline := w.Timeline()
	call, removal := timeline.Spans[0], timeline.Changes[2]
	if call.Session != "fixture" || !call.Ended || len(call.Named) != 3 || removal.Before.Perm != 0o640 ||
		removal.In(&call.Call) != call || w.Latest(r.root+"/notes").Kind != Folder {
		t.Errorf("%+v, %+v", call, removal)
	}
}
