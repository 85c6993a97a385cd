package behaviour

import (
	"path"
	"strings"

	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// This file holds what package.json scripts and the recipes of make, just and mise share.
// None of these programs is ever run to find out what it would do.

// taskArguments are the options that only choose tests, or how they are shown.
const taskArguments = "- -- -v -vv -q -s -x -k -m -t -g -u -n -run -count -race -short -timeout -tags -cover -json " +
	"--run --watch --watchAll --no-watch --coverage " +
	"--no-coverage --verbose --silent --quiet --ci --bail --grep --filter --reporter --project --runInBand " +
	"--passWithNoTests --testPathPattern " +
	"--testPathPatterns --testNamePattern --testTimeout --maxWorkers --workers --update --updateSnapshot --noEmit " +
	"--fix --check --write --max-warnings " +
	"--release --nocapture --tb --port --help --version --color --no-color --format --mode --no-cache --forceExit " +
	"--detectOpenHandles --no-watchman --no-file-parallelism --changed --onlyChanged --findRelatedTests --listTests " +
	"--list --json --timeout --retries --shard --headed --update-snapshots --pretty --strict --ext --cache " +
	"--maxfail --lf -failfast -bench -benchmem -skip -parallel -shuffle"

// ReachesBeyond reports whether the name of a task or a script says that it acts outside the project.
func ReachesBeyond(name string) bool {
	return scan.Mentions(strings.ToLower(name), "deploy publish upload destroy push "+model.Hole) ||
		scan.StartsWithAny(name, "release ship") ||
		model.In("install uninstall", strings.TrimSuffix(name, path.Ext(name)))
}

// PlainTask keeps a task from being plain when its name says that it reaches beyond the machine, or its arguments could
// make it do anything.
func (c *Recorder) PlainTask(name string, args []model.Word) {
	if ReachesBeyond(name) {
		c.Unproven("runs the task " + model.Literal(name).String() + ", which may reach beyond the project")
	}
	for _, arg := range args {
		option, value, _ := strings.Cut(arg.Text, "=")
		switch {
		case !arg.Certain() || strings.HasPrefix(option, "-") && !model.In(taskArguments, option):
			c.Unproven("passes " + arg.String() + " to a task")
		case strings.HasPrefix(value, "/") || strings.Contains(value, "../"):
			c.WorksOn(arg.With(value))
		case strings.HasPrefix(option, "/") || strings.Contains(option+"/", "/../") ||
			strings.HasPrefix(option+"/", "../"):
			c.WorksOn(arg)
		}
	}
}

// TaskFile is the text of a file of tasks, which is the project's own code.
func (c *Recorder) TaskFile(file string) string {
	if !c.Spend(4096) {
		return ""
	}
	c.Add(model.Effect{Kind: model.Execute, Target: model.Literal(file)})
	text, known := c.Content(model.Literal(file))
	if !known || !c.Spend(len(text)) {
		c.Unproven("takes its tasks from a file that cannot be read")
		return ""
	}
	if !c.Machine.Content(c.At(model.Literal(file))).Certain() {
		c.Unproven("takes its tasks from a file that the command changes")
	}
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// RunTask follows one piece of a task's shell code, in a folder, with the arguments that it gets as "$@".
func (c *Recorder) RunTask(code, file, dir string, args []model.Word) {
	if !c.Spend(2048 + len(code)) {
		return
	}
	c.Run(Run{
		Script: partlyKnown(code), Args: append([]model.Word{model.Literal("sh")}, args...),
		Shell: "bash", Dir: model.Literal(dir), Via: path.Base(file),
	})
}

// Filled replaces each {{expression}} of a template by its value.
func (c *Recorder) Filled(template string, value func(expression string) string) string {
	var out strings.Builder
	for spent := 0; c.Spend(16 + out.Len() - spent); {
		spent = out.Len()
		before, rest, _ := strings.Cut(template, "{{")
		if strings.HasPrefix(rest, "{{") {
			out.WriteString(before + "{{")
			template = rest[2:]
			continue
		}
		expression, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return out.String() + template
		}
		out.WriteString(before + value(strings.TrimSpace(expression)))
		template = after
	}
	return model.Hole
}

// partlyKnown spells each unknown part of shell code as a variable, which is how an ordinary script leaves things open.
func partlyKnown(code string) *model.Stream {
	return &model.Stream{Word: model.Literal(strings.ReplaceAll(code, model.Hole, model.UnknownText))}
}

// MaxRecipeDepth bounds tasks that call tasks.
const MaxRecipeDepth = 50

// UsualTask is PlainTask for a task that cannot be read, which is plain only under one of the usual names.
func (c *Recorder) UsualTask(name string) {
	c.PlainTask(name, nil)
	if !model.In(UsualScripts, ScriptFamily(name)) {
		c.Unproven("runs the task " + model.Literal(name).String() + ", which Interlock cannot read")
	}
}

// UsualScripts are names that are far more likely to be a script than a program.
const UsualScripts = "test build lint check typecheck type-check format fmt dev start clean e2e"

// ScriptFamily is the part of a task's name before a colon, as test is of test:unit.
func ScriptFamily(name string) string {
	family, _, _ := strings.Cut(name, ":")
	return family
}
