package agentcmd

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/guard/action"
	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/described"
	"github.com/interlock/interlock/internal/guard/rules"
	"github.com/interlock/interlock/internal/redact"
	"github.com/interlock/interlock/internal/statedir"
)

func trustCommand() *cobra.Command {
	var revoke, gate bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this project's config loosen the guard",
		Long: "Show what this project's config would loosen, and accept that exact content. " +
			"Any edit ends the trust. It needs a terminal.",
		Args: cobra.NoArgs,
		RunE: asUser(func(cmd *cobra.Command, me user, _ []string) error {
			guard, err := engine.New(engine.Options{})
			if err != nil {
				return err
			}
			if gate {
				return trustGate(cmd, me, guard.Config, revoke)
			}
			at := slices.IndexFunc(guard.Config.Layers, func(layer rules.Layer) bool { return layer.Name == "project" })
			if at < 0 {
				return fmt.Errorf("there is no %s to trust",
					filepath.Join(me.Project, statedir.Project, rules.FileName))
			}
			layer := &guard.Config.Layers[at]
			records := rules.NewTrust(me.Dirs, layer)
			switch {
			case revoke:
				for _, file := range slices.AppendSeq(rules.TrustRecords(me.Dirs, layer), maps.Keys(records)) {
					if err := os.RemoveAll(file); err != nil {
						return err
					}
				}
				say(cmd, "%s is not trusted, so it can only tighten.", layer.Path)
				return nil
			case layer.Trusted:
				say(cmd, "%s is trusted already.", layer.Path)
				return nil
			}
			if err := confirm(cmd, loosenings(layer, guard.Config.Profile)+"Trust it?"); err != nil {
				return err
			}
			for file, content := range records {
				if err := action.WriteFile(file, []byte(content)); err != nil {
					return err
				}
			}
			say(cmd, "%s is trusted until it changes.", layer.Path)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "end the trust")
	cmd.Flags().BoolVar(&gate, "gate", false, "take answers from the gate that your own config names")
	return cmd
}

// loosenings lists what takes effect only once the layer is trusted.
func loosenings(layer *rules.Layer, now model.Profile) string {
	var lines []string
	if layer.Profile != 0 && layer.Profile < now {
		lines = append(lines, fmt.Sprintf("profile: %s, in place of %s", layer.Profile, now))
		if layer.Profile == model.Autopilot {
			lines[0] += "; it runs code that the agent wrote, unasked"
		}
	}
	for _, rule := range layer.Rules {
		if rule.Verdict == model.Allow && !layer.Ignores(&rule) {
			lines = append(lines, fmt.Sprintf("allow %s: %s", rule.On, redact.Printable(rule.Pattern)))
		}
	}
	for _, pattern := range layer.ReadablePaths {
		lines = append(lines, "readable: "+redact.Printable(pattern))
	}
	if !layer.NoWildcards {
		for _, summary := range described.Summaries(layer.Programs) {
			lines = append(lines, "program "+redact.Printable(summary))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(layer.Contain)) {
		lines = append(lines, redact.Printable("contain "+name+": "+layer.Contain[name].String()))
	}
	if len(lines) == 0 {
		return redact.Printable(layer.Path) + " loosens nothing as things stand.\n"
	}
	return fmt.Sprintf("%s would loosen the guard:\n\n  %s\n\n",
		redact.Printable(layer.Path), strings.Join(lines, "\n  "))
}
