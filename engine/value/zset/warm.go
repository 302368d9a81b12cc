package zset

// In a large set, nearly all the time goes to waiting for memory, one miss
// after another. The functions here issue loads that do not depend on each
// other, so that the waits overlap. They return sums and are not inlined only
// to keep the compiler from dropping the loads.

const cacheLine = 64

//go:noinline
func touch(l leaf) (sum byte) {
	for i := 0; i < min(len(l), maxLeafSize); i += cacheLine {
		sum += l[i]
	}
	return sum
}

//go:noinline
func (x *index) warm(hashes []uint32) (sum slot) {
	for _, hash := range hashes {
		s := x.segments.at(x.segmentID(hash))
		sum += s.slots[s.home(hash)]
	}
	return sum
}

// warmHashes appends the hashes of l's members at positions from up to but not
// including to. It reads their slots in one go, so that the cache misses overlap.
func (t *tree) warmHashes(hashes []uint32, l leaf, from, to int) []uint32 {
	for i := from; i < to; i++ {
		hashes = append(hashes, hashOf(l.member(i)))
	}
	t.index.warm(hashes)
	return hashes
}

// leafToRead returns a leaf of which n entries are about to be read.
func (t *tree) leafToRead(id uint32, n int) leaf {
	if n > maxLeafEntries/8 {
		touch(t.leaf(id))
	}
	return t.leaf(id)
}
