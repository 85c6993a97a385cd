// Package inline searches Python, JavaScript, Ruby, Perl and PHP for plain dangers, and knows a few one-liners that
// can hold none.
package inline

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/guard/behaviour"
	"github.com/interlock/interlock/internal/guard/lang/scan"
	"github.com/interlock/interlock/internal/guard/lang/sql"
	"github.com/interlock/interlock/internal/guard/model"
)

// Value is what an expression comes to, as far as plain strings and paths go.
type Value struct {
	model.Word         // one Hole when it is not known
	name       string  // the last name in it, such as the module or function
	items      []Value // of a list
	keyword    string  // the name that an argument is passed by
	// environment is true for all the variables at once, as in os.environ.
	environment bool
}

func unknownValue() Value { return Value{Word: model.UnknownWord(0)} }

// TextValue is the value of a plain string.
func TextValue(text string) Value { return Value{Word: model.Word{Text: text}} }

// The limits on following inline code. Past them, values are unknown.
const (
	maxCodeDepth = 40
	maxCodeValue = 4096
)

// Scanner follows strings through inline code to the calls that delete, write, read or run them.
// It takes no account of branches, and passes over all that it does not recognise.
type Scanner struct {
	Found     *behaviour.Recorder
	Lang      Language
	Via       string
	tokens    []Token
	Variables map[string]Value
	aliases   map[string]string // what import … as stands for
	read      []string          // the paths that the code has read
	depth     int
	sql       *sql.Session // nil when the statements in the code are not judged
}

// InCommand is the source of code that stands in the command itself, and in no file.
const InCommand = "inline code"

// Search adds the effects that code plainly has.
func Search(c *behaviour.Recorder, code string, lang Language, via string) {
	if lang == OtherLanguage {
		return
	}
	dir := c.Dir
	s := Scanner{Found: c, Lang: lang, Via: via, Variables: map[string]Value{}, aliases: map[string]string{}}
	// A script in a file is most likely a test, and a database in memory holds nothing to lose.
	if via == InCommand && !strings.Contains(code, ":memory:") {
		s.sql = &sql.Session{Recorder: c}
	}
	s.Evaluate(code)
	c.Dir = dir
}

// Evaluate follows code, and gives the value of its last expression.
func (s *Scanner) Evaluate(code string) Value {
	outer, value := s.tokens, unknownValue()
	if !s.Found.Spend(256 + 32*len(code)) {
		return value
	}
	for s.tokens = Lex(code, s.Lang); len(s.tokens) > 0; {
		value = s.expression()
	}
	s.tokens = outer
	return value
}

func (s *Scanner) peek(ahead int) Token {
	if ahead >= len(s.tokens) {
		return Token{}
	}
	return s.tokens[ahead]
}

func (s *Scanner) take() Token {
	token := s.peek(0)
	s.tokens = s.tokens[min(1, len(s.tokens)):]
	return token
}

// expression takes at least one token.
func (s *Scanner) expression() Value {
	s.depth++
	if s.depth > maxCodeDepth {
		s.depth--
		s.take()
		return unknownValue()
	}
	defer func() { s.depth-- }()
	if name := s.peek(0); name.Kind == Name && s.peek(1).Is("=") && !s.peek(2).Is("=~>") {
		s.tokens = s.tokens[2:]
		value := s.expression()
		s.Variables[name.Text], value.keyword = value, name.Text
		return value
	}
	s.bind(0)
	value := s.operand()
	for s.peek(0).Is("+/%.") {
		operator, right := s.take().Text, s.operand()
		if len(value.Text)+len(right.Text) > maxCodeValue {
			value.Text, right.Text = model.Hole, model.Hole
		}
		value.Origin |= right.Origin
		switch operator {
		case "/":
			value.Text = behaviour.Under(value.Text, right.Text)
		case "%":
			value.Text = model.Hole
		default:
			value.Text += right.Text
		}
		value.items = nil
	}
	return value
}

// bind gives a name its meaning, if the tokens from ahead on import it under another name, or loop it over a glob or a
// list of strings.
func (s *Scanner) bind(ahead int) {
	word := func(at int) string {
		if token := s.peek(ahead + at); token.Kind == Name {
			return token.Text
		}
		return ""
	}
	switch {
	case word(0) == "import" && word(2) == "as":
		s.aliases[word(3)] = word(1)
	case word(0) == "for" && word(2) == "in":
		value, at := unknownValue(), 3
		for word(at) == "glob" || s.peek(ahead+at).Is(".") {
			at++
		}
		for next := ahead + at + 1; s.peek(ahead+at).Is("([") && s.peek(next).Kind == String &&
			s.peek(next+1).Is(",)]"); next += 2 {
			item := TextValue(s.peek(next).Text)
			if dir, name := path.Split(item.Text); at > 3 && !strings.Contains(dir, "*") {
				item.Word = behaviour.FoundBelow(model.Literal(path.Clean(dir)), model.Selection{
					Names: []string{name}, MaxDepth: 1, SkipsHidden: true,
				})
			}
			value.items = append(value.items, item)
		}
		s.Variables[word(1)] = value
	}
}

