package draft

import (
	"context"
	"maps"
	"slices"

	"github.com/interlock/interlock/internal/gate/backend"
	"github.com/interlock/interlock/internal/gate/policy"
)

// readableArgument is the most fields that one argument is spelt out in.
const readableArgument = 40

// FromMCP pins each of a server's tools. Each waits for approval, whatever the server claims of it.
func FromMCP(ctx context.Context, server *policy.MCPServer, definitions map[string]backend.Definition) *Source {
	source := &Source{kind: "mcp", listKey: "pins", settings: serverSettings(server), Skipped: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		definition := definitions[name]
		drafted := tool{
			action: name, entry: []string{scalar(name) + ": " + definition.Pin}, description: definition.Description,
			permission: string(policy.Propose), args: map[string]*policy.Field{},
			results: []string{"returns: [content]", "documents: [content]"},
		}
		if definition.ReadOnly {
			drafted.permission += " # the server says that it only reads"
		}
		schema, err := describeSchema(ctx, definition.InputSchema)
		if err != nil {
			source.Skipped[name] = err.Error()
			continue
		}
		t := &translator{description: schema, steps: mostSteps}
		properties, required := t.allProperties(t.resolve(map[string]any(schema.root)))
		for _, arg := range properties.keys() {
			if plainName(arg) == arg {
				drafted.args[arg] = t.translate(arg, properties[arg], readableArgument)
				drafted.args[arg].Optional = !required[arg]
			} else if required[arg] {
				source.Skipped[name] = "a policy cannot spell its argument " + scalar(arg)
			}
		}
		if source.Skipped[name] == "" {
			source.tools = append(source.tools, drafted)
		}
	}
	return source
}

func serverSettings(server *policy.MCPServer) []string {
	written := []string{"command: " + list(server.Command)}
	if server.URL != "" {
		written = []string{"url: " + scalar(server.URL)}
	}
	if bearer := server.Auth.Bearer; bearer != nil {
		written = append(written, "auth: {bearer: {env: "+scalar(bearer.Env)+"}}")
	}
	var secrets []string
	for _, name := range slices.Sorted(maps.Keys(server.SecretEnv)) {
		secrets = append(secrets, scalar(name)+": {env: "+scalar(server.SecretEnv[name].Env)+"}")
	}
	if secrets != nil {
		written = append(written, section("secret_env", secrets)...)
	}
	return append(written, "errors_are_final: true # take this out if a tool can report an error after it has acted")
}
