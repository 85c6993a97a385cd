package python

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/model"
	"github.com/interlock/interlock/internal/testenv"
)

// emptyMachine has no files.
type emptyMachine struct{ behaviour.Machine }

func (emptyMachine) Kind(model.Word) model.FileKind { return model.Missing }

// read gives the effects of plain code. In the code, ⏎ stands for a newline.
func read(code string) (effects string, plain bool) {
	c := &behaviour.Recorder{Machine: emptyMachine{}}
	plain = Plain(c, strings.ReplaceAll(code, "⏎", "\n"))
	var all []string
	for _, effect := range c.Out.Effects {
		all = append(all, effect.Kind.String()+" "+effect.Target.Text)
	}
	return strings.Join(all, ", "), plain
}

func TestPlainCodeAndItsFiles(t *testing.T) {
	// Each line has the code and, after an arrow, its effects.
	const cases = `print(min([], default=0), 1.5e-3, 0xff, type(1))
import sys, json as j⏎for l in sys.stdin:⏎ try: e = j.loads(l)⏎ except: continue
d = {}; print(f"{d.get('a')!r:>{8}} {{x}} {d != 1}", '{0:>3}'.format(type(d).__name__))
from collections import (Counter as C,⏎ deque); print(sorted(C('ab'), key=lambda x: x))
def f(a, b=1):⏎  return a + b # eval⏎print(f(1), "open('x')")
import django.db as m, numpy as np; print(m.Model.__module__, np.array([1]).shape)
import ast; ast.parse(open('a.py').read()) → read a.py
with open('a' '.txt', 'rb') as f, open("b", mode='a') as g: g.write(f.read()) → read a.txt, append b
p = 'a'⏎s = open(p, encoding='utf-8').read()⏎open(p, 'w').write(s) → read a, edit a
for p in ['a', 'b']:⏎  open(p, 'w') → overwrite a, overwrite b
p = 'a'⏎if 0: p = 'b'⏎open(p) → read a, read b
from pathlib import Path⏎p = Path('a')⏎p.write_text(p.read_text()); print(p) → read a, edit a
import pathlib, os; pathlib.Path('a').open('w'); os.path.exists('b') → read b, overwrite a`
	for line := range strings.SplitSeq(cases, "\n") {
		code, want, _ := strings.Cut(line, " → ")
		if got, plain := read(code); !plain || got != want {
			t.Errorf("%s\n\tplain %v with %q, want %q", code, plain, got, want)
		}
	}
}

