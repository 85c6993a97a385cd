package policy_test

import (
	"math/big"
	"testing"

	"github.com/interlock/interlock/internal/gate/policy"
)

func TestShowAmount(t *testing.T) {
	for _, c := range []struct {
		amount, unit string
		money        bool
		want         string
	}{
		{"0", "USD", true, "0.00 USD"},
		{"5", "USD", true, "0.05 USD"},
		{"99999", "USD", true, "999.99 USD"},
		{"150000", "USD", true, "1,500.00 USD"},
		{"-150", "USD", true, "-1.50 USD"},
		{"-100000", "JPY", true, "-100,000 JPY"},
		{"1234", "KWD", true, "1.234 KWD"},
		{"1234567", "points", false, "1,234,567 points"},
		{"100000000000000000000001", "EUR", true, "1,000,000,000,000,000,000,000.01 EUR"},
	} {
		amount, _ := new(big.Int).SetString(c.amount, 10)
		if got := policy.ShowAmount(amount, c.unit, c.money); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.amount, c.unit, got, c.want)
		}
	}
}
