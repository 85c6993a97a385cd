package draft

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/gate/policy"
)

// The bounds that a draft gives to what its source leaves unbounded.
const (
	identifierLength = 128
	patternLength    = 256
	listLength       = 20
	openBytes        = 16 << 10
)

// A node is a JSON object of a schema or of an API's description. Whatever is missing or of another type reads as
// empty.
type node map[string]any

func nodeOf(value any) node {
	object, _ := value.(map[string]any)
	return object
}

func (n node) at(key string) node { return nodeOf(n[key]) }

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) list(key string) []any {
	list, _ := n[key].([]any)
	return list
}

func (n node) keys() []string { return slices.Sorted(maps.Keys(n)) }

// A translator turns JSON Schema into the policy's stricter fields.
type translator struct {
	*description
	steps  int   // left; a schema may refer to itself
	unread error // why a reference could not be followed
}

const mostSteps = 20_000

// resolve follows references, and merges allOf.
func (t *translator) resolve(value any) node {
	schema := nodeOf(value)
	parts := slices.Clone(schema.list("allOf"))
	t.steps--
	if t.steps < 0 {
		return nil
	}
	if reference := schema.text("$ref"); reference != "" {
		referred, err := t.follow(reference)
		t.unread = cmp.Or(t.unread, err)
		parts = append(parts, map[string]any(referred))
	}
	if len(parts) == 0 {
		return schema
	}
	merged, properties, required := node{}, map[string]any{}, []any{}
	absorb := func(part node) {
		maps.Copy(merged, part)
		maps.Copy(properties, part.at("properties"))
		required = append(required, part.list("required")...)
	}
	for _, part := range parts {
		absorb(t.resolve(part))
	}
	absorb(schema)
	delete(merged, "$ref")
	delete(merged, "allOf")
	if len(properties) > 0 {
		merged["properties"], merged["required"] = properties, required
	}
	return merged
}

// translate describes a value as deeply as stays readable. What lies deeper is open.
func (t *translator) translate(name string, schema any, readable int) (field *policy.Field) {
	const deepest = 4
	for depth := range deepest + 1 {
		t.steps = mostSteps
		deeper := t.field(name, schema, depth)
		if depth > 0 && size(deeper) > readable {
			break
		}
		field = deeper
		open := false
		walk(field, func(inner *policy.Field) { open = open || inner.Open() })
		if !open {
			break
		}
	}
	t.steps = mostSteps
	return field
}

func (t *translator) field(name string, described any, depth int) *policy.Field {
	schema := t.resolve(described)
	choices, nullable := t.choices(schema)
	var fields []*policy.Field
	for _, choice := range choices {
		field := t.single(name, choice, depth)
		field.Description = ""
		if !slices.ContainsFunc(fields, func(other *policy.Field) bool {
			return slices.Equal(lines("", other), lines("", field))
		}) {
			fields = append(fields, field)
		}
	}
	field := &policy.Field{AnyOf: fields}
	anything := slices.ContainsFunc(fields, func(choice *policy.Field) bool { return choice.Type == policy.Any })
	switch {
	case anything || len(fields) == 0:
		field = &policy.Field{Type: policy.Any, MaxBytes: openBytes}
	case len(fields) == 1:
		field = fields[0]
	}
	field.Description, field.Nullable = schema.text("description"), nullable && field.Type != policy.Any
	return field
}

// choices splits a schema into schemas of one type each.
func (t *translator) choices(schema node) (choices []node, nullable bool) {
	nullable = schema["nullable"] == true
	alternatives := slices.Concat(schema.list("anyOf"), schema.list("oneOf"))
	if schema["properties"] != nil || t.steps < 0 { // beside properties, they only say which are required together
		alternatives = nil
	}
	for _, kind := range schema.list("type") {
		typed := maps.Clone(schema)
		typed["type"], typed["anyOf"], typed["oneOf"] = kind, nil, nil
		alternatives = append(alternatives, map[string]any(typed))
	}
	switch {
	case schema.text("type") == "null":
		return nil, true
	case len(alternatives) == 0:
		return []node{schema}, nullable
	}
	for _, alternative := range alternatives {
		inner, takesNull := t.choices(t.resolve(alternative))
		choices, nullable = append(choices, inner...), nullable || takesNull
	}
	return choices, nullable
}

// allProperties takes a union of objects as one object. It requires what each of them does.
func (t *translator) allProperties(schema node) (properties node, required map[string]bool) {
	choices, _ := t.choices(schema)
	properties, required = node{}, map[string]bool{}
	for _, choice := range choices {
		for name, property := range choice.at("properties") {
			if properties[name] != nil {
				property = map[string]any{"anyOf": []any{properties[name], property}}
			}
			properties[name] = property
			required[name] = !slices.ContainsFunc(choices, func(other node) bool {
				return !slices.Contains(other.list("required"), any(name))
			})
		}
	}
	return properties, required
}

