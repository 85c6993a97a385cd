package powershell

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// Abbreviates reports whether word is a PowerShell parameter that could stand for name.
func Abbreviates(word, name string) bool {
	if !strings.HasPrefix(word, "-") {
		return false
	}
	given, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(word, "-")), ":")
	return given != "" && strings.HasPrefix(name, given)
}

// cmdlet is one command of PowerShell or cmd, with its parameters sorted out.
type cmdlet struct {
	named map[string][]windowsWord // by the parameter's full name; a switch has no words
	rest  []windowsWord
}

// cmdletValues take a value. Where a short form fits several, the first wins.
const cmdletValues = "path literalpath filepath destination filter include exclude erroraction ea encoding value " +
	"totalcount tail pattern name itemtype outfile uri " +
	"method body infile headers contenttype id depth newname"

func parseCmdlet(words []windowsWord, cmd bool) cmdlet {
	parsed, values := cmdlet{named: map[string][]windowsWord{}}, strings.Fields(cmdletValues)
	for i := 0; i < len(words); i++ {
		word := words[i]
		switch at := slices.IndexFunc(values, func(name string) bool { return Abbreviates(word.text, name) }); {
		case cmd && strings.HasPrefix(word.text, "/"),
			!cmd && word.bare && strings.HasPrefix(word.text, "-") && (at < 0 || len(word.text) == 2):
			flag := strings.ToLower(word.text)
			if strings.Contains(flag+"/", "/s/") || Abbreviates(flag, "recurse") || model.In("-rf -fr", flag) {
				parsed.named["recurse"] = nil
			}
		case !cmd && word.bare && at >= 0 && i+1 < len(words):
			i++
			parsed.named[values[at]] = append(parsed.named[values[at]], words[i])
		default:
			parsed.rest = append(parsed.rest, word)
		}
	}
	parsed.rest = slices.Concat(parsed.named["path"], parsed.named["literalpath"], parsed.named["filepath"],
		parsed.rest)
	return parsed
}

func asPaths(words []windowsWord) string {
	var bash strings.Builder
	for _, word := range words {
		bash.WriteString(" " + word.path)
	}
	return bash.String()
}

// asArguments puts before in front of each word.
func asArguments(before string, words []windowsWord) string {
	var bash strings.Builder
	for _, word := range words {
		bash.WriteString(" " + before + word.bash)
	}
	return bash.String()
}

