package resolve

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/guard/parse"
)

// braces lists the parts of each word that brace expansion makes of one.
func (x *expander) braces(word *syntax.Word, b *builder) [][]syntax.WordPart {
	split := *word // the tree is walked again in loops, so it stays as it is
	raw := parse.Source(x.f.source, word)
	if !strings.Contains(raw, "{") || !strings.Contains(raw, ",") && !strings.Contains(raw, "..") {
		return [][]syntax.WordPart{word.Parts}
	}
	var all [][]syntax.WordPart
	ok := strings.Count(raw, "{") <= parse.MaxDepth || !slices.ContainsFunc(word.Parts, hasBrace)
	if ok {
		syntax.SplitBraces(&split)
		all, ok = parse.ExpandBraces(split.Parts, x.spend)
	}
	if !ok {
		x.mark(model.BraceOverflow, model.Shorten(raw), x.f.pos(word.Pos()), x.f)
		return [][]syntax.WordPart{append(parse.AnyWords(), word.Parts...)}
	}
	if slices.ContainsFunc(split.Parts, isBraceExp) {
		b.word.Origin = model.FromBraces
	}
	// Shells disagree about stray, empty and nested braces, and about what follows a variable.
	if slices.ContainsFunc(word.Parts, hasBrace) &&
		(b.word.Origin == 0 && strings.Count(raw, "{") > 1 || strings.ContainsAny(raw, `\`) ||
			strings.Contains(raw, "{}") && len(raw) > 2 || strings.Contains(raw, "{,") || strings.Contains(raw, ",}") ||
			strings.Contains(raw, ",,") ||
			strings.Count(raw, "{") != strings.Count(raw, "}") || strings.Contains(raw, "{{") ||
			b.word.Origin == 0 && hasRange(raw) ||
			b.word.Origin != 0 && strings.Contains(raw, "$")) {
		x.doubt(word, x.f, "has braces that shells expand differently")
	}
	return all
}

// hasRange reports whether two dots stand in braces. zsh counts between any two characters, or variables.
func hasRange(raw string) bool {
	_, inside, _ := strings.Cut(raw, "{")
	inside, _, _ = strings.Cut(inside, "}")
	return strings.Contains(inside, "..")
}

func hasBrace(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && strings.Contains(lit.Value, "{")
}

func isBraceExp(part syntax.WordPart) bool {
	_, ok := part.(*syntax.BraceExp)
	return ok
}
