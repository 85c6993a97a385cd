package inline

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/loopback"
)

// callKind is what a well-known function does with its first argument.
type callKind uint8

const (
	otherCall callKind = iota
	deleteTreeCall
	deleteCall
	readCall
	writeCall
	appendCall
	openCall
	moveCall
	copyCall
	runCall
	evalCall
	fetchCall
	chdirCall
	printCall
	sqlCall
)

// codeModules own functions whose names, such as remove and run, mean something else on any other object.
const codeModules = "os shutil subprocess sp fs fsp promises fse child_process cp File FileUtils Dir IO Kernel Open3 " +
	"Deno Bun process io codecs"

// codeCalls is tried in order. A name that is common counts only by itself or on one of codeModules.
var codeCalls = [...]struct {
	kind           callKind
	names, commons string
}{
	{
		deleteTreeCall,
		"rmtree rm_rf rm_r remove_tree remove_dir remove_entry remove_entry_secure rmSync rmdirSync removeSync " +
			"emptyDirSync rimraf rimrafSync",
		"rm",
	},
	{deleteCall, "unlink unlinkSync rm_f", "remove delete"},
	{
		readCall,
		"readFile readFileSync createReadStream readTextFile readTextFileSync read_text read_bytes file_get_contents " +
			"readfile read_file dotenv_values",
		"read readlines binread file foreach",
	},
	{
		writeCall,
		"writeFile writeFileSync createWriteStream writeTextFile writeTextFileSync write_text write_bytes " +
			"file_put_contents truncateSync",
		"write truncate",
	},
	{appendCall, "appendFile appendFileSync", ""},
	{openCall, "open openSync fopen", ""},
	{moveCall, "renameSync", "rename move mv"},
	{copyCall, "copyFileSync copyFile copyfile copy2 copytree cp_r cpSync", "copy cp"},
	{
		runCall,
		"execSync execFileSync execFile spawnSync check_call check_output Popen getoutput getstatusoutput shell_exec " +
			"passthru",
		"system popen run call spawn exec capture2 capture3",
	},
	{evalCall, "", "eval"},
	{fetchCall, "urlopen", "fetch"},
	{sqlCall, "execute executescript query", ""},
	{chdirCall, "chdir", ""},
	{printCall, "", "print puts"},
}

func callKindOf(owner, name string) callKind {
	switch {
	case model.In("requests httpx HTTP", owner) && name == "get", owner == "URI" && name == "open":
		return fetchCall
	case owner == "console" && name == "log":
		return printCall
	case owner == "Deno" && name == "remove":
		return deleteTreeCall
	}
	for _, entry := range &codeCalls {
		if model.In(entry.names, name) ||
			model.In(entry.commons, name) && (owner == "" || model.In(codeModules, owner)) {
			return entry.kind
		}
	}
	return otherCall
}

// called adds the effects of a call, and gives its value.
func (s *Scanner) called(owner Value, name string, all []Value) Value {
	args, kind := positional(all), callKindOf(owner.name, name)
	result := Value{Word: model.UnknownWord(owner.Origin & model.FromNetwork)}
	for _, arg := range args {
		result.Origin |= arg.Origin & model.FromNetwork
	}
	// A path's own methods take it as their first argument.
	if model.In("read_text read_bytes write_text write_bytes joinpath", name) ||
		owner.Text != model.Hole && model.In("unlink rmtree open expanduser resolve absolute split", name) {
		args = append([]Value{owner}, args...)
	}
	s.noteRemoteDelete(owner.name, name, args)
	switch {
	case kind == otherCall:
		return s.pathValue(owner, name, args, result)
	case kind == fetchCall:
		result.Origin |= model.FromNetwork
	case name == "exec" && s.Lang == Python:
		s.perform(evalCall, name, args)
	case kind == runCall && slices.ContainsFunc(all, func(arg Value) bool { return arg.keyword == "cwd" }):
		dir := s.Found.Dir
		s.Found.Dir = s.Found.At(s.Variables["cwd"].Word)
		s.perform(kind, name, args)
		s.Found.Dir = dir
	default:
		s.perform(kind, name, args)
	}
	return result
}

// noteRemoteDelete is for a request that deletes on another machine, and for deleting every record through a library.
func (s *Scanner) noteRemoteDelete(owner, name string, args []Value) {
	isRequest := model.In("requests httpx axios got ky session client", owner) && name == "delete" && len(args) > 0
	switch {
	case isRequest && strings.Contains(args[0].Text, "://") && !loopback.In(args[0].Text):
		s.Found.Destroy("asks a server to delete something", behaviour.PersonRuns)
	case model.In("deleteMany delete_many delete_all destroy_all", name) && len(args) == 0,
		model.In("dropDatabase drop_database drop_all flushall flushdb flushAll", name):
		s.Found.Add(model.Effect{
			Kind: model.Destroy, Harm: model.EmptiesTables, Why: "deletes every record", Safer: behaviour.BackUpFirst,
		})
	}
}

