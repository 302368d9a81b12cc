package pack

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// fewKeys is the most keys for which comparing every pair beats hashing.
const fewKeys = 8

var checkerSeed = maphash.MakeSeed()

// DistinctChecker finds repeated keys in linear time. It keeps its memory between runs.
type DistinctChecker struct {
	seen []int // an open hash table of offsets plus one
}

// Check reports whether a run's count entries, each width elements long, all
// start with different elements.
func (c *DistinctChecker) Check(run []byte, count, width int) bool {
	if count <= fewKeys {
		return allPairsDiffer(run, width)
	}
	size := 2 << bits.Len(uint(count))
	c.seen = slices.Grow(c.seen[:0], size)[:size]
	clear(c.seen)
	for at := 0; at < len(run); {
		end := End(run, at)
		key := run[at:end]
		i := int(maphash.Bytes(checkerSeed, key)) & (size - 1)
		for ; c.seen[i] != 0; i = (i + 1) & (size - 1) {
			// The earlier key has at least len(key) bytes after it, and its tag fixes its length.
			if string(run[c.seen[i]-1:][:len(key)]) == string(key) {
				return false
			}
		}
		c.seen[i] = at + 1
		at = Skip(run, end, width-1)
	}
	return true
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
