package policy

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const bank = `version: 1
backends:
  bank: {webhook: {url: "https://bank.example", secret: {env: S}}}
tools:
  pay:
    permission: execute
    scope: shared
    backend: bank
    args:
      amount: {type: decimal}
      currency: {type: string, pattern: '...?', enum: [EUR, eur, USD, JPY, KWD, GBP]}
    amount: {arg: amount, currency: EUR, max: 500.00, currency_from: args.currency,
      rates: {USD: 0.9, jpy: 0.006, KWD: 3}}
    reversal: unpay
budgets:
  all: {tools: [pay], per: global, window: 1h, sum: 1_000.50}
`

func load(t *testing.T, text string, changes ...string) *Policy {
	t.Helper()
	p, err := Parse("p", []byte(strings.NewReplacer(changes...).Replace(text)))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func refuses(t *testing.T, want, text string, changes ...string) {
	t.Helper()
	_, err := Parse("p", []byte(strings.NewReplacer(changes...).Replace(text)))
	if !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%q: got %v, want %s", changes, err, want)
	}
}

func TestDecimalAmounts(t *testing.T) {
	p := load(t, bank)
	tool := p.Tools["pay"]
	if *tool.Amount.Max != 500_00 || *p.Budgets["all"].Sum != 1000_50 {
		t.Errorf("the bounds are %d and %d", *tool.Amount.Max, *p.Budgets["all"].Sum)
	}
	for sent, want := range map[string]string{
		`19.99 EUR`:             `{1999 EUR 1999} {"amount":19.99,`,
		`"19.90" eur`:           `{1990 EUR 1990} {"amount":"19.90",`,
		`20.000 EUR`:            `{2000 EUR 2000} {"amount":20,`,
		`0.01 USD`:              `{1 USD 1}`,
		`100 USD`:               `{10000 USD 9000}`,
		`1001 JPY`:              `{1001 JPY 601}`,
		`1.001 KWD`:             `{1001 KWD 301}`,
		`90071992547409.91 EUR`: `{9007199254740991 EUR 9007199254740991} {"amount":90071992547409.91,`,
		`90071992547409.92 EUR`: `too large`,
		`0.001 EUR`:             `more than the 2 decimal places of EUR`,
		`1.5 JPY`:               `more than the 0 decimal places of JPY`,
		`1 GBP`:                 `args.currency is not one of EUR, JPY, KWD, USD`,
		`-1 EUR`:                `out of range`,
		`-0 EUR`:                `plain digits`,
		`1e2 EUR`:               `plain digits`,
		`"1,000" EUR`:           `plain digits`,
		`"010" EUR`:             `plain digits`,
		`"1/2" EUR`:             `plain digits`,
		`"1." EUR`:              `plain digits`,
		`"" EUR`:                `plain digits`,
	} {
		amount, currency, _ := strings.Cut(sent, " ")
		args, err := tool.ParseArgs(fmt.Appendf(nil, `{"amount":%s,"currency":%q}`, amount, currency))
		if got := fmt.Sprintf("%v %s %v", args.Measure, args.JSON, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", sent, got, want)
		}
	}
}

func TestEveryAmountIsExact(t *testing.T) {
	for kind, quote := range map[string]string{"number": "", "string": `"`} {
		tool := load(t, bank, "decimal", kind).Tools["pay"]
		rapid.Check(t, func(t *rapid.T) {
			cents := rapid.Int64Range(0, maxInteger).Draw(t, "cents")
			sent := fmt.Appendf(nil, `{"amount":%s%d.%02d%[1]s,"currency":"EUR"}`, quote, cents/100, cents%100)
			first, err := tool.ParseArgs(sent)
			again, _ := tool.ParseArgs(first.JSON)
			if err != nil || first.Measure.Counted != cents || again.Measure != first.Measure {
				t.Fatalf("%s: %v, then %v: %v", sent, first.Measure, again.Measure, err)
			}
		})
	}
}

func TestMistakesAboutMoney(t *testing.T) {
	refuses(t, "p:12: pay takes decimal amounts, so 500 could mean two things: write 500.00 or 5.00", bank, "500.00",
		"500")
	refuses(t, "p:16: 0.505 is too large, or has more decimal places than EUR", bank, "1_000.50", "0.505")
	refuses(t, "p:12: currency_from must name a required string", bank, "args.currency", "currency")
	refuses(t, "p:13: a rate is a currency's code and a number above zero", bank, "0.9", "0")
	refuses(t, "p:13: EUR already has another rate", bank, "KWD: 3", "eur: 3")
	refuses(t, "must be a required integer", bank, "decimal}", "decimal, min: -0.01}")
	refuses(t, "must be a required integer", bank, "decimal}", "decimal, nullable: true}")
}

