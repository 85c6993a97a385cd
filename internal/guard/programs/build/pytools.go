package build

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/options"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

const (
	pylintOptions = "--reports= --persistent= --msg-template= --fail-under= --fail-on= --confidence= --notes= " +
		"--notes-rgx= --good-names= --good-names-rgxs= --bad-names= --bad-names-rgxs= --argument-rgx= --attr-rgx= " +
		"--class-rgx= --const-rgx= --function-rgx= --method-rgx= --module-rgx= --variable-rgx= --ignored-modules= " +
		"--min-similarity-lines= --py-version= --list-msgs --list-msgs-enabled --help-msg= --long-help " +
		"--generate-rcfile --generate-toml-config "
	mypyOptions = "--no-color-output --show-column-numbers --show-traceback --hide-error-context --no-pretty " +
		"--disallow-untyped-defs --disallow-any-generics --no-implicit-optional --no-strict-optional " +
		"--warn-unused-ignores --warn-return-any --warn-unreachable --explicit-package-bases --namespace-packages " +
		"--disable-error-code= --enable-error-code= --cache-dir= --platform= "
)

// Python is the checkers and test runners of Python.
var Python = []table.Program{
	{
		Names:    "pytest py.test",
		Does:     table.Builds,
		Describe: describePytest,
		Options: "[vqsxl] -k= -m= -r= -n,--numprocesses= -W= -c= --tb= --maxfail= --durations= --timeout= --color= " +
			"--capture= --ignore= --deselect= --rootdir= " +
			"--cov? --cov-report= --cov-fail-under= --cov-config= --cov-branch --no-cov --junitxml> --junit-xml> " +
			"--log-level= --log-cli-level= --import-mode= " +
			"--dist= --reruns= --ds= --asyncio-mode= --lf --ff --nf --sw --co --last-failed --failed-first " +
			"--collect-only --exitfirst --verbose --quiet " +
			"--showlocals --no-header --no-summary --disable-warnings --doctest-modules --runxfail --strict-markers " +
			"--fixtures --markers --setup-show " +
			"--full-trace --cache-clear --reuse-db --create-db --snapshot-update --pyargs --pdb -p= !-o= --basetemp= " +
			"--durations-min= --disable-pytest-warnings --doctest-glob= --doctest-continue-on-failure --ignore-glob= " +
			"--continue-on-collection-errors --stepwise --new-first --strict-config --show-capture= " +
			"--code-highlight= " +
			"--no-migrations --nomigrations --cov-append --benchmark-skip --benchmark-only --benchmark-disable " +
			"--runslow --run-slow --count= --timeout-method= --forked --mpl --setup-plan --setup-only",
		Quiet: []string{"pytest -xq tests/test_a.py::test_b -k 'a or b'", "pytest --version"},
		Asks:  []string{"pytest --basetemp=notes"},
	},
	{
		Names:    "unittest doctest py_compile compileall nose2 nosetests behave",
		Does:     table.Builds,
		Describe: ownCode,
		Options:  "[vqbfc] -k= -s= -p= -t= --verbose --failfast --buffer",
		Quiet:    []string{"python -m unittest discover -s tests"},
	},
	{
		Names:   "ruff",
		Queries: table.About + " version -V",
		Shared:  "[qv] --config= --exclude= --line-length= --target-version= --preview --no-cache --diff --quiet",
		Commands: []table.Program{
			{
				Names: "check rule", Does: table.Builds, Describe: lints,
				Options: "--fix --no-fix --unsafe-fixes --select= --ignore= --extend-select= --output-format= " +
					"--statistics --show-fixes --exit-zero --force-exclude " +
					"--isolated --extend-ignore= --extend-exclude= --per-file-ignores= --show-files --show-settings",
			},
			{Names: "format", Does: table.Builds, Describe: formats, Options: "--check --force-exclude"},
		},
		Proven: []string{"ruff --version"},
		Quiet:  []string{"ruff check --fix src", "ruff format ."},
		Asks:   []string{"ruff check .env"},
	},
	{
		Names:    "black isort",
		Queries:  table.About,
		Does:     table.Builds,
		Describe: formats,
		Quiet:    []string{"black --check ."},
		Asks:     []string{"black ~/.bashrc"},
		Options: "[qvS] -l,--line-length= -t,--target-version= --check --check-only --diff --quiet --profile= " +
			"--config= --exclude= --preview --color",
	},
	{
		Names: "mypy pyright basedpyright pylint flake8 pyflakes pycodestyle pydocstyle bandit vulture codespell " +
			"autopep8 yapf autoflake",
		Does:     table.Builds,
		Describe: lints,
		Options: "[qvrE] -i,--in-place -p,--package= -m= -j,--jobs= -d,--disable= -e,--enable= -c= " +
			"-f,--output-format= --strict --ignore-missing-imports --pretty " +
			"--show-error-codes --no-error-summary --check-untyped-defs --no-incremental --follow-imports= " +
			"--python-version= --config-file= --config= --rcfile= " +
			"--exclude= --ignore= --ignore-paths= --ignore-patterns= --extend-ignore= --select= --max-line-length= " +
			"--errors-only --score= --recursive? --count " +
			"--statistics --outputjson --project= --diff --verbose " + pylintOptions + mypyOptions +
			"--max-complexity= --show-source --extend-select= --extend-exclude= --per-file-ignores= --isolated " +
			"--exit-zero --quiet --level= --warnings --min-confidence= --skip=",
		Quiet: []string{"mypy --strict src", "pylint --disable=C src"},
	},
	{
		Names:    "tox nox",
		Does:     table.Builds,
		Style:    options.InOrder,
		Describe: describeTox,
		Options:  "[qvlpr] -e= -s,--session= -f= --list --parallel",
		Quiet:    []string{"tox -e py312 -- -k slow"},
	},
	{
		Names: "coverage", Commands: []table.Program{
			{Names: "run", Does: table.Harmless, Style: options.Unparsed, Describe: describeCoverageRun},
			{
				Names:    "report html xml json combine erase",
				Does:     table.Builds,
				Options:  "[mi] -o> -d= --show-missing --fail-under= --include= --omit= --skip-covered",
				Describe: ownCode,
			},
		},
		Quiet: []string{"coverage run --branch -m pytest", "coverage report -m"},
	},
	{
		Names:    "sphinx-build sphinx sphinx.cmd.build",
		Does:     table.Builds,
		Describe: describeSphinx,
		Options: "[aEnqvWTC] -b= -M= -j= -d= -c= -D= -A= -t= --keep-going --fresh-env --fail-on-warning --nitpicky " +
			"--quiet",
		Quiet: []string{"sphinx-build -b html docs build/html"},
	},
	{
		Names: "mkdocs", Quiet: []string{"mkdocs build --strict"}, Asks: []string{"mkdocs gh-deploy --force"},
		Commands: []table.Program{
			{
				Names:    "build serve",
				Does:     table.Builds,
				Operands: table.None,
				Options:  "[qvsc] --strict --clean -f,--config-file=",
				Describe: ownOptions,
			},
			{Names: "gh-deploy", Does: table.Destroys, Why: "replaces the published site", Safer: behaviour.PersonRuns},
		},
	},
	{
		Names:   "pre-commit prek lefthook",
		Queries: table.About,
		Quiet:   []string{"pre-commit run --all-files", "pre-commit install"},
		Commands: []table.Program{
			{
				Names:    "run validate-config",
				Does:     table.Builds,
				Options:  "[av] --all-files --files --show-diff-on-failure --from-ref= --to-ref= --hook-stage=",
				Describe: ownCode,
			},
		},
	},
	{
		Names:    "json.tool",
		Does:     table.Builds,
		Options:  "--indent= --sort-keys --compact --no-ensure-ascii --json-lines",
		Describe: table.ReadsThenWrites,
		Asks:     []string{"python -m json.tool .env"},
	},
	{
		Names:    "venv virtualenv",
		Does:     table.Builds,
		Options:  "--upgrade-deps --without-pip --system-site-packages --clear --prompt=",
		Describe: describeVenv,
		Quiet:    []string{"python -m venv .venv"},
		Asks:     []string{"python -m venv --clear notes"},
	},
}

