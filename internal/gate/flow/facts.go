package flow

import (
	"fmt"
	"slices"
	"strconv"
)

// Unwritten returns a call's facts without the values that the agent itself may have put there: those that it sent
// in a write, when nothing had vouched for them, and that the member has not said or confirmed since. It is false
// if there were none to leave out.
func (m *Memory) Unwritten(facts map[string]any) (_ map[string]any, changed bool) {
	written := m.written()
	if !written.hasMarks() {
		return facts, false
	}
	isMarked := func(text string) bool {
		if !written.marked(m.hash(loose(text)), m.Now, func(sources []string) bool { return len(sources) > 0 }) {
			return false
		}
		_, own := m.Recall(Part{Exact, text}, Member, Beside{})
		return !own
	}
	rest := without(facts, func(value any) bool {
		found := slices.ContainsFunc(textsOf(value), isMarked)
		changed = changed || found
		return found
	})
	return rest.(map[string]any), changed
}

// without copies a value, less the fields and items that are unwanted.
func without(value any, unwanted func(any) bool) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for name, field := range value {
			// An open object may have values for keys. A plain word is taken for a field's name.
			keyIsValue := isIdentifier(name) || len(linksIn(name)) > 0
			if !unwanted(field) && (!keyIsValue || !unwanted(name)) {
				kept[name] = without(field, unwanted)
			}
		}
		return kept
	case []any:
		kept := make([]any, 0, len(value))
		for _, item := range value {
			if !unwanted(item) {
				kept = append(kept, without(item, unwanted))
			}
		}
		return kept
	}
	return value
}

// textsOf spells a plain value, and each link in it.
func textsOf(value any) []string {
	switch value := value.(type) {
	case nil, bool, map[string]any, []any:
		return nil
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	case string:
		texts := []string{value}
		for _, part := range linksIn(value) {
			texts = append(texts, part.Text)
		}
		return texts
	}
	return []string{fmt.Sprint(value)}
}

// textsIn has the loose spelling of each value in the facts.
func textsIn(facts map[string]any) map[string]bool {
	if len(facts) == 0 {
		return nil
	}
	texts := map[string]bool{}
	without(facts, func(value any) bool {
		for _, text := range textsOf(value) {
			texts[loose(text)] = true
		}
		return false
	})
	return texts
}
