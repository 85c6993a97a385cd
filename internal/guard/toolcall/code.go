package toolcall

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
)

const (
	shells     = "shell bash zsh sh terminal tmux iterm pty ssh"
	running    = "run exec execute start spawn command commands cmd process " + shells
	searching  = "search find lookup"
	discussing = "docs documentation ask explain suggest help resolve format lint validate"
)

func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = behaviour.SingleQuoted(word)
	}
	return strings.Join(quoted, " ")
}

// onlyDiscusses reports whether the tool talks about what it is given, as a search of documentation does.
func (r *reader) onlyDiscusses() bool {
	return (r.tool.has(searching) || r.tool.has(discussing)) && !r.tool.has("run exec execute")
}

func (r *reader) readCommands(args arguments) {
	if r.onlyDiscusses() {
		return
	}
	texts := args.texts("commands cmds commandline shellcommand clicommand bash shellscript")
	for name := range strings.FieldsSeq("command cmd argv executable program") {
		given := textsOf(args[name])
		if _, isList := args[name].([]any); isList && len(given) > 0 {
			texts = append(texts, quote(given...))
			if !strings.Contains(given[0], " ") { // with a space, it may as well be a list of whole commands
				continue
			}
		}
		for _, text := range given {
			texts = append(texts, strings.TrimSpace(text+" "+quote(args.texts("args arguments")...)))
		}
	}
	if given := args.texts("args arguments"); len(texts) == 0 && len(given) > 0 && r.mentions(clients) {
		r.readAsClient(quote(given...))
	}
	commands := len(texts)
	if r.tool.has(shells+" process") || r.server.has(shells) {
		texts = append(texts, args.texts("script code input keys text")...)
	}
	for i, text := range texts {
		// What is typed into a process may be for any interpreter.
		certain := r.tool.has(running) && !r.mentions(clients) && (i < commands || r.tool.has("run exec execute"))
		r.readAsClient(text)
		if dir := args.text("cwd workdir workingdir workingdirectory directory dir"); dir != "" {
			text = "cd " + behaviour.SingleQuoted(dir) + " || exit\n" + text
		}
		r.Commands = append(r.Commands, Command{Text: text, Certain: certain})
	}
}

// clients are the programs that a server may be named for, whose commands then leave out the program's name.
const clients = "redis valkey git docker kubectl helm terraform aws gcloud az gh"

func (r *reader) readAsClient(text string) {
	for client := range strings.FieldsSeq(clients) {
		if !r.mentions(client) || strings.HasPrefix(text, client+" ") {
			continue
		}
		if model.In("redis valkey", client) {
			client = "redis-cli"
		}
		r.Commands = append(r.Commands, Command{Text: client + " " + text})
	}
}

func (r *reader) readCode(args arguments) {
	if r.onlyDiscusses() || !r.tool.has("run exec execute eval repl") {
		return
	}
	language := split(args.text("language lang runtime interpreter"))
	if len(language) == 0 {
		language = slices.Concat(r.tool, r.server)
	}
	var starts []string
	switch {
	case language.has("bash sh shell zsh"):
		starts = []string{"bash -c"}
	case language.has("powershell pwsh"):
		starts = []string{"pwsh -Command"}
	case language.has("python python3 py jupyter ipython"):
		starts = []string{"python3 -c"}
	case language.has("javascript js typescript ts node nodejs deno"):
		starts = []string{"node -e"}
	case language.has("ruby"):
		starts = []string{"ruby -e"}
	case language.has("mongo mongodb mongosh"):
		starts = []string{"mongosh --eval"}
	case language.has("code"):
		starts = []string{"python3 -c", "node -e"}
	}
	for _, start := range starts {
		for _, code := range args.texts("code script source cellsource") {
			r.Commands = append(r.Commands, Command{Text: start + " " + quote(code)})
		}
	}
}
