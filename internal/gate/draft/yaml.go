package draft

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/interlock/interlock/internal/gate/policy"
)

// lines writes a field under a key, or as an item of a list if the key is empty.
func lines(key string, field *policy.Field) []string {
	var inner []string
	if len(field.Fields) > 0 {
		inner = section("fields", fieldLines(field.Fields))
	}
	if field.Items != nil {
		inner = lines("items", field.Items)
	}
	if field.AnyOf != nil {
		var choices []string
		for _, choice := range field.AnyOf {
			choices = append(choices, lines("", choice)...)
		}
		inner = section("any_of", choices)
	}
	all := settings(field)
	switch {
	case inner == nil && key == "":
		return []string{"- {" + strings.Join(all, ", ") + "}"}
	case inner == nil:
		return []string{key + ": {" + strings.Join(all, ", ") + "}"}
	case key == "":
		item := prefixed("  ", append(all, inner...))
		item[0] = "-" + item[0][1:]
		return item
	}
	return section(key, append(all, inner...))
}

func fieldLines(fields map[string]*policy.Field) (written []string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		written = append(written, lines(scalar(name), fields[name])...)
	}
	return written
}

func settings(field *policy.Field) (written []string) {
	set := func(key string, present bool, value any) {
		if present {
			written = append(written, fmt.Sprint(key, ": ", value))
		}
	}
	set("type", field.Type != "", field.Type)
	set("enum", field.Enum != nil, list(field.Enum))
	set("pattern", field.Pattern != "", scalar(field.Pattern))
	set("max_length", field.MaxLength > 0, field.MaxLength)
	set("min", field.WrittenMin != "", field.WrittenMin)
	set("max", field.WrittenMax != "", field.WrittenMax)
	set("min_items", field.MinItems > 0, field.MinItems)
	set("max_items", field.MaxItems > 0, field.MaxItems)
	set("max_bytes", field.MaxBytes > 0, field.MaxBytes)
	set("optional", field.Optional, true)
	set("nullable", field.Nullable, true)
	set("description", field.Description != "", scalar(field.Description))
	return written
}

func section(key string, content []string) []string {
	return append([]string{key + ":"}, prefixed("  ", content)...)
}

func prefixed(prefix string, content []string) []string {
	written := make([]string, len(content))
	for i, line := range content {
		if line != "" {
			written[i] = prefix + line
		}
	}
	return written
}

func isNameChar(char rune) bool {
	return char == '_' || char == '-' || char >= '0' && char <= '9' || char|0x20 >= 'a' && char|0x20 <= 'z'
}

// plainName makes a name that a policy and its templates can spell.
func plainName(name string) string {
	const longest = 100
	plain := strings.Join(strings.FieldsFunc(name, func(char rune) bool { return !isNameChar(char) }), "_")
	if plain == "" || plain[0] == '-' {
		plain = "_" + plain
	}
	return plain[:min(len(plain), longest)]
}

// unused returns the name, with a number after it if it is taken.
func unused(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	return free
}

// scalar writes a source's text as one visible line, so that it can neither leave its comment nor hide from a reader.
func scalar(text string) string {
	word := text == plainName(text) && (text[0] < '0' || text[0] > '9')
	if word && !slices.Contains([]string{"null", "true", "false"}, strings.ToLower(text)) {
		return text
	}
	var quoted strings.Builder
	for _, c := range strconv.Quote(text) {
		if unicode.In(c, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			fmt.Fprintf(&quoted, `\U%08x`, c)
		} else {
			quoted.WriteRune(c)
		}
	}
	return quoted.String()
}

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = scalar(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// brief is the start of a description that was written for a reference manual.
func brief(description string) string {
	const longest = 200
	first, _, _ := strings.Cut(strings.TrimSpace(description), "\n")
	if sentence, _, cut := strings.Cut(first, ". "); cut && len(first) > longest {
		first = sentence + "."
	}
	return strings.ToValidUTF8(first[:min(len(first), longest)], "")
}
