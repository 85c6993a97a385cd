package table

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/model"
)

// About is the usual queries.
const About = "--version --help"

// DoubtsLinks is for files that a program opens by itself and quotes in its errors. A link may lead to a secret.
func (c *Call) DoubtsLinks(dir, names string) {
	for name := range strings.FieldsSeq(names) {
		if c.Machine.Facts().Kind(dir+"/"+name) == model.Symlink {
			c.Unproven("may quote the file that the link " + name + " leads to")
		}
	}
}

// KnownOperands keeps a look-up from being proven when it could be asked for anything.
func KnownOperands(c *Call) {
	if slices.ContainsFunc(c.Operands, func(w model.Word) bool { return !w.Certain() }) {
		c.Unproven("is given an argument whose value is not known")
	}
}
