package python

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/testenv"
)

// Python's own parser must find no bait in code that is taken to be plain: no eval, no frame, and no binding of a
// file's name but to a string. The code is parsed, and never run.
func TestAgainstPythonsParser(t *testing.T) {
	const script = `
import ast, json, sys, warnings
warnings.simplefilter('ignore')
valid = 0
for code in json.load(sys.stdin):
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError:
        continue
    valid += 1
    plain = [n.targets[0] for n in nodes if isinstance(n, ast.Assign) and isinstance(n.value, ast.Constant)]
    plain += [n.target for n in nodes if isinstance(getattr(n, 'iter', 0), (ast.List, ast.Tuple))]
    plain += [n.target for n in nodes if isinstance(n, ast.AnnAssign) and not n.value]
    for n in nodes:
        stored = isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store) and n not in plain
        if (getattr(n, 'id', '') == 'eval' or getattr(n, 'attr', '') == 'gi_frame' or
                stored and n.id == 'p' or isinstance(n, ast.arg) and n.arg == 'p'):
            print('bait in', repr(code))
if valid < 200:
    print('only', valid, 'were valid')
`
	parts := strings.Split(`eval|.gi_frame|p|p|x|1|'|'|"|'''|f'|f"|rf'|b'|\|\\|#|{|}|{{|}}|(|)|[|]|:|=|:=|!|,|;|*|.|`+
		"\n| | |lambda | for | in | as |with |if |def f|+|'a'|'b'", "|")
	frames := []string{"%", "f'{%}'", "f'{x:%}'", "print(%)", "[%]", "% = 1", "for %: pass", "with %: pass", "'%'"}
	random := rand.New(rand.NewPCG(1, 2))
	var plain []string
	for range 50_000 {
		var middle strings.Builder
		for range 1 + random.IntN(7) {
			middle.WriteString(parts[random.IntN(len(parts))])
		}
		code := "x = 1; p = 'a'; open(p)\n" +
			strings.Replace(frames[random.IntN(len(frames))], "%", middle.String(), 1)
		if _, ok := read(code); ok {
			plain = append(plain, code)
		}
	}
	input, err := json.Marshal(plain)
	if err != nil {
		t.Fatal(err)
	}
	python := exec.Command(testenv.Program(t, "python3"), "-I", "-c", script)
	python.Stdin = bytes.NewReader(input)
	if out, err := python.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("%v\n%s", err, out)
	}
}
