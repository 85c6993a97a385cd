package policy

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/internal/redact"
)

// StatusTool is the MCP tool that polls an intent. No contract may take its name.
const StatusTool = "interlock_status"

// MCPFront is how the gate describes itself to MCP clients.
type MCPFront struct {
	// The address that clients use, such as https://gate.example.com/mcp. Default: the one in each request.
	URL string `yaml:"url"`
	// The OAuth scopes that clients should ask the issuer for.
	Scopes []string `yaml:"scopes"`
}

// An MCPServer is an upstream server, at a url or started by a command.
type MCPServer struct {
	Remote `yaml:",inline"`
	// A program and its arguments, started in the policy's folder, with no shell.
	Command []string `yaml:"command"`
	// The command's variables that are no secret. It inherits only PATH, HOME and the like.
	Env map[string]string `yaml:"env"`
	// The command's credentials.
	SecretEnv map[string]*Secret `yaml:"secret_env"`
	// For each of the server's tools that is used, the hash of the definition that you reviewed.
	Pins map[string]string `yaml:"pins"`
	// A write that answers with an error has changed nothing. By default its outcome is unknown.
	ErrorsAreFinal bool `yaml:"errors_are_final"`

	Dir    string          `yaml:"-"`
	Writes map[string]bool `yaml:"-"` // the server's tools that a contract uses to change something
}

func (l *loader) mcpServer(backend *Backend, at place) {
	server := backend.MCP
	server.Dir, server.Writes = l.dir, map[string]bool{}
	l.require(!backend.StatusLookup, at.At("status_lookup"), "MCP has no status look-up")
	at = at.At("mcp")
	if !l.require((server.URL == "") != (len(server.Command) == 0), at, "an MCP server has either a url or a command") {
		return
	}
	if server.URL != "" {
		l.remote(&server.Remote, at)
		l.require(server.Env == nil && server.SecretEnv == nil, at,
			"env and secret_env are for a command; a url takes auth")
		return
	}
	auth := server.Auth
	l.require(auth.Bearer == nil && auth.Basic == nil && auth.Headers == nil && server.Headers == nil, at,
		"auth and headers are for a url; a command takes secret_env")
	each(l, server.SecretEnv, at.At("secret_env"), func(_ string, secret *Secret, at place) { l.secret(secret, at) })
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		l.require(!redact.SecretName(name), at.At("env", name),
			"%s looks like a credential; put it under secret_env, as {env: NAME} or {file: PATH}", name)
	}
}

func (l *loader) mcpAction(server *MCPServer, u use) {
	l.require(server.Pins[u.action] != "", u.at,
		"%s is not pinned: add `%[1]s: unreviewed` to the backend's pins, and `interlock policy pins` will show its "+
			"definition and its pin",
		u.action)
	if u.writes {
		server.Writes[u.action] = true
	}
}

func (l *loader) mcpFront(at place) {
	if front := l.policy.MCP; front.URL != "" {
		l.address(front.URL, true, at.At("mcp", "url"))
	}
	l.require(l.policy.Tools[StatusTool] == nil, at.At("tools", StatusTool),
		"%s is the name of the built-in tool that polls an intent; choose another", StatusTool)
}