func describePytest(c *table.Call) {
	for _, plugin := range c.Values("-p") {
		if !strings.HasPrefix(plugin.Text, "no:") {
			c.Unproven("loads the plug-in " + plugin.String())
		}
	}
	c.Tree(model.Delete, c.Values("--basetemp"), nil) // it is emptied first
	ownCode(c)
}

func describeTox(c *table.Call) {
	ownOptions(c)
	c.PlainTask(behaviour.Join(c.Values("-e -s")).Text, c.Operands)
}

// describeCoverageRun drops coverage's own options; the rest is what python would be given.
func describeCoverageRun(c *table.Call) {
	args := c.Args
	for len(args) > 0 &&
		scan.StartsWithAny(args[0].Text, "--branch --source= --include= --omit= --append --parallel -a -p") {
		args = args[1:]
	}
	c.Build()
	c.HandOn("python", args)
}

func describeSphinx(c *table.Call) {
	output := behaviour.After(c.Operands, 1)
	if mode, _ := c.Value("-M"); mode.Text == "clean" {
		c.Tree(model.Delete, output, nil)
	}
	c.Each(model.MakeDir, output)
	runsProject(c)
}

func describeVenv(c *table.Call) {
	if c.Has("--clear") {
		c.Tree(model.Delete, c.Operands, nil)
	}
	c.Each(model.MakeDir, c.Operands)
}
