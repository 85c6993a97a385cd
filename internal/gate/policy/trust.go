package policy

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// anyKey, as a step of a path, stands for every key of an object.
const anyKey = "*"

// A label says what a field of a result is, with all that is inside it.
type label struct {
	trusted, private bool
	source           string // the name by which a from list takes its values
	fields           map[string]*label
}

func (t *Tool) labels() *label {
	if t.labelled == nil {
		t.labelled = &label{}
	}
	return t.labelled
}

// at returns the label at a dotted path, which it makes if need be.
func (l *label) at(path string) *label {
	for step := range strings.SplitSeq(path, ".") {
		if l.fields == nil {
			l.fields = map[string]*label{}
		}
		if l.fields[step] == nil {
			l.fields[step] = &label{}
		}
		l = l.fields[step]
	}
	return l
}

func within(path, outer string) bool { return path == outer || strings.HasPrefix(path, outer+".") }

// Trusts reports whether the contract calls all of a returned field trusted.
func (t *Tool) Trusts(path string) bool {
	return slices.ContainsFunc(t.Trusted, func(trusted string) bool { return within(path, trusted) })
}

func (l *loader) trust(tool *Tool, at place) {
	check := func(path string, at place) *label {
		returned := slices.ContainsFunc(tool.Returns, func(kept string) bool {
			return within(path, kept) || within(kept, path)
		})
		if l.require(!slices.Contains(strings.Split(path, "."), ""), at, "%q must name a field", path) {
			l.require(returned, at, "%s is not in returns, so the agent never gets it", path)
		}
		return tool.labels().at(path)
	}
	for i, path := range tool.Trusted {
		check(path, at.At("trusted", i)).trusted = true
	}
	for i, path := range tool.Private {
		check(path, at.At("private", i)).private = true
	}
}

// A Reading is what a result holds, in the contract's terms.
type Reading struct {
	Untrusted, Private bool
	Values             map[string][]string // of trusted fields, by the name in from lists
}

// Read sorts what the agent is given of a result. Whatever the contract does not call trusted is untrusted.
func (t *Tool) Read(result []byte) Reading {
	decoder := resultDecoders.Get().(*jsontext.Decoder)
	defer resultDecoders.Put(decoder)
	// The gate wrote the result itself, so it has no name twice.
	decoder.Reset(bytes.NewBuffer(result), jsontext.AllowDuplicateNames(true))
	r := reader{decoder: decoder, Reading: Reading{Values: map[string][]string{}}}
	var root []*label
	if t.labelled != nil {
		root = []*label{t.labelled}
	}
	if r.value(root, inside{}) != nil {
		return Reading{Untrusted: true, Private: true}
	}
	return r.Reading
}

var resultDecoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

type reader struct {
	decoder *jsontext.Decoder
	Reading
}

// inside is what a value inherits from the fields around it.
type inside struct {
	trusted, private bool
	sources          []string
}

func (r *reader) note(is inside) {
	r.Untrusted, r.Private = r.Untrusted || !is.trusted, r.Private || is.private
}

func (r *reader) value(labels []*label, is inside) error {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return err
	}
	switch kind := token.Kind(); kind {
	case '[', '{':
		for err == nil && r.decoder.PeekKind() != ']' && r.decoder.PeekKind() != '}' {
			if kind == '{' {
				err = r.field(labels, is)
			} else {
				err = r.value(labels, is)
			}
		}
		if err == nil {
			_, err = r.decoder.ReadToken()
		}
	case 'n':
	default:
		r.note(is)
		for _, source := range is.sources {
			r.Values[source] = append(r.Values[source], token.String())
		}
	}
	return err
}

func (r *reader) field(labels []*label, is inside) error {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return err
	}
	name, named, around := token.String(), false, is
	var inner []*label
	for _, outer := range labels {
		named = named || outer.fields[name] != nil && name != anyKey
		for _, found := range []*label{outer.fields[name], outer.fields[anyKey]} {
			if found == nil {
				continue
			}
			inner, is.trusted, is.private = append(inner, found), is.trusted ||
				found.trusted, is.private || found.private
			if found.source != "" {
				is.sources = append(slices.Clip(is.sources), found.source)
			}
		}
	}
	// A key is text too. One that the contract names is known to be harmless.
	if !named && r.decoder.StackDepth() > 1 {
		r.note(around)
	}
	return r.value(inner, is)
}
