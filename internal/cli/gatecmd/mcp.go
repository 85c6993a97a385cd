package gatecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/cli/cliio"
	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/engine"
	"github.com/interlock/interlock/internal/gate/mcp"
	"github.com/interlock/interlock/internal/gate/policy"
	"github.com/interlock/interlock/internal/gate/server"
	"github.com/interlock/interlock/internal/loopback"
	"github.com/interlock/interlock/internal/yamlfile"
)

func bridgeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "mcp", Short: "Connect an MCP client that speaks stdio to a gate", Args: cobra.NoArgs,
		Long: "Connect an MCP client that speaks stdio to a gate.\n\nThe gateway key is in INTERLOCK_KEY, and the " +
			"member's token in INTERLOCK_TOKEN or --token-file.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			address, err := url.Parse(
				cmp.Or(flag(cmd, "url"), os.Getenv("INTERLOCK_URL"), "http://"+server.DefaultListen))
			if err != nil ||
				!loopback.Confidential(address) {
				return errors.New("the gate's URL starts with https://, or with http:// on loopback")
			}
			if !strings.HasSuffix(strings.TrimSuffix(address.Path, "/"), "/mcp") {
				address = address.JoinPath("mcp")
			}
			bridge := mcp.Bridge{URL: address.String(), Credentials: func() (engine.Credentials, error) {
				token := []byte(os.Getenv("INTERLOCK_TOKEN"))
				var err error
				if file := flag(cmd, "token-file"); file != "" {
					token, err = yamlfile.Read(file)
				}
				found := engine.Credentials{
					Key:   strings.TrimSpace(os.Getenv("INTERLOCK_KEY")),
					Token: strings.Trim(string(token), "\ufeff \t\r\n"),
				}
				if err == nil && found.Token+found.Key == "" {
					err = errors.New("the member's token is missing: set INTERLOCK_TOKEN, or give --token-file")
				}
				return found, err
			}}
			if _, err := bridge.Credentials(); err != nil {
				return err
			}
			return bridge.Run(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	command.Flags().String("url", "",
		"the gate's listener for agents (default $INTERLOCK_URL, or http://"+server.DefaultListen+")")
	command.Flags().String("token-file", "", "a `file` with the member's token, read again for each message")
	return command
}

func askServer(ctx context.Context, spec *policy.MCPServer) (map[string]backend.Definition, error) {
	upstream, err := backend.NewMCPServer(spec, policy.Secret.Read)
	if err != nil {
		return nil, err
	}
	defer upstream.Close()
	return upstream.Definitions(ctx)
}

// A pinState compares one pin with what its server says now.
type pinState struct {
	Backend string              `json:"backend"`
	Tool    string              `json:"tool"`
	State   string              `json:"state"` // same, changed or gone
	Live    *backend.Definition `json:"live,omitzero"`
}

func pinsCommand() *cobra.Command {
	return policyFlag(&cobra.Command{
		Use:   "pins",
		Short: "Compare each pinned MCP tool with what its server says now; exits 20 if one differs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := policy.Load(flag(cmd, "policy"))
			if err != nil {
				return err
			}
			states := []pinState{}
			for _, name := range slices.Sorted(maps.Keys(p.Backends)) {
				if spec := p.Backends[name].MCP; spec != nil {
					live, err := askServer(cmd.Context(), spec)
					if err != nil {
						return fmt.Errorf("backend %s: %w", name, err)
					}
					states = append(states, comparePins(name, spec.Pins, live)...)
				}
			}
			if err := show(cmd, states, printPins); err != nil {
				return err
			}
			if slices.ContainsFunc(states, func(s pinState) bool { return s.State != "same" }) {
				return cliio.Deny
			}
			return nil
		},
	})
}

func comparePins(backendName string, pins map[string]string, live map[string]backend.Definition) (states []pinState) {
	for _, tool := range slices.Sorted(maps.Keys(pins)) {
		state := pinState{Backend: backendName, Tool: tool, State: "same"}
		if definition, offered := live[tool]; !offered {
			state.State = "gone"
		} else if definition.Pin != pins[tool] {
			state.State, state.Live = "changed", &definition
		}
		states = append(states, state)
	}
	return states
}

func printPins(p printer, states []pinState) {
	p.line("BACKEND\tTOOL\tSTATE")
	for _, s := range states {
		p.line("%s\t%s\t%s", s.Backend, s.Tool, s.State)
	}
	for _, s := range states {
		if s.Live == nil {
			continue
		}
		p.line("\n%s now defines %s as:", s.Backend, s.Tool)
		// it was parsed from JSON
		definition, _ := json.Marshal(s.Live, json.Deterministic(true), jsontext.WithIndent("  "))
		for line := range strings.SplitSeq(string(definition), "\n") {
			p.line("  %s", line)
		}
		p.line(
			"If that is acceptable, pin it with `%s: %s`, reload the policy, and reset the breaker of each tool that "+
				"it suspended.",
			s.Tool, s.Live.Pin)
	}
}
