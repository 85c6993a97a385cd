package resolve

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/vars"
)

// repeat follows a loop's body until one more round can change nothing. It
// returns the states at the start of any round, which are also those that leave the loop.
func (r *resolver) repeat(in states, round func(states) states) states {
	outer := r.jumps
	r.jumps = nil
	for rounds := 0; r.spend(1); rounds++ {
		next := r.union(in, r.union(round(in), r.jumps))
		if rounds > 0 && !slices.EqualFunc(next, in, (*state).equal) {
			before := r.merge(in)
			next = widen(before, r.merge(append(states{before}, next...))).only()
		}
		if slices.EqualFunc(next, in, (*state).equal) {
			break
		}
		in = next
	}
	r.jumps = r.union(outer, r.jumps) // break 2 and return leave the outer loops too
	return in
}

func looping(f *frame) *frame {
	inner := *f
	inner.looping = true
	return &inner
}

func (r *resolver) whileClause(clause *syntax.WhileClause, f *frame, in states) outcome {
	f = looping(f)
	return both(r.repeat(in, func(start states) states {
		condition := r.list(clause.Cond, tested(f), start)
		if clause.Until {
			condition.ok, condition.failed = condition.failed, condition.ok
		}
		return r.union(condition.failed, r.after(r.branch(clause.Do, f, condition.ok, start)))
	}))
}

func (x *expander) forClause(clause *syntax.ForClause) outcome {
	r, f := x.resolver, looping(x.f)
	if loop, ok := clause.Loop.(*syntax.CStyleLoop); ok {
		x.arithmetic(loop.Init)
		return both(r.repeat(x.st.only(), func(start states) states {
			y := expander{resolver: r, f: f, st: r.merge(start)}
			y.arithmetic(loop.Cond)
			y.arithmetic(loop.Post)
			return r.after(r.list(clause.Do, f, y.st.only()))
		}))
	}
	loop, _ := clause.Loop.(*syntax.WordIter)
	items := x.values(x.st, vars.Positional, f)
	if loop.InPos.IsValid() {
		items = x.words(loop.Items)
		x.noteLoopMatches(loop, items)
	}
	for _, item := range items {
		if item.Splits && item.Glob == "" {
			x.checkSplit(loop, item)
		}
	}
	if clause.Select || len(items) == 0 && f.via == "" {
		items = append(slices.Clip(items), model.Word{Text: model.Hole, Splits: true})
	}
	x.settingOf(loop, model.Assignment{Name: loop.Name.Value, Value: model.UnknownWord(0)})
	return both(r.iterate(loop.Name.Value, items, clause.Do, f, x.st.only()))
}

func (r *resolver) iterate(name string, items []model.Word, body []*syntax.Stmt, f *frame, in states) states {
	const shortLoop = 3 // rounds, which cost no more to unroll than to sum up
	round := func(item model.Word) func(states) states {
		item.Splits = false
		return func(start states) states {
			var bound states
			for _, st := range start {
				bound = r.union(bound, r.set(st, name, item).only())
			}
			return r.union(r.after(r.branch(body, f, bound, nil)), r.jumps)
		}
	}
	for i, item := range items {
		switch {
		case !r.exact() && len(items)-i > shortLoop:
			for _, item := range r.notable(items[i:]) {
				in = r.union(in, round(item)(in))
			}
			return r.repeat(in, round(anyOf(items[i:])))
		case item.Splits:
			in = r.repeat(in, round(item))
		default:
			if next := round(item)(in); len(next) > 0 {
				in = next
			}
		}
	}
	return in
}
