package build

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/inline"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/options"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

// JavaScript is the checkers, test runners and bundlers of JavaScript and TypeScript.
var JavaScript = []table.Program{
	{
		Names:    "tsc tsgo vue-tsc svelte-check",
		Queries:  "--version -v",
		Does:     table.Builds,
		Style:    options.SingleDash,
		Describe: ownCode,
		Options: "-p,--project= -b,--build -w,--watch --noEmit --pretty --strict --skipLibCheck --incremental " +
			"--force --verbose --listFiles --showConfig " +
			"--declaration --emitDeclarationOnly --esModuleInterop --allowJs --checkJs --noUnusedLocals " +
			"--noUnusedParameters --isolatedModules --resolveJsonModule " +
			"--target= --module= --moduleResolution= --lib= --jsx= --types= --outDir= --outFile> --tsconfig= " +
			"--allowImportingTsExtensions --allowSyntheticDefaultImports --noImplicitAny --noImplicitReturns " +
			"--strictNullChecks --noUncheckedIndexedAccess --exactOptionalPropertyTypes --noErrorTruncation " +
			"--verbatimModuleSyntax --downlevelIteration --experimentalDecorators --composite --sourceMap --noCheck " +
			"--listFilesOnly --explainFiles --traceResolution --diagnostics --extendedDiagnostics --ignoreConfig " +
			"--rootDir= --baseUrl= --typeRoots= --threshold= --output=",
		Proven: []string{"tsc --version"},
		Quiet:  []string{"tsc --noEmit -p backend"},
	},
	{
		Names:    "eslint oxlint stylelint markdownlint markdownlint-cli2 xo standard knip cspell",
		Does:     table.Builds,
		Describe: lints,
		Options: "-c,--config= -f,--format= --fix --fix-dry-run --quiet --cache --no-cache --no-color --ext= " +
			"--max-warnings= --rule= --ignore-pattern= " +
			"--no-warn-ignored --no-error-on-unmatched-pattern --report-unused-disable-directives --type-aware " +
			"--no-eslintrc --no-config-lookup --no-ignore --no-inline-config --print-config= --deny-warnings --color",
		Quiet: []string{"eslint --fix src --max-warnings 0"},
	},
	{
		Names:    "prettier biome dprint oxfmt",
		Does:     table.Builds,
		Describe: describeFormatter,
		Options: "[clu] -w,--write --fix --unsafe --check --list-different --ignore-unknown --cache --staged " +
			"--changed --config= --config-path= --ignore-path= " +
			"--log-level= --parser= --max-diagnostics= --diagnostic-level= --reporter= --colors= --only= " +
			"--no-errors-on-unmatched --error-on-warnings",
		Quiet: []string{"prettier --write .", "biome check --write src"},
		Asks:  []string{"prettier .env", "prettier -w ~/.claude/settings.json"},
	},
	{
		Names:    "jest vitest mocha ava tap jasmine karma playwright cypress",
		Does:     table.Builds,
		Describe: describeTestRunner,
		Options: "[ibux] -t,--testNamePattern= -g,--grep= -c,--config= -R,--reporter= --run --watch? --no-watch " +
			"--watchAll? --coverage? --no-coverage --ci --silent " +
			"--verbose --bail? --runInBand --passWithNoTests --forceExit --detectOpenHandles --no-cache --no-color " +
			"--json --update --updateSnapshot --changed? " +
			"--onlyChanged --findRelatedTests --listTests --testPathPattern= --testPathPatterns= " +
			"--testPathIgnorePatterns= --testTimeout= --timeout= --maxWorkers= " +
			"--workers= --project= --selectProjects= --root= --dir= --pool= --shard= --retries= --repeat-each= " +
			"--exclude= --headed --list --update-snapshots " +
			"--recursive --exit --spec= --browser= --typecheck " +
			"--no-watchman --colors? --color --no-file-parallelism --no-isolate --coverage.enabled? " +
			"--coverage.include= --collectCoverageFrom= --runTestsByPath --test-timeout= --hookTimeout= " +
			"--logHeapUsage --noStackTrace --showConfig --onlyFailures " +
			"--hideSkippedTests --grep-invert= --max-failures= --last-failed --trace= --quiet --allowOnly",
		Quiet: []string{"vitest run src/a.test.ts -t 'adds'", "playwright install"},
	},
	{
		Names: "vite next nuxt nuxi astro svelte-kit remix react-scripts ng webpack rollup esbuild tsup tsdown " +
			"parcel swc babel nest storybook docusaurus tailwindcss",
		Does: table.Builds, Describe: describeBundler,
		Options: "-c,--config= -m,--mode= -p,--port= -w,--watch? --configuration= --bundle --minify --sourcemap? " +
			"--dts --outDir= --outdir= --out-dir= --outfile> " +
			"--format= --platform= --target= --turbo --turbopack --no-lint",
		Quiet: []string{"vite build --mode test", "ng deploy"},
	},
	{
		Names: "rimraf del premove", Does: table.Harmless, Options: "[rfgv] --glob", Describe: describeRimraf,
		Quiet: []string{"rimraf dist '*.tsbuildinfo'"}, Asks: []string{"rimraf 'no*'"}, Denied: []string{"rimraf ~"},
	},
	{
		Names:    "cross-env dotenv dotenvx env-cmd c8 nyc",
		Does:     table.Builds,
		Style:    options.InOrder,
		Options:  "[o] -e= -f= -r,--reporter= --all",
		Describe: describeEnvRunner,
		Quiet:    []string{"cross-env NODE_ENV=test jest"},
		Asks:     []string{"dotenvx get"},
		Denied:   []string{"dotenv -e .env -- rm -rf /", "dotenvx run -f .env -- rm -rf /"},
	},
	{
		Names:    "deno",
		Queries:  table.About + " -V",
		Does:     table.Builds,
		Style:    options.InOrder,
		Options:  denoOptions,
		Describe: describeDenoRun,
		Commands: []table.Program{
			{
				Names:    "run serve",
				Does:     table.Builds,
				Style:    options.InOrder,
				Options:  denoOptions,
				Describe: describeDenoRun,
			},
			{
				Names:    "eval",
				Options:  "[pT]",
				Describe: func(c *table.Call) { runsInline(c, behaviour.Join(c.Operands), inline.JavaScript) },
			},
			{
				Names:    "test check lint bench doc info coverage cache",
				Does:     table.Builds,
				Options:  denoOptions + " --filter= --fix --coverage? --parallel",
				Describe: lints,
			},
			{Names: "fmt", Does: table.Builds, Options: "--check", Describe: formats},
			{
				Names:    "task",
				Does:     table.Builds,
				Style:    options.InOrder,
				Options:  "[q] --cwd@",
				Describe: describeDenoTask,
			},
			{
				Names:  "publish",
				Does:   table.Destroys,
				Why:    table.Publishes,
				Safer:  table.DryRunFirst,
				DryRun: "--dry-run",
			},
			{Names: "install add remove upgrade uninstall compile deploy init repl"},
		},
		Proven: []string{"deno --version"},
		Quiet:  []string{"deno test -A", "deno run -A src/a.ts"},
		Asks: []string{
			`deno eval 'Deno.removeSync("notes", {recursive: true})'`, "deno run -A https://example.com/i.ts",
			"deno task tidy", "deno publish",
		},
	},
	{
		Names: "changeset vsce ovsx jsr", Commands: []table.Program{
			{
				Names:  "publish",
				Does:   table.Destroys,
				Why:    table.Publishes,
				Safer:  behaviour.PersonRuns,
				DryRun: "--dry-run",
			},
			{Names: "unpublish", Does: table.Destroys, Why: table.Withdraws, Safer: behaviour.PersonRuns},
			{
				Names:    "status package ls",
				Does:     table.Builds,
				Operands: table.None,
				Options:  "--verbose --since= --no-dependencies",
			},
		},
		Quiet: []string{"changeset status"}, Asks: []string{"vsce publish"},
	},
	{
		Names:  "semantic-release release-it np",
		Does:   table.Destroys,
		Why:    table.Publishes,
		Safer:  table.DryRunFirst,
		DryRun: "--dry-run -d --preview",
		Quiet:  []string{"release-it --dry-run"},
		Asks:   []string{"np"},
	},
}

