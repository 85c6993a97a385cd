package backend

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/internal/gate/policy"
)

func (s *MCPServer) prepareEnvironment(secrets policy.Secrets) error {
	const inherited = "PATH HOME USER LANG TZ TMPDIR SYSTEMROOT TEMP USERPROFILE APPDATA LOCALAPPDATA PATHEXT"
	// The gate's own environment holds every other backend's secrets.
	s.env = []string{}
	for _, name := range strings.Fields(inherited) {
		if value, set := os.LookupEnv(name); set {
			s.env = append(s.env, name+"="+value)
		}
	}
	for name, value := range s.spec.Env {
		s.env = append(s.env, name+"="+value)
	}
	for name, secret := range s.spec.SecretEnv {
		value, err := s.read(secrets, *secret)
		if err != nil {
			return err
		}
		s.env = append(s.env, name+"="+value)
	}
	return nil
}

func (s *MCPServer) program(life context.Context) mcp.Transport {
	command := exec.CommandContext(life, s.spec.Command[0], s.spec.Command[1:]...)
	command.Dir, command.Env, command.Stderr = s.spec.Dir, s.env, &s.stderr
	// It gets this long to end by itself, once its input is closed.
	command.Cancel, command.WaitDelay = nil, stopGrace
	return &programTransport{command: command, log: &s.stderr}
}

// stopGrace is how long a program gets to end, after its input is closed and again after SIGTERM.
const stopGrace = 5 * time.Second

// A programTransport reaches a server's standard input and output. Unlike the
// SDK's, it survives the log lines that many servers write between their messages.
type programTransport struct {
	command        *exec.Cmd
	log            io.Writer
	io.WriteCloser // its standard input
}

func (p *programTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	output, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.WriteCloser, err = p.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	messages, sink := io.Pipe()
	go func() { sink.CloseWithError(p.passMessages(output, sink)) }()
	return (&mcp.IOTransport{Reader: messages, Writer: p}).Connect(ctx)
}

// passMessages passes on the lines that are JSON-RPC messages, and logs the others.
func (p *programTransport) passMessages(output io.Reader, messages io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, mcp.DefaultMaxLineLength)
	for lines.Scan() {
		line := bytes.Trim(lines.Bytes(), "\ufeff \t\r")
		var envelope struct {
			Version string `json:"jsonrpc"`
		}
		to := messages
		if json.Unmarshal(line, &envelope) != nil || envelope.Version != "2.0" {
			to = p.log
		}
		if _, err := fmt.Fprintf(to, "%s\n", line); err != nil {
			return err
		}
	}
	return lines.Err()
}

// Close ends the program as the protocol asks: by closing its input, then with SIGTERM, then with SIGKILL.
func (p *programTransport) Close() error {
	process := p.command.Process
	defer time.AfterFunc(stopGrace, func() { _ = process.Signal(syscall.SIGTERM) }).Stop()
	defer time.AfterFunc(2*stopGrace, func() { _ = process.Kill() }).Stop()
	return errors.Join(p.WriteCloser.Close(), p.command.Wait())
}

// tail keeps the last words that a program wrote while it started. What it
// writes later may be about any member, so it must not enter another's record.
type tail struct {
	mu   sync.Mutex
	text string
	on   bool
}

func (t *tail) listen(on bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.on = on
	if !on {
		t.text = ""
	}
}

func (t *tail) Write(data []byte) (int, error) {
	const keep = 600
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.on {
		t.text += string(data)
	}
	if len(t.text) > keep { // at a space, so that no secret is cut in half and missed
		_, t.text, _ = strings.Cut(t.text[len(t.text)-keep:], " ")
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(t.text)
}
