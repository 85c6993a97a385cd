package gate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/interlock/interlock/internal/web"
)

const maxReplyBytes = 8 << 20

// A Client talks to a gate for one end user.
type Client struct {
	URL   string // such as http://127.0.0.1:8700
	Key   string // the gateway key
	Token string // the end user's token
	// HTTP defaults to a client that follows no redirect, which would pass the key on.
	HTTP *http.Client
}

// Submit proposes an intent. A denial is a result, not an error. With an error
// the status is [Unknown]: send the same intent again to learn the answer.
func (c Client) Submit(ctx context.Context, intent Intent) (Result, error) {
	return c.result(ctx, http.MethodPost, "/v1/intents", intent)
}

// Poll returns the present state of one of this member's intents.
func (c Client) Poll(ctx context.Context, id string) (Result, error) {
	return c.result(ctx, http.MethodGet, "/v1/intents/"+url.PathEscape(id), nil)
}

// Withdraw takes back an intent that waits. It is only for a tool whose backend is its caller.
func (c Client) Withdraw(ctx context.Context, id string) (Result, error) {
	return c.result(ctx, http.MethodPost, "/v1/intents/"+url.PathEscape(id)+"/withdraw", nil)
}

// Tools lists what this member's agent may call.
func (c Client) Tools(ctx context.Context) ([]Tool, error) {
	var tools []Tool
	err := c.call(ctx, http.MethodGet, "/v1/tools", nil, &tools)
	return tools, err
}

// Register records a turn, and returns the provenance of each document in
// order. Leave out of the prompt any that is quarantined. It takes a host key.
func (c Client) Register(ctx context.Context, turn Turn) ([]Provenance, error) {
	var stamps []Provenance
	err := c.call(ctx, http.MethodPost, "/v1/turns", turn, &stamps)
	return stamps, err
}

func (c Client) result(ctx context.Context, method, path string, body any) (Result, error) {
	status, reply, err := c.send(ctx, method, path, body)
	if err != nil {
		return Result{Status: Unknown}, err
	}
	var result Result
	if json.Unmarshal(reply, &result) != nil || result.Status == "" {
		return Result{Status: Unknown}, refusal(status, reply)
	}
	return result, nil
}

func (c Client) call(ctx context.Context, method, path string, body, into any) error {
	status, reply, err := c.send(ctx, method, path, body)
	if err != nil {
		return err
	}
	if status != http.StatusOK {
		return refusal(status, reply)
	}
	return json.Unmarshal(reply, into)
}

func refusal(status int, reply []byte) error {
	return fmt.Errorf("gate: HTTP %d: %.200s", status, bytes.TrimSpace(reply))
}

func (c Client) send(ctx context.Context, method, path string, body any) (status int, reply []byte, err error) {
	var payload []byte
	if body != nil {
		payload, err = json.Marshal(body)
		if err != nil {
			return 0, nil, fmt.Errorf("gate: %w", err)
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path,
		bytes.NewReader(payload))
	if err != nil {
		return 0, nil, fmt.Errorf("gate: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(KeyHeader, c.Key)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := cmp.Or(c.HTTP, web.Client(nil, 0)).Do(request)
	if err != nil {
		return 0, nil, fmt.Errorf("gate: %w", err)
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return response.StatusCode, reply, err
}