// respell gives one statement in bash. Piped is whether another feeds it.
func respell(words []windowsWord, piped, cmd bool) string {
	isRedirection := func(w windowsWord) bool { return w.text == ">" && w.path == "" }
	redirections := asArguments("",
		slices.DeleteFunc(slices.Clone(words), func(w windowsWord) bool { return !isRedirection(w) }))
	words = slices.DeleteFunc(words, isRedirection)
	if len(words) == 0 ||
		slices.ContainsFunc(words, func(w windowsWord) bool { return strings.EqualFold(w.text, "-whatif") }) {
		return ":" + asArguments("", words) + redirections
	}
	first := words[0]
	variable, ok := strings.CutPrefix(first.bash, `"${`)
	if ok && len(words) > 2 && words[1].text == "=" && first.text == model.Hole {
		value := `"$( ` + respell(words[2:min(len(words), 64)], false, cmd) + "\n)\""
		if len(words) == 3 && !words[2].bare {
			value = words[2].path
		}
		return strings.TrimSuffix(variable, `}"`) + "=" + value
	}
	name := model.ProgramName(strings.ReplaceAll(first.text, `\`, "/"))
	switch whole := strings.ToLower(asArguments("", words)); {
	case !first.bare && scan.Mentions(whole, ".downloadstring .downloaddata"):
		return "curl" + redirections
	case !first.bare && scan.Mentions(whole, "directory]::delete"):
		return "rm -r " + unknownInBash
	case !first.bare && !strings.HasSuffix(strings.ToLower(first.text), ".exe") && !strings.HasSuffix(name, ".ps1") &&
		(len(words) == 1 || bashQuote(name) != name):
		return "echo" + asArguments("", words) + redirections
	}
	return respellCommand(name, words, piped, cmd) + redirections
}

func respellCommand(name string, words []windowsWord, piped, cmd bool) string {
	const keywords = "if else elseif for foreach while do until switch function select case in then fi done esac " +
		"time coproc rem exit return break continue set . let"
	args := parseCmdlet(words[1:], cmd)
	if bash := args.fileCommand(name, piped); bash != "" {
		return bash
	}
	switch {
	case model.In("invoke-webrequest iwr invoke-restmethod irm", name):
		return "curl" + asArguments("", append(args.named["uri"], args.rest...)) +
			asArguments("-X ", args.named["method"]) + asArguments("--data-raw ", args.named["body"]) +
			asArguments("-T ", args.named["infile"]) + asArguments("-o ", args.named["outfile"])
	case model.In("invoke-expression iex", name) && len(args.rest) > 0:
		return "pwsh -c" + asArguments("", args.rest)
	case model.In("invoke-expression iex", name):
		return "pwsh -"
	case model.In("stop-process spps kill", name) && len(args.named["name"]) > 0:
		return "killall" + asArguments("", args.named["name"])
	case model.In("stop-process spps kill", name) && piped:
		return "xargs kill"
	case model.In("get-process gps ps", name) && len(args.named["id"]) == 0:
		return "pgrep" + asArguments("", append(args.named["name"], args.rest...))
	case model.In("write-output write-host write", name):
		name = "echo"
	case model.In("join-path", name):
		return "printf %s/%s" + asPaths(args.rest)
	case strings.HasSuffix(name, ".ps1"):
		return "pwsh " + words[0].path
	case cmd && model.In("if for call start", name):
		// The command follows a condition, whose length varies.
		at := slices.IndexFunc(words, func(w windowsWord) bool {
			return model.In("rd rmdir del erase git", strings.ToLower(w.text))
		})
		if at > 0 {
			return respell(words[at:], piped, cmd)
		}
		name = ":"
	case bashQuote(name) != name, strings.Contains(name, "="), model.In(keywords, name):
		name = ":"
	}
	return name + asArguments("", words[1:])
}

// fileCommand respells a command on files, and is empty for any other.
func (c cmdlet) fileCommand(name string, piped bool) string {
	_, recursive := c.named["recurse"]
	flag, paths, filters := "", asPaths(c.rest), slices.Concat(c.named["filter"], c.named["include"])
	if recursive {
		flag = " -r"
	}
	switch {
	case model.In("remove-item ri rm del erase rd rmdir", name):
		return c.removal(flag, filters, piped)
	case model.In("get-childitem gci ls dir", name) && strings.HasPrefix(strings.ToLower(paths), " env:"):
		return "env"
	case model.In("get-childitem gci ls dir", name):
		return "find" + paths + " -mindepth 1" + asArguments("-name ", filters[:min(1, len(filters))])
	case model.In("get-content gc cat type import-csv", name):
		return "cat" + paths
	case model.In("select-string sls findstr", name):
		return "cat" +
			asPaths(slices.Concat(c.named["path"], c.rest[min(1-min(1, len(c.named["pattern"])), len(c.rest)):]))
	case model.In("set-location sl cd chdir push-location pushd", name):
		return "cd" + paths
	case model.In("copy-item cpi cp copy xcopy", name):
		return "cp" + flag + paths + asPaths(c.named["destination"])
	case model.In("move-item mi mv move", name):
		return "mv" + paths + asPaths(c.named["destination"])
	case model.In("set-content out-file clear-content clc tee-object", name) && len(c.rest) > 0:
		return "tee " + c.rest[0].path
	case model.In("add-content ac", name) && len(c.rest) > 0:
		return "tee -a " + c.rest[0].path
	}
	return ""
}

func (c cmdlet) removal(flag string, filters []windowsWord, piped bool) string {
	switch paths := asPaths(c.rest); {
	case scan.Mentions(strings.ToLower(paths), "hklm: hkcu:"):
		return "reg delete" + paths
	case piped && paths == "":
		return "xargs rm" + flag
	case len(filters) == 1:
		return "find" + paths + " -name " + filters[0].bash + " -delete"
	case flag != "" && len(c.rest) == 1 && strings.HasPrefix(c.rest[0].text, "*"):
		return "find . -name " + bashQuote(strings.Replace(c.rest[0].text, "*.*", "*", 1)) + " -delete"
	default:
		return "rm" + flag + paths
	}
}
