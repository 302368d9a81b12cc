package pack

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// fewKeys is the most keys for which comparing them all beats hashing.
const fewKeys = 8

var indexSeed = maphash.MakeSeed()

// Index finds the keys of a run in constant time. It keeps its memory between runs.
type Index struct {
	run   []byte
	width int
	slots []int // an open hash table of offsets plus one; empty for few keys
}

// Build indexes a run of count entries, each width elements long, which must
// not change while it is in use. It returns false if a key is there twice.
func (x *Index) Build(run []byte, count, width int) bool {
	x.run = run
	x.width = width
	x.slots = x.slots[:0]
	if count <= fewKeys {
		return allPairsDiffer(run, width)
	}
	size := 2 << bits.Len(uint(count))
	x.slots = slices.Grow(x.slots, size)[:size]
	clear(x.slots)
	for at := 0; at < len(run); {
		end := End(run, at)
		slot := x.slot(run[at:end])
		if *slot != 0 {
			return false
		}
		*slot = at + 1
		at = Skip(run, end, width-1)
	}
	return true
}

// Has reports whether key is among the run's keys.
func (x *Index) Has(key Element) bool {
	if len(x.slots) == 0 {
		return Find(x.run, key, x.width) >= 0
	}
	return *x.slot(key) != 0
}

// slot returns the slot that holds key, or the empty one where it would go.
func (x *Index) slot(key Element) *int {
	for i := int(maphash.Bytes(indexSeed, key)); ; i++ {
		slot := &x.slots[i&(len(x.slots)-1)]
		if at := *slot - 1; at < 0 || key.Equal(x.run[at:End(x.run, at)]) {
			return slot
		}
	}
}

func allPairsDiffer(run []byte, width int) bool {
	for at := 0; at < len(run); {
		end := End(run, at)
		if Find(run[:at], run[at:end], width) >= 0 {
			return false
		}
		at = Skip(run, end, width-1)
	}
	return true
}