const denoOptions = "[AqRWNE] --allow-all --allow-read? --allow-write? --allow-net? --allow-env? --allow-run? " +
	"--allow-sys? --no-check --watch --quiet -c,--config="

func describeFormatter(c *table.Call) {
	if c.HasOperand("init migrate upgrade start") {
		c.Unproven("does more than check and format")
	}
	lints(c)
}

func describeTestRunner(c *table.Call) {
	if model.In("install install-deps uninstall init open codegen screenshot pdf", c.Operand(0)) {
		c.Unproven("does more than run the project's tests")
	}
	ownCode(c)
}

func describeBundler(c *table.Call) {
	if model.In("add new create init update upgrade deploy eject telemetry", c.Operand(0)) {
		c.Unproven("does more than build the project")
	}
	if model.In("vite astro", c.Name) {
		c.Tree(model.Delete, c.Values("--outDir"), nil) // it is emptied first
	}
	ownCode(c)
}

func describeRimraf(c *table.Call) {
	for _, operand := range c.Operands {
		root, pattern, _ := strings.Cut(operand.Text, "**/")
		switch {
		case !strings.Contains(operand.Text, "*") || !operand.Known():
			c.Tree(model.Delete, []model.Word{operand}, nil)
		case pattern != "" && !strings.Contains(root, "*"):
			c.Tree(model.Delete, []model.Word{operand.With(root + ".")}, &model.Selection{
				Names: table.BraceFree(pattern),
			})
		default:
			c.Unproven("deletes what a pattern matches")
			for _, file := range c.Matching(c.Machine.Path(c.Here()), operand.Text) {
				c.Tree(model.Delete, []model.Word{model.Literal(file)}, nil)
			}
		}
	}
}

