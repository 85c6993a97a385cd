package flow

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Remnants are what stays of the marks of writes once they are erased, or are too many to keep. The backend still
// holds what the agent wrote, so the marks cannot simply go. A remnant is the start of a hash, so short that many
// values share it, and counts as a mark on all of them.
type Remnants struct {
	Bits     int      `json:"bits"`
	Sources  []string `json:"sources,omitzero"` // as in [Mark]
	Prefixes []uint32 `json:"prefixes"`         // sorted
}

// spareBits is how much longer a remnant is than the number of them. So a member's first is shared by one value in
// 4,096, and each time that their number doubles they cover at most one more in 2,048.
const spareBits = 11

// maxRemnants bounds a member's journal. Past it one remnant of no bits is left, which every value shares.
const maxRemnants = 1_000_000

func (r Remnants) prefix(value Hash) uint32 {
	return binary.BigEndian.Uint32(value[:]) >> (32 - r.Bits)
}

func (r Remnants) has(value Hash) bool {
	_, found := slices.BinarySearch(r.Prefixes, r.prefix(value))
	return found
}

func (x *Index) remnantCount() (count int) {
	for _, remnants := range x.remnants {
		count += len(remnants.Prefixes)
	}
	return count
}

// Folded is one record that stands for all of a member's journal, with a remnant for each mark. It is false if
// there is no mark.
func (x *Index) Folded() (Record, bool) {
	if len(x.marks) == 0 {
		return Record{}, false
	}
	count := x.remnantCount() + len(x.marks)
	if count > maxRemnants {
		return Record{Remnants: []Remnants{{Bits: 0, Prefixes: []uint32{0}}}}, true
	}
	length := spareBits + bits.Len(uint(count))
	groups := slices.Clone(x.remnants)
	for i := range groups {
		groups[i].Prefixes = slices.Clone(groups[i].Prefixes)
	}
	for value, mark := range x.marks {
		i := slices.IndexFunc(groups, func(r Remnants) bool {
			return r.Bits == length && slices.Equal(r.Sources, mark.Sources)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, Remnants{Bits: length, Sources: mark.Sources})
		}
		groups[i].Prefixes = append(groups[i].Prefixes, groups[i].prefix(value))
	}
	for i := range groups {
		slices.Sort(groups[i].Prefixes)
		groups[i].Prefixes = slices.Compact(groups[i].Prefixes)
	}
	return Record{Remnants: groups}, true
}
