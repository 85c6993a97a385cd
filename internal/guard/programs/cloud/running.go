package cloud

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/options"
	"github.com/interlock/interlock/internal/guard/programs/table"
)

// This file describes what runs in a container, and what of this machine it can reach.

func runsInContainer(c *table.Call) {
	if len(c.Operands) == 0 {
		return
	}
	argv := c.Operands[1:]
	if entrypoint, ok := c.Value("--entrypoint"); ok && entrypoint.Text != "" {
		argv = append([]model.Word{entrypoint}, argv...)
	}
	if c.Command != "exec" && (c.Enabled("--privileged") || c.OptionText("--pid") == "host") {
		c.Destroy("gives a container control of the whole machine",
			"Grant only what it needs, with --cap-add or --device.")
	}
	env, _ := table.Assignments(
		slices.DeleteFunc(c.Values("-e"), func(w model.Word) bool { return !strings.Contains(w.Text, "=") }))
	dir, _ := c.Value("-w")
	c.Run(behaviour.Run{
		Argv: argv, Env: env, Dir: dir, Remote: behaviour.RemoteName(c.Operand(0)), Lasts: mountedPaths(c),
	})
	for _, given := range c.Options {
		source, target := bindMount(given)
		if source == "~" { // only some shells expand ~:/path
			source = c.Machine.Variable("HOME").Text
		}
		if scan.StartsWithAny(source, "/ .") {
			exposes(c, given.Value.With(source), target, argv)
		}
	}
}

// mountedPaths tells which paths in a new container are mounts, or hold one. It is nil when any may be.
func mountedPaths(c *table.Call) func(string) bool {
	if c.Command == "exec" || slices.Contains(c.Shared, composeShared) || c.Unlisted ||
		c.Has("--volumes-from --device --privileged --pod") {
		return nil
	}
	var targets []string
	for _, given := range c.Options {
		if _, target := bindMount(given); given.Is("-v --mount") {
			if !path.IsAbs(target) || strings.Contains(target, model.Hole) {
				return nil
			}
			targets = append(targets, path.Clean(target))
		}
	}
	return func(file string) bool {
		// Where the image starts is not known, so a relative path may lie in any mount.
		return slices.ContainsFunc(targets, func(target string) bool {
			return model.Within(file, target) || model.Within(target, file) ||
				model.Within(file, behaviour.RemoteDir) ||
				scan.Mentions(file, "* ? [ "+model.Hole)
		})
	}
}

// bindMount is the host's path and the container's, if an option mounts one on the other.
func bindMount(given options.Option) (source, target string) {
	if given.Is("-v") {
		if parts := strings.Split(given.Value.Text, ":"); len(parts) > 1 {
			return parts[0], parts[1]
		}
	} else if given.Is("--mount") {
		for field := range strings.SplitSeq(given.Value.Text, ",") {
			if key, value, _ := strings.Cut(field, "="); model.In("source src", key) {
				source = value
			} else if model.In("target dst destination", key) {
				target = value
			}
		}
	}
	return source, target
}

// exposes judges a path that a container is given, and a removal through it as one on this machine.
func exposes(c *table.Call, source model.Word, target string, argv []model.Word) {
	places := model.Places{Home: c.Machine.Path(c.Machine.Variable("HOME"))}
	switch full := c.Machine.Path(source); {
	case places.AtOrAboveSecrets(full), strings.HasSuffix(full, "/docker.sock"):
		c.Destroy("gives a container "+source.String()+", and with it the person's credentials",
			"Mount only the project, as in `docker run -v ./src:/src alpine`.")
	case places.InCredentialDir(full),
		model.Within(full, places.Home) && places.Secret(full) && path.Dir(full) == places.Home:
		c.One(model.Read, source)
	}
	if len(argv) == 0 || target == "" || !model.In("rm shred truncate", model.ProgramName(argv[0].Text)) {
		return
	}
	local := []model.Word{model.Literal(model.ProgramName(argv[0].Text))}
	for _, word := range argv[1:] {
		if file := path.Clean(word.Text); model.Within(file, path.Clean(target)) {
			local = append(local, word.With(source.Text+"/"+file[len(path.Clean(target)):]))
		} else if strings.HasPrefix(word.Text, "-") {
			local = append(local, word)
		}
	}
	c.Run(behaviour.Run{Argv: local, NoInput: true})
}

// describeDevEnvironment is for the wrappers that run a project's tools in its containers.
func describeDevEnvironment(c *table.Call) {
	switch c.Operand(0) {
	case "down":
		c.HandOn("docker-compose", c.Operands)
	case "delete", "destroy":
		c.Destroy(deletesVolumes, behaviour.BackUpFirst)
	default:
		c.Run(behaviour.Run{Argv: c.Operands, Remote: c.Name})
	}
}

func describeLocalMachine(c *table.Call) {
	if c.HasOperand("delete destroy purge") {
		c.Destroy("deletes a local cluster or virtual machine, with the data in it", behaviour.PersonRuns)
	}
}
