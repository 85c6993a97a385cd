package exposure

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/gate/policy"
)

// A Breach is a figure above its ceiling.
type Breach struct {
	Ceiling string `json:"max"`
	Message string `json:"message"`
}

// Check holds the report against a ceiling, which is [WHAT=]AMOUNT. WHAT joins
// any of a unit, a scope and a period with colons. The defaults are the policy's
// only currency, overall and day.
func (r Report) Check(ceiling string) (*Breach, error) {
	divide := strings.LastIndex(ceiling, "=")
	written := ceiling[divide+1:]
	units, names := slices.Clone(r.Units), []string{}
	for _, unit := range r.Units {
		names = append(names, unit.Name)
	}
	if slices.ContainsFunc(units, func(u Unit) bool { return u.Money }) {
		units = slices.DeleteFunc(units, func(u Unit) bool { return !u.Money })
	}
	scope, period := Overall, Day
	for word := range strings.FieldsFuncSeq(ceiling[:max(divide, 0)], func(r rune) bool { return r == ':' }) {
		lower, unit := strings.ToLower(word), slices.IndexFunc(names, func(name string) bool {
			return strings.EqualFold(name, word)
		})
		switch {
		case Scope(lower) == Member, Scope(lower) == Overall:
			scope = Scope(lower)
		case Period(lower) == Hour, Period(lower) == Day:
			period = Period(lower)
		case unit >= 0:
			units = r.Units[unit : unit+1]
		default:
			return nil, fmt.Errorf("%q is not one of %s",
				word, strings.Join(append(names, string(Member), string(Overall), string(Hour), string(Day)), ", "))
		}
	}
	if len(units) != 1 {
		if len(units) == 0 {
			return nil, fmt.Errorf("no tool declares an amount, so there is no figure to hold against %s", written)
		}
		return nil, fmt.Errorf("the policy has several units, so name one, as in %s=%s", units[0].Name, written)
	}
	unit := units[0]
	most, err := unit.read(written)
	if err != nil {
		return nil, err
	}
	figure := unit.Figures[slices.IndexFunc(unit.Figures, func(f Figure) bool {
		return f.Scope == scope && f.Period == period
	})]
	if figure.Most != nil && figure.Most.Cmp(most) <= 0 {
		return nil, nil
	}
	return &Breach{
		ceiling,
		fmt.Sprintf("%s %s is above the maximum of %s", unit.Show(figure.Most), figure.Title(), unit.Show(most)),
	}, nil
}

// read takes an amount as a policy writes one: in minor units, or in major units with all of their decimal places.
func (u Unit) read(written string) (*big.Int, error) {
	minor, ok := new(big.Int).SetString(strings.Replace(written, ".", "", 1), 10)
	if ok && strings.Contains(written, ".") {
		ok = u.Money && minor.IsInt64() && policy.MajorUnits(minor.Int64(), u.Name) == written
	}
	if !ok || minor.Sign() < 0 {
		return nil, fmt.Errorf(
			"%q is not a whole number of minor units, or an amount with all of its decimal places: 15000 or 150.00 "+
				"for 150 USD",
			written)
	}
	return minor, nil
}
