package parse

import (
	"fmt"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/model"
)

// maxBraceWords is how many words one written word is followed into.
const maxBraceWords = 1024

// AnyWords stands for braces that make too many words.
func AnyWords() []syntax.WordPart {
	return []syntax.WordPart{&syntax.ParamExp{Param: &syntax.Lit{Value: model.UnknownVariable}}}
}

// ExpandBraces lists the parts of each word that parts make, once [syntax.SplitBraces] has been through them. It
// reports false if they are too many, or if spend refuses the steps.
func ExpandBraces(parts []syntax.WordPart, spend func(steps int) bool) ([][]syntax.WordPart, bool) {
	all := [][]syntax.WordPart{nil}
	for _, part := range parts {
		choices := [][]syntax.WordPart{{part}}
		if brace, isBrace := part.(*syntax.BraceExp); isBrace {
			var ok bool
			choices, ok = braceChoices(brace, spend)
			if !ok {
				return nil, false
			}
		}
		if len(all)*len(choices) > maxBraceWords || !spend(len(all)*len(choices)/8) {
			return nil, false
		}
		var next [][]syntax.WordPart
		for _, head := range all {
			for _, choice := range choices {
				next = append(next, joinParts(head, choice))
			}
		}
		all = next
	}
	return all, true
}

// joinParts also joins literals that meet, so that {~,a}/x starts with ~/x.
func joinParts(head, tail []syntax.WordPart) []syntax.WordPart {
	joined := slices.Clone(head)
	for _, part := range tail {
		lit, isLit := part.(*syntax.Lit)
		if isLit && len(joined) > 0 {
			if last, ok := joined[len(joined)-1].(*syntax.Lit); ok {
				joined[len(joined)-1] = &syntax.Lit{
					ValuePos: last.ValuePos, ValueEnd: lit.ValueEnd, Value: last.Value + lit.Value,
				}
				continue
			}
		}
		if !isLit || lit.Value != "" {
			joined = append(joined, part)
		}
	}
	return joined
}

func braceChoices(brace *syntax.BraceExp, spend func(steps int) bool) (all [][]syntax.WordPart, ok bool) {
	if brace.Sequence {
		return braceSequence(brace), true
	}
	for _, element := range brace.Elems {
		inner, ok := ExpandBraces(element.Parts, spend)
		all = append(all, inner...)
		if !ok || len(all) > maxBraceWords {
			return nil, false
		}
	}
	return all, true
}

// braceSequence expands {1..5} or {a..e}. A long or unusual one becomes unknown, which is no trick.
func braceSequence(brace *syntax.BraceExp) (all [][]syntax.WordPart) {
	const longest = 100
	first, last := brace.Elems[0].Lit(), brace.Elems[1].Lit()
	from, fromErr := strconv.Atoi(first)
	to, toErr := strconv.Atoi(last)
	format := "%d"
	if fromErr != nil && toErr != nil && len(first) == 1 && len(last) == 1 && (first[0] >= 'a') == (last[0] >= 'a') {
		from, to, format = int(first[0]), int(last[0]), "%c"
	} else if fromErr != nil || toErr != nil || strconv.Itoa(from) != first || strconv.Itoa(to) != last {
		return [][]syntax.WordPart{AnyWords()}
	}
	if len(brace.Elems) > 2 || min(from, to) < 0 || max(from-to, to-from) > longest {
		return [][]syntax.WordPart{AnyWords()}
	}
	for n := min(from, to); n <= max(from, to); n++ {
		all = append(all, []syntax.WordPart{&syntax.Lit{Value: fmt.Sprintf(format, n)}})
	}
	if from > to {
		slices.Reverse(all)
	}
	return all
}