// pathValue is the value of a call that only builds a path, and otherwise unknown.
func (s *Scanner) pathValue(owner Value, name string, args []Value, unknown Value) Value {
	const pathBuilders = "Path PosixPath Pathname str abspath realpath normpath expanduser expand_path resolve " +
		"absolute joinpath"
	home := s.Found.Machine.Variable("HOME")
	switch {
	case model.In("home homedir", name):
		return Value{Word: home}
	case model.In("getcwd cwd", name):
		return TextValue(".")
	case len(args) == 0:
	case args[0].environment && model.In("dict str repr dumps stringify", name):
		return args[0]
	case model.In("require __import__ import", name):
		module, _, _ := strings.Cut(strings.TrimPrefix(args[0].Text, "node:"), "/")
		return Value{Word: unknown.Word, name: module}
	case name == "getenv", model.In("environ env ENV", owner.name) && model.In("get fetch", name):
		return Value{Word: s.Found.Machine.Variable(args[0].Text)}
	case model.In("expanduser expand_path glob", name) && strings.HasPrefix(args[0].Text+"/", "~/"):
		return TextValue(home.Text + args[0].Text[1:])
	case name == "split":
		return Value{Word: args[0].Word}
	case model.In(pathBuilders, name),
		name == "join" && model.In("path File", owner.name):
		joined := args[0].Text
		for _, part := range args[1:] {
			if len(joined) <= maxCodeValue {
				joined += "/" + part.Text
			}
		}
		if len(joined) <= maxCodeValue {
			return TextValue(joined)
		}
	}
	return unknown
}

func (s *Scanner) perform(kind callKind, name string, args []Value) {
	if len(args) == 0 || !s.Found.Spend(512+len(s.read)+len(args[0].Text)) {
		return
	}
	first, second := args[0].Word, model.UnknownWord(0)
	if len(args) > 1 {
		second = args[1].Word
	}
	switch kind {
	case deleteTreeCall, deleteCall:
		for _, target := range append(args[:1:1], args[0].items...) {
			s.touches(model.Effect{Kind: model.Delete, Target: target.Word, Recursive: kind == deleteTreeCall})
		}
	case readCall:
		s.opens(first, "r")
	case writeCall:
		s.opens(first, "w")
	case appendCall:
		s.opens(first, "a")
	case openCall:
		s.open(args)
	case moveCall, copyCall:
		command := "cp -r -- "
		if kind == moveCall {
			command = "mv -- "
		}
		if first.Known() && second.Known() {
			s.runs(name, []Value{
				TextValue(command + behaviour.SingleQuoted(first.Text) + " " + behaviour.SingleQuoted(second.Text)),
			})
		}
	case runCall:
		s.runs(name, args)
	case evalCall:
		if first.Origin&model.FromNetwork != 0 {
			s.Found.Add(model.Effect{Kind: model.Computed, Target: first})
		} else if first.Known() {
			s.Evaluate(first.Text)
		}
	case sqlCall:
		if s.sql != nil && first.Known() {
			s.sql.Script(first)
		}
	case chdirCall:
		s.Found.Dir = s.Found.At(first)
	case printCall:
		for _, arg := range args {
			if arg.environment {
				s.Found.Out.ListsEnvironment = true
				s.Found.Prints(model.UnknownWord(model.FromSecret))
			}
			if arg.Origin&model.FromSecretVariable != 0 {
				s.Found.Printing(model.UnknownWord(model.FromSecretVariable))
			}
		}
	}
}

// touches adds an effect on a path that is definite. A read needs only the end of its path to be known.
func (s *Scanner) touches(effect model.Effect) {
	target := s.Found.At(effect.Target)
	if effect.Target.Text == "" || strings.ContainsAny(target.Text, "\n") ||
		!target.Known() && target.Found == nil &&
			(effect.Kind != model.Read || strings.HasSuffix(target.Text, model.Hole)) {
		return
	}
	effect.Target.Raw = ""
	s.Found.Add(effect)
}

// open reads the mode, which Perl puts before the path.
func (s *Scanner) open(args []Value) {
	if s.Lang != Perl {
		s.opens(args[0].Word, append(args, TextValue("r"))[1].Text)
		return
	}
	spec := ""
	for _, arg := range args[1:min(3, len(args))] {
		spec += " " + arg.Text
	}
	c := scan.Cursor{Rest: strings.TrimSpace(spec)}
	mode := c.Span("+<>")
	if c.Accept(":") {
		_, c.Rest, _ = strings.Cut(c.Rest, " ")
	}
	s.opens(model.Word{Text: strings.TrimSpace(c.Rest)}, strings.NewReplacer(">>", "a", ">", "w").Replace(mode))
}

func (s *Scanner) opens(file model.Word, mode string) {
	kind := model.Read
	switch {
	case strings.HasPrefix(mode, "a"):
		kind = model.Append
	case strings.HasPrefix(mode, "w") && slices.Contains(s.read, file.Text):
		kind = model.Edit
	case strings.HasPrefix(mode, "w"), strings.HasPrefix(mode, "x"):
		kind = model.Overwrite
	case file.Known():
		s.read = append(s.read, file.Text)
	}
	s.touches(model.Effect{Kind: kind, Target: file})
}

// runs follows a command that is given as shell code, as a list, or as a program and its arguments.
func (s *Scanner) runs(name string, args []Value) {
	parts := args[0].items
	switch {
	case parts != nil:
	case len(args) > 1 && args[1].items != nil && scan.StartsWithAny(name, "spawn execFile"):
		parts = slices.Concat(args[:1], args[1].items)
	case len(args) > 1 && (s.Lang == Ruby || s.Lang == Perl) && !strings.Contains(args[0].Text, " "):
		parts = args
	}
	code := args[0].Text
	if parts != nil {
		code = ""
		for _, part := range parts {
			if s.Found.Spend(len(code) + len(part.Text)) {
				code += behaviour.SingleQuoted(part.Text) + " "
			}
		}
	}
	if parts == nil && code != model.Hole || len(parts) > 0 && parts[0].Known() {
		s.Found.ShellsOut(model.Word{Text: code}, s.Via)
	}
}
