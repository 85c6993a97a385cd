package agentcmd

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/agent/setup"
)

// editing is what install and uninstall share.
type editing struct{ yes, project, managed, renew bool }

func (e *editing) scope() setup.Scope {
	switch {
	case e.managed:
		return setup.Managed
	case e.project:
		return setup.Project
	}
	return setup.User
}

func (e *editing) command(name, short, long string, run func(*cobra.Command, user, []string) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " [AGENT...]", Short: short, ValidArgs: setup.Names(), RunE: asUser(run),
		Long: short + ". It shows the change and asks.\n" + long + "\nThe agents are " +
			strings.Join(setup.Names(), ", ") + ".",
	}
	cmd.Flags().BoolVarP(&e.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&e.project, "project", false, "change this project's settings, not the user's")
	cmd.Flags().BoolVar(&e.managed, "managed", false, "change the administrator's settings, for every user")
	cmd.MarkFlagsMutuallyExclusive("project", "managed")
	return cmd
}

// agree shows the changes, and returns nil if they are to be made.
func (e *editing) agree(cmd *cobra.Command, changes []*setup.Change) error {
	for _, change := range changes {
		fmt.Fprintln(cmd.OutOrStdout(), change.Diff())
	}
	if len(changes) == 0 || e.yes {
		return nil
	}
	return confirm(cmd, "Go ahead?")
}

func apply(cmd *cobra.Command, changes []*setup.Change) error {
	for _, change := range changes {
		if err := change.Apply(); err != nil {
			return err
		}
		say(cmd, "Changed %s.", change.File)
	}
	return nil
}

// chosen is the agents that are named or, if none is, those that fit.
func chosen(names []string, fits func(*setup.Agent) bool) (agents []*setup.Agent, err error) {
	for _, name := range names {
		agent, err := setup.Named(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(agents, agent) {
			agents = append(agents, agent)
		}
	}
	for _, agent := range setup.Agents {
		if len(names) == 0 && fits(agent) {
			agents = append(agents, agent)
		}
	}
	return agents, nil
}

func anyAgent(*setup.Agent) bool { return true }

func installCommand() *cobra.Command {
	var edit editing
	cmd := edit.command("install", "Put the guard in front of coding agents",
		"With no name, it takes each agent that is present; with --managed, each that has managed settings.",
		edit.install)
	cmd.Flags().BoolVar(&edit.renew, "renew", false,
		"only replace the copy that an earlier install made of a package's programs, as npm does on an upgrade")
	cmd.MarkFlagsMutuallyExclusive("renew", "project", "managed")
	return cmd
}

func renew(cmd *cobra.Command, me user) error {
	if !me.KeptDiffers() {
		return nil
	}
	found, err := setup.FindHook()
	if err != nil {
		return err
	}
	if err := me.Keep(found); err != nil {
		return err
	}
	say(cmd, "Agents now start this version, in %s.", filepath.Dir(me.StablePath(found)))
	return nil
}

func (e *editing) install(cmd *cobra.Command, me user, names []string) error {
	if e.renew {
		return renew(cmd, me)
	}
	fits := me.Present
	if e.managed {
		fits = me.CanManage
	}
	agents, err := chosen(names, fits)
	if err != nil {
		return err
	}
	if len(agents) == 0 {
		return errors.New("no coding agent was found; name one of " + strings.Join(setup.Names(), ", "))
	}
	found, err := setup.FindHook()
	if err != nil {
		return err
	}
	program := me.StablePath(found)
	if e.managed {
		program = found
		if err := setup.FitsEveryone(program); err != nil {
			return err
		}
	}
	changes, err := e.plan(cmd, me, agents, program)
	if err != nil {
		return err
	}
	if err := e.agree(cmd, changes); err != nil {
		return err
	}
	if program != found {
		if err := me.Keep(found); err != nil {
			return err
		}
		say(cmd, "Copied the programs to %s, which outlasts their package.", filepath.Dir(program))
		say(cmd, "If your terminal has no `interlock` for `allow` and `undo`, add that folder to PATH.")
	}
	if err := apply(cmd, changes); err != nil {
		return err
	}
	e.report(cmd, me, agents, len(changes) > 0)
	return nil
}

func (e *editing) plan(cmd *cobra.Command, me user, agents []*setup.Agent, program string) ([]*setup.Change, error) {
	var changes []*setup.Change
	for _, agent := range agents {
		if source := me.Covered(agent); source != "" && !e.managed {
			say(cmd, "%s has the hook already, from %s.", agent.Title, source)
			continue
		}
		change, err := me.Install(agent, e.scope(), program)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w. Nothing was changed", err)
		case change == nil:
			say(cmd, "%s has the hook already.", agent.Title)
		default:
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (e *editing) report(cmd *cobra.Command, me user, agents []*setup.Agent, changed bool) {
	if e.managed { // a probe would leave root's files in the home of whoever typed sudo
		say(cmd, "Run `interlock doctor` as an ordinary user to probe it.")
		agents = nil
	}
	for _, agent := range agents {
		found := section{agent.Title, me.Examine(cmd.Context(), agent)}
		found.print(cmd)
		if found.hasProblem() {
			say(cmd, "  Do not count on the guard in %s until that is put right and `interlock doctor` agrees.",
				agent.Title)
		}
	}
	if changed {
		say(cmd, "Restart any agent that is running.")
	}
	if changed && e.project {
		say(cmd, "The hook's path is this machine's, so keep the change out of version control.")
	}
}

func uninstallCommand() *cobra.Command {
	var edit editing
	return edit.command("uninstall", "Take the guard out of coding agents' settings",
		"With no name, it takes each agent that has the hook.",
		func(cmd *cobra.Command, me user, names []string) error {
			agents, err := chosen(names, anyAgent)
			if err != nil {
				return err
			}
			var changes []*setup.Change
			for _, agent := range agents {
				more, err := me.Uninstall(agent, edit.scope())
				if err != nil {
					return fmt.Errorf("%w. Nothing was changed", err)
				}
				changes = append(changes, more...)
			}
			if len(changes) == 0 {
				say(cmd, "The hook is not installed there. `interlock doctor` shows where it is.")
			}
			if err := edit.agree(cmd, changes); err != nil {
				return err
			}
			return apply(cmd, changes)
		})
}
