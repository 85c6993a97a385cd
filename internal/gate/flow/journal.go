package flow

import (
	"slices"
	"time"
)

// A Hash stands for a value of one member's. It is too long for anyone to find a second value that has it.
type Hash [12]byte

// A Record is what one result, message or call added to a journal. A conversation has a journal, whose records
// expire. A member has one too, for the marks of writes, and its records do not.
type Record struct {
	Until    int64      `json:"until,omitzero"` // Unix seconds; zero for ever
	By       Voucher    `json:"by,omitzero"`
	Vouched  []Hash     `json:"vouched,omitzero"`
	Marks    []Mark     `json:"marks,omitzero"`
	Remnants []Remnants `json:"remnants,omitzero"`
}

// Journals is the store, within one transaction.
type Journals interface {
	// Index has all of a journal's records. It is good until the next Fold.
	Index(journal string) *Index
	Append(journal string, record Record)
	// Fold replaces a journal by [Index.Folded].
	Fold(journal string)
}

// An Index finds values in a journal. The zero Index is empty.
type Index struct {
	vouchers []Voucher
	vouched  map[string]map[Hash]int32 // by source, a place in vouchers
	marks    map[Hash]expiringMark
	remnants []Remnants

	added, expired int        // values and marks
	expiring       []expiring // oldest first
}

type expiringMark struct {
	Mark
	until int64
}

type expiring struct {
	until  int64
	values int
}

func lapsed(until int64, now time.Time) bool { return until != 0 && now.Unix() >= until }

// Add takes in the journal's next record. What it says of a value replaces what earlier ones did.
func (x *Index) Add(record Record) {
	if x.vouched == nil {
		x.vouched, x.marks = map[string]map[Hash]int32{}, map[Hash]expiringMark{}
	}
	if len(record.Vouched) > 0 {
		by := record.By
		by.Until = record.Until
		if x.vouched[by.Source] == nil {
			x.vouched[by.Source] = map[Hash]int32{}
		}
		places := x.vouched[by.Source]
		for _, value := range record.Vouched {
			places[value] = int32(len(x.vouchers))
		}
		x.vouchers = append(x.vouchers, by)
	}
	for _, mark := range record.Marks {
		x.marks[mark.Value] = expiringMark{mark, record.Until}
	}
	x.remnants = append(x.remnants, record.Remnants...)

	values := len(record.Vouched) + len(record.Marks)
	x.added += values
	if record.Until != 0 {
		x.expiring = append(x.expiring, expiring{record.Until, values})
	}
}

// Size is roughly the bytes that the index takes.
func (x *Index) Size() int {
	const empty, perVoucher, perValue, perMark, perRemnant = 1000, 150, 40, 100, 4
	return empty + perVoucher*len(x.vouchers) + perValue*x.added + perMark*len(x.marks) + perRemnant*x.remnantCount()
}

// live counts the values and marks that have not expired.
func (x *Index) live(now time.Time) int {
	for len(x.expiring) > 0 && lapsed(x.expiring[0].until, now) {
		x.expired += x.expiring[0].values
		x.expiring = x.expiring[1:]
	}
	return x.added - x.expired
}

func (x *Index) voucher(value Hash, source string, now time.Time) (Voucher, bool) {
	place, found := x.vouched[source][value]
	if !found || lapsed(x.vouchers[place].Until, now) {
		return Voucher{}, false
	}
	return x.vouchers[place], true
}

func (x *Index) mark(value Hash, now time.Time) (expiringMark, bool) {
	mark, found := x.marks[value]
	return mark, found && !lapsed(mark.until, now)
}

func (x *Index) hasMarks() bool { return len(x.marks)+len(x.remnants) > 0 }

// marked reports whether the value has a mark, or the remnant of one, whose sources do not excuse it.
func (x *Index) marked(value Hash, now time.Time, excuse func(sources []string) bool) bool {
	if mark, found := x.mark(value, now); found && !excuse(mark.Sources) {
		return true
	}
	return slices.ContainsFunc(x.remnants, func(r Remnants) bool { return r.has(value) && !excuse(r.Sources) })
}
