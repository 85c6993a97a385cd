package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/guard/guardtest"
	"github.com/interlock/interlock/internal/guard/model"
)

// expectAutopilot checks that autopilot approves each command, or none, and that none is proven.
func expectAutopilot(t *testing.T, home *guardtest.Home, want bool, commands ...string) {
	t.Helper()
	guard := home.Guard(model.Autopilot)
	for _, command := range commands {
		decision := guard.Check(command)
		decision.Saved()
		if decision.Approved != want || decision.Proven {
			t.Errorf("%s\n\tapproved %v, proven %v: %s",
				command, decision.Approved, decision.Proven, decision.Message())
		}
	}
}

func TestAutopilot(t *testing.T) {
	home := guardtest.New(t)
	expectAutopilot(t, home, true,
		"go test ./... 2>&1 | tail -20", "mkdir -p src/a && echo x > src/a/b.py", "git add -A && git commit -m x",
		"rm -rf dist", "rm notes/plan.md",
		"sed -i s/a/b/ src/main.py", "git checkout -b fix", "bash scripts/lint.sh", "ls > /tmp/list.txt",
		`go test ./... | tail; echo "exit ${PIPESTATUS[0]}"`,
	)
	expectAutopilot(t, home, false,
		"git push", "rm -rf notes", "echo x > ~/notes.txt", "echo x >> .git/hooks/pre-commit", "cat .env",
		"frobnicate", "go test -exec ./x.sh ./...", "./ls",
		"cd ~/Documents && go test", "curl -s https://example.com", "sudo make test", "find . -fprint README.md",
		"sort -o README.md README.md",
		"git diff --output=README.md", "sed -n 'w README.md' docs/guide.md",
		`awk '{print > "README.md"}' docs/guide.md`, "uniq docs/guide.md README.md",
		`cat ".env${PIPESTATUS[3]}"`, `PIPESTATUS=(.env); cat "${PIPESTATUS[0]}"`, `echo "${PIPESTATUS[$(frob)]}"`,
	)
}

func TestAutopilotRunsTheProjectsOwnPrograms(t *testing.T) {
	home := guardtest.New(t)
	home.Write("app", "\x7fELF\x00")
	home.Write("tests/run.py", "#!/usr/bin/env python3\n")
	home.Write("scripts/deploy.sh", "#!/bin/sh\nfrob up\n")
	home.Write("scripts/share.sh", "#!/bin/sh\ngit push\n")
	home.Write("~/bin/tool", "\x7fELF\x00")
	if err := os.Symlink(home.Path("~/bin/tool"), home.Path("tool")); err != nil {
		t.Fatal(err)
	}
	expectAutopilot(t, home, true,
		"./app list --json", "./app --help | head", "timeout 5 ./app check src/main.py --out=/tmp/a.json",
		"./tests/run.py forms tests/a.py::test_b", "bin/test src", "scripts/lint.sh", "cd src && ../app",
		"go build -o bin/x . && bin/x", "go build -o /tmp/x . && /tmp/x --version", "cd /tmp && ~/work/app/app",
		"printf '#!/bin/sh\\nls\\n' > t.sh && chmod +x t.sh && ./t.sh", "make test && bash generated.sh",
		"cd src; go build -o /tmp/x . && go build -o /tmp/x . && /tmp/x", "uv sync && . .venv/bin/activate && pytest",
		"goreleaser release --snapshot --clean", "golangci-lint run -c /dev/null",
	)
	expectAutopilot(t, home, false,
		// Not the project's.
		"/tmp/x", "~/bin/tool", "../other/app", "./tool", "node_modules/.bin/frob", ".venv/bin/frob", "vendor/bin/frob",
		"cp /bin/rm x && ./x -r ~/Documents", "cp /usr/bin/frob x && ./x", "cat /tmp/x > app; ./app",
		"cp -r /tmp/kit kit && kit/run", "go build -o /tmp/x . && cp /tmp/y /tmp/x && /tmp/x",
		"cd /tmp/other && go build -o /tmp/x . && /tmp/x", "git checkout wip && ./new.sh",
		"git stash pop && bash new.sh", "bash /tmp/missing.sh", "cat /tmp/x > new.sh; bash new.sh",
		"printf '#!/usr/bin/env python3\\nfrob()\\n' > t.py && ./t.py", `"./$NAME"`, "DEBUG=1 /tmp/x",
		"source /tmp/env/bin/activate", "source missing.sh", "goreleaser release --skip=publish",
		// Told to go further.
		"cd ~/Documents && ~/work/app/app", "sudo ./app", "./app .env", "./app --config=.env", "./app -c.env",
		"./app ~/Documents/thesis/draft.txt", "./app keys/id_ed25519", "./app keys", "./app -o/etc/motd", "./app ..",
		"./app --in=README.md,../../.bashrc", "./app '~/notes'", `./app "$X"`, "ls | xargs ./app",
		"./app https://example.com", "./app me@example.com", "./app -c 'rm -r notes'", "./app kubectl get pods",
		"./app run -- docker stop db", "./app deploy", "./app sync", "./app --env=prod", "./app db drop",
		"./app reset --force",
		"scripts/deploy.sh", "bash scripts/deploy.sh", "./install.sh", "DEBUG=1 scripts/deploy.sh",
		"scripts/share.sh", "scripts/restart.sh", "./app > ~/out.txt",
	)
}

