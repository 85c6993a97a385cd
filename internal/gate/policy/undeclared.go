package policy

import (
	"maps"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// noMoney refuses arguments that are named like money, at any depth. Otherwise
// forgetting `amount` would switch off every rule for money.
func (l *loader) noMoney(fields map[string]*Field, prefix string, at place) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		l.notMoney(fields[name], fields, prefix+strings.ReplaceAll(name, ".", "_"), at.At(name))
	}
}

func (l *loader) notMoney(field *Field, siblings map[string]*Field, path string, at place) {
	if field.Items != nil {
		l.notMoney(field.Items, siblings, path+"[]", at.At("items"))
	}
	for i, choice := range field.AnyOf {
		l.notMoney(choice, siblings, path, at.At("any_of", i))
	}
	l.noMoney(field.Fields, path+".", at.At("fields"))
	if !field.LooksLikeMoney(path, siblings) {
		return
	}
	var otherwise string
	if field.Type == String {
		otherwise = "; if it is no amount, give it a pattern that no number matches"
	}
	if strings.Contains(path, "[]") {
		l.require(false, at,
			"%s looks like money: give the tool an argument for the total, and name that in `amount`%s", path,
			otherwise)
		return
	}
	l.require(false, at,
		"%s looks like money: add `amount: {arg: %[1]s, currency: USD}` to the tool, or a unit in place of the "+
			"currency%s",
		path, otherwise)
}

// LooksLikeMoney reports whether an argument at this dotted path is named like money, and can hold a number.
// A vaguer name, such as value, is enough where one of its siblings is a currency.
func (f *Field) LooksLikeMoney(path string, siblings map[string]*Field) bool {
	among := func(list string) func(string) bool {
		return func(word string) bool { return slices.Contains(strings.Fields(list), word) }
	}
	moneyWords := "cents amount amounts price prices"
	if slices.ContainsFunc(slices.Collect(maps.Keys(siblings)), NamesCurrency) {
		moneyWords += " value total sum amt fee cost"
	}
	steps := strings.Split(path, ".")
	words := wordsOf(steps[len(steps)-1])
	if len(steps) > 1 && slices.Equal(words, []string{"value"}) { // as in {amount: {value: "12.50"}}
		words = append([]string{"value"}, wordsOf(steps[len(steps)-2])...)
	}
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	// These say so only as the last word: total_pages is a count, and so is a whole seats_total.
	endsInMoney := among("fee fees subtotal amt")(last) ||
		among("total cost")(last) && (len(words) == 1 || f.Type != Integer)
	if !endsInMoney && !slices.ContainsFunc(words, among(moneyWords)) {
		return false
	}
	switch f.Type {
	case Integer, Number, Exact:
		return !among("id ids")(last)
	case String:
		aboutMoney := among("id ids key ref reference code sku date at time type list note reason description label")
		if f.Enum != nil {
			return !aboutMoney(last) && slices.ContainsFunc(f.Enum, isDecimal)
		}
		return !aboutMoney(last) && admitsNumber(f.Pattern)
	}
	return false
}

func isDecimal(text string) bool {
	_, ok := parseDecimal(text, true)
	return ok
}

// oneCurrency refuses a currency that varies from call to call, where every call counts in the contract's.
// A cap of 5,000 JPY would let 5,000 KWD through. A condition on it shows that the author has seen to that.
func (l *loader) oneCurrency(tool *Tool, at place) {
	if !tool.Money() || tool.Amount.CurrencyFrom != "" {
		return
	}
	for _, path := range tool.passedOn() {
		field, _ := tool.fieldAt(path)
		checked := slices.ContainsFunc(tool.Conditions, func(c *Condition) bool {
			return c != nil && strings.Contains(c.Expr, path)
		})
		if field != nil && !checked && NamesCurrency(path[strings.LastIndex(path, ".")+1:]) {
			l.require(!field.admitsCurrencyBeside(tool.Amount.Currency), at,
				"%s would count every call in %s, whatever %s says: add `currency_from: %[3]s` and rates, "+
					"or let that be only %[2]s", tool.Name, tool.Amount.Currency, path)
		}
	}
}

// passedOn lists the arguments and facts that a backend gets along with the amount.
func (t *Tool) passedOn() []string {
	paths := slices.AppendSeq(slices.Clone(t.sent), maps.Values(t.Set))
	parents := []string{"args"}
	if dot := strings.LastIndex(t.Amount.Arg, "."); dot > 0 {
		parents = append(parents, "args."+t.Amount.Arg[:dot])
	}
	for _, parent := range parents {
		if object, _ := t.fieldAt(parent); object != nil {
			for name := range object.Fields {
				paths = append(paths, parent+"."+name)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (f *Field) admitsCurrencyBeside(own string) bool {
	codes := f.Enum
	if codes == nil {
		codes = strings.Fields("USD EUR GBP JPY CHF CAD AUD usd eur gbp jpy chf cad aud")
	}
	return f.Type == String && slices.ContainsFunc(codes, func(code string) bool {
		return !strings.EqualFold(code, own) && f.Refuses(code) == ""
	})
}

// wordsOf splits a name at signs and at camel humps.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, char := range name {
		if unicode.IsUpper(char) && (unicode.IsLower(last) || unicode.IsDigit(last)) {
			spaced.WriteByte('_')
		}
		spaced.WriteRune(unicode.ToLower(char))
		last = char
	}
	return strings.FieldsFunc(spaced.String(), func(char rune) bool { return strings.ContainsRune("_-[]", char) })
}

// admitsNumber reports whether a pattern takes digits with no more letters than a currency's code has.
func admitsNumber(pattern string) bool {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if pattern == "" || err != nil {
		return true
	}
	const currencyCode = 3
	digits := positions(re, func(c class) bool { return c.count('0', '9') > 0 })
	return digits > 0 && fewestLetters(re) <= currencyCode
}

func fewestLetters(re *syntax.Regexp) (n int) {
	var inner []int
	for _, sub := range re.Sub {
		inner = append(inner, fewestLetters(sub))
		n += inner[len(inner)-1]
	}
	switch re.Op {
	case syntax.OpLiteral:
		return len(slices.DeleteFunc(slices.Clone(re.Rune), func(char rune) bool { return !unicode.IsLetter(char) }))
	case syntax.OpCharClass:
		if c := class(re.Rune); c.among(unicode.L) == c.size() {
			return 1
		}
	case syntax.OpAlternate:
		return slices.Min(inner)
	case syntax.OpStar, syntax.OpQuest:
		return 0
	case syntax.OpRepeat:
		return n * re.Min
	}
	return n
}

// NamesCurrency reports whether an argument's name says that it holds a currency.
func NamesCurrency(name string) bool {
	joined := strings.Join(wordsOf(name), "")
	return joined == "currency" || joined == "currencycode"
}
