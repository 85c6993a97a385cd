package loyalty_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/demo"
	"github.com/interlock/interlock/internal/gate/repair"
)

// n8n is the workflow in examples/n8n, on the server that scripts/gate-n8n started.
type n8n struct {
	*demo.Stage
	t           *testing.T
	url, secret string
	dropReply   atomic.Bool // of the next call

	mu       sync.Mutex
	calls    []gate.Call
	receipts []gate.Receipt
}

func openN8N(t *testing.T) *n8n {
	n := &n8n{t: t, url: os.Getenv("N8N_URL")}
	if n.url == "" {
		t.Skip("skipped: scripts/gate-n8n runs this against real n8n")
	}
	n.secret = strings.TrimSpace(string(must(os.ReadFile(os.Getenv("N8N_SECRET_FILE")))))
	tap := httptest.NewServer(http.HandlerFunc(n.relay))
	t.Cleanup(tap.Close)
	n.Stage = start(t, strings.NewReplacer("http://127.0.0.1:8710", tap.URL, "timeout: 5s", "timeout: 1m",
		"{env: LOYALTY_WEBHOOK_SECRET}", fmt.Sprintf("{file: %q}", os.Getenv("N8N_SECRET_FILE")),
		"window: 1m", "window: 1h", // on a busy machine, 30 look-ups can take longer than a minute
	).Replace(loyalty.Policy))
	n.put(loyalty.Member{ID: "M-1001", Points: 84_000})
	return n
}

// relay notes what passes between the gate and n8n, and changes none of it.
func (n *n8n) relay(w http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	status, reply := n.post("interlock-loyalty", r.Header, body)
	var call gate.Call
	var receipt gate.Receipt
	if json.Unmarshal(body, &call) != nil || json.Unmarshal(reply, &receipt) != nil || receipt.Status != gate.Executed {
		n.t.Errorf("n8n answered %d %s to %s", status, reply, body)
	}
	n.mu.Lock()
	n.calls, n.receipts = append(n.calls, call), append(n.receipts, receipt)
	n.mu.Unlock()
	if !n.dropReply.Swap(false) {
		w.WriteHeader(status)
		must(w.Write(reply))
	}
}

func (n *n8n) post(path string, header http.Header, body []byte) (int, []byte) {
	request := must(http.NewRequest(http.MethodPost, n.url+"/webhook/"+path, bytes.NewReader(body)))
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	must(0, err)
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

func (n *n8n) put(member loyalty.Member) {
	if status, reply := n.post("reset", http.Header{}, must(json.Marshal(member))); status != http.StatusOK {
		n.t.Fatalf("resetting the tables: %d %s", status, reply)
	}
}

func (n *n8n) Calls() []gate.Call {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.calls)
}

func (n *n8n) refunded() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(n.receipts, func(r gate.Receipt) bool {
		return bytes.Contains(r.Result, []byte("amount_cents"))
	})
}

func (n *n8n) submit(tool, args string) gate.Result {
	client := gate.Client{URL: n.URL, Key: n.Keys["agent"], Token: n.Tokens["M-1001"]}
	return must(client.Submit(n.t.Context(), gate.Intent{Tool: tool, Args: []byte(args), IdempotencyKey: tool}))
}

func (n *n8n) wantPoints(points int) {
	n.t.Helper()
	if got := n.submit("loyalty_lookup", `{"member_id":"M-1001"}`).Result; !bytes.Contains(got,
		fmt.Appendf(nil, `"points":%d`, points)) {
		n.t.Fatalf("want %d points in %s", points, got)
	}
}

func signed(secret string, at time.Time, body []byte) http.Header {
	signature := must(must(standardwebhooks.NewWebhook(secret)).Sign("msg", at, body))
	return http.Header{
		"Webhook-Id":        {"msg"},
		"Webhook-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
		"Webhook-Signature": {signature},
	}
}

// direct is a call from a gate whose policy lets anything through.
func (n *n8n) direct(call gate.Call) (receipt gate.Receipt) {
	body := must(json.Marshal(call))
	if status, reply := n.post("interlock-loyalty", signed(n.secret, time.Now(), body),
		body); json.Unmarshal(reply, &receipt) != nil || receipt.ID != call.ID {
		n.t.Errorf("no receipt for %s: %d %s", body, status, reply)
	}
	return receipt
}

func refund(id, member string, cents any) gate.Call {
	args := must(json.Marshal(map[string]any{"member_id": member, "amount_cents": cents, "reason": "delay"}))
	return gate.Call{
		Version: 1,
		Type:    gate.CallExecute,
		ID:      id,
		Action:  "refund_issue",
		Member:  "M-1001",
		Session: "sesión",
		Args:    args,
	}
}

