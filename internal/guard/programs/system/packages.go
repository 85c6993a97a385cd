package system

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/options"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

const (
	simulateFirst model.Advice = "See what would go with `apt-get -s remove NAME` or the like, and let the person " +
		"confirm."
)

// Packages are the system's package managers.
var Packages = []table.Program{
	{
		Names: "apt apt-get aptitude nala", Style: options.Clusters | options.Anywhere,
		Queries: "--version",
		Shared:  "[yq] --yes --quiet -s,--simulate,--dry-run,--just-print,--no-act !-o,--option= !-c= !-t=",
		Commands: []table.Program{
			{
				Names:  "remove purge autoremove autopurge auto-remove",
				Does:   table.Destroys,
				Why:    table.RemovesPackages,
				Safer:  simulateFirst,
				DryRun: "--simulate",
			},
		},
		Quiet: []string{"sudo apt-get install -y jq", "apt-get -s remove jq", "apt -o Dir::Cache::pkgcache=x list"},
		Asks:  []string{"sudo apt-get -y purge python3", "apt autoremove"},
	},
	{Names: "apt-cache", Quiet: []string{"apt-cache policy jq"}},
	{
		Names:    "dpkg dpkg-query rpm pacman yay paru",
		Does:     table.Harmless,
		Style:    options.Unparsed,
		Describe: describePackageDatabase,
		Proven:   []string{"dpkg -l jq", "dpkg -S /bin/ls"},
		Quiet:    []string{"dpkg -i a.deb", "dpkg --dry-run -r jq", "rpm -qa", "pacman -Syu"},
		Asks:     []string{"dpkg --purge jq", "rpm -e --nodeps glibc", "pacman -Rns jq"},
	},
	{
		Names: "dnf yum microdnf zypper apk snap flatpak port pkg choco winget scoop",
		Commands: []table.Program{{
			Names:  "remove rm erase autoremove del delete uninstall",
			Does:   table.Destroys,
			Why:    table.RemovesPackages,
			Safer:  behaviour.PersonRuns,
			DryRun: "--dry-run --simulate --assumeno --noop",
		}},
		Quiet: []string{"dnf install -y jq", "apk del --simulate jq"},
		Asks:  []string{"dnf -y remove jq", "apk del jq", "snap remove lxd"},
	},
	{
		Names:   "brew",
		Queries: "--version --prefix --cellar --repository",
		Commands: []table.Program{
			{
				Names:  "uninstall remove rm autoremove",
				Does:   table.Destroys,
				Why:    table.RemovesPackages,
				Safer:  behaviour.PersonRuns,
				DryRun: "--dry-run -n",
			},
			{Names: "shellenv", Describe: table.PrintsSetUp},
			{
				Names: "services",
				Commands: []table.Program{
					{Names: "stop kill", Does: table.Destroys, Why: stopsService, Safer: behaviour.PersonRuns},
				},
			},
			{Names: "bundle", Describe: describeBrewBundle},
		},
		Proven: []string{"brew --prefix"},
		Quiet: []string{
			"brew install jq", `eval "$(/opt/homebrew/bin/brew shellenv)"`, "brew info ./x.rb", "brew autoremove -n",
		},
		Asks: []string{"brew uninstall --force node", "brew bundle cleanup --force", "brew services stop postgresql"},
	},
	{
		Names: "nix", Queries: "--version", Shared: "--extra-experimental-features= --experimental-features=",
		Commands: []table.Program{
			{Names: "develop shell", Style: options.Unparsed, Does: table.Harmless, Describe: describeNixShell},
			{Names: "run", Style: options.InOrder, Describe: describeNixRun},
			{
				Names:    "build fmt",
				Does:     table.Builds,
				Options:  "[L] --no-link --print-build-logs --print-out-paths",
				Describe: ownFlakes,
			},
			{
				Names: "flake",
				Commands: []table.Program{
					{
						Names:    "check show metadata",
						Does:     table.Builds,
						Options:  "[L] --no-build --all-systems",
						Describe: ownFlakes,
					},
				},
			},
			{Names: "print-dev-env", Describe: table.PrintsSetUp},
			{
				Names: "profile",
				Commands: []table.Program{
					{
						Names:  "remove wipe-history",
						Does:   table.Destroys,
						Why:    table.RemovesPackages,
						Safer:  behaviour.PersonRuns,
						DryRun: "--dry-run",
					},
				},
			},
		},
		Quiet: []string{"nix develop -c go test ./...", "nix build .#app"}, Asks: []string{"nix profile remove jq"},
		Denied: []string{"nix develop .#ci --command rm -rf /", "nix run nixpkgs#bash -- -c 'rm -rf /'"},
	},
	{
		Names:    "nix-shell",
		Options:  "--run,--command=",
		Describe: func(c *table.Call) { c.RunScript(behaviour.Join(c.Values("--run"))) },
		Denied:   []string{"nix-shell -p jq --run 'rm -rf /'"},
	},
	{
		Names:    "nix-env nix-collect-garbage",
		Options:  "-e,--uninstall -d,--delete-old --dry-run",
		DryRun:   "--dry-run",
		Describe: describeNixRemoval,
		Asks:     []string{"nix-env -e jq"},
	},
}

// describePackageDatabase is for the tools whose first option says what they do.
func describePackageDatabase(c *table.Call) {
	queries := len(c.Args) > 0 && strings.HasPrefix(c.Name, "dpkg") &&
		model.In("-l -L -s -S -W --list --listfiles --status --search --print-architecture", c.Args[0].Text)
	if queries {
		c.Args = c.Args[1:]
		c.Parse("", false)
		return
	}
	c.Unproven("may change what is installed")
	c.Parse("", false)
	removals := "-R --remove"
	switch c.Name {
	case "dpkg":
		removals = "-r -P --remove --purge"
	case "rpm":
		removals = "-e --erase"
	}
	if c.Has(removals) && !c.Has("--dry-run --simulate --no-act --test --print") {
		c.Destroy(table.RemovesPackages, behaviour.PersonRuns)
	}
}

func describeBrewBundle(c *table.Call) {
	if c.HasOperand("cleanup") && c.Has("--force -f") || c.Has("--cleanup") {
		c.Destroy(table.RemovesPackages, behaviour.PersonRuns)
	}
}

func describeNixShell(c *table.Call) {
	c.Build()
	for i, arg := range c.Args {
		if model.In("-c --command", arg.Text) {
			c.Run(behaviour.Run{Argv: c.Args[i+1:]})
			c.Args = c.Args[:i]
			c.Parse("--impure", false)
			ownFlakes(c)
			return
		}
	}
	c.RunsInput("bash", nil)
}

func ownFlakes(c *table.Call) {
	for _, flake := range c.Operands {
		if flake.Text != "." && !strings.HasPrefix(flake.Text, ".#") {
			c.Unproven("uses " + flake.String() + ", which is not the project's own flake")
		}
	}
}

func describeNixRun(c *table.Call) {
	name, found := strings.CutPrefix(c.Operand(0), "nixpkgs#")
	if args := behaviour.After(c.Operands, 1); found && len(args) > 0 && args[0].Text == "--" {
		c.HandOn(name, args[1:])
	} else if found {
		c.HandOn(name, args)
	}
}

func describeNixRemoval(c *table.Call) {
	if c.Has("-e -d") {
		c.Destroy(table.RemovesPackages, behaviour.PersonRuns)
	}
}
