package checkpoint

import (
	"bytes"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/guard/facts"
	"github.com/interlock/interlock/internal/guard/model"
)

// This file decides which folders can be rebuilt. In doubt, a folder is kept.

// buildOutput is narrower than [model.Output]: people keep work in tmp, out, logs and bin.
func buildOutput(name string) bool {
	return model.In("build _build .build dist .output target obj vendor deps Pods venv coverage .cache _site "+
		"storybook-static playwright-report zig-out .pnpm-store", name) || strings.HasPrefix(name, "cmake-build-")
}

func toolCache(name string) bool { return model.Cache(name) && path.Ext(name) != ".tmp" }

// mayHoldPrecious is true of a folder that is left out, but may have a database or a secret at its top.
func mayHoldPrecious(name string) bool { return !toolCache(name) }

func irreplaceable(file string) bool { return model.Database(file) || (&model.Places{}).Secret(file) }

// keptInOutput is true of what cannot be rebuilt, though it stands at the top of build output.
func keptInOutput(file string) bool { return irreplaceable(file) || exists(file+"/.git") }

// judgeFolder says whether a folder is left out. For build output the answer rests on the .gitignore beside it,
// whose stamp the entry keeps.
func (s *scan) judgeFolder(dir string, old, now entry) entry {
	name := path.Base(dir)
	if old.Kind == Folder && toolCache(name) {
		return now
	}
	if old.Kind == Folder || buildOutput(name) {
		ignores, _ := anywhere.stat(path.Dir(dir) + "/.gitignore") // a missing one has a stamp too
		now.stamp = ignores.stamp
		if old.Kind == Folder && now.stamp == old.stamp {
			return now
		}
	}
	if !s.rebuildable(dir) {
		return entry{Version: Version{Kind: Folder, Perm: now.Perm}}
	}
	now.LeftOut = Rebuildable
	return now
}

func (s *scan) rebuildable(dir string) bool {
	name := path.Base(dir)
	marked := model.In("env .env virtualenv", name) && exists(dir+"/pyvenv.cfg")
	if _, _, inGit := SplitGit(dir); inGit || !marked && !toolCache(name) && !buildOutput(name) {
		return false
	}
	machine := &facts.Machine{Deadline: time.Now().Add(leastSaveTime)}
	root := facts.Native(machine.Repo(facts.Portable(path.Dir(dir))).Root)
	switch {
	case exists(dir + "/.git"):
		return false
	case marked || toolCache(name):
		return root == "" || !s.tracked.holds(root, dir)
	case root == "":
		return machine.IsBuildOutput(facts.Portable(dir))
	}
	return machine.Ignored(facts.Portable(dir)) && !amongIgnored(machine, dir)
}

// amongIgnored is true of a folder that has only the name of build output, such as data/target: git ignores all that
// stands beside it too, and no project is there to build it.
func amongIgnored(machine *facts.Machine, dir string) bool {
	dir = facts.Portable(dir)
	return !machine.IsBuildOutput(dir) && machine.Ignored(path.Dir(dir)+"/any-other-name")
}

// trackedPaths searches each index, and reads it only once.
type trackedPaths struct {
	mutex   sync.Mutex
	indexes map[string][]byte
	hasName map[[2]string]bool // by root and name, since a project may have thousands of __pycache__
}

// holds reports whether git may track something in a folder.
func (t *trackedPaths) holds(root, dir string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.indexes == nil {
		t.indexes, t.hasName = map[string][]byte{}, map[[2]string]bool{}
	}
	if _, read := t.indexes[root]; !read {
		t.indexes[root] = gitIndex(root)
	}
	key := [2]string{root, path.Base(dir)}
	if _, searched := t.hasName[key]; !searched {
		t.hasName[key] = bytes.Contains(t.indexes[root], []byte(key[1]+"/"))
	}
	return t.hasName[key] && bytes.Contains(t.indexes[root], []byte(dir[len(root)+1:]+"/"))
}

func exists(file string) bool {
	_, err := anywhere.stat(file)
	return err == nil
}

// gitIndex is the bytes of a work tree's index, or nil. They hold each tracked file's path and object ID, so a
// search of them answers without starting git.
func gitIndex(root string) []byte {
	file := facts.Native(new(facts.Machine).GitDir(facts.Portable(root))) + "/index"
	if found, err := anywhere.stat(file); err != nil || found.kind != File {
		return nil
	}
	index, _ := os.ReadFile(file) // without it, nothing is known to be tracked
	return index
}