func TestAutopilotSetsTheProjectsOwnVariables(t *testing.T) {
	home := guardtest.New(t)
	expectAutopilot(t, home, true,
		"UPDATE_GOLDEN=1 go test ./...", "env LOG_LEVEL=debug npm test", "MODE=a-b ./app; git status",
		"export MODE=fast && scripts/lint.sh | tail", "PYTHONPATH=$PWD/src:. pytest", "export PYTHONPATH=src; pytest",
		"MODE=1 npx jest",
		"GOCACHE=/tmp/go GOFLAGS='-mod=mod -tags=a,b' go vet ./...", "CARGO_TARGET_DIR=$PWD/out cargo test",
		"NODE_OPTIONS=--max-old-space-size=4096 npm test", "RUSTFLAGS='-D warnings' cargo check",
	)
	for setting := range strings.FieldsSeq(
		"LD_PRELOAD=x GOFLAGS=x NODE_OPTIONS=x CC=frob RUSTC_WRAPPER=frob npm_config_global=true PYTEST_PLUGINS=x " +
			"PYTHONINSPECT=1 PATH=x HOME=x DB_HOST=db http_proxy=x TF_ACC=1 MODE=production ALLOW_X=1 DRY_RUN=0 " +
			"FORCE=1 MODE=-x MODE=/etc MODE=a.example.com MODE=reboot MODE=$X PYTHONPATH=~ PYTHONPATH=src:.. " +
			"GOFLAGS=-toolexec=x GOFLAGS=-modfile=x NODE_OPTIONS=--require=x RUSTFLAGS=-Clinker=x GOTOOLCHAIN=x " +
			"GOPROXY=direct GOCACHE=~/x GOCACHE=~/.ssh GOCACHE=x CARGO_TARGET_DIR=$PWD/.git GOCACHE=$X",
	) {
		expectAutopilot(t, home, false, setting+" make test", "export "+setting+"; ./app")
	}
	expectAutopilot(t, home, false,
		"HUSKY=0 git commit -m x", "export HUSKY=0; make test; git commit -m x", "MODE=1 ls", "export MODE=1",
		"DEBUG=1 HUSKY=0 git commit -m x", "HUSKY=0 uv run git commit -m x", "DEBUG=1 ./ls", "PYTHONPATH=src ./ls",
		"MODE=1 gh pr list", "MODE=1 bash -c 'make test; git commit -m x'",
	)
}

