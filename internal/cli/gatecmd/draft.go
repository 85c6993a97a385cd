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

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"

	"github.com/interlock/interlock/internal/gate/draft"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/redact"
	"github.com/interlock/interlock/internal/yamlfile"
)

// drafting is init's flags for drafting a policy from what a backend says of itself.
type drafting struct {
	draft.Options
	api     draft.OpenAPI
	server  string
	secrets []string
}

// withDrafts lets init draft from an MCP server or an OpenAPI file, in place of its starter.
func withDrafts(command *cobra.Command) *cobra.Command {
	var d drafting
	command.Example = "  interlock init --from-mcp 'npx -y @modelcontextprotocol/server-filesystem /srv/docs'\n" +
		"  interlock init --from-mcp https://mcp.example.com/mcp --mcp-secret EXAMPLE_TOKEN\n" +
		"  interlock init --from-openapi shop.yaml --backend shop --tool 'get*,cancelOrder'"
	flags := command.Flags()
	flags.StringVar(&d.server, "from-mcp", "",
		"draft a policy, or add to one, from this MCP server: a URL, or a `command` in quotes, which is run")
	flags.StringSliceVar(&d.secrets, "mcp-secret", nil,
		"a `variable` to give the command, or that holds the URL's bearer token")
	flags.StringVar(&d.api.File, "from-openapi", "", "draft a policy, or add to one, from this OpenAPI `file`")
	flags.StringVar(&d.api.Address, "api-url", "", "the API's `address`, in place of the one in the file")
	flags.StringVar(&d.api.Root, "ref-root", "", "the `folder` that the file's references may reach (default its own)")
	flags.StringVar(&d.Backend, "backend", "", "the drafted backend's `name` (default upstream)")
	flags.StringSliceVar(&d.Tools, "tool", nil, "draft only these `tools`, and switch them on; * matches any part")
	flags.StringVar(&d.FreeText, "unsafe-free-text", "", "the `reason` why the drafted tools may take free text")
	command.MarkFlagsMutuallyExclusive("from-mcp", "from-openapi")
	command.MarkFlagsMutuallyExclusive("from-mcp", "api-url")
	command.MarkFlagsMutuallyExclusive("from-mcp", "ref-root")
	command.MarkFlagsMutuallyExclusive("from-openapi", "mcp-secret")
	starter := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case flags.Changed("from-mcp") || flags.Changed("from-openapi"):
			return d.run(cmd)
		case slices.ContainsFunc([]string{"api-url", "ref-root", "backend", "tool", "unsafe-free-text"}, flags.Changed):
			return errors.New(
				"--api-url, --ref-root, --backend, --tool and --unsafe-free-text go with --from-mcp or --from-openapi")
		}
		return starter(cmd, args)
	}
	return command
}

type drafted struct {
	Policy string `json:"policy"`
	Data   string `json:"data,omitzero"`
	Key    string `json:"key,omitzero"` // only with a new policy
	draft.Draft
}

func (d *drafting) run(cmd *cobra.Command) error {
	made := drafted{Policy: flag(cmd, "policy")}
	text, err := yamlfile.Read(made.Policy)
	isNew := errors.Is(err, os.ErrNotExist)
	if isNew {
		text = []byte(draft.Empty)
	} else if err != nil {
		return err
	}
	source, err := d.source(cmd, made.Policy)
	if err != nil {
		return err
	}
	made.Draft, err = source.AddTo(made.Policy, string(text), d.Options)
	if err != nil {
		return err
	}
	if isNew {
		err = made.create(cmd)
	} else {
		err = replaceFile(made.Policy, made.Text)
	}
	if err != nil {
		return err
	}
	return show(cmd, made, func(p printer, made drafted) { made.print(p, flag(cmd, "data")) })
}

func (d *drafting) source(cmd *cobra.Command, path string) (*draft.Source, error) {
	if cmd.Flags().Changed("from-openapi") {
		return d.readOpenAPI(cmd.Context())
	}
	spec, err := describeServer(d.server, d.secrets)
	if err != nil {
		return nil, err
	}
	// Reached through a policy, so exactly as the gate will reach it.
	empty, err := draft.FromMCP(cmd.Context(), spec, nil).AddTo(path, draft.Empty, draft.Options{})
	if err != nil {
		return nil, err
	}
	p, err := policy.Parse(path, []byte(empty.Text))
	if err != nil {
		return nil, err
	}
	ctx, stop := untilStopped(cmd)
	defer stop()
	tools, err := askServer(ctx, p.Backends[empty.Backend].MCP)
	if err != nil {
		return nil, fmt.Errorf("asking the server for its tools: %w", err)
	}
	return draft.FromMCP(cmd.Context(), spec, tools), nil
}

func (d *drafting) readOpenAPI(ctx context.Context) (*draft.Source, error) {
	if strings.Contains(d.api.File, "://") {
		return nil, errors.New("--from-openapi takes a file: download the description first")
	}
	d.api.Secret = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(cmp.Or(d.Backend, "api"))) + "_KEY"
	source, err := draft.FromOpenAPI(ctx, d.api)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.api.File, err)
	}
	return source, nil
}

func describeServer(source string, secrets []string) (*policy.MCPServer, error) {
	spec := &policy.MCPServer{}
	if redact.Secrets(source) != source {
		return nil, errors.New(
			"--from-mcp seems to hold a credential, which would end up in the policy; " +
				"put it in a variable, and name that with --mcp-secret")
	}
	if strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://") {
		spec.URL = source
		if len(secrets) > 1 {
			return nil, errors.New("a URL takes one --mcp-secret, its bearer token")
		}
		for _, name := range secrets {
			spec.Auth.Bearer = &policy.Secret{Env: name}
		}
		return spec, nil
	}
	var err error
	spec.Command, err = shell.Fields(source, os.Getenv)
	if err != nil || len(spec.Command) == 0 {
		return nil, errors.Join(errors.New("--from-mcp takes a URL, or one program with its arguments"), err)
	}
	spec.SecretEnv = map[string]*policy.Secret{}
	for _, name := range secrets {
		spec.SecretEnv[name] = &policy.Secret{Env: name}
	}
	return spec, nil
}

func (made *drafted) create(cmd *cobra.Command) error {
	_, data, err := newPolicyPlace(cmd)
	if err != nil {
		return err
	}
	made.Data = string(data)
	return withEngine(cmd.Context(), data, func(e *engine.Engine) (err error) {
		made.Key, err = writeWithKey(cmd.Context(), e, made.Policy, made.Text)
		return err
	})
}

// replaceFile changes a file all at once, and keeps its mode and any link to it.
func replaceFile(path, text string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	return maybe.WriteFile(target, []byte(text), info.Mode().Perm())
}

func (made *drafted) print(p printer, dataFlag string) {
	p.line("Policy:\t%s", made.Policy)
	if made.Key != "" {
		p.line("Data:\t%s\nGateway key, shown only this once:\t%s", made.Data, made.Key)
	}
	p.line("\nThe backend %s has %s tool(s), and %s are switched on.", made.Backend, len(made.Tools), len(made.Allowed))
	for _, name := range slices.Sorted(maps.Keys(made.Undecided)) {
		p.line("Still off, %s: %s", name, made.Undecided[name])
	}
	for _, name := range slices.Sorted(maps.Keys(made.Skipped)) {
		p.line("Left out, %s: %s", name, made.Skipped[name])
	}
	for _, note := range made.Notes {
		p.line("%s", note)
	}
	p.line("\nRead each contract, and switch on the ones you want. Then:\n  %s",
		words("interlock serve --dev --policy", made.Policy, labelled("--data", dataFlag)))
}
