package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/web"
)

// A Bridge lets a client that speaks only stdio reach a gate. It passes each
// message on byte for byte, and decides nothing.
type Bridge struct {
	URL string
	// Credentials is asked for each message, so that a token can be renewed.
	Credentials func() (engine.Credentials, error)
}

// Run relays messages until the input ends and the last answer is written.
func (b Bridge) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	const mostAtOnce, longestLine = 64, 16 << 20
	var relays errgroup.Group
	relays.SetLimit(mostAtOnce)
	var writing sync.Mutex
	var cancels sync.Map // of the requests under way, by ID
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		line := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		m, fault := readMessage(line)
		if fault == nil && m.method == "notifications/cancelled" {
			if cancel, underWay := cancels.Load(string(m.params["requestId"])); underWay {
				cancel.(context.CancelFunc)()
			}
			continue
		}
		if fault == nil && (m.id == nil || m.method == "") {
			continue // the gate keeps no session to notify, and asks the client nothing
		}
		request, cancel := context.WithCancel(ctx)
		cancels.Store(string(m.id), cancel)
		relays.Go(func() error {
			defer cancel()
			answers := b.relay(request, m, fault, line)
			cancels.Delete(string(m.id))
			if request.Err() != nil {
				return nil // a cancelled request gets no answer
			}
			writing.Lock()
			defer writing.Unlock()
			for _, answer := range answers {
				if _, err := fmt.Fprintf(out, "%s\n", answer); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return errors.Join(relays.Wait(), lines.Err())
}

func (b Bridge) relay(ctx context.Context, m message, fault *jsonrpc.Error, line []byte) [][]byte {
	if fault != nil {
		return [][]byte{errorMessage(m.id, fault)}
	}
	answers, err := b.post(ctx, m, line)
	if err != nil {
		return [][]byte{errorMessage(m.id, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()})}
	}
	return answers
}

func (b Bridge) post(ctx context.Context, m message, line []byte) ([][]byte, error) {
	credentials, err := b.Credentials()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.URL, bytes.NewReader(line))
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{
		"Content-Type":  "application/json",
		"Accept":        "application/json, text/event-stream",
		"Authorization": "Bearer " + credentials.Token,
		gate.KeyHeader:  credentials.Key,
		versionHeader:   m.meta.text(sdk.MetaKeyProtocolVersion),
		methodHeader:    m.method,
		nameHeader:      m.params.text("name"),
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := web.Client(nil, 0).Do(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, 16<<20))
	}
	if err != nil {
		return nil, fmt.Errorf(
			"no answer came from the gate, so a call may or may not have happened; "+
				"sending exactly the same one again is safe: %w",
			err)
	}
	return answersIn(response, body)
}

func answersIn(response *http.Response, body []byte) (answers [][]byte, _ error) {
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		for line := range bytes.Lines(body) {
			if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				answers = append(answers, bytes.TrimSpace(data))
			}
		}
		return answers, nil
	}
	var answer struct {
		ID    any `json:"id"`
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if json.Unmarshal(body, &answer) == nil && answer.ID != nil {
		return [][]byte{bytes.TrimSpace(body)}, nil
	}
	return nil, fmt.Errorf("the gate answered %s: %.200s",
		response.Status, cmp.Or(answer.Error.Message, string(bytes.TrimSpace(body))))
}
