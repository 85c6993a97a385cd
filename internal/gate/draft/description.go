package draft

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi/datamodel"
	"github.com/pb33f/libopenapi/index"
)

// A description is an OpenAPI file or a tool's schema, with all that its references lead to.
type description struct {
	root node
	// The keys are the references, which are rewritten in full so that those of several files can be told apart.
	targets map[string]*target
	files   *folder // nil for a tool's schema
}

const leadsNowhere = "leads to nothing"

// A target is what a $ref points to.
type target struct {
	written string     // the reference, as its author spelt it
	parsed  *yaml.Node // nil if it leads nowhere
	decoded node
}

// describe parses a description and follows its references. Without a folder, they reach no other file. Nothing is
// ever fetched.
func describe(ctx context.Context, data []byte, files *folder) (*description, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	parsed, err := datamodel.ExtractSpecInfoWithDocumentCheck(data, files == nil)
	if err != nil {
		return nil, fmt.Errorf("this is no OpenAPI description: %w", err)
	}
	config := index.CreateClosedAPIIndexConfig()
	config.SpecInfo = parsed
	config.Logger = slog.New(slog.DiscardHandler)
	config.AvoidCircularReferenceCheck = true // the translator bounds its own steps
	config.SkipMetadataCollection = true
	config.ExtractRefsSequentially = true
	rolodex := index.NewRolodex(config)
	rolodex.SetRootNode(parsed.RootNode)
	if files != nil {
		if err := files.serve(rolodex, config); err != nil {
			return nil, err
		}
	}
	// A reference that leads nowhere costs only the operations that need it, and each of those names it.
	_ = rolodex.IndexTheRolodex(ctx)

	described := &description{files: files, targets: map[string]*target{}}
	for _, file := range append(rolodex.GetIndexes(), rolodex.GetRootIndex()) {
		found := file.GetMappedReferences()
		for _, reference := range file.GetRawReferencesSequenced() {
			name := reference.FullDefinition
			if described.targets[name] == nil {
				described.targets[name] = &target{written: reference.RawRef}
			}
			if found[name] != nil {
				described.targets[name].parsed = found[name].Node
			}
			reference.KeyNode.Value = name
		}
	}
	described.root, err = decode(parsed.RootNode)
	return described, err
}

// describeSchema is describe for a schema that stands alone.
func describeSchema(ctx context.Context, schema any) (*description, error) {
	data, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	return describe(ctx, data, nil)
}

// follow returns what a $ref points to.
func (d *description) follow(reference string) (node, error) {
	to := d.targets[reference]
	if to == nil {
		to = &target{written: reference}
	}
	if to.parsed == nil {
		why := leadsNowhere
		if d.files != nil {
			why = d.files.whyUnread(reference)
		}
		return nil, fmt.Errorf("its $ref to %.200q %s", to.written, why)
	}
	if to.decoded != nil {
		return to.decoded, nil
	}
	var err error
	to.decoded, err = decode(to.parsed)
	return to.decoded, err
}

func decode(parsed *yaml.Node) (node, error) {
	keepSpelling(parsed)
	var value any
	if err := parsed.Decode(&value); err != nil {
		return nil, err
	}
	return nodeOf(asJSON(value)), nil
}

// keepSpelling has text stay as it is written: a date anywhere, and 1.10 or 007 in a string's enum.
func keepSpelling(parsed *yaml.Node) {
	if parsed.ShortTag() == "!!timestamp" {
		parsed.Tag = "!!str"
	}
	if valueOf(parsed, "type").Value == "string" {
		for _, choice := range valueOf(parsed, "enum").Content {
			if choice.Kind == yaml.ScalarNode && choice.ShortTag() != "!!null" {
				choice.Tag = "!!str"
			}
		}
	}
	for _, inner := range parsed.Content {
		keepSpelling(inner)
	}
}

// valueOf returns what a mapping has under a key, or an empty node.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// asJSON gives YAML's values the types that JSON's have. A status code as a key becomes text.
func asJSON(value any) any {
	switch value := value.(type) {
	case map[any]any:
		fields := map[string]any{}
		for key, field := range value {
			fields[fmt.Sprint(key)] = asJSON(field)
		}
		return fields
	case map[string]any:
		for key, field := range value {
			value[key] = asJSON(field)
		}
	case []any:
		for i, item := range value {
			value[i] = asJSON(item)
		}
	case int:
		return float64(value)
	}
	return value
}
