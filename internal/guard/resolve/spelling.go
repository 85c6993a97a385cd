package resolve

import (
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/model"
)

// This file finds the parameters that another shell reads otherwise than bash does.

// checkSpelling is for a parameter and the rest of its word.
func (x *expander) checkSpelling(exp *syntax.ParamExp, following []syntax.WordPart) {
	name := exp.Param.Value
	if exp.Short && len(following) > 0 {
		if lit, ok := following[0].(*syntax.Lit); ok && zshSuffix(name, lit.Value) || name == "#" {
			x.doubt(exp, x.f, "is followed by what zsh reads as more of the name, a subscript or a modifier")
		}
	}
	hasOperator := exp.Slice != nil || exp.Repl != nil || exp.Exp != nil
	if hasOperator && (name == "@" || name == "*" || exp.Index != nil && !model.In("PIPESTATUS pipestatus", name)) {
		x.doubt(exp, x.f, "works on a list, and may give any number of words")
	}
	// An empty one is no word, so the next argument takes its place.
	mayBeUnset := model.In("! BASHPID", name) || name == "PIPESTATUS" && exp.Index == nil ||
		x.f.parent != nil && model.In("RANDOM SECONDS LINENO UID EUID", name)
	if mayBeUnset && x.f.via == "" {
		x.doubt(exp, x.f, "is a number in some shells, and may be empty in others")
	}
}

// zshSuffix reports whether zsh takes the text after $name for part of the expansion.
func zshSuffix(name, text string) bool {
	if text == "" {
		return false
	}
	return text[0] == '[' || text[0] >= utf8.RuneSelf ||
		strings.Trim(name+text[:1], scan.Digits) == "" ||
		len(text) > 1 && text[0] == ':' && strings.IndexByte("aAcefFghlPqQrsStuwWx&", text[1]) >= 0
}

// checkDollars is for text in which bash leaves a $ alone. zsh expands $=name, $~name, $^name and $+name, in double
// quotes too, and names in any alphabet.
func (x *expander) checkDollars(lit *syntax.Lit) {
	if !strings.Contains(lit.Value, "$") {
		return
	}
	source := x.f.source
	for at := int(lit.Pos().Offset()); at < int(lit.End().Offset()) && at+1 < len(source); at++ {
		switch next := source[at+1]; {
		case source[at] == '\\':
			at++
		case source[at] == '$' && (strings.IndexByte("=~^+", next) >= 0 || next >= utf8.RuneSelf):
			x.doubt(lit, x.f, "is an expansion in zsh")
			return
		}
	}
}
