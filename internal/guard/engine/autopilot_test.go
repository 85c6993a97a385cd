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

func TestAutopilotRunsScriptsAndWhatItCompiled(t *testing.T) {
	home := guardtest.New(t)
	for file, text := range map[string]string{
		"app": "\x7fELF\x00", "tests/run.py": "#!/usr/bin/env python3\n", "bin/test": "#!/bin/sh -e\nfrob\n",
		"scripts/deploy.sh": "#!/bin/sh\nfrob up\n", "scripts/share.sh": "#!/bin/sh\ngit push\n",
		"publish.py": "#!/usr/bin/python3\n", "odd": "#!/usr/bin/env frob\n", "odd.sh": "#!/tmp/bash\nls\n",
		"odd.py": "#!/usr/bin/python3 -mfrob\n", "odd.pl": "#!/usr/bin/env -S frob perl\n",
		".venv/bin/frob": "#!/usr/bin/env python3\n", "~/bin/tool": "#!/usr/bin/env python3\n",
	} {
		home.Write(file, text)
	}
	if err := os.Symlink(home.Path("~/bin/tool"), home.Path("tool")); err != nil {
		t.Fatal(err)
	}
	expectAutopilot(t, home, true,
		"./tests/run.py forms tests/a.py::test_b", "bin/test src", "scripts/lint.sh", "cd src && ../tests/run.py",
		"printf '#!/bin/sh\\nls\\n' > t.sh && chmod +x t.sh && ./t.sh", "timeout 5 tests/run.py | head",
		"go build -o app . && ./app list", "go build -o /tmp/x . && /tmp/x --version", "cc a.c -o a && ./a",
		"cd src && go build -o /tmp/x . && go build -o /tmp/x . && /tmp/x", "rustc a.rs -o a && ./a",
	)
	expectAutopilot(t, home, false,
		// Unknown, or not there.
		"./app list", "DEBUG=1 ./app", "./missing", "./missing.py", "bash missing.sh", "make test && bash generated.sh",
		"source .venv/bin/activate", "./odd", "./odd.sh", "./odd.py", "./odd.pl", `"./$NAME"`,
		"cp /bin/rm x && ./x -r ~/Documents", "cp /usr/bin/frob x && ./x", "cat /tmp/x > bin/test; bin/test",
		"cp -r /tmp/kit kit && kit/run", "git checkout wip && ./new.sh",
		// Not the project's.
		"/tmp/x", "~/bin/tool", "./tool", ".venv/bin/frob", "cd ~/Documents && ~/work/app/tests/run.py",
		// Perhaps not what the compiler made.
		"go build -o app . ; ./app", "go build -o app . | tail && ./app", "go build -n -o app . && ./app",
		"go build -o app . || ./app", "go vet -o app . && ./app", "cc -E a.c -o a && ./a",
		"go build -o /tmp/x . && cp /tmp/y /tmp/x && /tmp/x", "cd /tmp/other && go build -o /tmp/x . && /tmp/x",
		"go build -o x . && cp /tmp/y x && go build -n -o x . && ./x",
		"go build -o bin/x . && cp -r /tmp/kit/. bin && bin/x",
		// It reaches further.
		"scripts/deploy.sh", "bash scripts/deploy.sh", "./publish.py", "DEBUG=1 scripts/deploy.sh", "sudo tests/run.py",
		"scripts/share.sh", "scripts/restart.sh", "tests/run.py > ~/out.txt",
	)
}

func TestAutopilotRunsNoScriptThatItEditedUnseen(t *testing.T) {
	home := guardtest.New(t)
	expectAutopilot(t, home, true,
		"sed -i s/a/b/ src/main.py && python src/main.py && make test", "make test && sed -i s/a/b/ Makefile",
	)
	expectAutopilot(t, home, false,
		"sed -i s/gofmt/frob/ scripts/lint.sh && bash scripts/lint.sh", "sed -i s/vitest/frob/ package.json; npm test",
		"perl -pi -e s/gofmt/frob/ scripts/lint.sh && scripts/lint.sh",
		"sed -i s/gofmt/frob/ scripts/lint.sh && cp scripts/lint.sh a.sh && sh a.sh",
		"sed -i s/gofmt/frob/ scripts/lint.sh && cat scripts/lint.sh | sh",
		`python -c 's = open("Makefile").read(); open("Makefile", "w").write(s + "x")' && make test`,
	)
}

