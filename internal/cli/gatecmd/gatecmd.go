// Package gatecmd holds the gate's subcommands.
package gatecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/cli/cliio"
	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/server"
	"github.com/interlock/interlock/internal/redact"
	"github.com/interlock/interlock/internal/statedir"
)

// Commands returns the gate's subcommands.
func Commands() []*cobra.Command {
	commands := []*cobra.Command{
		demoCommand(), initCommand(), serveCommand(), policyCommand(), tokenCommand(), keysCommand(),
		approvalsCommand(),
		breakersCommand(), reverseCommand(), settleCommand(), quarantineCommand(), withAsTest(traceCommand()),
		auditCommand(),
		testCommand(), exposureCommand(),
		backupCommand(), moveCommand(), consoleCommand(),
	}
	for _, command := range commands {
		command.PersistentFlags().Bool("json", false, "print JSON")
		if command.Name() != "demo" {
			command.PersistentFlags().String("data", "",
				"the gate's data `folder` (default $INTERLOCK_DATA, or gate in Interlock's state folder)")
		}
	}
	return append(commands, bridgeCommand())
}

const operatorKeyVariable = "INTERLOCK_OPERATOR_KEY"

func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(commands...)
	return parent
}

func flag(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

func dataFolder(cmd *cobra.Command) (server.Data, error) {
	if chosen := cmp.Or(flag(cmd, "data"), os.Getenv("INTERLOCK_DATA")); chosen != "" {
		return server.Data(chosen), nil
	}
	state := statedir.Find(os.Getenv).State
	if state == "" {
		return "", errors.New("there is no home folder to keep the gate's data in; name a folder with --data")
	}
	return server.Data(filepath.Join(state, "gate")), nil
}

func databaseURL() string { return os.Getenv(server.DatabaseVariable) }

// localAdmin is whoever can write the data folder. They can do all but approve, which takes a person's own key.
func localAdmin() engine.Operator {
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return engine.Operator{Name: "local:" + name, Roles: []identity.Role{identity.Admin, identity.Operator}}
}

// withLink reaches a running gate when there is an operator's key, and otherwise opens the data folder.
func withLink(cmd *cobra.Command, use func(api.Link) error) error {
	url := cmp.Or(flag(cmd, "url"), os.Getenv("INTERLOCK_OPERATOR_URL"))
	if key := os.Getenv(operatorKeyVariable); key != "" && flag(cmd, "data") == "" {
		return use(api.Link{URL: cmp.Or(url, "http://"+server.DefaultOperatorListen), Key: key})
	}
	if url != "" && flag(cmd, "data") == "" && cmd.Name() != "approve" {
		return fmt.Errorf("reaching a running gate takes your own key in %s; with none, name its folder with --data",
			operatorKeyVariable)
	}
	if cmd.Name() == "approve" {
		return fmt.Errorf(
			"this takes a running gate, your own key in %s, and no --data; make a key with `interlock keys create "+
				"NAME --role approver`",
			operatorKeyVariable)
	}
	data, err := dataFolder(cmd)
	if err != nil {
		return err
	}
	if !data.Exists() && cmd.Name() != "create" {
		return fmt.Errorf("there is no gate in %s; name its folder with --data, or set %s to reach a running one",
			data, operatorKeyVariable)
	}
	open := data.Open
	if cmd.Name() == acceptLoss {
		open = data.OpenAfterLoss
	}
	return withEngineFrom(cmd.Context(), open, func(e *engine.Engine) error {
		return use(api.Link{Engine: e, As: localAdmin()})
	})
}

func withEngine(ctx context.Context, data server.Data, use func(*engine.Engine) error) error {
	return withEngineFrom(ctx, data.Open, use)
}

func withEngineFrom(
	ctx context.Context, open func(ctx context.Context, url string) (engine.Options, error),
	use func(*engine.Engine) error,
) error {
	options, err := open(ctx, databaseURL())
	if err != nil {
		return err
	}
	return errors.Join(use(engine.New(options)), options.Store.Close())
}

// linked is a command that works on a gate.
func linked(
	use, short string, args cobra.PositionalArgs, run func(*cobra.Command, []string, api.Link) error,
) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Args: args,
		Long: short + ".\n\nWith " + operatorKeyVariable +
			" set, it calls a running gate as that person.\nOtherwise, or with --data, it opens the gate's data " +
			"folder.",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withLink(cmd, func(link api.Link) error { return run(cmd, args, link) })
		},
	}
	command.Flags().String("url", "",
		"the gate's listener for operators (default $INTERLOCK_OPERATOR_URL, or http://"+server.DefaultOperatorListen+
			")")
	return command
}

// calls runs one operation and prints its reply.
func calls[In, Out any](
	op api.Operation[In, Out], request func(*cobra.Command, []string) In, text func(printer, Out),
) func(*cobra.Command, []string, api.Link) error {
	return func(cmd *cobra.Command, args []string, link api.Link) error {
		out, err := op.Call(cmd.Context(), link, request(cmd, args))
		if err != nil {
			return err
		}
		return show(cmd, out, text)
	}
}

// targeted is a command that acts on one thing, with a reason.
func targeted[Out any](
	use, short string, op api.Operation[engine.Target, Out], text func(printer, Out),
) *cobra.Command {
	command := linked(use, short, cobra.ExactArgs(1), calls(op, target, text))
	command.Flags().String("reason", "", "why, for the audit log")
	return command
}

func target(cmd *cobra.Command, args []string) engine.Target {
	reason, _ := cmd.Flags().GetString("reason") // commands that only read have none
	return engine.Target{ID: args[0], Reason: reason}
}

// listing is a command that prints every page of a list.
func listing[T any](
	use, short string, op api.Operation[engine.Page, []T], id func(T) string, text func(printer, []T),
) *cobra.Command {
	return linked(use, short, cobra.NoArgs, func(cmd *cobra.Command, _ []string, link api.Link) error {
		all := []T{}
		for next := (engine.Page{}); ; next.After = id(all[len(all)-1]) {
			page, err := op.Call(cmd.Context(), link, next)
			if err != nil {
				return err
			}
			all = append(all, page...)
			if len(page) < engine.MaxPage {
				return show(cmd, all, text)
			}
		}
	})
}

func show[T any](cmd *cobra.Command, value T, text func(printer, T)) error {
	if flag(cmd, "json") == "true" {
		return cliio.JSON(cmd.OutOrStdout(), value)
	}
	columns := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	text(printer{columns}, value)
	return columns.Flush()
}

// A printer writes lines whose arguments cannot move the cursor or forge a line.
type printer struct{ out io.Writer }

func (p printer) line(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = redact.Printable(fmt.Sprint(arg))
	}
	fmt.Fprintf(p.out, format+"\n", safe...)
}
