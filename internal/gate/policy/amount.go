package policy

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Amount names the argument that says how much a call moves.
type Amount struct {
	// Its name, or a dotted path. An integer holds minor units; a decimal, number or string holds major units.
	Arg string `yaml:"arg" required:""`
	// A call may leave the argument out, and then moves nothing. Never for an API that takes no amount to mean all of
	// it.
	Optional bool `yaml:"optional"`
	// An ISO 4217 code. It makes this a money tool. Caps, sums and tiers are in this currency.
	Currency string `yaml:"currency"`
	// Where each call's own currency is, such as args.currency or facts.order.currency.
	CurrencyFrom string `yaml:"currency_from"`
	// The other currencies that a call may be in, and what one major unit of each counts as.
	Rates map[string]Numeral `yaml:"rates"`
	// In place of currency, such as points.
	Unit string `yaml:"unit"`
	// The cap for one transaction.
	WrittenMax Numeral `yaml:"max"`

	Max     *int64              `yaml:"-"` // in minor units
	weights map[string]*big.Rat // what one minor unit of each currency counts as, in minor units of Currency
}

// A Numeral is a number as the policy spells it, so that nothing is rounded.
type Numeral string

func (n Numeral) value() (*big.Rat, bool) {
	parsed, ok := parseDecimal(strings.TrimPrefix(strings.ReplaceAll(string(n), "_", ""), "+"), false)
	return parsed.value, ok && inRange(parsed.value)
}

// A Measure is how much one call moves.
type Measure struct {
	Amount  int64  // in minor units, if it is money
	Unit    string // the call's own currency, or the contract's unit
	Counted int64  // against caps, sums and tiers: in the contract's currency, rounded up
}

// Money reports whether the tool moves money.
func (t *Tool) Money() bool { return t.Amount != nil && t.Amount.Currency != "" }

// ShowCounted writes what counts against the tool's caps and sums, as in "1,500.00 USD".
func (t *Tool) ShowCounted(amount int64) string {
	return showDigits(strconv.FormatInt(amount, 10), t.Amount.Currency+t.Amount.Unit, t.Money())
}

// CurrencyInFacts reports whether a call cannot be measured before its look-ups.
func (t *Tool) CurrencyInFacts() bool {
	return t.Amount != nil && strings.HasPrefix(t.Amount.CurrencyFrom, "facts.")
}

// AmountField is the argument that Amount names, or nil.
func (t *Tool) AmountField() *Field {
	if t.Amount == nil {
		return nil
	}
	if t.Amount.Optional {
		field, _ := t.fieldAt("args." + t.Amount.Arg)
		return field
	}
	return t.requiredField("args." + t.Amount.Arg)
}

// CurrencyField is the argument or the fact that holds each call's currency, or nil.
func (t *Tool) CurrencyField() *Field {
	if t.Amount == nil || t.Amount.CurrencyFrom == "" {
		return nil
	}
	return t.requiredField(t.Amount.CurrencyFrom)
}

func (t *Tool) requiredField(path string) *Field {
	field, optional := t.fieldAt(path)
	if optional {
		return nil
	}
	return field
}

// fieldAt follows a path such as args.to.city or facts.order.total. It returns nil where that leads nowhere.
func (t *Tool) fieldAt(path string) (field *Field, optional bool) {
	facts := &Field{Type: Object, Fields: map[string]*Field{}}
	for name, fact := range t.Facts {
		if fact != nil {
			facts.Fields[name] = fact.shape
		}
	}
	field = &Field{Fields: map[string]*Field{"args": t.Input, "facts": facts}}
	for step := range strings.SplitSeq(path, ".") {
		field = field.Fields[step]
		if field == nil {
			return nil, false
		}
		optional = optional || field.Optional || field.Nullable
	}
	return field, optional
}

// valueAt follows a dotted path through parsed values. It returns nil where that leads nowhere.
func valueAt(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		fields, _ := value.(map[string]any)
		value = fields[step]
	}
	return value
}

// Measure works out how much a call moves. Its error is a [*SchemaError].
func (t *Tool) Measure(args, facts map[string]any) (Measure, error) {
	amount := t.Amount
	m, weight := Measure{Unit: amount.Currency + amount.Unit}, (*big.Rat)(nil)
	if amount.CurrencyFrom != "" {
		code, _ := valueAt(map[string]any{"args": args, "facts": facts}, amount.CurrencyFrom).(string)
		m.Unit = strings.ToUpper(code)
		weight = amount.weights[m.Unit]
		if weight == nil || len(code) != len(m.Unit) { // some letters beyond ASCII have capitals within it
			taken := strings.Join(slices.Sorted(maps.Keys(amount.weights)), ", ")
			return Measure{}, &SchemaError{amount.CurrencyFrom, "is not one of " + taken}
		}
	}
	switch value := valueAt(args, amount.Arg).(type) {
	case int64:
		m.Amount = value
	case Decimal:
		var exact bool
		m.Amount, exact = minorUnits(value.value, m.Unit)
		if !exact {
			problem := "is too large"
			if places, _ := value.value.FloatPrec(); places > decimals(m.Unit) {
				problem = fmt.Sprintf("has more than the %d decimal places of %s", decimals(m.Unit), m.Unit)
			}
			return Measure{}, &SchemaError{"args." + amount.Arg, problem}
		}
	}
	m.Counted = m.Amount
	if weight != nil {
		counted := new(big.Rat).Mul(big.NewRat(m.Amount, 1), weight)
		if !inRange(counted) {
			return Measure{}, &SchemaError{"args." + amount.Arg, "is too large"}
		}
		m.Counted = ceiling(counted)
	}
	return m, nil
}