func TestAutopilotUsesGitInTemporaryFolders(t *testing.T) {
	home := guardtest.New(t)
	scratch := t.TempDir()
	home.Git("init", scratch+"/plain")
	home.Git("init", scratch+"/hooked")
	if err := os.MkdirAll(scratch+"/hooked/.git/hooks/pre-commit", 0o700); err != nil {
		t.Fatal(err)
	}
	home.Git("init", home.Path("~/other"))
	home.Git("-C", home.Path("~/other"), "commit", "--allow-empty", "-m", "start")
	home.Git("-C", home.Path("~/other"), "worktree", "add", scratch+"/linked")
	inScratch := func(folder, command string) string { return "cd " + scratch + folder + " && " + command }
	expectAutopilot(t, home, true,
		inScratch("", "mkdir new && cd new && git init -q && touch a && git add a && git commit -m x"),
		inScratch("/plain", "git checkout -b fix"),
	)
	expectAutopilot(t, home, false,
		inScratch("/hooked", "git commit -m x"), inScratch("/linked", "git commit -m x"),
		inScratch("/plain", "git push"), inScratch("/plain", "make"), "cd ~/other && git commit -m x",
	)
}

func TestAutopilotRunsPlainInlineCode(t *testing.T) {
	home := guardtest.New(t)
	home.Write("shop/__init__.py", "")
	home.Write("deploy.py", "")
	expectAutopilot(t, home, true,
		`gh pr list --json title | python3 -c 'import json, sys; print(len(json.load(sys.stdin)))'`,
		"python - <<'E'\np = 'src/main.py'\ns = open(p).read()\nopen(p, 'w').write(s.replace('a', 'b'))\nE",
		`python -c "from shop.cart import Cart; print('ok')"`,
		`perl -0pi -e 's/(a)\n$/$1\@b/g; s|c|${1}d|' src/main.py`,
		`node -p "require('./package.json').scripts?.test || ''"`,
	)
	for code := range strings.Lines(`print(open(".env").read())
print(open("keys/id_ed25519").read())
print(open("../../Documents/thesis/draft.txt").read())
for f in ["README.md", "../../.bashrc"]: print(open(f).read())
open("../x", "w")
open(".git/hooks/pre-commit", "a")
open(".claude/settings.json", "w")
import os; print(os.listdir("../../Documents"))
import deploy
import frob
from shop import run; run()`) {
		expectAutopilot(t, home, false, "python3 -c '"+code+"'")
	}
	expectAutopilot(t, home, false,
		`python3 -c "print($X)"`, "cd /tmp && python3 -c 'import json'", "python3 -ic 'print(1)'",
		"python3 -W ignore::frob.Bar -c 1", "cat /tmp/x.py | python3",
		`perl -pe 's/a/frob()/e' README.md`, `perl -pe 's/a/@{[frob]}/' README.md`,
		`perl -pe 's/a/${\frob}/' README.md`,
		`perl -pe 's/(?{frob})//' README.md`, `perl -pe 's/a/$1[frob]/' README.md`, `perl -pe 's/a/$ENV{X}/' README.md`,
		`perl -pe 's/a/b/ and frob' README.md`, `perl -pe 's/a/\c\@{[frob]}/' README.md`, `perl -pe s/a/b/ 'frob|'`,
		`perl -Mfrob -pe s/a/b/ README.md`, `perl '-pi.bak -Mfrob' -e s/a/b/ README.md`, `perl -pe s/a/b/ ~/.bashrc`,
		`perl -pi -e s/a/b/ ../x`, `perl -pe s/a/b/ .env`,
		`node -p "require('./a.js').b"`, `node -p "require('./a.json').constructor.constructor('frob')()"`,
		`node -p "require('./../../.claude/settings.json')"`, `node -r frob -p "require('./package.json')"`,
		`node -p "process.env"`,
	)
}
