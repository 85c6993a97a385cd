package guardcmd

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs/described"
	"github.com/interlock/interlock/internal/guard/rules"
	"github.com/interlock/interlock/internal/guard/validators"
)

func rulesCommand() *cobra.Command {
	var where setting
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "Check the config, and list the rules and validators in force",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			guard, err := where.guard()
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "Profile:", guard.Config.Profile)
			for _, layer := range guard.Config.Layers {
				printLayer(table, layer)
			}
			if len(guard.Config.Layers) == 0 {
				fmt.Fprintf(table, "\nNo config. Yours would be %s, and the project's .interlock/%s.\n",
					engine.Clean(guard.Dirs.Config+"/"+rules.FileName), rules.FileName)
			}
			fmt.Fprintln(table, "\nValidators")
			for _, early := range engine.Early {
				fmt.Fprintf(table, "  %s\t%s\n", early.Name, early.Doc)
			}
			for _, validator := range validators.All {
				fmt.Fprintf(table, "  %s\t%s\n", validator.Name, validator.Doc)
			}
			return table.Flush()
		},
	}
	where.addFlags(cmd)
	return cmd
}

func printLayer(table io.Writer, layer rules.Layer) {
	fmt.Fprintf(table, "\nThe %s config, %s\n", layer.Name, engine.Clean(layer.Path))
	if !layer.Trusted {
		fmt.Fprintln(table, "  It is not trusted, so it can only tighten. `interlock trust` accepts it.")
	}
	if layer.Profile != 0 {
		fmt.Fprintf(table, "  profile\t%s\n", layer.Profile)
	}
	for _, loosening := range layer.Forbid {
		fmt.Fprintf(table, "  forbid\t%s\n", loosening)
	}
	for _, rule := range layer.Rules {
		line := rule.Pattern
		if rule.On != rules.Command {
			line = rule.On.String() + " " + line
		}
		if rule.Reason != "" {
			line += "  # " + rule.Reason
		}
		if rule.Verdict == model.Allow && !layer.Trusted || layer.Ignores(&rule) {
			line += "  (not in force)"
		}
		fmt.Fprintf(table, "  %s\t%s\n", rule.Verdict, engine.Clean(line))
	}
	for _, summary := range described.Summaries(layer.Programs) {
		if !layer.Trusted || layer.NoWildcards {
			summary += "  (approves nothing)"
		}
		fmt.Fprintf(table, "  program\t%s\n", engine.Clean(summary))
	}
	for _, protection := range layer.Protections {
		fmt.Fprintf(table, "  protected\t%s %s\n", protection.Kind, engine.Clean(protection.Pattern))
	}
	for _, pattern := range layer.ProtectedPaths {
		fmt.Fprintf(table, "  protected\t%s\n", engine.Clean(pattern))
	}
	for _, pattern := range layer.SecretPaths {
		fmt.Fprintf(table, "  secret\t%s\n", engine.Clean(pattern))
	}
	for _, pattern := range layer.ReadablePaths {
		if !layer.Trusted {
			pattern += "  (not in force)"
		}
		fmt.Fprintf(table, "  readable\t%s\n", engine.Clean(pattern))
	}
}
