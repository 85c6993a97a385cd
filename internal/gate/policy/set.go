package policy

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// A setting is an argument that the gate fills in.
type setting struct {
	value *Expression
	field *Field // its type, for templates
}

func (l *loader) settingsOf(tool *Tool, at place) {
	tool.settings = map[string]setting{}
	for _, name := range slices.Sorted(maps.Keys(tool.Set)) {
		here := at.At(name)
		l.require(l.name.MatchString(name), here, "the name %q must be 1 to 128 letters, digits, _ . or -", name)
		l.require(tool.Args[name] == nil, here, "%s is set by the gate, so take it out of args", name)
		value := l.compile(tool, tool.Set[name], `; constant text has quotes of its own, as in "'EUR'"`, here)
		if value == nil {
			continue
		}
		field := &Field{Type: Any}
		switch kind := value.result.Kind(); {
		case kind == types.StringKind:
			field.Type = String
		case kind == types.BoolKind:
			field.Type = Boolean
		case kind == types.IntKind, kind == types.DoubleKind, value.result.IsExactType(decimalType):
			field.Type = Number
		}
		l.require(tool.Permission == Read || !field.LooksLikeMoney(name, nil), here,
			"%s looks like money, which no cap or budget would count here: make it an argument, and compare it with "+
				"the fact in a condition", name)
		tool.settings[name] = setting{value, field}
	}
}

var partOfCaller = regexp.MustCompile(`^\s*caller\.(member|session|claims\.\w+)\s*$`)

// setsCaller reports whether the gate puts part of the token in an argument, which binds the call.
func (t *Tool) setsCaller() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.Set)), partOfCaller.MatchString)
}

// Complete returns the arguments as the backend gets them, with those that the gate sets.
func (t *Tool) Complete(args Args, variables map[string]any) ([]byte, error) {
	values := maps.Clone(args.Values)
	for _, name := range slices.Sorted(maps.Keys(t.settings)) {
		value, err := t.settings[name].in(variables)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be set: %w", name, err)
		}
		values[name] = value
	}
	return appendJSON(nil, values), nil
}

func (s setting) in(variables map[string]any) (any, error) {
	value, err := s.value.eval(variables)
	if err != nil {
		return nil, err
	}
	return native(value)
}

// SetRule is the path of the tool's set.
func (t *Tool) SetRule() string { return "tools." + t.Name + ".set" }

func (t *Tool) setsFromFacts() bool {
	for _, s := range t.settings {
		if s.value.Reads("facts") {
			return true
		}
	}
	return false
}

// SetOtherwise has the text of each argument that the gate would set differently, or not at all, with other variables.
func (t *Tool) SetOtherwise(variables, others map[string]any) map[string]string {
	differing := map[string]string{}
	for name, s := range t.settings {
		value, _ := s.in(variables) // see [Tool.Complete]
		other, err := s.in(others)
		encoded := appendJSON(nil, value)
		if err == nil && bytes.Equal(encoded, appendJSON(nil, other)) {
			continue
		}
		text, isText := value.(string)
		if !isText {
			text = string(encoded)
		}
		differing[name] = text
	}
	return differing
}

// native turns CEL's value into one of those in [Args].
func native(value ref.Val) (any, error) {
	switch value := value.(type) {
	case types.String, types.Int, types.Double, types.Bool, Decimal:
		return value.Value(), nil
	case traits.Lister:
		items := []any{}
		for each := value.Iterator(); each.HasNext() == types.True; {
			item, err := native(each.Next())
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	case traits.Mapper:
		fields := map[string]any{}
		for each := value.Iterator(); each.HasNext() == types.True; {
			name := each.Next()
			field, err := native(value.Get(name))
			if err != nil {
				return nil, err
			}
			fields[fmt.Sprint(name.Value())] = field
		}
		return fields, nil
	}
	return nil, fmt.Errorf("it is of type %s", value.Type().TypeName())
}