// operand is a value with its members, calls and subscripts.
func (s *Scanner) operand() Value {
	if s.peek(0).Is(")]};\n") {
		s.take()
		return unknownValue()
	}
	value, owner := s.primary(), unknownValue()
	for {
		switch next := s.peek(0); {
		case next.Is(".") && s.peek(1).Kind == Name && s.peek(1).Text[0] != '$':
			s.take()
			owner, value = value, s.member(value, s.take().Text)
			owner.name = cmp.Or(owner.name, "an object")
		case next.Is("("):
			s.take()
			value = s.called(owner, value.name, s.list(")"))
		case next.Is("["), next.Is("{") && value.name == "$ENV":
			value = s.subscript(value, s.list(scan.Closer(s.take().Text)))
		case (s.Lang == Ruby || s.Lang == Perl) && value.name != "" &&
			callKindOf(owner.name, value.name) != otherCall && next.Kind >= Name:
			value = s.called(owner, value.name, s.list(";\n})")) // a call without parentheses
		default:
			return value
		}
	}
}

func (s *Scanner) primary() Value {
	token := s.take()
	switch {
	case token.Kind == String:
		return TextValue(token.Text)
	case token.Kind == Template:
		return s.spliced(token.Text)
	case token.Kind == codeCommand:
		s.perform(runCall, "", []Value{s.spliced(token.Text)})
	case token.Kind == Name:
		value, set := s.Variables[token.Text]
		if !set {
			value = unknownValue()
		}
		value.keyword = ""
		if !model.In(codeModules, value.name) {
			value.name = cmp.Or(s.aliases[token.Text], token.Text)
		}
		return value
	case token.Is("!"):
		s.expression()
	case token.Is("([{"):
		// A comprehension uses its variable before it names it.
		if at := slices.Index(s.tokens[:min(24, len(s.tokens))], Token{Name, "for"}); at >= 0 && token.Is("[") {
			s.bind(at)
		}
		items := s.list(scan.Closer(token.Text))
		if token.Is("(") && len(items) == 1 {
			return items[0]
		}
		return Value{Word: model.UnknownWord(0), items: items}
	}
	return unknownValue()
}

// list takes expressions up to one of the closing symbols. Of several between two commas, the last one counts.
func (s *Scanner) list(closers string) (items []Value) {
	fresh := true
	for len(s.tokens) > 0 && !s.peek(0).Is(closers) {
		switch {
		case s.peek(0).Is(",\n"):
			fresh = s.take().Is(",") || fresh
		case fresh:
			items, fresh = append(items, s.expression()), false
		case s.peek(0).Kind == Name && model.In("or if unless for and", s.peek(0).Text):
			s.take()
			fresh = true
		default:
			items[len(items)-1] = s.expression()
		}
	}
	if len(closers) == 1 {
		s.take()
	}
	return items
}

func (s *Scanner) member(owner Value, name string) Value {
	value := Value{Word: model.UnknownWord(owner.Origin & model.FromNetwork), name: name}
	switch {
	case owner.name == "os" && name == "environ", owner.name == "process" && name == "env":
		value.environment = true
	case owner.name == "env":
		value.Word = s.Found.Machine.Variable(name)
	case owner.name == "Dir" && name == "home":
		value.Word = s.Found.Machine.Variable("HOME")
	case model.In("stdin STDIN", name) && s.Found.Stdin != nil:
		value.Origin |= s.Found.Stdin.Origin
	}
	return value
}

func (s *Scanner) subscript(owner Value, keys []Value) Value {
	if len(keys) != 1 || !model.In("environ env ENV $ENV $_ENV $_SERVER", owner.name) {
		return Value{Word: model.UnknownWord(owner.Origin)}
	}
	if !keys[0].Known() && owner.name == "$ENV" {
		return Value{Word: s.Found.Machine.Variable(keys[0].name)}
	}
	return Value{Word: s.Found.Machine.Variable(keys[0].Text)}
}

// spliced is the value of a string with expressions in it.
func (s *Scanner) spliced(text string) Value {
	open := [...]string{Python: "{", JavaScript: "${", Ruby: "#{", Perl: "$", PHP: "$"}[s.Lang]
	value := TextValue("")
	for len(value.Text) <= maxCodeValue && s.Found.Spend(16) {
		before, rest, found := strings.Cut(text, open)
		value.Text += before
		if !found {
			return value
		}
		c, code := scan.Cursor{Rest: rest}, ""
		switch {
		case open != "$":
			code = c.Until("}")
		case strings.HasPrefix(rest, "ENV{"):
			code = "$" + c.Until("}") + "}"
		default:
			code = "$" + c.Name()
		}
		part := s.Evaluate(code)
		value.Text, value.Origin, text = value.Text+part.Text, value.Origin|part.Origin, c.Rest
	}
	return unknownValue()
}

// positional leaves out the arguments that are passed by the name of a setting.
func positional(args []Value) []Value {
	return slices.DeleteFunc(slices.Clone(args), func(arg Value) bool {
		return arg.keyword != "" && !model.In("path file args mode", arg.keyword)
	})
}

// RunBody follows a task that may name its own interpreter in a #! line.
func RunBody(c *behaviour.Recorder, code, file, dir string, args []model.Word) {
	line, _, _ := strings.Cut(strings.TrimSpace(code), "\n")
	if !strings.HasPrefix(line, "#!") || strings.Contains(line, "sh") {
		c.RunTask(code, file, dir, args)
		return
	}
	outer := c.Dir
	c.Dir = model.Literal(dir)
	for lang, names := range [...]string{Python: "python uv", JavaScript: "node bun deno", Ruby: "ruby", Perl: "perl"} {
		if scan.Mentions(line, names) {
			Search(c, code, Language(lang), path.Base(file))
		}
	}
	c.Dir = outer
}