func TestACurrencyThatACallChoosesIsCounted(t *testing.T) {
	const choices = "enum: [EUR, eur, USD, JPY, KWD, GBP]"
	uncounted := strings.NewReplacer(", currency_from: args.currency,", "", "rates: {USD: 0.9, jpy: 0.006, KWD: 3}",
		"").
		Replace(bank)
	refuses(t, "p:12: pay would count every call in EUR, whatever args.currency says", uncounted)
	refuses(t, "whatever args.currency says", uncounted, choices, "max_length: 3", "...?", "[A-Z]{3}")
	refuses(t, "whatever facts.order.currency says", uncounted, "currency: {type", "region: {type", "reversal:",
		"facts: {order: {action: get, fields: {currency: {type: string}}}}\n"+
			"    set: {currency: facts.order.currency}\n    reversal:")
	load(t, uncounted, choices, "enum: [EUR, eur]")
	load(t, uncounted, choices, "max_length: 3", "...?", "EUR")
	load(t, uncounted, "reversal:", "conditions: [{name: c, expr: args.currency == 'EUR'}]\n    reversal:")
}

func TestMoneyInAStringNeedsAnAmount(t *testing.T) {
	head, _, _ := strings.Cut(bank, "    args:")
	for arg, want := range map[string]string{
		`amount: {type: string, pattern: '\d{1,6}\.\d\d', max_length: 9}`:       "amount looks like money",
		`amountEur: {type: string, pattern: 'EUR \d+', max_length: 9}`:          "amountEur looks like money",
		`amount: {type: string, unsafe_free_text: it is needed, max_length: 9}`: "amount looks like money",
		`amount: {type: object, fields: {value: {type: decimal}}}`:              "amount.value looks like money",
		`price: {any_of: [{type: boolean}, {type: number}]}`:                    "price looks like money",
		`amount: {type: string, enum: ["5.00", "9999.99"]}`:                     "amount looks like money",
		`value: {type: number}, currency: {type: string, enum: [EUR]}`:          "value looks like money",
		`total: {type: integer}`:                                                "total looks like money",
		`lateFee: {type: decimal}`:                                              "lateFee looks like money",
		`order_total: {type: string, pattern: '[0-9.]+', max_length: 9}`:        "order_total looks like money",
		`total_pages: {type: number}, seats_total: {type: integer}`:             "<nil>",
		`cost_center: {type: integer}, fee: {type: boolean}`:                    "<nil>",
		`value: {type: number}`:                                                 "<nil>",
		`price: {type: string, pattern: 'price_\w+', max_length: 30}`:           "<nil>",
		`price_date: {type: string, pattern: '[0-9-]+', max_length: 10}`:        "<nil>",
		`amount: {type: string, enum: [full, half]}, cents_id: {type: integer}`: "<nil>",
	} {
		refuses(t, want, head+"    args: {"+arg+"}")
	}
	refuses(t, "tip.value looks like money",
		head+
			"    args: {tip: {type: object, fields: {value: {type: decimal}, currencyCode: {type: string, enum: "+
			"[EUR]}}}}")
}

func TestConditionsComputeExactly(t *testing.T) {
	for _, expr := range []string{
		`args.amount + 0.2 == decimal("0.3")`, `args.amount * 3 <= 0.3`, `args.amount < 1`,
		`decimal(1) - args.amount > 0.8`,
	} {
		tool := load(t, bank, "reversal:", "conditions: [{name: c, expr: '"+expr+"'}]\n    reversal:").Tools["pay"]
		args, _ := tool.ParseArgs([]byte(`{"amount":"0.10","currency":"EUR"}`))
		if holds, err := tool.Conditions[0].Holds(map[string]any{"args": args.Values}); !holds {
			t.Errorf("%s: false, %v", expr, err)
		}
	}
	// As text, "1000" is less than "20".
	refuses(t, "no matching overload", bank, "decimal", "string",
		"reversal:", "conditions: [{name: c, expr: 'args.amount < \"20\"'}]\n    reversal:")
}
