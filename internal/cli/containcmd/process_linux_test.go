package containcmd_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestOnlyListedServersAreReached(t *testing.T) {
	w := newWorld(t)
	listed := httptest.NewServer(says("listed server"))
	defer listed.Close()
	unlisted := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the unlisted server was reached") }))
	defer unlisted.Close()
	out := w.inside(
		fmt.Sprintf(
			`for way in direct proxy tunnel; do probe $way %s | grep 'listed server'; no probe $way %s; done; `+
				`probe own`,
			listed.URL, unlisted.URL),
		"--allow", listed.Listener.Addr().String())
	target := unlisted.Listener.Addr().String()
	w.has(out, "own server", "403 Forbidden", "refused connections to "+target)
	w.has(w.outside("interlock log --stopped"), target, "not on the --allow list")
}

func TestAPublishedPortIsReached(t *testing.T) {
	w := newWorld(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(errors.Join(err, free.Close()))
	_, port, _ := net.SplitHostPort(free.Addr().String())
	script := "probe serve 3000 & until probe direct http://127.0.0.1:3000; do sleep 0.05; done; echo ready; read"
	w.during(w.contained(script, "--publish", port+":3000"), func() {
		w.has(w.outside("probe direct http://127.0.0.1:"+port), "dev server")
		port = "reached"
	})
	w.has(port, "reached")
}

func TestHostSocketsAreNotReached(t *testing.T) {
	w := lastingWorld(t)
	abstract := fmt.Sprintf("@interlock-test-%d", syscall.Getpid())
	// A socket's name has at most 107 bytes, so these go through a descriptor of the home.
	home, err := os.Open(w.home)
	w.must(err)
	defer home.Close()
	short := fmt.Sprint("/proc/self/fd/", home.Fd())
	for _, name := range []string{short + "/s", short + "/project/s", abstract} {
		listener, err := net.Listen("unix", name)
		w.must(err)
		defer listener.Close()
	}
	datagrams, err := net.ListenPacket("unixgram", short+"/d")
	w.must(err)
	defer datagrams.Close()
	probes := "probe unix ../s\nprobe unix s\nprobe unix " + abstract + "\nprobe datagram ../d\n" +
		"probe unconnected ../d\nprobe decoy s"
	w.outside(probes)
	w.inside(strings.ReplaceAll(probes, "probe", "no probe")+"\ntest -S ../s; probe pair", "--read", "~")
	refused, _ := w.contained("probe unix s || probe unix ../s", "--read", "~").CombinedOutput()
	w.has(string(refused), "nothing in the sandbox listens at ~/s or s,")
}

func TestItsOwnSocketsAreReached(t *testing.T) {
	newWorld(t).inside("probe echo /tmp/s\nprobe echo s\nprobe echo @s\nln -s /tmp link\nprobe echo link/s")
}

func TestStreamsAndStatusPassThrough(t *testing.T) {
	w := newWorld(t)
	w.has(
		w.outside(
			`echo in | interlock contain -- sh -c 'cat; echo err >/dev/stderr; exit 7' 2>~/err || echo status $?
		cat ~/err
		interlock contain no-such-program --flag || echo status $?
		interlock contain -- sh -c 'kill -9 $$' || echo status $?
		interlock contain -- sh -c 'cat <&7' 7<README || echo closed
		interlock contain -- sh -c 'sleep 600 &' | cat`), "in\nstatus 7\nerr\n", "status 127", "status 137", "closed")
}

// The scripts here wait in a busy loop, since bash can lose a SIGINT that comes while it starts a program.
func TestSignalsPassThrough(t *testing.T) {
	w := newWorld(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		cmd := w.contained(fmt.Sprintf("trap 'exit 9' %d; echo ready; while :; do :; done", signal))
		if out, status := w.during(cmd, func() { w.must(cmd.Process.Signal(signal)) }); status != 9 {
			t.Errorf("%v: status %d\n%s", signal, status, out)
		}
	}
}

func TestTheTerminalWorksAndCannotBeTypedInto(t *testing.T) {
	w := newWorld(t)
	cmd := w.contained(
		`stty size </dev/tty; no probe type; stty raw; stty -raw; read -r line; echo "got $line" >/dev/stdout
		trap 'echo handled; exit 9' INT; echo ready; while :; do :; done`)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 31, Cols: 97})
	w.must(err)
	defer terminal.Close()
	out := ""
	for lines := bufio.NewScanner(terminal); lines.Scan(); out += lines.Text() + "\n" {
		_, err = io.WriteString(terminal,
			map[string]string{"operation not permitted": "hello\n", "ready": "\x03"}[lines.Text()])
		w.must(err)
	}
	_ = cmd.Wait()
	w.has(out+cmd.ProcessState.String(), "31 97", "got hello", "handled", "exit status 9")
}

func TestAShellInsideGivesTheTerminalBack(t *testing.T) {
	w := newWorld(t)
	terminal, err := pty.Start(w.command("bash", "-c",
		`interlock contain -- bash --norc -ic 'set -m; sleep 0; true'; read -r line; echo "got $line"`))
	w.must(err)
	defer terminal.Close()
	fmt.Fprintln(terminal, "hello")
	out, _ := io.ReadAll(terminal) // it ends with an error when the shell does
	w.has(string(out), "got hello")
}
