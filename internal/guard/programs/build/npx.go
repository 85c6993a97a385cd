package build

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

const npxOptions = "[yq] --yes --no --no-install --bun --offline --prefer-offline !-p,--package= !-c,--call="

func describeNpx(c *table.Call) {
	if code, ok := c.Value("-c"); ok {
		c.RunScript(code)
	}
	if len(c.Operands) == 0 || c.Command == "dlx" {
		c.Unproven("may download and run a package")
	}
	runsPackageProgram(c, c.Operands)
}

// usualPackagePrograms are taken to be among the project's packages, even where those are not installed.
const usualPackagePrograms = "tsc vue-tsc eslint prettier biome oxlint stylelint jest vitest mocha playwright tsx " +
	"ts-node vite next turbo nx prisma node"

// runsPackageProgram follows a program from the project's packages. One that is not among them would be downloaded.
func runsPackageProgram(c *table.Call, argv []model.Word) {
	c.Build()
	ownOptions(c)
	if len(argv) == 0 {
		return
	}
	asked := strings.TrimPrefix(argv[0].Text, "@biomejs/")
	name := asked
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		name = name[:at]
	}
	name = programOf(name)
	_, file := c.Nearest("node_modules/.bin/" + strings.ReplaceAll(name, " ", ""))
	if file == "" && !model.In(usualPackagePrograms, name) || name != asked {
		c.Unproven("may download and run the package " + argv[0].String())
	}
	c.Run(behaviour.Run{Argv: append([]model.Word{argv[0].With(name)}, argv[1:]...)})
}

// programOf guesses a package's program. Most are named after the package, or else after its scope.
func programOf(name string) string {
	if scoped, found := strings.CutPrefix(name, "@"); found {
		scope, base, _ := strings.Cut(scoped, "/")
		switch {
		case scoped == "angular/cli":
			return "ng"
		case scoped == "changesets/cli":
			return "changeset"
		case base == "cli":
			return strings.TrimSuffix(scope, "js")
		case base == "create":
			return "create-" + scope
		}
		name = path.Base(name)
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, "-tools"), "-cli")
}

func describeRunAll(c *table.Call) {
	for _, m := range chosenPackages(c) {
		for _, operand := range c.Operands {
			name, _, _ := strings.Cut(operand.Text, " ")
			c.PlainTask(name, nil)
			followMatching(c, m, name)
		}
	}
}

func describeConcurrently(c *table.Call) {
	for _, operand := range c.Operands {
		if runner, name, _ := strings.Cut(operand.Text, ":"); model.In("npm pnpm yarn bun", runner) {
			c.HandOn("run-s", []model.Word{operand.With(name)})
		} else {
			c.RunScript(operand)
		}
	}
}

// describeMonorepoTask follows the scripts of the named tasks in the workspaces. The tasks that those depend on are not
// followed.
func describeMonorepoTask(c *table.Call) {
	if c.Name == "lerna" && c.Operand(0) == "publish" ||
		c.Name == "nx" && c.Operand(0) == "release" && !c.Has("--dry-run -d") {
		c.Destroy(table.Publishes, behaviour.PersonRuns)
	}
	if c.HasOperand("exec login link generate g add migrate version") {
		c.Unproven("does more than run the project's tasks")
	}
	ownOptions(c)
	var members []*manifest
	if dir, _ := c.Nearest("package.json"); dir != "" {
		if _, root := workspaceRoot(c, dir); root != "" {
			members = workspaceMembers(c, dir)
		}
	}
	filters := c.Values("--filter -p")
	for _, task := range append(c.Values("-t"), c.Operands...) {
		c.PlainTask(task.Text, nil)
		for _, m := range members {
			if len(filters) == 0 || slices.ContainsFunc(filters, m.chosenBy) {
				followScript(c, m, task.Text, nil)
			}
		}
	}
}
