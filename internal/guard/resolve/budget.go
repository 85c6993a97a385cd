package resolve

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/disk"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/vars"
)

// A step is about one command, word or folder entry. Each statement earns steps when it is first reached, so no text
// can use up what a later statement needs. Only repetition is rationed: rounds of loops, and calls of functions.
const (
	baseSteps      = 600_000
	statementSteps = 400 // what a statement earns; it is followed exactly for half of them
	// Until generousSteps are spent, a statement is followed exactly for many more.
	generousSteps   = 300_000
	exactSteps      = 200_000
	mergeAfterSteps = 5_000 // short commands keep their branches apart
)

type budget struct {
	spent      int
	limit      int // what spent may reach
	exactUntil int // past this, loops are no longer unrolled and functions are followed roughly
	reached    map[*syntax.Stmt]bool
	stopped    bool // for good, by the clock or by the depth of the code
}

// spend takes steps from the budget, and reports whether work may go on.
func (r *resolver) spend(steps int) bool {
	const clockEvery = 1024
	before := r.budget.spent
	r.budget.spent += steps
	switch {
	case r.budget.stopped:
		return false
	case before/clockEvery != r.budget.spent/clockEvery && !r.Deadline.IsZero() && time.Now().After(r.Deadline):
		r.stop(model.Exhausted, "the time for checking it ran out")
		return false
	case r.budget.spent <= r.budget.limit:
		return true
	case r.followedFile != nil:
		unfollowed(r.followedFile, tooInvolved)
	default:
		r.markStart(model.Exhausted, "a part of it takes too many steps to follow")
	}
	return false
}

// earn adds a statement's steps to the budget, the first time that it is reached.
func (r *resolver) earn(stmt *syntax.Stmt) {
	b := &r.budget
	if b.spent < mergeAfterSteps || b.reached[stmt] {
		return
	}
	if b.reached == nil {
		b.reached = map[*syntax.Stmt]bool{}
	}
	b.reached[stmt] = true
	b.limit = max(b.limit, b.spent) + statementSteps
	if b.spent < generousSteps {
		b.exactUntil = b.spent + exactSteps
	}
	b.exactUntil = max(b.exactUntil, b.spent) + statementSteps/2
}

func (r *resolver) exact() bool { return r.budget.spent < r.budget.exactUntil }

func (r *resolver) stop(kind model.MarkKind, why string) {
	r.budget.stopped = true
	r.markStart(kind, why)
}

func (r *resolver) markStart(kind model.MarkKind, why string) {
	if mark := &r.command.Marks[kind]; mark.Text == "" {
		*mark = model.Mark{Text: why, Pos: model.Pos{Line: 1, Column: 1}}
	}
}

const (
	tooDeep     = "it is nested too deeply to follow; split it into simpler commands"
	tooInvolved = "is too involved or too deeply nested to follow to its end"
)

// unfollowed says that some of the code in a frame was not looked at. Why is a clause with the code as its subject.
func unfollowed(f *frame, why string) {
	isUnfollowed := func(effect model.Effect) bool { return effect.Kind == model.Unfollowed }
	if !slices.ContainsFunc(f.parent.Effects, isUnfollowed) {
		effect := model.Effect{Kind: model.Unfollowed, Why: "runs " + cmp.Or(f.via, "text as code") + ", which " + why}
		f.parent.Effects = append(f.parent.Effects, effect)
	}
}

// noteForgotten speaks up for each piece that removes or replaces what a value names, or runs it, where that value was
// given up to save steps.
func noteForgotten(pieces []*model.Piece) {
	destroysForgotten := func(effect model.Effect) bool {
		destroys := effect.Kind.OnPath() && !slices.Contains(
			[]model.EffectKind{model.Read, model.MakeDir, model.Append, model.Chmod}, effect.Kind)
		named := !effect.Recursive && !strings.HasSuffix(effect.Target.Text, model.Hole) // as in $dir/out.log
		return destroys && !named && effect.Target.Origin&model.Forgotten != 0
	}
	for _, piece := range pieces {
		runsForgotten := len(piece.Argv) > 0 && piece.Argv[0].Origin&model.Forgotten != 0
		if runsForgotten || slices.ContainsFunc(piece.Effects, destroysForgotten) {
			piece.Effects = append(piece.Effects, model.Effect{
				Kind: model.Unfollowed, Why: "is reached with more values than Interlock can follow",
			})
		}
	}
}

// notable picks the first few items that name a secret or a vital path, which are followed even in a loop that is too
// long to unroll.
func (r *resolver) notable(items []model.Word) (picked []model.Word) {
	const most = 8
	for _, item := range items {
		file := disk.Absolute(r.Dir, item.Text)
		if len(picked) < most && (r.Places.Secret(file) || r.Places.Vital(file) != "") {
			picked = append(picked, item)
		}
	}
	r.spend(len(items) / 4)
	return picked
}

// anyOf is one word that stands for any of the items of a loop that is too long to unroll.
func anyOf(items []model.Word) model.Word {
	unknown, numeric := model.UnknownWord(model.Forgotten), true
	for _, item := range items {
		unknown.Origin |= item.Origin &^ model.Numeric
		numeric = numeric && vars.IsNumber(item)
	}
	if numeric {
		return model.UnknownWord(model.Numeric)
	}
	return unknown
}
