package policy

import (
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/interlock/interlock/internal/gate/flow"
)

// Type is a field's JSON type.
type Type string

// The types.
const (
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	Object  Type = "object"
	Array   Type = "array"
	Exact   Type = "decimal" // a number or a string, in plain digits
	Any     Type = "any"     // any JSON, up to a size
)

// What an argument can be bound to, besides an issuer's extra claims.
const (
	BindMember  = "member"
	BindSession = "session"
)

// maxInteger is the largest that a backend written in JavaScript reads exactly.
const maxInteger = 1<<53 - 1

// A Field is the strict schema of one value.
type Field struct {
	Type Type `yaml:"type" enum:"string,integer,number,decimal,boolean,object,array,any"`
	// In place of type: the value must fit one of these.
	AnyOf []*Field `yaml:"any_of"`
	// Shown to agents.
	Description string `yaml:"description"`
	Optional    bool   `yaml:"optional"`
	// It also takes null, which is sent on.
	Nullable bool `yaml:"nullable"`
	// The value must equal this part of the caller: member, session, or an extra claim.
	Bind string `yaml:"bind"`
	// Where its value, or each value within it, must come from. Any other waits for the member.
	From []*Source `yaml:"from"`
	// How from compares. Default: exact, or number for a number.
	Match flow.Match `yaml:"match" enum:"exact,name,number,email,url,host,path,links,words"`
	// What a member is told it is. Default: its name.
	Label string `yaml:"label"`
	// For a string or an integer.
	Enum []string `yaml:"enum"`
	// RE2, matched against the whole string.
	Pattern string `yaml:"pattern"`
	// In characters.
	MaxLength int `yaml:"max_length"`
	// Why this string may hold whatever a fooled model writes.
	UnsafeFreeText string  `yaml:"unsafe_free_text"`
	WrittenMin     Numeral `yaml:"min"`
	WrittenMax     Numeral `yaml:"max"`
	// For an object.
	Fields map[string]*Field `yaml:"fields"`
	// For an array.
	Items    *Field `yaml:"items"`
	MinItems int    `yaml:"min_items"`
	MaxItems int    `yaml:"max_items"`
	// Of its JSON. It opens an object to fields that are not listed, which are free text.
	MaxBytes int `yaml:"max_bytes"`

	Min, Max    *int64 `yaml:"-"` // the outermost whole numbers in range
	least, most *big.Rat
	exact       bool   // its values are of type Decimal
	toolReason  string // its tool's reason for free text, if it needs one
	pattern     *regexp.Regexp
	guard       *Guard
}

// Open reports whether the field takes JSON that the policy does not describe.
func (f *Field) Open() bool { return f.Type == Any || f.MaxBytes > 0 }

// defaultMaxLength bounds the strings of a tool that gives one reason for all its free text.
const defaultMaxLength = 2000

// allowFreeText lets a tool's own reason cover each field that could be free text.
func (f *Field) allowFreeText(reason string) {
	if f == nil {
		return // reported when it is checked
	}
	text := strings.EqualFold(string(f.Type), string(String)) && f.Enum == nil && !f.exact
	if text {
		f.MaxLength = cmp.Or(f.MaxLength, defaultMaxLength)
	}
	if text && (f.Pattern == "" || admitsProse(f.Pattern, f.MaxLength)) || f.MaxBytes > 0 {
		f.toolReason = reason
	}
	for _, inner := range f.inner() {
		inner.allowFreeText(reason)
	}
}

// inner lists the fields directly within this one.
func (f *Field) inner() []*Field {
	inner := slices.AppendSeq(slices.Clone(f.AnyOf), maps.Values(f.Fields))
	if f.Items != nil {
		inner = append(inner, f.Items)
	}
	return inner
}

func (f *Field) holdsBinding() bool {
	return f != nil && (f.Bind != "" || slices.ContainsFunc(f.inner(), (*Field).holdsBinding))
}

// fields checks an object's fields. Those that an agent fills must be bounded.
func (l *loader) fields(fields map[string]*Field, at place, fromAgent bool) {
	each(l, fields, at, func(name string, field *Field, at place) { l.field(name, field, at, fromAgent) })
}

