package backend

import (
	"bytes"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/gate"
	"github.com/interlock/interlock/internal/gate/policy"
)

// variables fill a request's templates from one call. A value is put in once,
// and never read as a template itself.
type variables struct {
	call jsontext.Value
	kept map[string]jsontext.Value // claims, facts and amounts, by their whole names
	err  error                     // set when a value that must be there is not
}

func variablesOf(call gate.Call) (*variables, error) {
	encoded, err := json.Marshal(&call)
	values := &variables{call: encoded}
	if err == nil && call.Variables != nil {
		err = json.Unmarshal(call.Variables, &values.kept)
	}
	return values, err
}

// fill returns a template's value, unless it is an absent argument or fact.
func (v *variables) fill(template any) (value any, present bool) {
	switch template := template.(type) {
	case string:
		if name, whole := policy.WholeVariable(template); whole {
			// A fact that was not kept at all is another matter: the template is newer than the intent.
			optional := strings.HasPrefix(name, "args") || strings.HasPrefix(name, "facts") && v.kept[name] != nil
			found := v.get(name, !optional)
			if found == nil && strings.HasPrefix(name, "args") && follow(v.call, name).Kind() == 'n' {
				return nil, true // a nullable argument
			}
			return found, found != nil
		}
		return v.expand(template, func(_, text string) string { return text }), true
	case []any:
		items := []any{}
		for _, item := range template {
			if filled, present := v.fill(item); present {
				items = append(items, filled)
			}
		}
		return items, true
	case map[string]any:
		fields := map[string]any{}
		for name, field := range template {
			if filled, present := v.fill(field); present {
				fields[name] = filled
			}
		}
		return fields, true
	}
	return template, true
}

func (v *variables) path(template string) string {
	return v.expand(template, func(name, text string) string {
		if text == "" { // /refunds/ is another resource than /refunds/7
			v.err = fmt.Errorf("${%s} is empty, and the path needs it", name)
		}
		return url.PathEscape(text)
	})
}

func (v *variables) expand(template string, escape func(name, text string) string) string {
	return policy.Variable.ReplaceAllStringFunc(template, func(variable string) string {
		name, _ := policy.WholeVariable(variable)
		return escape(name, textOf(v.get(name, true)))
	})
}

func (v *variables) get(name string, required bool) jsontext.Value {
	found := valueAtPath(v.call, name)
	if found == nil {
		found = valueAtPath(v.kept[name], "")
	}
	if found == nil && required {
		v.err = fmt.Errorf("the call has no ${%s}", name)
	}
	return found
}

// valueAtPath follows a dotted path of field names and list indexes, and returns nil where it leads nowhere or to null.
func valueAtPath(value jsontext.Value, path string) jsontext.Value {
	value = follow(value, path)
	if kind := value.Kind(); kind == 0 || kind == 'n' {
		return nil
	}
	return bytes.TrimSpace(value)
}

func follow(value jsontext.Value, path string) jsontext.Value {
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' }) {
		var fields map[string]jsontext.Value
		var items []jsontext.Value
		i, err := strconv.Atoi(step)
		switch {
		case err == nil && json.Unmarshal(value, &items) == nil && i >= 0 && i < len(items):
			value = items[i]
		case json.Unmarshal(value, &fields) == nil:
			value = fields[step]
		default:
			return nil
		}
	}
	return value
}

// textOf is a string's content, or any other JSON value's spelling.
func textOf(value any) string {
	raw, isJSON := value.(jsontext.Value)
	if !isJSON {
		return fmt.Sprint(value)
	}
	text := string(raw)
	if raw.Kind() == '"' {
		_ = json.Unmarshal(raw, &text) // it was parsed before
	}
	return text
}
