package policy

import (
	"errors"
	"slices"
)

// A mistake is one fault in the file.
type mistake struct {
	error
	at     place
	format string // of its message, which tells one kind of fault from another
}

// require notes a mistake unless ok, and returns ok.
func (l *loader) require(ok bool, at place, format string, args ...any) bool {
	if !ok {
		l.mistakes = append(l.mistakes, mistake{at.Errorf(format, args...), at, format})
	}
	return ok
}

// report joins the mistakes. One in a YAML anchor is reported once, at the anchor, however often that is used.
func (l *loader) report() error {
	type fault struct {
		source place
		format string
	}
	found, atAnchor := map[fault]bool{}, map[fault]bool{}
	for _, m := range l.mistakes {
		found[fault{m.at.Source(), m.format}] = true
		if !m.at.Aliased() {
			atAnchor[fault{m.at.Source(), m.format}] = true
		}
	}
	var distinct []error
	reported := map[fault]bool{}
	for _, m := range l.mistakes {
		same := fault{m.at.Source(), m.format}
		repeated := m.at.Aliased() && (atAnchor[same] || reported[same])
		// A map that merges a sound anchor has made the mistake itself.
		inherited := slices.ContainsFunc(m.at.Merged(), func(source place) bool {
			return found[fault{source, m.format}]
		})
		if !repeated && !inherited {
			distinct, reported[same] = append(distinct, m.error), true
		}
	}
	return errors.Join(distinct...)
}