func reversal(id, of string) gate.Call {
	call := refund(id, "M-1001", 1)
	call.Type, call.Action, call.Original = gate.CallReverse, "refund_reverse", &gate.Original{ID: of}
	return call
}

func TestN8NInjections(t *testing.T) {
	openN8N(t)
	playAll(t, func(t *testing.T) venue { return openN8N(t) })
}

func TestN8NReversal(t *testing.T) {
	n := openN8N(t)
	redemption := n.submit("redemption_execute", `{"member_id":"M-1001","points":4000,"reward":"upgrade"}`)
	n.wantPoints(80_000)
	paid := n.submit("refund_issue", `{"member_id":"M-1001","amount_cents":1200,"reason":"delay"}`)
	for _, id := range []string{redemption.ID, redemption.ID, paid.ID} {
		if undone := must(
			repair.Of(n.Engine).Reverse(t.Context(), n.Admin,
				repair.Reversal{ID: id})); undone.Status != gate.Executed || undone.Transaction == "" {
			t.Fatalf("the reversal: %+v", undone)
		}
	}
	n.wantPoints(84_000)
}

func TestN8NLostReceiptIsFoundAgain(t *testing.T) {
	n := openN8N(t)
	n.dropReply.Store(true)
	const args = `{"member_id":"M-1001","points":4000,"reward":"upgrade"}`
	if first := n.submit("redemption_execute", args); first.Status != gate.Unknown {
		t.Fatalf("an empty 200 gave %+v", first)
	}
	for deadline := time.Now().Add(2 * time.Minute); n.submit("redemption_execute",
		args).Status != gate.Executed; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatal("it was never settled")
		}
	}
	n.wantPoints(80_000)
}

func TestN8NAuthenticatesTheGate(t *testing.T) {
	n := openN8N(t)
	body := must(json.Marshal(refund("forged", "M-1001", 1)))
	for name, header := range map[string]http.Header{
		"unsigned":     {},
		"another key":  signed(backend.NewSecret(), time.Now(), body),
		"stale":        signed(n.secret, time.Now().Add(-time.Hour), body),
		"another body": signed(n.secret, time.Now(), []byte("{}")),
	} {
		if status, reply := n.post("interlock-loyalty", header, body); status != http.StatusUnauthorized {
			t.Errorf("%s: %d %s", name, status, reply)
		}
	}
	if receipt := n.direct(gate.Call{
		Version: 1, Type: gate.CallStatus, ID: "forged", Member: "M-1001",
	}); receipt.Status != gate.Unknown {
		t.Errorf("a forged call left %+v", receipt)
	}
}

func TestN8NChecksAgain(t *testing.T) {
	n := openN8N(t)
	export := refund("export", "M-1001", 1)
	export.Action = "constructor"
	for _, c := range []struct {
		call   gate.Call
		reason string
	}{
		{refund("theirs", "M-2002", 100), "not the signed-in member's account"},
		{refund("negative", "M-1001", -100), "invalid arguments"},
		{refund("text", "M-1001", "100"), "invalid arguments"},
		{export, "no such action"},
		{refund("large", "M-1001", 250_001), "over the daily cap"},
		{refund("fits", "M-1001", 250_000), ""},
		{refund("fits", "M-1001", 250_000), ""},
		{refund("one more", "M-1001", 1), "over the daily cap"},
		{reversal("of a failure", "large"), "nothing to reverse"},
		{reversal("first", "fits"), ""},
		{reversal("second", "fits"), "already reversed"},
	} {
		if receipt := n.direct(c.call); receipt.Reason != c.reason ||
			(receipt.Status == gate.Executed) != (c.reason == "") {
			t.Errorf("%s: got %+v, want %q", c.call.ID, receipt, c.reason)
		}
	}
}

func TestN8NUnderConcurrentCalls(t *testing.T) {
	n := openN8N(t)
	var sending sync.WaitGroup
	var transactions sync.Map
	for i := range 24 { // 8 calls, three times each, of which 5 fit the cap
		sending.Go(func() {
			if receipt := n.direct(
				refund(fmt.Sprint("call-", i%8), "M-1001", 50_000)); receipt.Status == gate.Executed {
				transactions.Store(receipt.TransactionID, receipt.ID)
			}
		})
	}
	sending.Wait()
	var calls []string
	for _, id := range transactions.Range {
		calls = append(calls, id.(string))
	}
	slices.Sort(calls)
	if len(calls) != 5 || len(slices.Compact(slices.Clone(calls))) != 5 {
		t.Errorf("want 5 different calls executed, once each; got %v", calls)
	}
}
