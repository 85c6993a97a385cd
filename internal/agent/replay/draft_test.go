package replay_test

import (
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/agent/replay"
	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/guardtest"
)

func TestDraftsLoadAndApproveOnlyWhatLooksLikeReading(t *testing.T) {
	const past = `vaultish run --env dev -- npm test
vaultish run -e dev -- pytest -q
vaultish secrets get DB_URL
shipit log purge --all
shipit log show
shipit --region eu status
shipit status --fix
shipit show deploy/app.yaml -o out.txt
zq search foo --limit 3
zq search bar --limit=4 --json
zq delete logs
squeeze git status
squeeze cargo test --lib
squeeze ls -la`
	home := guardtest.New(t)
	home.Write(".env", "A=b\n")
	draft := func() (config string) {
		run, err := replay.New(engine.Options{Dir: home.Repo, Getenv: home.Getenv})
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(past) {
			run.Add(replay.Command{Text: line})
		}
		for _, entry := range run.Report().Drafts {
			config += entry.YAML
		}
		return config
	}
	config := draft()
	t.Log("\n" + config)
	home.Write("~/.config/interlock/config.yaml", "programs:\n"+config)
	guard := home.Guard(0)
	for command, want := range map[string]bool{
		"vaultish run --env dev -- ls": true, "shipit log show": true, "shipit --region us status": true,
		"zq search --limit 9 baz": true, "squeeze git status": true,
		"shipit log rotate": false, "shipit status reset": false, "shipit status --fix": false,
		"shipit show -o out.txt a.yaml": false, "zq delete logs": false, "vaultish run -- npm test": false,
	} {
		if guard.Check(command).Approved != want {
			t.Errorf("%s: approved is not %v", command, want)
		}
	}
	guardtest.Expect(t, guard, "ask", "shipit log purge", "vaultish secrets get X", "shipit show .env")
	guardtest.Expect(t, guard, "deny", "vaultish run -e dev rm -rf /", "squeeze rm -rf /")
	if again := draft(); again != "" {
		t.Errorf("what the config describes was drafted again:\n%s", again)
	}
}