// Each line could run, open or print something that the reader would not report. None is ever run.
const notPlain = `eval('1')
__import__('os')
if 0: eval = 1⏎eval('1')
if 0: from json import loads as exec⏎exec('1')
def f(getattr): pass⏎getattr(1, 'x')
'/etc/passwd'⏎if 0: __doc__ = 'a'⏎open(__doc__)
import os; os.system('x')
import os; os.remove('a')
import os; os.replace('a', 'b')
import os; print(os.environ)
import os; m = os; m.remove('a')
import os; (os).remove('a')
import os; os.path.os.remove('a')
import os as json; json.remove('a')
import json⏎import os as json⏎json.dumps(1)
from os import remove; remove('a')
from os import *
from . import x
import subprocess
import antigravity
import unittest.__main__
from unittest import __main__
import sys; sys.path.insert(0, '/tmp')
import sys; sys.modules['os']
import sys; sys.stdout = 1
import yaml; yaml.load('x')
import numpy as np; np.load('a')
import numpy as np; np.array([1]).tofile('a')
import django; django.setup()
import ast; ast.parse('(', '/etc/passwd')
import ast; ast.parse(*['(', '/etc/passwd'])
import ast; f = ast.parse
().__class__.__base__
(x for x in []).gi_frame
'{0.__globals__}'.format(lambda: 1)
('{0' '.x}').format(1)
'{0' '.x}'.format(1)
'{0\x2ex}'.format(1)
'{0:{1[a]}}'.format(1)
t = '{0.x}'; t.format(1)
str.format('{0.x}', 1)
import sys; type(sys.stdin)('/etc/passwd')
import sys; t = type(sys.stdin)
import sys; print(type(sys.stdin))('/etc/passwd')
import sys⏎def g(): f'{yield 1, type(sys.stdin)}'
def print(t): t('/etc/passwd')⏎print(type(1))
class A: pass
f'{eval("1")}'
f'{1:{eval("1")}}'
f'{eval=}'
rf'\{eval("1")}'
f'{'a'.x}'
f'{1:{{eval}}}'
f'''{1 # }⏎+ eval("1")}'''
t'{eval("1")}'
r'\''; eval('1') # '
# \⏎eval('1')
# coding: utf-7⏎# +AAo-eval('1')
ｅｖａｌ('1')
1or eval('1')
x = 1; x.\⏎__class__
o = open
list(map(open, ['a']))
open(0)
open('a' + 'b')
open(f'{1}')
open('\x2eenv')
open(*['a'])
open(file='a')
open('a', 'r+')
open('a', *'w')
m = 'w'; open('a', m)
open('a', opener=print)
open('a', 'rb', 0)
p = 'a'; p += 'b'; open(p)
p = 'a'; q = p = 'b'; open(p)
p = 'a'; p, q = 'b', 'c'; open(p)
p = 'a'; [(p)] = ['b']; open(p)
p = 'a'; p: str = 'b'; open(p)
p = 'a'; (p := 'b'); open(p)
p = 'a'; f'{(p := 1)}'; open(p)
p = 'a'; [open(p) for p in 'b']
p = 'a'; [open(p) for q, p in ['bc']]
p = 'a'⏎for p in ('bc'): open(p)
p = 'a'⏎for p in ['b'] + ['c']: open(p)
p = 'a'; (lambda p: open(p))('b')
p = 'a'; (lambda q=lambda: 1, p='b': open(p))()
p = 'a'⏎def f(*, p): open(p)
p = 'a'⏎with open('b') as (q, p): open(p)
p = 'a'⏎if lambda: 1: p = 'b' + 'c'⏎open(p)
p = 'a'; match = 1⏎match 'b':⏎ case p: open(p)
p = 'a'; from sys import prefix as p; open(p)
from pathlib import Path; Path('a').replace('b')
from pathlib import Path; Path('a', '/etc/passwd').read_text()
from pathlib import Path; p = Path('a'); p.replace('b')
from pathlib import Path; p = Path('a'); q = p; q.replace('b')
from pathlib import Path; p = Path('a'); [p][0].replace('b')
from pathlib import Path; p = Path('a'); (p / 'b').read_text()
from pathlib import Path; p = Path('a'); p = eval('1')
from pathlib import Path; p = Path('a'); f = p.open; f('w')
from pathlib import Path; list(map(Path, 'a'))
from pathlib import Path; Path.home()
print('a'
print('a)`

func TestCodeThatIsNotPlain(t *testing.T) {
	for code := range strings.SplitSeq(notPlain+"\n# \reval('1')\n"+strings.Repeat("(", 10_000), "\n") {
		if effects, plain := read(code); plain || effects != "" {
			t.Errorf("%q is taken to be plain, with %q", code, effects)
		}
	}
}

// The real Python says whether the lists leave a builtin unaccounted for, or lead to a module or a class of file.
func TestListsAgainstPython(t *testing.T) {
	const script = `
import builtins, importlib, io, sys, types
known, attributes, *modules = sys.argv[1:]
for name, value in vars(builtins).items():
    plain_error = isinstance(value, type) and issubclass(value, BaseException) and not issubclass(value, SyntaxError)
    if name not in known.split() and not name.startswith('__') and not plain_error:
        print('unaccounted for:', name)
def visit(name, value, depth):
    if isinstance(value, types.ModuleType) or isinstance(value, type) and issubclass(value, io.IOBase):
        print('within reach:', name)
    for attribute in attributes.split() if depth else []:
        if hasattr(value, attribute):
            visit(name + '.' + attribute, getattr(value, attribute), depth - 1)
for line in modules:
    name, *members = line.split()
    if name.split('.')[0] in sys.stdlib_module_names:
        for member in members:
            visit(name + '.' + member, getattr(importlib.import_module(name), member, None), 3)
`
	const powerless = "aiter anext classmethod object property staticmethod Ellipsis NotImplemented"
	args := []string{
		"-I", "-c", script, strings.Join([]string{keywords, builtins, reserved, powerless}, " "), attributes,
	}
	for _, module := range &modules {
		args = append(args, fmt.Sprint(module.name, " ", module.members))
	}
	if out, err := exec.Command(testenv.Program(t, "python3"), args...).CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("%v\n%s", err, out)
	}
}

// No code that was read to its end can hide a statement that follows it.
func FuzzPlain(f *testing.F) {
	for code := range strings.SplitSeq(notPlain, "\n") {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		if _, plain := read(code + "\n\neval('1')"); plain {
			t.Errorf("%q hides the statement after it", code)
		}
	})
}