func (l *loader) field(name string, f *Field, at place, fromAgent bool) {
	kind := "the type " + strings.ToLower(string(f.Type))
	if f.AnyOf != nil {
		kind = "any_of"
		l.union(name, f, at, fromAgent)
	} else if !oneOf(l, &f.Type, at, "type", string(String), string(Integer), string(Number), string(Exact),
		string(Boolean), string(Object), string(Array), string(Any)) {
		return
	}
	f.exact = f.exact || f.Type == Exact
	only := func(set bool, keys string, types ...Type) {
		l.require(!set || slices.Contains(types, f.Type), at, "%s has %s, which takes no %s", name, kind, keys)
	}
	only(f.Pattern != "" || f.MaxLength != 0, "pattern or max_length", String)
	only(f.UnsafeFreeText != "", "unsafe_free_text", String, Object, Any)
	only(f.MaxBytes != 0, "max_bytes", Object, Any)
	only(f.Enum != nil || f.Bind != "", "enum or bind", String, Integer)
	only(!f.exact && f.WrittenMin+f.WrittenMax != "", "min or max", Integer, Number)
	l.require(!f.Nullable || !f.holdsBinding(), at.At("nullable"), "what is bound cannot be null")
	only(f.Fields != nil, "fields", Object)
	only(f.Items != nil || f.MinItems != 0 || f.MaxItems != 0, "items, min_items or max_items", Array)
	l.numberRange(f, at)
	if fromAgent && (f.Open() || f.Type == Object && f.UnsafeFreeText != "") {
		l.require(f.MaxBytes > 0, at, "%s needs a max_bytes", name)
		l.require(f.guard != nil || f.toolReason != "" || isSentence(f.UnsafeFreeText), at,
			"%s takes any JSON, which can carry an injection onwards: give the reason, as a sentence, in "+
				"`unsafe_free_text`",
			name)
	}
	l.require(fromAgent || f.From == nil && f.Match == "", at, "only an argument takes from or match")
	l.require(f.Enum == nil || len(f.Enum) > 0, at.At("enum"), "enum is empty")
	if f.Bind != "" {
		known := append([]string{BindMember, BindSession}, l.policy.ExtraClaims()...)
		l.require(fromAgent, at.At("bind"),
			"only an argument can be bound; compare a fact with the caller in a condition")
		l.require(slices.Contains(known, f.Bind), at.At("bind"),
			"bind takes one of %s, not %q; an issuer's `claims` maps a token onto these", strings.Join(known, ", "),
			f.Bind)
	}
	switch f.Type {
	case String:
		l.text(name, f, at, fromAgent)
	case Integer:
		for i, choice := range f.Enum {
			n, err := strconv.ParseInt(choice, 10, 64)
			l.require(err == nil && strconv.FormatInt(n, 10) == choice, at.At("enum", i), "%q is not a plain integer",
				choice)
		}
	case Object:
		l.fields(f.Fields, at.At("fields"), fromAgent)
	case Array:
		l.require(!fromAgent || f.MaxItems > 0 && f.MinItems <= f.MaxItems, at,
			"%s needs a max_items, no lower than min_items", name)
		if l.require(f.Items != nil, at, "%s needs items", name) {
			l.field(name, f.Items, at.At("items"), fromAgent)
		}
	}
}

func (l *loader) union(name string, f *Field, at place, fromAgent bool) {
	l.require(f.Type == "" && len(f.AnyOf) > 1, at, "%s takes either a type, or any_of with two or more choices", name)
	for i, choice := range f.AnyOf {
		here := at.At("any_of", i)
		if l.require(choice != nil, here, "a choice is empty") {
			l.require(!choice.holdsBinding(), here,
				"nothing within any_of can be bound, since another choice would avoid it")
			l.field(name, choice, here, fromAgent)
		}
	}
}

func (l *loader) numberRange(f *Field, at place) {
	read := func(key string, written Numeral, whole func(*big.Rat) int64) (*big.Rat, *int64) {
		if written == "" {
			return nil, nil
		}
		value, ok := written.value()
		if n, err := strconv.ParseInt(string(written), 10, 64); err == nil && !ok { // beyond any value's range
			value, ok = big.NewRat(n, 1), strconv.FormatInt(n, 10) == string(written)
		}
		if !l.require(ok, at.At(key), "%s must be a number in plain digits, not %q", key, written) {
			return nil, nil
		}
		l.require(f.Type != Integer || value.IsInt(), at.At(key), "the %s of an integer must be a whole number", key)
		return value, new(whole(value))
	}
	f.least, f.Min = read("min", f.WrittenMin, ceiling)
	f.most, f.Max = read("max", f.WrittenMax, floor)
	l.require(f.least == nil || f.most == nil || f.least.Cmp(f.most) <= 0, at.At("min"), "min is above max")
}

