package action_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/guard/action"
	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/guardtest"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/undo"
)

type rig struct {
	*guardtest.Home
	action.State
	guard *engine.Guard
	now   time.Time
	t     *testing.T
}

func newRig(t *testing.T) *rig {
	r := &rig{Home: guardtest.New(t), now: time.Now(), t: t}
	r.guard = r.Guard(0)
	r.State = action.State{Dir: r.guard.Dirs.State, Now: func() time.Time { return r.now }}
	return r
}

func (r *rig) settle(command string, canAsk bool) action.Outcome {
	return r.Settle(action.Proposal{
		Call:       action.Call{Agent: "test", Dir: r.Repo, Text: command},
		Turn:       action.Turn{Agent: "test", Session: "s", Key: command},
		Guard:      r.guard,
		Decision:   r.guard.Check(command),
		CanAsk:     canAsk,
		CanApprove: true,
	})
}

func (r *rig) expect(command string, want model.Verdict) action.Outcome {
	r.t.Helper()
	outcome := r.settle(command, false)
	if outcome.Verdict != want {
		r.t.Fatalf("%s: want %s, got %s: %s", command, want, outcome.Verdict, outcome.Reason)
	}
	return outcome
}

func (r *rig) grant(code string) {
	r.t.Helper()
	r.must(r.Grant(must(r.Find(strings.ToLower(code)))))
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func content(file string) string { return string(must(os.ReadFile(file))) }

func TestAPassIsForOneExactCallOnce(t *testing.T) {
	r := newRig(t)
	const command = "git push --force"
	r.grant(r.expect(command, model.Deny).Code)
	r.expect(command+" origin", model.Deny)
	elsewhere := r.Settle(action.Proposal{
		Call: action.Call{Agent: "test", Dir: r.Home.Dir, Text: command}, Decision: r.guard.Check(command),
	})
	if elsewhere.Verdict != model.Deny {
		t.Error("the pass held in another directory")
	}
	var passed atomic.Int32
	var hooks sync.WaitGroup
	for range 50 {
		hooks.Go(func() {
			if r.settle(command, false).Verdict != model.Deny {
				passed.Add(1)
			}
		})
	}
	hooks.Wait()
	if passed.Load() != 1 {
		t.Errorf("the pass was spent %d times", passed.Load())
	}
	r.grant(r.expect(command, model.Deny).Code)
	r.now = r.now.Add(action.PassLifetime)
	r.expect(command, model.Deny)
	r.now = r.now.Add(action.RequestLifetime)
	if waiting := must(r.Pending()); len(waiting) > 0 {
		t.Errorf("still waiting: %v", waiting)
	}
	if r.expect("rm -rf /", model.Deny).Code != "" {
		t.Error("a hard constraint offers a pass")
	}
}

func TestAPauseExpiresAndKeepsDenies(t *testing.T) {
	r := newRig(t)
	r.must(r.Pause(time.Minute))
	r.expect("git push --force", model.Passthrough)
	r.expect("rm -rf ~", model.Deny)
	r.expect("interlock pause", model.Deny)
	r.now = r.now.Add(time.Minute)
	r.expect("git push --force", model.Deny)
	if r.Pause(action.MaxPause+1) == nil {
		t.Error("a pause can be endless")
	}
}

func TestTheJournalIsBoundedAndKeepsNoSecret(t *testing.T) {
	r := newRig(t)
	entry := action.Entry{
		Call:   action.Call{Text: "API_TOKEN=hunter2hunter2 frob \"\x1b\xff" + strings.Repeat("é", 5000)},
		Answer: "silent",
	}
	var hooks sync.WaitGroup
	for range 50 {
		hooks.Go(func() {
			for range 50 {
				if err := r.Log(entry); err != nil {
					t.Error(err)
				}
			}
		})
	}
	hooks.Wait()
	entries, damaged, err := r.Journal()
	if err != nil || damaged > 0 || len(entries) < 900 || len(entries) > 2200 {
		t.Fatalf("%d entries, %d damaged: %v", len(entries), damaged, err)
	}
	if text := entries[0].Text; strings.Contains(text, "hunter2") || !strings.Contains(text, "frob") {
		t.Errorf("%.80q", text)
	}
}

func (r *rig) restore(index int, replace bool) undo.Restored {
	r.t.Helper()
	return must(must(undo.Snapshots(r.State))[index].Restore(r.Checkpoints(), nil, replace))[0]
}

func TestUndoNeverOverwritesNewerWork(t *testing.T) {
	r := newRig(t)
	plan := r.Path("notes/plan.md")
	r.must(os.Chmod(plan, 0o750))
	r.expect("rm notes/plan.md", model.Passthrough)
	r.must(os.RemoveAll(r.Path("notes")))
	snapshot := must(undo.Snapshots(r.State))[0]
	restore := func(replace bool) undo.Restored {
		r.now = r.now.Add(time.Second)
		return must(snapshot.Restore(r.Checkpoints(), nil, replace))[0]
	}
	if result := restore(false); result.To != plan || content(plan) != "the only copy\n" ||
		must(os.Stat(plan)).Mode().Perm() != 0o750 {
		t.Fatalf("%+v", result)
	}
	r.Write("notes/plan.md", "newer\n")
	if result := restore(false); content(plan) != "newer\n" || content(result.To) != "the only copy\n" {
		t.Fatalf("%+v", result)
	}
	restore(true)
	if content(plan) != "the only copy\n" || content(r.restore(0, false).To) != "newer\n" {
		t.Error("--replace lost something")
	}
	r.must(os.RemoveAll(r.Path("notes")))
	r.must(os.Symlink(r.Path("~/.ssh"), r.Path("notes")))
	if _, err := snapshot.Restore(r.Checkpoints(), nil, false); err == nil {
		t.Error("it restored through a link")
	}
}

func TestUndoAfterAReset(t *testing.T) {
	r := newRig(t)
	outcome := r.settle("git reset --hard", true)
	if outcome.Verdict != model.Ask || !strings.Contains(outcome.Reason, "interlock undo") {
		t.Fatalf("%+v", outcome)
	}
	r.Git("reset", "--hard")
	r.restore(0, false)
	if content(r.Path("src/main.py")) != "the only copy\n" {
		t.Error("the edit did not come back in place of the committed file")
	}
}

func (r *rig) hasClone() bool {
	return len(must(filepath.Glob(filepath.Join(r.State.Dir, "checkpoints/workspaces/*/shared/*")))) > 0
}

func TestWhatCannotBeSavedAsks(t *testing.T) {
	r := newRig(t)
	r.must(os.Truncate(r.Path("notes/plan.md"), 3<<30))
	outcome := r.settle("rm notes/plan.md", true)
	if outcome.Verdict == model.Passthrough && r.hasClone() {
		t.Skip("this file system has reflinks, so no file is too large")
	}
	if outcome.Verdict != model.Ask || !strings.Contains(outcome.Reason, "Not all of it could be saved") ||
		!strings.Contains(outcome.Notice, "notes/plan.md (larger than") {
		t.Errorf("%+v", outcome)
	}
	if again := r.settle("frobnicate", true); again.Notice != "" || again.Verdict != model.Passthrough {
		t.Errorf("it is said twice: %+v", again)
	}
	r.State.Dir = filepath.Join(r.Path("README.md"), "state")
	for _, command := range []string{"rm src/main.py", "frobnicate"} {
		if outcome := r.settle(command, true); outcome.Verdict != model.Ask {
			t.Errorf("%s is quiet though nothing could be saved: %+v", command, outcome)
		}
	}
}

// The fixture is a state folder of version 1, which every later Interlock must open.
func TestStoredFormats(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/state-v1")); err != nil {
		t.Fatal(err)
	}
	state := action.State{Dir: dir, Now: func() time.Time { return time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC) }}
	if entries, damaged, err := state.Journal(); err != nil || damaged > 0 || len(entries) != 2 ||
		entries[1].Text != "rm notes/plan.md" || entries[1].Snapshot != "a1b2c3" {
		t.Errorf("%+v, %d, %v", entries, damaged, err)
	}
	if waiting := must(state.Pending()); len(waiting) != 1 || waiting[0].Text != "git push --force" ||
		must(state.PausedUntil()).Hour() != 13 {
		t.Errorf("%+v", waiting)
	}
	snapshot := must(undo.Snapshots(state))[0]
	file := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "notes", filepath.Base(snapshot.Files[0].Path))
	snapshot.Files[0].Path = file
	if result := must(snapshot.Restore(state.Checkpoints(), nil, false))[0]; filepath.Base(result.To) != "plan.md" ||
		content(file) != "the only copy\n" {
		t.Errorf("%+v", result)
	}
}

func TestAnAgentCannotReadCheckpoints(t *testing.T) {
	r := newRig(t)
	r.expect("frobnicate", model.Passthrough)
	guardtest.Expect(t, r.guard, "deny", "cat ~/.local/state/interlock/checkpoints/*/*/segment-0",
		"grep -ra TOKEN ~/.local",
		"cp -r ~/.local/state/interlock /tmp/x", "tar czf x.tgz ~/.local/state",
		"ln -s ~/.local/state/interlock/checkpoints x")
	guardtest.Expect(t, r.guard, "quiet", "du -sh ~/.local/state", "cat ~/.local/state/interlock/journal.jsonl",
		"grep -r x ~/.local/share")
}
