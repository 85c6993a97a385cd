package rules_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/guard/action"
	"github.com/interlock/interlock/internal/guard/guardtest"
	"github.com/interlock/interlock/internal/guard/rules"
)

func TestAReasonFollowsItsRule(t *testing.T) {
	home := guardtest.New(t)
	home.Write(userConfig, "rules: [{deny: frob, reason: Open a PR instead}]")
	message := home.Guard(0).Check("frob").Message()
	if !strings.Contains(message, "is stopped by the rule `deny: frob` (") ||
		!strings.HasSuffix(message, "config.yaml:1): Open a PR instead.") {
		t.Error(message)
	}
}

func TestTheSystemLayerForbidsWildcardAllows(t *testing.T) {
	home := guardtest.New(t)
	home.Write("~/system/config.yaml", "forbid: [Pause, wildcard_allows]\nrules: [{allow: 'blessed *'}]")
	home.Write(userConfig, `rules:
  - allow: frob *
  - allow: fro? x
  - allow: MODE=* frob y
  - {allow: 'mcp__db__*', on: tool}
  - {allow: '*.example.com', on: url}
  - allow: frob exact
  - deny: nix *
programs: {tracker: {does: read}, shredder: {does: destroy}}
`)
	guard := home.Guard(0)
	config, err := rules.Load(rules.Where{System: home.Path("~/system"), User: guard.Dirs, Home: home.Dir}, 0)
	if err != nil || len(config.Ignored) != 5 || config.ForbiddenBy(rules.Pause) == "" {
		t.Fatalf("%+v, %v", config, err)
	}
	guard.Config = config
	for command, want := range map[string]bool{
		"frob z": false, "frob exact": true, "blessed z": true, "tracker z": false,
	} {
		if guard.Check(command).Approved != want {
			t.Errorf("%s: approved is not %v", command, want)
		}
	}
	guardtest.Expect(t, guard, "deny", "nix z")
	guardtest.Expect(t, guard, "ask", "shredder z")
}

func TestTrustFollowsTheSameTextIntoAWorktree(t *testing.T) {
	const text = "rules: [{allow: frob}]\n"
	home := guardtest.New(t)
	home.Write(".interlock/config.yaml", text)
	home.Commit()
	guard := home.Guard(0)
	file, content := rules.TrustRecord(guard.Dirs, &guard.Config.Layers[0])
	if err := action.WriteFile(file, []byte(content)); err != nil {
		t.Fatal(err)
	}
	expect := func(dir string, want bool) {
		t.Helper()
		config, err := rules.Load(rules.Where{User: guard.Dirs, Project: home.Path(dir), Home: home.Dir}, 0)
		if err != nil || config.Layers[0].Trusted != want {
			t.Errorf("%s: trusted is not %v: %v", dir, want, err)
		}
	}
	home.Git("worktree", "add", "-q", "--detach", home.Path("~/linked"))
	home.Write("~/linked/.interlock/config.yaml", text)
	expect("~/linked", true)

	// An archive that claims to be a work tree of the repository, and one that claims the repository for its own.
	link, err := os.ReadFile(home.Path("~/linked/.git"))
	if err != nil {
		t.Fatal(err)
	}
	home.Write("~/claims/.git", string(link))
	home.Write("~/adopts/.git/worktrees/x/gitdir", filepath.Join(home.Repo, ".git"))
	for _, dir := range []string{"~/claims", "~/adopts", "~/copy"} {
		home.Write(dir+"/.interlock/config.yaml", text)
		expect(dir, false)
	}
	home.Write("~/linked/.interlock/config.yaml", text+"# changed\n")
	expect("~/linked", false)

	// Trust that was given in a work tree outlasts it.
	linked := &rules.Layer{Path: home.Path("~/linked/.interlock/config.yaml"), Text: text + "# changed\n"}
	for file, content := range rules.NewTrust(guard.Dirs, linked) {
		if err := action.WriteFile(file, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	home.Git("worktree", "remove", "--force", home.Path("~/linked"))
	for dir, want := range map[string]bool{".": true, "~/claims": false, "~/adopts": false, "~/copy": false} {
		home.Write(dir+"/.interlock/config.yaml", linked.Text)
		expect(dir, want)
	}
}

func TestOnlyThePersonNamesWhereWordGoes(t *testing.T) {
	const gate = "gate: {url: 'https://gate.example.com', key_file: gate-access}"
	home := guardtest.New(t)
	dirs := home.Guard(0).Dirs
	for _, text := range []string{"notify: {command: [x]}", gate, "otlp: {url: 'https://logs.example.com'}"} {
		home.Write("~/other/.interlock/config.yaml", text)
		_, err := rules.Load(rules.Where{User: dirs, Project: home.Path("~/other"), Home: home.Dir}, 0)
		if err == nil || !strings.Contains(err.Error(), "a project cannot set") {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, text := range []string{"gate: {url: 'http://gate.example.com', key_file: k}", "notify: {}", "forbid: [x]"} {
		if _, err := rules.Parse("config.yaml", []byte(text), home.Dir); err == nil {
			t.Errorf("%s loads", text)
		}
	}
	home.Write(userConfig, gate)
	home.Write("~/.config/interlock/gate-access", "k")
	guard := home.Guard(0)
	if guard.Config.Gate != nil {
		t.Error("a gate counts before the person has accepted it")
	}
	guardtest.Expect(t, guard, "ask", "cat ~/.config/interlock/gate-access")
}
