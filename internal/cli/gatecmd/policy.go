package gatecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/examples/loyalty"
	"github.com/interlock/interlock/internal/gate/api"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/exposure"
	"github.com/interlock/interlock/internal/gate/identity"
	"github.com/interlock/interlock/internal/gate/keys"
	"github.com/interlock/interlock/internal/gate/server"
)

type checked struct {
	Policy   string   `json:"policy"`
	Tools    []string `json:"tools"`
	Warnings []string `json:"warnings"`
}

func policyCommand() *cobra.Command {
	check := policyFlag(&cobra.Command{
		Use: "check [FILE]", Short: "Report every mistake in a policy", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.Flag("policy").Changed {
				return errors.New("name the policy once: as an argument, or with --policy")
			}
			p, err := loadPolicy(cmp.Or(strings.Join(args, ""), flag(cmd, "policy")))
			if err != nil {
				return err
			}
			return show(cmd,
				checked{p.Hash, append([]string{}, slices.Sorted(maps.Keys(p.Tools))...), exposure.Warnings(p)},
				func(p printer, c checked) {
					p.line("The policy is valid. Its tools are: %s", strings.Join(c.Tools, ", "))
					for _, warning := range c.Warnings {
						p.line("Warning: %s.", warning)
					}
				})
		},
	})
	reload := linked("reload", "Have a running gate read its policy again", cobra.NoArgs,
		calls(api.Reload, func(*cobra.Command, []string) struct{} { return struct{}{} },
			func(p printer, r api.Reloaded) { p.line("Policy %s is in force.", r.Policy) }))
	return group("policy", "Check, compare and reload the gate's policy", check, diffCommand(), reload, pinsCommand(),
		observedCommand())
}

type initialised struct {
	Policy string `json:"policy"`
	Data   string `json:"data"`
	Secret string `json:"webhook_secret_file"`
	Key    string `json:"key"`
}

func initCommand() *cobra.Command {
	return withDrafts(policyFlag(&cobra.Command{
		Use:   "init",
		Short: "Write a starter policy for the gate, with a webhook secret and a gateway key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, data, err := newPolicyPlace(cmd)
			if err != nil {
				return err
			}
			made := initialised{Policy: path, Data: string(data)}
			// The secret stays out of the folder that will be committed.
			made.Secret, err = filepath.Abs(data.Path("webhook.secret"))
			if err != nil {
				return err
			}
			err = withEngine(cmd.Context(), data, func(e *engine.Engine) error {
				err := create(made.Secret, backend.NewSecret()+"\n", 0o600)
				if err != nil && !errors.Is(err, os.ErrExist) {
					return err
				}
				starter := strings.Replace(loyalty.Policy, "{env: LOYALTY_WEBHOOK_SECRET}",
					fmt.Sprintf("{file: %q}", made.Secret), 1)
				made.Key, err = writeWithKey(cmd.Context(), e, path, starter)
				return err
			})
			if err != nil {
				return err
			}
			return show(cmd, made, func(p printer, made initialised) {
				p.line(
					"Policy:\t%s\nData:\t%s\nWebhook secret, for your backend:\t%s\n"+
						"Gateway key, shown only this once:\t%s",
					made.Policy, made.Data, made.Secret, made.Key)
				where := labelled("--data", flag(cmd, "data"))
				p.line("\nPut your own tools in the policy, then:\n  %s\n  %s",
					words("interlock serve --dev --policy", made.Policy, where),
					words("interlock token mint M-1001", where))
			})
		},
	}))
}

func newPolicyPlace(cmd *cobra.Command) (path string, _ server.Data, _ error) {
	path = flag(cmd, "policy")
	if _, err := os.Lstat(path); err == nil {
		return "", "", fmt.Errorf("%s already exists; name another file with --policy", path)
	}
	data, err := dataFolder(cmd)
	return path, data, err
}

// writeWithKey writes a new policy, and returns the secret of a first gateway key.
func writeWithKey(ctx context.Context, e *engine.Engine, path, text string) (string, error) {
	if err := create(path, text, 0o644); err != nil {
		return "", err
	}
	key, err := keys.Of(e).Create(ctx, localAdmin(), keys.Request{
		Name: "first agent", Roles: []identity.Role{identity.Agent},
	})
	return key.Secret, err
}

// create never overwrites.
func create(path, content string, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