func (l *loader) text(name string, f *Field, at place, fromAgent bool) {
	if f.Pattern != "" {
		// Compiled alone first, so that "a)|(b" cannot escape the anchors.
		_, err := regexp.Compile(f.Pattern)
		if err == nil {
			f.pattern, err = regexp.Compile(anchored(f.Pattern))
		}
		if !l.require(err == nil, at.At("pattern"), "%v", err) {
			return
		}
	}
	const way = "use an enum or a narrow pattern, say where it must come `from`, or give the reason in " +
		"`unsafe_free_text`"
	switch {
	case !fromAgent, f.Enum != nil, f.exact, f.guard != nil, f.toolReason != "":
	case f.UnsafeFreeText != "":
		l.require(isSentence(f.UnsafeFreeText), at.At("unsafe_free_text"),
			"unsafe_free_text takes the reason, as a sentence")
		l.require(f.MaxLength > 0, at, "%s needs a max_length", name)
	case f.Pattern == "":
		l.require(false, at, "%s is free text, which can carry an injection onwards: %s", name, way)
	case l.require(f.MaxLength > 0, at, "%s needs a max_length beside its pattern", name):
		l.require(!admitsProse(f.Pattern, f.MaxLength), at.At("pattern"), "the pattern of %s admits free text: %s",
			name, way)
	}
}

const decimalPattern = `^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`

func anchored(pattern string) string { return "^(?:" + pattern + ")$" }

// alwaysBound reports whether no valid value can leave out every bound field.
func (f *Field) alwaysBound() bool {
	switch {
	case f.Optional:
		return false
	case f.Type == Array:
		return f.MinItems > 0 && f.Items.alwaysBound()
	case f.Type == Object:
		return slices.ContainsFunc(slices.Collect(maps.Values(f.Fields)), (*Field).alwaysBound)
	}
	return f.Bind != ""
}

// JSONSchema describes the field to an agent.
func (f *Field) JSONSchema() *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: string(f.Type), Description: f.Description}
	for _, choice := range f.Enum {
		if n, err := strconv.ParseInt(choice, 10, 64); err == nil && f.Type == Integer {
			schema.Enum = append(schema.Enum, n)
		} else {
			schema.Enum = append(schema.Enum, choice)
		}
	}
	if f.Pattern != "" {
		schema.Pattern = anchored(f.Pattern)
	}
	if f.MaxLength > 0 {
		schema.MaxLength = &f.MaxLength
	}
	if f.least != nil && f.Type != String {
		least, _ := f.least.Float64()
		schema.Minimum = &least
	}
	if f.most != nil && f.Type != String {
		most, _ := f.most.Float64()
		schema.Maximum = &most
	}
	for _, choice := range f.AnyOf {
		schema.AnyOf = append(schema.AnyOf, choice.JSONSchema())
	}
	switch f.Type {
	case Any:
		schema.Type, schema.Types = "", []string{"string", "number", "boolean", "object", "array", "null"}
	case Exact:
		schema.Type, schema.Types, schema.Pattern = "", []string{"number", "string"}, decimalPattern
	case String:
		if f.exact {
			schema.Pattern = cmp.Or(schema.Pattern, decimalPattern)
		}
	case Array:
		schema.Items, schema.MinItems, schema.MaxItems = f.Items.JSONSchema(), &f.MinItems, &f.MaxItems
	case Object:
		schema.Properties = map[string]*jsonschema.Schema{}
		if !f.Open() {
			schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		}
		for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
			schema.Properties[name] = f.Fields[name].JSONSchema()
			if !f.Fields[name].Optional {
				schema.Required = append(schema.Required, name)
			}
		}
	}
	if f.Nullable {
		schema.Description = ""
		return &jsonschema.Schema{Description: f.Description, AnyOf: []*jsonschema.Schema{schema, {Type: "null"}}}
	}
	return schema
}
