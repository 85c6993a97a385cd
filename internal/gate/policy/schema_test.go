package policy

import (
	"encoding/json"
	"flag"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "rewrite the published schema")

// fieldComments reads the comment above each field of the package's structs, by TYPE.FIELD.
func fieldComments(t *testing.T) map[string]string {
	comments := map[string]string{}
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		file, err := goparser.ParseFile(token.NewFileSet(), name, nil, goparser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, isType := node.(*ast.TypeSpec)
			if !isType {
				continue
			}
			if declared, isStruct := spec.Type.(*ast.StructType); isStruct {
				for _, field := range declared.Fields.List {
					for _, name := range field.Names {
						comments[spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
					}
				}
			}
		}
	}
	return comments
}

// declarer is the struct that declares a field of t, which may be embedded in it.
func declarer(t reflect.Type, field reflect.StructField) reflect.Type {
	if len(field.Index) == 1 {
		return t
	}
	return t.FieldByIndex(field.Index[:len(field.Index)-1]).Type
}

// describe derives the published schema from the loader's own types, and its descriptions from their comments.
func describe(t reflect.Type, comments map[string]string, defs map[string]*jsonschema.Schema) *jsonschema.Schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Type: "string", Pattern: `^([0-9.]+(ms|s|m|h|d))+$`}
	case t == reflect.TypeFor[Numeral]():
		return &jsonschema.Schema{Type: "number"}
	case kind == reflect.Pointer:
		return describe(t.Elem(), comments, defs)
	case kind == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: describe(t.Elem(), comments, defs)}
	case kind == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: describe(t.Elem(), comments, defs)}
	case kind != reflect.Struct:
		return &jsonschema.Schema{
			Type: map[reflect.Kind]string{
				reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
			}[kind],
		}
	}
	if defs[t.Name()] == nil {
		object := &jsonschema.Schema{
			Type:                 "object",
			Properties:           map[string]*jsonschema.Schema{},
			AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
		}
		defs[t.Name()] = object
		for _, field := range reflect.VisibleFields(t) {
			name := field.Tag.Get("yaml")
			if name == "" || name == "-" || field.Anonymous {
				continue
			}
			property := describe(field.Type, comments, defs)
			property.Description = comments[declarer(t, field).Name()+"."+field.Name]
			object.Properties[name] = property
			for _, choice := range strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
				property.Enum = append(property.Enum, choice)
			}
			if _, required := field.Tag.Lookup("required"); required {
				object.Required = append(object.Required, name)
			}
			if name == "enum" {
				property.Items = &jsonschema.Schema{Types: []string{"string", "integer"}}
			}
		}
	}
	return &jsonschema.Schema{Ref: "#/$defs/" + t.Name()}
}

func TestPublishedSchema(t *testing.T) {
	const path = "../../../docs/gate/policy.schema.json"
	defs := map[string]*jsonschema.Schema{}
	schema := describe(reflect.TypeFor[Policy](), fieldComments(t), defs)
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	schema.Title, schema.Defs = "Interlock gate policy", defs
	want, _ := json.MarshalIndent(schema, "", " ")
	if *update {
		_ = os.WriteFile(path, want, 0o644)
	}
	if got, _ := os.ReadFile(path); string(got) != string(want) {
		t.Error("the published schema is stale: go test ./internal/gate/policy -update")
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	example, _ := os.ReadFile("../../../examples/loyalty/policy.yaml")
	for text, valid := range map[string]bool{string(example): true, base: true, base + "budget: {}": false} {
		var document any
		_ = yaml.Unmarshal([]byte(text), &document)
		if err := resolved.Validate(document); (err == nil) != valid {
			t.Errorf("%.30q: %v", text, err)
		}
	}
}
