package table

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/loopback"
)

// HandsOverProgram is why a remote shell asks.
const HandsOverProgram = "lets whoever is at the other end of a connection drive a program on this machine"

// DescribeNetcat is for a program that joins its input and output to a connection.
func DescribeNetcat(c *Call) {
	c.Fetch()
	SendsOperands(c)
	// To the nc of macOS and OpenBSD, -c is a plain flag.
	if c.Has("-e") && c.Name != "telnet" &&
		(scan.Mentions(behaviour.Join(c.Args).Text+" ", "-e /sh bash zsh cmd") || c.HasOperand("sh")) {
		c.Destroy(HandsOverProgram, behaviour.PersonRuns)
	}
}

// Mirrors notes that whatever the source lacks is deleted from the destination.
func (c *Call) Mirrors(destination model.Word, remote func(model.Word) bool) {
	if remote(destination) {
		c.Destroy("deletes whatever the source lacks from "+destination.String(),
			"Do a dry run first, or copy without deleting.")
	} else {
		c.Tree(model.Delete, []model.Word{destination}, nil)
	}
}

// DescribeAuthStatus is for a command that shows who is signed in, and with -t their token.
func DescribeAuthStatus(c *Call) {
	if c.Has("-t") {
		c.Reveal(PrintsToken)
	}
}

// Download notes that a file gets its content from the network.
func (c *Call) Download(file model.Word) {
	if file.Text != "-" && file.Text != "" {
		c.Add(model.Effect{
			Kind: model.Overwrite, Target: file, Content: &model.Stream{Word: model.UnknownWord(model.FromNetwork)},
		})
	}
}

// SendsOperands is for a program that sends its operands to the network.
func SendsOperands(c *Call) { c.Send(behaviour.Join(c.Operands)) }

// Loopback reports whether an address leads to this machine, as 0.0.0.0 does for a client.
func Loopback(address string) bool {
	return loopback.In(address) || loopback.HostIn(address) == "0.0.0.0"
}

// Elsewhere reports whether a path is host:path or a URL.
func Elsewhere(file model.Word) bool {
	host, _, found := strings.Cut(file.Text, ":")
	return found && !strings.Contains(host, "/")
}

// CopyAcross describes a copy of all but the last path to the last, any of which may be on another machine.
func (c *Call) CopyAcross(paths []model.Word, recursive bool, remote func(model.Word) bool) {
	if len(paths) < 2 {
		return
	}
	sources, destination := paths[:len(paths)-1], paths[len(paths)-1]
	if remote(destination) {
		for _, source := range slices.DeleteFunc(slices.Clone(sources), remote) {
			c.Add(model.Effect{
				Kind: model.Read, Target: source, Recursive: recursive, Only: Excluding(c.Values("--exclude")),
			})
		}
		c.Send(model.Word{})
		return
	}
	intoDir := strings.HasSuffix(destination.Text, "/") || c.Kind(destination) == model.Dir
	for _, source := range sources {
		target, name := destination, source.Text
		if remote(source) {
			_, name, _ = strings.Cut(name, ":")
		}
		if intoDir && (c.Name != "rsync" || !strings.HasSuffix(name, "/")) {
			target = destination.With(destination.Text + "/" + path.Base(name))
		}
		switch {
		case !remote(source):
			c.Add(model.Effect{Kind: model.Read, Target: source, Recursive: recursive})
			c.Add(model.Effect{
				Kind: model.Overwrite, Target: target, Content: c.FileStream(source), Recursive: recursive,
			})
		case c.Kind(target) == model.Dir:
			c.One(model.Edit, target)
		default:
			c.Download(target)
		}
	}
}
