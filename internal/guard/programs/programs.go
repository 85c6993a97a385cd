// Package programs turns argv into what it does. All knowledge of programs lives in the packages below this one, as
// tables by family. The tables are static data, so they cost nothing at start-up. docs/guard/adding-a-program.md shows
// how to add an entry.
package programs

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/agents"
	"github.com/interlock/interlock/internal/guard/programs/build"
	"github.com/interlock/interlock/internal/guard/programs/cloud"
	"github.com/interlock/interlock/internal/guard/programs/databases"
	"github.com/interlock/interlock/internal/guard/programs/files"
	"github.com/interlock/interlock/internal/guard/programs/git"
	"github.com/interlock/interlock/internal/guard/programs/network"
	"github.com/interlock/interlock/internal/guard/programs/shells"
	"github.com/interlock/interlock/internal/guard/programs/system"
	"github.com/interlock/interlock/internal/guard/programs/table"
	"github.com/interlock/interlock/internal/guard/programs/text"
)

// Families is every table, with the most used first, since a look-up scans them in order.
func Families() [][]table.Program {
	return [][]table.Program{
		text.Tools, git.Tools, files.Tools, files.Finders, shells.Wrappers, shells.Shells, system.Info,
		text.StreamEditors, text.Structured, agents.Interlock, agents.Patchers, agents.Tools,
		build.Go, build.Interpreters, build.PackageManagers, build.TaskRunners, build.JavaScript, build.Python,
		build.PythonPackages, build.Compilers, build.Platforms, build.VersionManagers,
		network.Forges, network.HTTP, network.SSH, network.SecretStores, network.Sockets,
		system.Processes, system.Packages, system.Tools, databases.SQL, databases.Stores, databases.Frameworks,
		cloud.Containers, cloud.Kubernetes, cloud.Provisioners, cloud.Providers, shells.Windows, git.Others,
		files.Archives, files.Mirrors, files.Backups,
	}
}

func find(name string) *table.Program {
	for _, family := range Families() {
		if entry := table.LookUp(family, name); entry != nil {
			return entry
		}
	}
	// python3.12 is python.
	plain := strings.TrimRight(name, "0123456789.")
	if plain != name && model.In("python pip ruby perl php pypy", plain) {
		return find(plain)
	}
	return nil
}

// Describe says what argv does. Input is nil when nothing is piped or redirected into it.
func Describe(argv []model.Word, input *model.Stream, machine behaviour.Machine) behaviour.Behaviour {
	name := model.ProgramName(argv[0].Text)
	entry := find(name)
	if entry == nil {
		unknown := behaviour.Behaviour{
			Effects: []model.Effect{{Kind: model.Unknown, Why: "is not a program that Interlock knows"}},
		}
		// Wrappers by the hundred take a command after --.
		at := slices.IndexFunc(argv, func(w model.Word) bool { return w.Text == "--" }) + 1
		if at > 0 && at < len(argv) && find(argv[at].Text) != nil {
			unknown.Runs = []behaviour.Run{{Argv: argv[at:], Via: "what " + argv[0].String() + " runs"}}
		}
		unknown.Effects = append(unknown.Effects, build.Scaffolding(name, argv[1:])...)
		return unknown
	}
	found := entry.Behaviour(name, argv[1:], input, machine)
	found.Effects = append(found.Effects, build.Scaffolding(name, argv[1:])...)
	nameHarms(name, found.Effects)
	return found
}

// Examples lists every entry's examples, and each top-level entry that has none with an empty Command.
func Examples() []table.Example {
	var all []table.Example
	for _, family := range Families() {
		for i := range family {
			examples := family[i].ListExamples(family[i].Names)
			if len(examples) == 0 {
				examples = []table.Example{{Program: family[i].Names}}
			}
			all = append(all, examples...)
		}
	}
	return all
}
