package zset

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/engine/value"
)

// Sorter orders entries, and keeps its memory between uses.
//
// It sorts words that hold the top of a score above the entry's position.
// Those compare inline and move without the collector's notice. Only entries
// whose tops tie need Compare.
type Sorter struct {
	keys   []uint64
	sorted []Entry
}

// maxKeptEntries is as many as take no time to clear.
const maxKeptEntries = 1 << 13

// Sort returns the entries in order, and may keep the memory of its argument in exchange.
func (s *Sorter) Sort(entries []Entry) []Entry {
	positions := uint64(1)<<bits.Len(uint(len(entries))) - 1
	s.keys = value.Grow(s.keys[:0], len(entries))
	for i := range entries {
		s.keys = append(s.keys, orderOf(entries[i].Score)&^positions|uint64(i))
	}
	slices.Sort(s.keys)
	sorted := value.Grow(s.sorted[:0], len(entries))
	for _, key := range s.keys {
		sorted = append(sorted, entries[key&positions])
	}
	for from, to := 0, 1; to <= len(sorted); to++ {
		if to < len(sorted) && s.keys[to]^s.keys[from] <= positions {
			continue
		}
		if to-from > 1 {
			slices.SortFunc(sorted[from:to], Compare)
		}
		from = to
	}
	s.sorted = nil
	if len(entries) <= maxKeptEntries {
		clear(entries)
		s.sorted = entries
	}
	return sorted
}

// orderOf maps scores to numbers in the same order, and both zeros to one.
func orderOf(score float64) uint64 {
	if score < 0 {
		return ^math.Float64bits(score)
	}
	return math.Float64bits(score) | 1<<63
}