// AmountRange bounds what the amount's own schema lets one call count as. Most is nil if nothing does.
func (t *Tool) AmountRange() (least int64, most *int64) {
	field, weights := t.AmountField(), t.Amount.weights
	if weights == nil {
		weights = map[string]*big.Rat{t.Amount.Currency: big.NewRat(1, 1)}
	}
	count := func(bound *big.Rat) (counts []int64) {
		for currency, weight := range weights {
			counted := new(big.Rat).Mul(bound, weight)
			if field.exact {
				counted.Mul(counted, minorPerMajor(currency))
			}
			if !inRange(counted) {
				counted.SetInt64(maxInteger)
			}
			counts = append(counts, ceiling(counted))
		}
		return counts
	}
	if field.most != nil {
		most = new(slices.Max(count(field.most)))
	}
	return slices.Min(count(field.least)), most
}

// markAmount makes the amount's argument exact, before its schema is checked.
func markAmount(tool *Tool) {
	if field := tool.AmountField(); field != nil && !strings.EqualFold(string(field.Type), string(Integer)) {
		field.exact = true
		if field.WrittenMin == "" {
			field.WrittenMin = "0"
		}
	}
}

func (l *loader) amount(tool *Tool, at place) {
	amount := tool.Amount
	if amount == nil {
		if tool.Permission != Read {
			l.noMoney(tool.Args, "", at.At("args"))
		}
		return
	}
	l.require((amount.Currency == "") != (amount.Unit == ""), at.At("amount"),
		"an amount has either a currency or a unit")
	amount.Currency = strings.ToUpper(amount.Currency)
	l.require(amount.Currency == "" || isCurrency(amount.Currency), at.At("amount", "currency"),
		"currency must be a three-letter code such as USD; for each call's own currency, add currency_from and rates")
	field := tool.AmountField()
	numeric := field != nil && slices.Contains([]Type{Integer, Number, Exact, String}, field.Type)
	if l.require(numeric && field.least != nil && field.least.Sign() >= 0, at.At("amount", "arg"),
		"%q must be a required integer argument with a min of 0 or more, or a required decimal", amount.Arg) {
		l.require(!field.exact || tool.Money(), at.At("amount", "arg"), "an amount with a unit must be an integer")
	}
	l.rates(tool, at.At("amount"))
	amount.Max = l.bound(amount.WrittenMax, at.At("amount", "max"), tool)
	l.require(amount.Max == nil || *amount.Max >= 0, at.At("amount", "max"), "max must not be negative")
	l.require(!tool.Money() || tool.Reversal != "" || isSentence(tool.Irreversible), at.At("irreversible"),
		"%s moves money: name its `reversal` action, or say in a sentence why it is `irreversible`", tool.Name)
	l.require(tool.Reversal == "" || tool.Irreversible == "", at.At("irreversible"),
		"%s cannot both have a reversal and be irreversible", tool.Name)
}

func isSentence(text string) bool { return strings.Contains(strings.TrimSpace(text), " ") }

func (l *loader) rates(tool *Tool, at place) {
	amount := tool.Amount
	if amount.CurrencyFrom == "" {
		l.require(amount.Rates == nil, at.At("rates"),
			"rates need currency_from, which says where a call's currency is")
		return
	}
	l.require(tool.Money(), at, "currency_from needs the `currency` that caps, sums and tiers are written in")
	field := tool.CurrencyField()
	l.require(field != nil && field.Type == String, at.At("currency_from"),
		"currency_from must name a required string, such as args.currency or facts.order.currency")
	amount.weights = map[string]*big.Rat{amount.Currency: big.NewRat(1, 1)}
	for _, written := range slices.Sorted(maps.Keys(amount.Rates)) {
		code, here := strings.ToUpper(written), at.At("rates", written)
		rate, ok := amount.Rates[written].value()
		if !l.require(isCurrency(code) && ok && rate.Sign() > 0, here,
			"a rate is a currency's code and a number above zero, as in `USD: 0.92`") {
			continue
		}
		weight := rate.Mul(rate, minorPerMajor(amount.Currency)).Quo(rate, minorPerMajor(code))
		known := amount.weights[code]
		l.require(known == nil || known.Cmp(weight) == 0, here, "%s already has another rate", code)
		amount.weights[code] = weight
	}
}

// bound reads a cap, a sum or a tier over these tools' amounts. With a decimal point it is in major units.
func (l *loader) bound(written Numeral, at place, tools ...*Tool) *int64 {
	if written == "" {
		return nil
	}
	value, ok := written.value()
	if !l.require(ok, at, "%q must be a number in plain digits, at most %d", written, int64(maxInteger)) {
		return nil
	}
	bound, major := ceiling(value), strings.Contains(string(written), ".")
	for _, tool := range tools {
		field := tool.AmountField()
		if field == nil {
			continue // reported elsewhere
		}
		currency := tool.Amount.Currency
		switch {
		case major && tool.Money():
			bound, ok = minorUnits(value, currency)
			ok = l.require(ok, at, "%s is too large, or has more decimal places than %s", written, currency)
		case major:
			ok = l.require(false, at, "%s are counted in whole numbers", tool.Amount.Unit)
		case field.exact && decimals(currency) > 0 && bound != 0:
			ok = l.require(false, at, "%s takes decimal amounts, so %s could mean two things: write %s or %s",
				tool.Name, written, value.FloatString(decimals(currency)), MajorUnits(bound, currency))
		}
		if !ok {
			break
		}
	}
	return &bound
}
