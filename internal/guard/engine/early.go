package engine

import (
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/parse"
)

// EarlyValidator allows a common command without parsing it, by matching all of its text.
type EarlyValidator struct {
	Name    string
	Doc     string
	Matches func(text string) bool
	// Unproven says why the command is not proven. It is empty for one that is.
	Unproven string
}

// Early lists them. A property test shows that none hides a deny or an ask.
var Early = [...]EarlyValidator{
	{Name: "empty", Doc: "allows a command that is only white space", Matches: isEmpty},
	{
		Name: "commit", Doc: "allows git commit with a quoted heredoc as its message, and nothing else",
		Matches: isHeredocCommit, Unproven: "it changes the repository",
	},
	{
		Name: "build", Doc: "allows a build or test command made only of plain words",
		Matches: isPlainBuild, Unproven: "it runs the project's own code",
	},
}

// allowEarly runs only where nothing could say more: under balanced, with no rule or path of the user's.
func (g *Guard) allowEarly(text string) *Decision {
	configured := len(g.Config.Rules)+len(g.Config.Protected)+len(g.Config.Secrets)+len(g.Config.Targets)+
		len(g.Config.Programs) > 0
	if g.Config.Profile != model.Balanced || configured || g.confined() || len(text) > parse.MaxBytes {
		return nil
	}
	for _, early := range Early {
		if early.Matches(text) {
			decision := &Decision{
				Command: &model.Command{Text: text}, Profile: model.Balanced,
				Early: early.Name, Unproven: early.Unproven, harmless: early.Unproven == "",
			}
			decision.Select()
			return decision
		}
	}
	return nil
}

func isEmpty(text string) bool { return strings.Trim(text, " \t\n") == "" }

func isHeredocCommit(text string) bool {
	const start, end = "git commit -m \"$(cat <<'EOF'\n", "\nEOF\n)\""
	if len(text) < len(start)+len(end) || !strings.HasPrefix(text, start) || !strings.HasSuffix(text, end) {
		return false
	}
	message := text[len(start)-1 : len(text)-len(end)]
	// Other text gets the full check, for the characters that hide things.
	plain := !strings.ContainsFunc(message, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') })
	return plain && !strings.Contains(message, "\nEOF") && !strings.Contains(message, strings.Repeat(" ", 8)) &&
		!strings.Contains(message, "\n\n\n")
}

// isPlainBuild leaves out make and npm, whose tasks have to be followed.
func isPlainBuild(text string) bool {
	program, rest, _ := strings.Cut(text, " ")
	command, rest, _ := strings.Cut(rest, " ")
	builds := program == "go" && model.In("build test vet", command) ||
		program == "cargo" && model.In("build test check clippy", command)
	if !builds {
		return false
	}
	for word := range strings.SplitSeq(rest, " ") {
		isPackage := strings.HasPrefix(word, "./") &&
			strings.Trim(word, "./abcdefghijklmnopqrstuvwxyz0123456789_-") == "" && (program == "go")
		if !isPackage && !model.In(". -v -race -short -count=1 --release --workspace --all-targets", word) &&
			rest != "" {
			return false
		}
	}
	return true
}
