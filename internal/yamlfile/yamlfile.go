// Package yamlfile is the one strict loader for the YAML that users write:
// guard config, pipelines and gate policy. Every error names the file, the
// line and the cause.
package yamlfile

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 4 << 20

// Error is a fault at one place in a file. Line is 0 for the file as a whole.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Place is a value's position, kept so that later checks can name its line.
type Place struct {
	file string
	line int
	node *yaml.Node

	nearest *yaml.Node // the value here, or the one that encloses a missing value
	aliased bool
}

// At descends by map keys (string) and list indexes (int). Where a step is
// missing it stays at the nearest enclosing value.
func (p Place) At(steps ...any) Place {
	for _, step := range steps {
		if p.node == nil {
			break
		}
		p = p.child(step)
	}
	return p
}

func (p Place) child(step any) Place {
	node := dealias(p.node)
	switch step := step.(type) {
	case int:
		if node.Kind == yaml.SequenceNode && step >= 0 && step < len(node.Content) {
			return p.moved(node.Content[step].Line, node.Content[step])
		}
	case string:
		if node.Kind != yaml.MappingNode {
			break
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if key, value := pair[0], pair[1]; key.Value == step {
				return p.moved(key.Line, value)
			}
		}
		for _, source := range mergedInto(node) {
			if found := p.moved(p.line, source).child(step); !found.Empty() {
				return found
			}
		}
	}
	p.node = nil
	return p
}

func (p Place) moved(line int, node *yaml.Node) Place {
	return Place{p.file, line, node, dealias(node), p.aliased || node.Kind == yaml.AliasNode}
}

// mergedInto lists what a mapping takes in with "<<".
func mergedInto(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.ShortTag() != "!!merge" {
			continue
		}
		if value.Kind == yaml.SequenceNode {
			return value.Content
		}
		return []*yaml.Node{value}
	}
	return nil
}

// Aliased reports whether the value is written elsewhere, and reached here through an alias or a merge.
func (p Place) Aliased() bool { return p.aliased }

// Source is equal for all the places that share one anchor's value.
func (p Place) Source() Place { return Place{file: p.file, nearest: p.nearest} }

// Merged lists the sources of all that the value takes in with "<<", however indirectly.
func (p Place) Merged() (sources []Place) {
	for _, node := range mergedInto(p.nearest) {
		source := p.moved(p.line, node).Source()
		sources = append(append(sources, source), source.Merged()...)
	}
	return sources
}

// File is the name that the file was loaded under.
func (p Place) File() string { return p.file }

// Empty reports whether there is no value here, as in a file of nothing but comments.
func (p Place) Empty() bool { return p.node == nil }

// Line counts from 1, and is 0 for the file as a whole.
func (p Place) Line() int { return p.line }

// Errorf returns an [*Error] at this place.
func (p Place) Errorf(format string, args ...any) error {
	return &Error{p.file, p.line, fmt.Sprintf(format, args...)}
}

// Read returns a file's bytes. It refuses anything but a regular file of at
// most [MaxBytes], so a FIFO cannot hang the caller.
func Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, &Error{File: path, Cause: "not a regular file"}
	case info.Size() > MaxBytes:
		return nil, tooLarge(path)
	}
	return os.ReadFile(path)
}

func tooLarge(name string) error {
	return &Error{File: name, Cause: fmt.Sprintf("larger than %d MiB", MaxBytes>>20)}
}

// Load is [Read] followed by [Parse].
func Load(path string, into any) (Place, error) {
	data, err := Read(path)
	if err != nil {
		return Place{}, err
	}
	return Parse(path, data, into)
}

// Parse decodes one YAML document into the struct that into points to. Field
// names match in any letter case. Unknown or repeated keys, empty scalars,
// and numbers that would be rounded or read as octal are errors. An empty
// document leaves into unchanged.
func Parse(name string, data []byte, into any) (Place, error) {
	if len(data) > MaxBytes {
		return Place{}, tooLarge(name)
	}
	root, err := onlyDocument(name, data)
	if err != nil || root == nil {
		return Place{file: name}, err
	}
	shape := shapeChecker{file: name}
	if err := shape.checkAll(root, reflect.TypeOf(into), "the file"); err != nil {
		return Place{}, err
	}
	if err := root.Decode(into); err != nil {
		return Place{}, libraryError(name, 0, err)
	}
	return Place{file: name, node: root}, nil
}

func onlyDocument(name string, data []byte) (*yaml.Node, error) {
	switch roots, err := Documents(name, data); {
	case err != nil || len(roots) == 0:
		return nil, err
	case len(roots) > 1:
		return nil, &Error{name, roots[1].Line, "a second YAML document starts here; the file must hold only one"}
	default:
		return roots[0], nil
	}
}

// libraryError moves the line out of the library's "yaml: line 3: cause".
func libraryError(name string, line int, err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	cause = strings.TrimSpace(strings.TrimPrefix(cause, "unmarshal errors:"))
	if rest, ok := strings.CutPrefix(cause, "line "); ok {
		number, tail, _ := strings.Cut(rest, ": ")
		if n, err := strconv.Atoi(number); err == nil {
			line, cause = n, tail
		}
	}
	if strings.Contains(cause, "cannot start any token") {
		cause += " (indent with spaces, not tabs, and quote a value that starts with @, ` or %)"
	}
	return &Error{name, line, cause}
}

func dealias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
