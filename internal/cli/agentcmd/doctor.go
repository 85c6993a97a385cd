package agentcmd

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/agent/setup"
	"github.com/interlock/interlock/internal/cli/cliio"
	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/rules"
)

// section is what doctor found about one agent, or about Interlock itself.
type section struct {
	Subject  string          `json:"subject"`
	Findings []setup.Finding `json:"findings"`
}

func (s *section) add(level setup.Level, format string, args ...any) {
	s.Findings = append(s.Findings, setup.Finding{Level: level, Text: fmt.Sprintf(format, args...)})
}

func (s section) print(cmd *cobra.Command) {
	say(cmd, "%s", s.Subject)
	for _, finding := range s.Findings {
		say(cmd, "  %-8s %s", finding.Level, finding.Text)
	}
}

func (s section) hasProblem() bool {
	return slices.ContainsFunc(s.Findings, func(f setup.Finding) bool { return f.Level == setup.Problem })
}

func doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor [AGENT...]",
		Short: "Probe each agent's hook, and name what would leave it off",
		Long: "Probe each agent's hook, and name what would leave it off in this project. " +
			"Exits 1 if there is a problem.",
		ValidArgs: setup.Names(),
		RunE: asUser(func(cmd *cobra.Command, me user, names []string) error {
			agents, err := chosen(names, anyAgent)
			if err != nil {
				return err
			}
			report := examine(cmd, me, agents, len(names) > 0)
			if asJSON {
				err = cliio.JSON(cmd.OutOrStdout(), report)
			} else {
				for _, section := range report {
					section.print(cmd)
				}
			}
			if err == nil && slices.ContainsFunc(report, section.hasProblem) {
				return declined
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func examine(cmd *cobra.Command, me user, agents []*setup.Agent, named bool) []section {
	report, guarded := []section{examineSelf(me)}, false
	for _, agent := range agents {
		found := section{agent.Title, me.Examine(cmd.Context(), agent)}
		switch {
		case len(found.Findings) > 0:
			guarded = true
			if !found.hasProblem() {
				found.Findings = append(found.Findings, me.LastCall(agent))
			}
		case named:
			found.add(setup.Problem, "the hook is not installed; `interlock install %s` does that", agent.Name)
		case me.Present(agent):
			found.add(setup.Note, "the hook is not installed; `interlock install %s` does that", agent.Name)
		default:
			continue
		}
		report = append(report, found)
	}
	if !guarded && !named {
		report[0].add(setup.Problem, "no agent has the hook; `interlock install` sets it up")
	}
	return report
}

func examineSelf(me user) section {
	self := section{Subject: "Interlock"}
	if guard, err := engine.New(engine.Options{}); err != nil {
		self.add(setup.Problem, "every call is denied until the config is put right: %v", err)
	} else {
		self.add(setup.OK, "the config loads, and the profile is %s", guard.Config.Profile)
		for _, layer := range guard.Config.Layers {
			if !layer.Trusted {
				self.add(setup.Note, "%s is not trusted, so it can only tighten; `interlock trust` accepts it",
					layer.Path)
			}
			if layer.NoWildcards && len(layer.Programs) > 0 {
				self.add(setup.Note, "%s: its `programs` approve nothing, since %s forbids wildcards in allow rules",
					layer.Path, guard.Config.ForbiddenBy(rules.WildcardAllows))
			}
		}
		for _, rule := range guard.Config.Ignored {
			self.add(setup.Note, "%s: `allow: %s` is ignored, since %s forbids wildcards in allow rules",
				rule.Source, rule.Pattern, guard.Config.ForbiddenBy(rules.WildcardAllows))
		}
		examineForwarding(&self, me, guard.Config)
	}
	if me.KeptDiffers() {
		self.add(setup.Note, "agents start a copy of another version of the hook; `interlock install` renews it")
	}
	if err := me.CheckState(); err != nil {
		self.add(setup.Problem, "the log, passes and undo cannot be kept: %v", err)
	}
	until, _ := me.state.PausedUntil() // a pause that cannot be read is none
	if !until.IsZero() && pauseForbiddenBy() == "" {
		self.add(setup.Problem, "the guard is paused until %s, and asks about nothing; `interlock resume` ends that",
			until.Local().Format(time.TimeOnly))
	}
	return self
}
