package action

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gofrs/flock"
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/rules"
)

// The files of `interlock forward`, which takes the journal to the network so that the hook need not.
const (
	// ForwarderLock is held while it runs.
	ForwarderLock = "forward.lock"
	// ExportMarker exists while the log goes to a collector. It tells the hook after a call, which reads no config.
	ExportMarker = "forward.exports"
	// UnfinishedFile exists while a notification or a gate's answer is outstanding.
	UnfinishedFile = "forward/calls.json"
)

// forward starts the forwarder if the config wants the entry sent anywhere, or an earlier one left work undone.
func (s State) forward(entry *Entry, config *rules.Config) {
	if config.Exports() || config.Notifies() && (entry.Waits() || s.has(UnfinishedFile)) {
		s.startForwarder()
	}
}

func (s State) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

// startForwarder does not wait for it. In a sandbox the lock cannot be made, and `contain` starts it outside.
func (s State) startForwarder() {
	lock := flock.New(s.path(ForwarderLock))
	if free, _ := lock.TryLock(); !free || lock.Close() != nil {
		return
	}
	program, err := programBeside()
	if err != nil {
		return
	}
	process := exec.Command(program, "forward")
	process.Dir, process.SysProcAttr = s.Dir, detached()
	if process.Start() == nil {
		go process.Wait() //nolint:errcheck // only so that it leaves no zombie
	}
}

// Program is how to type `interlock` in a shell. A package may have left it off PATH.
func Program() string {
	const name = "interlock"
	if _, err := exec.LookPath(name); err == nil {
		return name
	}
	program, err := programBeside()
	if err != nil {
		return name
	}
	quoted, err := syntax.Quote(filepath.ToSlash(program), syntax.LangPOSIX)
	if err != nil {
		return name
	}
	return quoted
}

// programBeside is the interlock beside this program. PATH takes no part, since it may lead into a project.
func programBeside() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(filepath.Dir(self), "interlock"))
}