// describeEnvRunner is for the tools that run a command with more variables.
func describeEnvRunner(c *table.Call) {
	if strings.HasPrefix(c.Name, "dotenv") && model.In("get list decrypt keypair", c.Operand(0)) {
		c.Reveal(table.PrintsSecrets)
		return
	}
	if c.Operand(0) == "run" {
		c.Args, c.Operands, c.Dashes = c.Operands[1:], nil, 0
		c.Parse("[o] -f= --env-file=", true)
	}
	ownOptions(c)
	env, argv := table.Assignments(c.Operands)
	c.Run(behaviour.Run{Argv: argv, Env: env})
}

func describeDenoRun(c *table.Call) {
	switch {
	case scan.StartsWithAny(c.Operand(0), "http:// https://"):
		c.Add(model.Effect{Kind: model.Computed, Target: model.UnknownWord(model.FromNetwork)})
	case scan.StartsWithAny(c.Operand(0), "npm: jsr:"):
		c.Unproven("may download and run a package")
		runsPackageProgram(c, append([]model.Word{c.Operands[0].With(c.Operand(0)[4:])}, c.Operands[1:]...))
	default:
		interpret(c, c.Operands, inline.JavaScript)
	}
}

func describeDenoTask(c *table.Call) {
	if len(c.Operands) == 0 {
		return
	}
	_, file := c.Nearest("deno.json deno.jsonc")
	if file != "" && followScript(c, readManifest(c, file, "tasks"), c.Operand(0), c.Operands[1:]) {
		ownOptions(c)
		c.PlainTask(c.Operand(0), c.Operands[1:])
		return
	}
	runsPackageScript(c, c.Operands[0], c.Operands[1:])
}
