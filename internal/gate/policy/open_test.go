package policy

import (
	"fmt"
	"strings"
	"testing"
)

const notes = `version: 1
backends:
  notes: {webhook: {url: "https://notes.example", secret: {env: S}}}
tools:
  write:
    permission: execute
    backend: notes
    unsafe_free_text: only its author reads a note
    args:
      title: {type: string, optional: true, nullable: true}
      parent: {optional: true, any_of: [{type: integer}, {type: object, fields: {page: {type: string, enum: [a]}}}]}
      data: {type: object, max_bytes: 80, fields: {user_id: {type: string, bind: member}}}
      extra: {type: any, max_bytes: 10, optional: true}
    facts: {note: {action: note, fields: {owner: {type: string}, tag: {type: string, optional: true}}}}
    conditions: [{name: untagged, expr: '!has(facts.note.tag)'}]
`

func TestUnionsAndOpenObjects(t *testing.T) {
	tool := load(t, notes).Tools["write"]
	for rest, want := range map[string]string{
		`},"parent":1`:                         `"parent":1} [{args.data.user_id member m}] <nil>`,
		`},"parent":{"page":"a"},"title":null`: `"parent":{"page":"a"},"title":null} [`,
		`},"parent":{"page":"b"}`: `fits none of its choices: args.parent must be of type ` +
			`integer; args.parent.page is not`,
		`},"title":"` + strings.Repeat("a", 2001) + `"`: `args.title is too long`,
		`},"extra":[1,null]`:                            `"extra":[1,null]} [`,
		`},"extra":"over ten bytes"`:                    `args.extra is too large`,
		`,"z":{"b":[9007199254740991,0.5],"a":null}}`:   `{"user_id":"m","z":{"a":null,"b":[9007199254740991,0.5]}}`,
		`,"z":9007199254740993}`:                        `args.data holds a number that is out of range`,
		`,"z":` + strings.Repeat("[", 33):               `args.data is nested too deeply`,
		`,"z":{"a":1,"a":2}}`:                           `args.data has a repeated field`,
		`,"userId":"other"}`:                            `args.data has a field that the tool does not take`,
		`,"z":"` + strings.Repeat("a", 80) + `"}`:       `args.data is too large`,
	} {
		args, err := tool.ParseArgs([]byte(`{"data":{"user_id":"m"` + rest + `}`))
		if got := fmt.Sprintf("%s %v %v", args.JSON, args.Bound, err); !strings.Contains(got, want) {
			t.Errorf("%.60s: got %s, want %s", rest, got, want)
		}
	}
	refuses(t, "p:12: data takes any JSON", notes, "unsafe_free_text", "description")
	refuses(t, "p:13: extra needs a max_bytes", notes, "max_bytes: 10, ", "")
	refuses(t, "p:11: nothing within any_of can be bound", notes, "enum: [a]", "bind: member")
}

func TestANullFactIsAbsent(t *testing.T) {
	tool := load(t, notes).Tools["write"]
	note, err := tool.Facts["note"].Parse([]byte(`{"owner":"m","tag":null}`))
	if holds, _ := tool.Conditions[0].Holds(map[string]any{"facts": map[string]any{"note": note}}); !holds {
		t.Errorf("%v, %v", note, err)
	}
	if _, err := tool.Facts["note"].Parse([]byte(`{"owner":null}`)); fmt.Sprint(err) != "result.owner is missing" {
		t.Error(err)
	}
}

func TestAMistakeInAnAnchorIsReportedOnce(t *testing.T) {
	_, err := Parse("p", []byte(`version: 1
backends: {b: {webhook: {url: "https://b.example", secret: {env: S}}}}
tools:
  z: &tool {permission: read, scope: shared, backend: b, args: {id: &id {type: string, pattern: 'M-\d+'}}}
  y: {permission: read, scope: shared, backend: b, args: {member: *id, other: *id}}
  v: {permission: read, scope: shared, backend: b, args: {maybe: {<<: *id, optional: true}}}
  x: {<<: *tool, description: the same}
  w: {permission: read, scope: shared, backend: b, args: {own: {type: string, pattern: 'M-\d+'}}}
`))
	const want = "p:8: own needs a max_length beside its pattern\np:4: id needs a max_length beside its pattern"
	if fmt.Sprint(err) != want {
		t.Error(err)
	}
}

func TestMergingASoundAnchorHidesNoMistake(t *testing.T) {
	_, err := Parse("p", []byte(`version: 1
backends: {b: {webhook: {url: "https://b.example", secret: {env: S}}}}
tools:
  a: &tool {permission: read, scope: shared, backend: b}
  b: {<<: *tool, scope: member}
  c: {<<: *tool, scope: member}
  d: {<<: *tool, args: {note: &text {type: string}, memo: {<<: [{optional: true}, *text]}}}
`))
	var lines []string
	for line := range strings.Lines(fmt.Sprint(err)) {
		lines = append(lines, line[:len("p:4")])
	}
	if fmt.Sprint(lines) != "[p:5 p:6 p:7]" {
		t.Error(err)
	}
}
