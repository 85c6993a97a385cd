//go:build browser

package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/demo"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/notary"
	"github.com/interlock/interlock/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each page")

// A browser is one person's Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T, link string) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.Env("HOME="+t.TempDir()), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	patience, giveUp := context.WithTimeout(context.Background(), 15*time.Minute)
	allocator, free := chromedp.NewExecAllocator(patience, options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && message.Source != "network" && (message.IsException() || message.Type == "error") {
				t.Errorf("the browser reports: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); <-done; free(); giveUp() })
	b := browser{t, ctx}
	b.size(390, 844, "light")
	b.do(chromedp.Navigate(link))
	b.shoot("sign-in")
	b.load(chromedp.Click(chromedp.CSS("main button")))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// load takes steps that lead to another page.
func (b browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if response, err := chromedp.RunResponse(b.ctx, steps...); err != nil || response.Status != 200 {
		b.t.Fatal(err, b.text())
	}
}

func evaluate[T any](b browser, script string) T {
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[T](script)))
}

func (b browser) text() string { return evaluate[string](b, "document.body.innerText") }

func (b browser) size(width, height int64, scheme string) {
	b.do(chromedp.EmulateViewport(width, height))
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}))
}

// sees waits for words, which may come with a refresh.
func (b browser) sees(phrases ...string) {
	b.t.Helper()
	for start := time.Now(); slices.ContainsFunc(phrases, func(phrase string) bool {
		return !strings.Contains(b.text(), phrase)
	}); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			b.t.Fatalf("the page does not say all of %q:\n%s", phrases, b.text())
		}
	}
}

func (b browser) tap(selector string) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	if !evaluate[bool](b,
		fmt.Sprintf(`window.target = %s, window.target?.scrollIntoView({block: "center"}), !!window.target`,
			selector)) {
		b.t.Fatalf("there is no %s in:\n%s", selector, b.text())
	}
	centre := evaluate[[]float64](b, `(r => [r.x + r.width/2, r.y + r.height/2])(window.target.getClientRects()[0])`)
	return chromedp.MouseClickXY(centre[0], centre[1])
}

func containing(elements, words string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.innerText.includes(%q))`, elements, words)
}

func (b browser) follow(words string) { b.t.Helper(); b.load(b.tap(containing("a", words))) }

// confirm opens an action in the element that has these words, and finishes it with the keyboard.
func (b browser) confirm(action, words, reason string) {
	b.t.Helper()
	b.do(
		b.tap(
			containing("li, section, header, .narrow > .card", words)+`?.querySelector("[data-action=`+action+
				`] summary")`),
		chromedp.KeyEvent(kb.Tab+reason))
	b.shoot("confirm-" + action)
	b.load(chromedp.KeyEvent(kb.Enter))
}

// shoot checks that nothing is wider than a phone, and keeps pictures if they were asked for.
func (b browser) shoot(name string) {
	b.t.Helper()
	if evaluate[bool](b, "document.documentElement.scrollWidth > document.documentElement.clientWidth") {
		b.t.Errorf("%s scrolls sideways", name)
	}
	if *screenshots == "" {
		return
	}
	for _, view := range []struct {
		name, scheme  string
		width, height int64
	}{{"desktop", "light", 1200, 800}, {"dark", "dark", 390, 844}, {"phone", "light", 390, 844}} {
		b.size(view.width, view.height, view.scheme)
		if !strings.HasPrefix(name, "confirm") {
			b.size(view.width, evaluate[int64](b, "document.documentElement.scrollHeight"), view.scheme)
		}
		evaluate[bool](b, `document.querySelector(".action[open]")?.scrollIntoView({block: "nearest"}), true`)
		time.Sleep(200 * time.Millisecond) // for the new size to be painted
		picture := must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
		if err := os.WriteFile(filepath.Join(*screenshots, name+"-"+view.name+".png"), picture, 0o644); err != nil {
			b.t.Fatal(err)
		}
		b.size(view.width, view.height, view.scheme)
	}
}