func TestAutopilotTakesOnlyPlainOptionsOfTools(t *testing.T) {
	home := guardtest.New(t)
	expectAutopilot(t, home, true,
		"goreleaser release --snapshot --clean", "golangci-lint run -c /dev/null", "vite build --outDir dist",
		"mypy --cache-dir=.cache --disallow-untyped-defs src", "flake8 --exclude .git,.claude --config setup.cfg src",
		"pylint --reports=n --fail-under 9 src", "pytest --ignore=.claude --cov-report=xml:out.xml --stepwise",
		"tsc --noEmit --rootDir src", "jest --runTestsByPath a.test.js --no-watchman", "pnpm --filter web test",
		"sphinx-build -M html docs build", "ruff check --isolated src", "codespell --skip .env",
	)
	expectAutopilot(t, home, false,
		"goreleaser release --skip=publish", "vite build --outDir notes", "sphinx-build -M clean docs notes",
		"mypy --cache-dir=.claude/skills src", "tsc --outDir .git/hooks", "cd .claude && tsc --outDir hooks",
		"pytest --cov-report=xml:.claude/settings.json", "sphinx-build docs .claude/skills", "tsc --typeRoots ~/x",
		"pylint --rcfile=.env src", "flake8 --config=.env", "eslint -c .env src", "mypy keys", "pylint --init-hook=x a",
		"pnpm --filter '{../other}' test", "pnpm -r fresh", "bandit --level .env", "yapf -d .env",
	)
}

func TestAutopilotSetsTheProjectsOwnVariables(t *testing.T) {
	home := guardtest.New(t)
	expectAutopilot(t, home, true,
		"UPDATE_GOLDEN=1 go test ./...", "env LOG_LEVEL=debug npm test", "MODE=dev pytest; git status",
		"export MODE=fast && scripts/lint.sh | tail", "PYTHONPATH=$PWD/src:. pytest", "export PYTHONPATH=src; pytest",
		"MODE=1 npx jest",
		"GOCACHE=/tmp/go GOFLAGS='-mod=mod -tags=a,b' go vet ./...", "CARGO_TARGET_DIR=$PWD/out cargo test",
		"NODE_OPTIONS=--max-old-space-size=4096 npm test", "RUSTFLAGS='-D warnings' cargo check",
	)
	for setting := range strings.FieldsSeq(
		"LD_PRELOAD=x GOFLAGS=x NODE_OPTIONS=x CC=frob RUSTC_WRAPPER=frob npm_config_global=true PYTEST_PLUGINS=x " +
			"PYTHONINSPECT=1 PATH=x HOME=x DB_HOST=db http_proxy=x TF_ACC=1 MODE=production ALLOW_X=1 DRY_RUN=0 " +
			"PROTOC=frob STAGE=prd CARGO_TARGET_DIR=$PWD/notes GOCACHE=$PWD GOCACHE=/tmp GOCACHE=$PWD/.claude/skills " +
			"FORCE=1 MODE=-x MODE=/etc MODE=a.example.com MODE=reboot MODE=$X PYTHONPATH=~ PYTHONPATH=src:.. " +
			"GOFLAGS=-toolexec=x GOFLAGS=-modfile=x NODE_OPTIONS=--require=x RUSTFLAGS=-Clinker=x GOTOOLCHAIN=x " +
			"GOPROXY=direct GOCACHE=~/x GOCACHE=~/.ssh GOCACHE=x CARGO_TARGET_DIR=$PWD/.git GOCACHE=$X",
	) {
		expectAutopilot(t, home, false, setting+" make test", "export "+setting+"; pytest")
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
		inScratch("", "cp -r hooked new && cd new && git commit -m x"), "cd /tmp && git init",
		inScratch("", "mv hooked new && cd new && git commit -m x"),
		inScratch("", "ln -s ~/other new && cd new && git commit -m x"),
		"ln -s ~/other new && cd new && git commit -m x", "cd keys && git init",
	)
}

func TestAutopilotRunsPlainInlineCode(t *testing.T) {
	home := guardtest.New(t)
	home.Write("shop/__init__.py", "")
	home.Write("deploy.py", "")
	home.Write("setup.py", "")
	home.Write("a.json/index.js", "")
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
import setup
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
		`node -p "process.env"`, `node -p "require('./package.json')" -r frob`, `node -p "require('./a.json')"`,
		`node -p "require('./missing.json')"`,
	)
}
