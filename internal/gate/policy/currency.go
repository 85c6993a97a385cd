package policy

import (
	"math"
	"math/big"
	"strings"
)

// decimals is ISO 4217's exponent. Locale libraries give the digits that are usually shown, which differ.
func decimals(currency string) int {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF",
		"XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	case "CLF", "UYW":
		return 4
	}
	return 2
}

// ShowAmount writes an amount for people, as in "1,500.00 USD". Money is given in minor units.
func ShowAmount(amount *big.Int, unit string, money bool) string {
	return showDigits(amount.String(), unit, money)
}

func showDigits(number, unit string, money bool) string {
	whole := strings.TrimPrefix(number, "-")
	sign, rest := number[:len(number)-len(whole)], " "+unit
	if places := decimals(unit); money && places > 0 {
		padded := strings.Repeat("0", max(0, places+1-len(whole))) + whole
		point := len(padded) - places
		whole, rest = padded[:point], "."+padded[point:]+rest
	}
	for len(whole) > 3 {
		comma := len(whole) - 3
		whole, rest = whole[:comma], ","+whole[comma:]+rest
	}
	return sign + whole + rest
}

func isCurrency(code string) bool {
	return len(code) == 3 && strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// minorPerMajor is 100 for EUR, and 1 for JPY.
func minorPerMajor(currency string) *big.Rat {
	return big.NewRat(int64(math.Pow10(decimals(currency))), 1)
}

// MajorUnits writes minor units in plain digits, as in "1500.00".
func MajorUnits(minor int64, currency string) string {
	return new(big.Rat).Quo(big.NewRat(minor, 1), minorPerMajor(currency)).FloatString(decimals(currency))
}

// minorUnits reports false for a fraction of the currency's smallest unit, and for a value out of range.
func minorUnits(major *big.Rat, currency string) (int64, bool) {
	minor := new(big.Rat).Mul(major, minorPerMajor(currency))
	return ceiling(minor), minor.IsInt() && inRange(minor)
}

func inRange(n *big.Rat) bool { return new(big.Rat).Abs(n).Cmp(big.NewRat(maxInteger, 1)) <= 0 }

func floor(n *big.Rat) int64 { return new(big.Int).Div(n.Num(), n.Denom()).Int64() }

func ceiling(n *big.Rat) int64 { return -floor(new(big.Rat).Neg(n)) }