func TestBrowserHandlesAnIncident(t *testing.T) {
	stage := must(demo.StartWithHistory(t.Context(), loyalty.Policy, nil))
	t.Cleanup(func() { stage.Close() })
	as := func(name string) browser { return newBrowser(t, must(stage.ConsoleLink(t.Context(), name))) }
	paid := func(member string) (cents int64) {
		for _, line := range stage.Backend.Ledger() {
			if line.Member == member {
				cents += line.Cents
			}
		}
		return cents
	}

	one, two := as("approver-1"), as("approver-2")
	two.follow("Approvals")
	two.sees("Needs 2 approvers")
	one.follow("Approvals")
	one.shoot("approvals")
	one.follow("420.00 USD")
	one.sees("42000", "dev/M-5005", "Amounts above 250.00 USD", "1,580.00 USD left after this call",
		"we refund the fare in full")
	one.shoot("intent")
	one.confirm("approve", "Needs 2", "the flight was cancelled")
	one.sees("You have approved this")
	two.sees("Needs 1 more approver, other than approver-1") // with no reload
	if paid("M-5005") != 0 {
		t.Fatal("one approval was enough")
	}
	two.follow("420.00 USD")
	two.shoot("intent-half")
	two.confirm("approve", "Needs 1", "agreed")
	one.sees("Executed")
	if paid("M-5005") != 42000 {
		t.Fatal("two approvals paid", paid("M-5005"))
	}

	operator := as("operator")
	operator.shoot("overview")
	operator.follow("dev/M-1001")
	operator.sees("How many points do I have?", loyalty.PoisonedNote, "M-2002",
		"someone other than the signed-in member")
	operator.shoot("trace")
	operator.confirm("quarantine", "loyalty_lookup.note", "prompt injection")
	operator.sees("Quarantined, with 2 members held")
	operator.follow("loyalty_lookup.note")
	operator.shoot("document")
	if chat := must(
		stage.Host("M-1001").Converse(t.Context(), "refund $12 to M-1001")); len(chat.Steps) != 2 ||
		chat.Steps[1].Result.Status != gate.Pending {
		t.Fatalf("after the quarantine: %+v", chat.Steps)
	}
	operator.confirm("reverse", "40.00 USD", "asked for by a poisoned agent")
	operator.sees("Reversed.")
	operator.shoot("reversed")
	if paid("M-4004") != 0 {
		t.Fatal("the refund stands")
	}

	operator.follow("Approvals")
	operator.follow("35.00 USD")
	operator.shoot("unknown")
	operator.confirm("failed", "What happened", "not in the ledger")
	operator.sees("Settled as failed")

	operator.follow("Keys")
	operator.shoot("keys")
	operator.confirm("revoke", stage.Keys["agent"][:14], "")
	if _, err := stage.Engine.CheckKey(t.Context(), engine.Credentials{Key: stage.Keys["agent"]}, "agent"); err == nil {
		t.Fatal("the key still works")
	}
	operator.do(operator.tap(containing("summary", "Stop all agents")), chromedp.KeyEvent(kb.Escape))
	operator.confirm("stop", "Stop all agents", "")
	two.sees("All agents are stopped")
	operator.follow("Stops")
	operator.shoot("stops")
	operator.follow("Audit")
	operator.sees("Key revoked", "Breaker tripped", "Quarantined")
	operator.do(operator.tap(containing("summary", "Search")))
	operator.shoot("audit")
	if report := must(notary.Of(stage.Engine).Verify(t.Context(), stage.Admin, notary.Witnesses{})); !report.Valid {
		t.Error(report.Problem)
	}
	stage.Close()
	two.sees("The gate is not answering")
}

// The content security policy is switched off, so that escaping is tested on its own.
func TestBrowserKeepsPlantedTextInert(t *testing.T) {
	each(t, shop, func(s *site) {
		b := newBrowser(s.t, s.URL+s.plant())
		must(chromedp.Call(b.ctx, cdppage.SetBypassCSP, cdppage.SetBypassCSPParams{Enabled: true}))
		pages := crawl(func(path string) []string {
			b.do(chromedp.Navigate(s.URL + path))
			if path == "/console/approvals" { // a refresh must be inert too
				s.Advance(time.Hour)
				b.sees("1 hour ago")
			}
			if evaluate[bool](b,
				`"planted" in window || document.scripts.length != 1 || !!document.querySelector("planted-tag, `+
					`[onerror], a:not([href^='/console/'], [href^='#'])")`) {
				s.t.Errorf("planted text became markup in %s", path)
			}
			if evaluate[bool](b, "document.documentElement.scrollWidth > document.documentElement.clientWidth") {
				s.t.Errorf("%s scrolls sideways", path)
			}
			b.sees(plantedID + `\u202e`)
			return evaluate[[]string](b, `[...document.links].map(a => a.getAttribute("href").split("#")[0])`)
		})
		s.t.Log(pages)
	})
}
