// Package targets works out which branches, cluster contexts, cloud profiles and hosts a piece acts on: from its
// words, its variables, the programs' own config files, and what earlier pieces switched to.
package targets

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/programs"
)

// Finder follows the pieces of one command, in order. The zero Finder is for a command that runs on this machine.
type Finder struct {
	// Elsewhere says that the command will run on a machine whose settings cannot be read here.
	Elsewhere bool
	// OnlyClusters spares the search for other kinds of target.
	OnlyClusters bool

	switches [model.TargetKinds][]string // each choice of a default so far, on whatever path
	clusters map[string]*kubeconfig      // by the file's text
}

// call is one piece, while its targets are sought.
type call struct {
	*Finder
	piece     *model.Piece
	described *behaviour.Behaviour
	machine   behaviour.Machine
	getenv    func(string) string
	operands  []model.Word
	options   []option
}

type option struct {
	name  string
	value model.Word
}

// Visit gives a piece its targets, and notes in its behaviour any default that it changes for later pieces.
// Getenv gives a variable's text at the piece, with a Hole for what is not known.
func (f *Finder) Visit(
	piece *model.Piece, described *behaviour.Behaviour, machine behaviour.Machine, getenv func(string) string,
) {
	if f.OnlyClusters && !model.In("kubectl oc helm kubectx", piece.Program()) || programs.Local(piece.Program()) {
		return
	}
	c := &call{Finder: f, piece: piece, described: described, machine: machine, getenv: getenv}
	c.split()
	if piece.Program() == "git" {
		c.findPushes()
		return
	}
	c.findBranchesByAPI()
	c.findContexts()
	c.findProfiles()
	c.findHosts()
}

// split sorts the words up to -- into options and operands.
func (c *call) split() {
	words := c.piece.Argv[1:]
	for i := 0; i < len(words) && words[i].Text != "--"; i++ {
		word := words[i]
		if len(word.Text) < 2 || word.Text[0] != '-' {
			c.operands = append(c.operands, word)
			continue
		}
		name, value, attached := c.cutOption(word.Text)
		given := option{name, word.With(value)}
		if !attached && i+1 < len(words) && c.takes(name, words[i+1]) {
			i++
			given.value = words[i]
		}
		c.options = append(c.options, given)
	}
}

// cutOption finds a value in the option's own word: --name=value, or -nvalue at the end of a cluster.
func (c *call) cutOption(word string) (name, value string, attached bool) {
	if word[1] == '-' || c.arity(word) != programs.NotListed || model.In(hostOptions, word) {
		return strings.Cut(word, "=")
	}
	for at := 1; at < len(word); at++ {
		if letter := "-" + word[at:at+1]; c.arity(letter) == programs.Valued {
			return letter, strings.TrimPrefix(word[at+1:], "="), at+1 < len(word)
		}
	}
	return strings.Cut(word, "=")
}

func (c *call) arity(name string) programs.Arity {
	arity, _ := programs.Option(c.piece.Argv, name)
	return arity
}

// targetOptions take a value wherever they stand, whether or not the tables list them.
const targetOptions = "--context --kube-context --kubeconfig --cluster --profile --aws-profile --project " +
	"--project_id --configuration --subscription --name --alias " + hostOptions

func (c *call) takes(name string, next model.Word) bool {
	if arity := c.arity(name); arity != programs.NotListed {
		return arity == programs.Valued
	}
	// Before a subcommand, a value could otherwise pass for one that only reads.
	beforeCommand := len(c.operands) == 0 && model.In(clusterTools, c.piece.Program())
	signsIn := model.In("-u -p --username --password", name) && c.operand(max(len(c.operands)-1, 0)) == "login"
	return !strings.HasPrefix(next.Text, "-") && (beforeCommand || signsIn || model.In(targetOptions, name))
}

// option is the last value of any of the space-separated options, or empty.
func (c *call) option(names string) string {
	for _, given := range slices.Backward(c.options) {
		if model.In(names, given.name) {
			return c.text(given.value)
		}
	}
	return ""
}

func (c *call) has(names string) bool {
	return slices.ContainsFunc(c.options, func(given option) bool { return model.In(names, given.name) })
}

func (c *call) operand(index int) string {
	if index >= len(c.operands) {
		return ""
	}
	return c.text(c.operands[index])
}

// text also sees through a word that is one variable of the environment. No proof rests on such a value.
func (c *call) text(word model.Word) string {
	name, isVariable := strings.CutPrefix(strings.Trim(word.Raw, `"`), "$")
	if word.Text == model.Hole && isVariable {
		if value := c.getenv(strings.Trim(name, "{}")); value != "" {
			return value
		}
	}
	return word.Text
}

// sets reports whether the piece itself sets one of the variables, as in NAME=value program.
func (c *call) sets(names string) bool {
	return slices.ContainsFunc(c.piece.Env, func(setting model.Assignment) bool {
		return model.In(names, setting.Name)
	})
}

// hidesOptions reports whether an unknown word may turn into options.
func (c *call) hidesOptions() bool {
	return slices.ContainsFunc(c.operands, func(word model.Word) bool { return word.Splits && word.Text == model.Hole })
}

func (c *call) does(kinds ...model.EffectKind) bool {
	return slices.ContainsFunc(c.described.Effects, func(effect model.Effect) bool {
		return slices.Contains(kinds, effect.Kind)
	})
}

const readingVerbs = "get describe list ls logs log top diff status history show plan preview validate template " +
	"lint version explain view help search fmt synth output wait cluster-info api-resources"

// onlyReads goes by the effects, and else by the subcommand that is given.
func (c *call) onlyReads(command string) bool {
	verb, _, _ := strings.Cut(command, "-")
	dryRun := c.has("--dry-run --dryrun") && !model.In("none false "+model.Hole, c.option("--dry-run"))
	return !c.does(model.Destroy) && len(c.described.Runs) == 0 &&
		(!c.does(model.Unknown, model.Send, model.Execute) || dryRun || c.has("--help --version") ||
			model.In(readingVerbs, command) || model.In("get describe list", verb))
}

func (c *call) add(kind model.TargetKind, readOnly bool, names ...string) {
	for _, name := range names {
		if name != "" {
			c.piece.Targets = append(c.piece.Targets, model.Target{Kind: kind, Name: name, ReadOnly: readOnly})
		}
	}
}

// file is a file's text: empty if there is none, and a Hole if it cannot be read.
func (c *call) file(name string) string {
	path := model.Literal(name)
	if path.Known() && c.machine.Kind(path) == model.Missing && !c.Elsewhere {
		return ""
	}
	return c.machine.Content(path).Text
}

// switchTo notes that later pieces start from another default, if this one succeeds.
func (c *call) switchTo(kind model.TargetKind, name string) {
	c.switches[kind] = append(c.switches[kind], name)
	if c.described.History == nil {
		c.described.History = new(c.machine.History())
	}
	c.described.History.Switched[kind] = name
}

// defaults is what the default may be by now. Unless the last switch surely happened, any may have, or none.
func (c *call) defaults(kind model.TargetKind, initial ...string) []string {
	all := c.switches[kind]
	if len(all) > 0 && c.machine.History().Switched[kind] == all[len(all)-1] {
		return all[len(all)-1:]
	}
	return slices.Concat(initial, all)
}
