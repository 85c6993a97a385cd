package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/engine"
	"github.com/interlock/interlock/internal/guard/facts"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/toolcall"
)

// mcpName is the name of a tool that may be an MCP server's, and is empty for one of the agent's own.
func (c *call) mcpName() string {
	switch {
	case strings.HasPrefix(c.tool, "mcp_"), strings.HasPrefix(c.tool, "MCP:"):
		return c.tool
	case len(c.aliases) > 0:
		return c.aliases[0]
	}
	return ""
}

// judgeArguments gives what an MCP call's arguments add: a question or a refusal, or else nil.
func (c *call) judgeArguments(guard *engine.Guard) (*engine.Decision, error) {
	name := c.mcpName()
	if name == "" {
		return nil, nil
	}
	input := c.input
	if text := strings.TrimSpace(unquote(input)); strings.HasPrefix(text, "{") { // some clients send JSON in a string
		input = []byte(text)
	}
	reading, err := toolcall.Read(name, input)
	if err != nil {
		return nil, fmt.Errorf("the arguments of %s cannot be read: %w", c.tool, err)
	}
	all := &engine.Decision{Command: &model.Command{Text: c.tool}, Profile: guard.Config.Profile}
	add := func(decision *engine.Decision, certain bool) {
		all.Findings = append(all.Findings, slices.DeleteFunc(decision.Findings, func(f model.Finding) bool {
			// Text that is no shell may well be no command either.
			doubtful := f.Severity == model.Misparse || f.Cause == model.Unreadable || f.Cause == model.NotFollowed
			return f.Verdict > model.Ask || f.Severity == model.Info && f.Cause == model.Conduct || doubtful && !certain
		})...)
	}
	for _, command := range reading.Commands {
		add(guard.Check(command.Text), command.Certain)
	}
	for _, address := range reading.URLs {
		add(judgeAddress(guard, c.tool, address), true)
	}
	for i, effect := range reading.Effects {
		written := facts.Portable(effect.Target.Text)
		if file := model.ExpandHome(written, guard.Places.Home); file != written {
			reading.Effects[i].Target = model.Literal(file)
		}
	}
	if len(reading.Effects) > 0 {
		add(guard.CheckFiles(c.tool, reading.Effects), true)
	}
	if len(all.Findings) == 0 {
		return nil, nil
	}
	all.Select()
	return all, nil
}
