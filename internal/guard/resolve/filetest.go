package resolve

import (
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/vars"
)

// fileTest follows -f and -e, so that `test -f .env || cp .env.example .env` is seen to overwrite nothing.
func (x *expander) fileTest(args []model.Word) (result outcome, ok bool) {
	negated := len(args) == 3 && args[0].Text == "!"
	if negated {
		args = args[1:]
	}
	if len(args) != 2 || !model.In("-f -e", args[0].Text) || !args[1].Certain() {
		return outcome{}, false
	}
	absent := x.set(x.st, vars.AbsentPrefix+x.diskFor(x.f.remote).Real(x.st.dir, args[1].Text, true), model.Word{})
	if negated {
		return outcome{absent.only(), x.st.only()}, true
	}
	return outcome{x.st.only(), absent.only()}, true
}

// plainOperands spells [[ ! -f name ]] as test's arguments. It is nil for anything that needs expanding.
func plainOperands(expr syntax.TestExpr) []model.Word {
	switch expr := expr.(type) {
	case *syntax.Word:
		if text, ok := plainText(expr); ok {
			return []model.Word{model.Literal(text)}
		}
	case *syntax.UnaryTest:
		if inner := plainOperands(expr.X); inner != nil {
			return append([]model.Word{model.Literal(expr.Op.String())}, inner...)
		}
	}
	return nil
}

// noteAbsences marks the writes that happen only where a test has found no file.
func (r *resolver) noteAbsences(piece *model.Piece, st *state) {
	for i := range piece.Effects {
		r.touch(vars.AbsentPrefix + piece.Effects[i].Path)
		effect := &piece.Effects[i]
		if effect.Kind == model.Overwrite && !effect.Recursive && len(effect.Holds) == 0 &&
			st.option(vars.AbsentPrefix+effect.Path) {
			effect.Vacated = true
		}
	}
}