func (t *translator) single(name string, schema node, depth int) *policy.Field {
	field := &policy.Field{Type: typeOf(schema)}
	switch field.Type {
	case policy.String:
		describeText(field, name, schema)
	case policy.Integer, policy.Number:
		if field.Type == policy.Integer {
			field.Enum = enumOf(schema)
		}
		field.WrittenMin = numeral(schema["minimum"], field.Type)
		field.WrittenMax = numeral(schema["maximum"], field.Type)
	case policy.Boolean:
	case policy.Array:
		if depth < 0 {
			return &policy.Field{Type: policy.Any, MaxBytes: openBytes}
		}
		field.MinItems = count(schema["minItems"], 0)
		field.MaxItems = max(count(schema["maxItems"], listLength), field.MinItems)
		field.Items = t.field(name, schema["items"], depth-1)
	case policy.Object:
		t.describeObject(field, schema, depth)
	default:
		return &policy.Field{Type: policy.Any, MaxBytes: openBytes}
	}
	return field
}

func typeOf(schema node) policy.Type {
	_, constantText := schema["const"].(string)
	switch {
	case schema.text("type") != "":
		return policy.Type(schema.text("type"))
	case schema["properties"] != nil:
		return policy.Object
	case schema["items"] != nil:
		return policy.Array
	case constantText || slices.ContainsFunc(schema.list("enum"), isText):
		return policy.String
	}
	return policy.Any
}

func isText(value any) bool {
	_, text := value.(string)
	return text
}

func (t *translator) describeObject(field *policy.Field, schema node, depth int) {
	properties := schema.at("properties")
	closed := schema["additionalProperties"] == false
	if depth <= 0 || !closed && (len(properties) == 0 || schema["additionalProperties"] != nil) {
		field.MaxBytes = openBytes
	}
	if depth <= 0 {
		return
	}
	field.Fields = map[string]*policy.Field{}
	for _, name := range properties.keys() {
		switch {
		case t.resolve(properties[name])["readOnly"] == true:
		case plainName(name) != name:
			field.MaxBytes = openBytes
		default:
			field.Fields[name] = t.field(name, properties[name], depth-1)
			field.Fields[name].Optional = !slices.Contains(schema.list("required"), any(name))
		}
	}
}

func describeText(field *policy.Field, name string, schema node) {
	field.Enum = enumOf(schema)
	if field.Enum != nil {
		return
	}
	field.MaxLength = count(schema["maxLength"], 0)
	formats := map[string]string{
		"uuid": `[0-9a-fA-F-]{32,36}`, "date": `[0-9-]{10}`, "date-time": `[0-9:.TZ+-]{10,35}`,
		"email": `[A-Za-z0-9_.+-]+@[A-Za-z0-9.-]+`,
	}
	// In JSON Schema a pattern may match any part, and may use what RE2 lacks.
	pattern := schema.text("pattern")
	_, unsupported := regexp.Compile(pattern)
	switch {
	case unsupported == nil && strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "$"):
		field.Pattern, field.MaxLength = pattern, count(schema["maxLength"], patternLength)
	case formats[schema.text("format")] != "":
		field.Pattern, field.MaxLength = formats[schema.text("format")], identifierLength
	case name == "id" || strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "Id"):
		narrowToIdentifier(field)
	}
}

func narrowToIdentifier(field *policy.Field) {
	field.Pattern, field.MaxLength = `[A-Za-z0-9_.:@=+|-]+`, identifierLength
}

func enumOf(schema node) (choices []string) {
	for _, choice := range append(slices.Clone(schema.list("enum")), schema["const"]) {
		switch choice := choice.(type) {
		case string:
			choices = append(choices, choice)
		case float64:
			choices = append(choices, strconv.FormatFloat(choice, 'f', -1, 64))
		}
	}
	return choices
}

// numberOf also reads a number in quotes, as some generators write bounds.
func numberOf(value any) (float64, bool) {
	n, err := strconv.ParseFloat(fmt.Sprint(value), 64)
	return n, err == nil && !math.IsNaN(n)
}

func numeral(value any, kind policy.Type) policy.Numeral {
	n, ok := numberOf(value)
	tiny := n != 0 && math.Abs(n) < 1e-15
	if !ok || tiny || math.Abs(n) >= 1<<53 || kind == policy.Integer && n != math.Trunc(n) {
		return ""
	}
	return policy.Numeral(strconv.FormatFloat(n, 'f', -1, 64))
}

func count(value any, otherwise int) int {
	if n, ok := numberOf(value); ok && n >= 1 {
		return int(min(n, 1<<20))
	}
	return otherwise
}

// walk visits a field and all within it.
func walk(field *policy.Field, visit func(*policy.Field)) {
	visit(field)
	for _, inner := range slices.AppendSeq(slices.Clone(field.AnyOf), maps.Values(field.Fields)) {
		walk(inner, visit)
	}
	if field.Items != nil {
		walk(field.Items, visit)
	}
}

func size(field *policy.Field) (fields int) {
	walk(field, func(*policy.Field) { fields++ })
	return fields
}
