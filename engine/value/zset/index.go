package zset

import (
	"math"
	"math/bits"
	"slices"
)

// index tells which leaves may hold a member. It keeps only hashes and leaf
// numbers, so each member is stored once, in the tree.
//
// It grows by linear hashing: each segment covers one range of hashes, and one
// segment at a time splits or merges. A slot leaves out the leading bits that
// all hashes of its segment share, and that makes the room for the leaf's number:
//
//	| the hash's other bits | leaf number       |
//	  hashBits - depth        spareBits + depth
//
// There is a segment for every leavesPerSegment leaves, or more. So each bit that
// the numbers grow by is one that the segments have gained in depth.
type index struct {
	segments table[segment]
	capacity int // slots allocated in all segments
}

// segment is an open-addressed table that is also sorted by hash, with gaps.
// The order ends a miss early, and makes resizing and scanning sequential.
type segment struct {
	slots []slot // the last one is always vacant
	first uint32 // the lowest hash that belongs here
	count uint32
	homes uint16 // the slots over which hashes are spread; the rest take overflow
	depth uint8  // the leading bits that all hashes here share
}

type slot uint32

const (
	// vacant is no member's slot, since no leaf's number has all its bits set.
	vacant slot = math.MaxUint32
	// The shallowest of n segments has a depth of over log2(n) - 1, which takes one of the spare bits.
	leavesPerSegment = 1 << (spareBits - 1)
	overflowSlots    = 16
)

func (s *segment) slotOf(hash, leafID uint32) slot { return slot(hash<<(s.depth&31) | leafID) }

func (s *segment) leafMask() slot { return 1<<((spareBits+s.depth)&31) - 1 }

func (s *segment) leafID(v slot) uint32 { return uint32(v & s.leafMask()) }

func (s *segment) hash(v slot) uint32 { return s.first | uint32(v&^s.leafMask())>>(s.depth&31) }

// matches reports whether a slot is taken by a member with the hash.
func (s *segment) matches(v slot, hash uint32) bool {
	return v&^s.leafMask() == s.slotOf(hash, 0) && v != vacant
}

func (s *segment) home(v slot) int { return int(uint64(v&^s.leafMask()) * uint64(s.homes) >> 32) }

// seek is the position of the first slot that is not below v.
func (s *segment) seek(v slot) int {
	i := s.home(v)
	for s.slots[i] < v {
		i++
	}
	return i
}

// from returns the slots from the first that may have the hash.
func (s *segment) from(hash uint32) []slot { return s.slots[s.seek(s.slotOf(hash, 0)):] }

func (s *segment) position(want slot) int {
	i := s.home(want)
	return i + slices.Index(s.slots[i:], want)
}

func (x *index) active() bool { return x.segments.Len > 0 }

func (x *index) segmentID(hash uint32) uint32 {
	id := bits.Reverse32(hash) & (1<<bits.Len32(x.segments.Len) - 1)
	lower := id &^ (1 << bits.Len32(x.segments.Len) >> 1)
	if id >= x.segments.Len { // compiles to no branch, which could not be predicted
		id = lower
	}
	return id
}

func (x *index) segment(hash uint32) *segment { return x.segments.At(x.segmentID(hash)) }

func (x *index) writable(hash uint32) *segment {
	s, shared := x.segments.Claim(x.segmentID(hash))
	if shared {
		s.slots = append(make([]slot, 0, cap(s.slots)), s.slots...)
	}
	return s
}

func (x *index) add(hash, leafID uint32) {
	s := x.writable(hash)
	if s.count >= uint32(s.homes)*7/8 {
		x.resize(s)
	}
	x.place(s, s.slotOf(hash, leafID))
}

func (x *index) place(s *segment, v slot) {
	i := s.seek(v &^ s.leafMask())
	for ; v != vacant; i++ {
		s.slots[i], v = v, s.slots[i]
	}
	x.keepVacantEnd(s, i)
	s.count++
}

// keepVacantEnd lengthens a segment whose slots before end have been written.
func (x *index) keepVacantEnd(s *segment, end int) {
	if end == len(s.slots) {
		x.capacity -= cap(s.slots)
		s.slots = append(s.slots, vacant)
		x.capacity += cap(s.slots)
	}
}

// move records that a member has gone to another leaf.
func (x *index) move(hash, fromLeaf, toLeaf uint32) {
	s := x.writable(hash)
	s.slots[s.position(s.slotOf(hash, fromLeaf))] = s.slotOf(hash, toLeaf)
}

func (x *index) remove(hash, leafID uint32) {
	s := x.writable(hash)
	i := s.position(s.slotOf(hash, leafID))
	for ; s.slots[i+1] != vacant && s.home(s.slots[i+1]) <= i; i++ {
		s.slots[i] = s.slots[i+1]
	}
	s.slots[i] = vacant
	s.count--
	if s.count+overflowSlots < uint32(s.homes)*3/8 {
		x.resize(s)
	}
}

// scan visits about count slots in order of hash, never parting equal hashes.
// It returns the hash to go on from, or zero at the end.
func (x *index) scan(from uint32, count int, visit func(hash, leafID uint32)) uint32 {
	from &^= 1<<spareBits - 1
	for {
		s := x.segment(from)
		for _, v := range s.from(from) {
			if v == vacant {
				continue
			}
			if count <= 0 && s.hash(v) != from {
				return s.hash(v)
			}
			from = s.hash(v)
			visit(from, s.leafID(v))
			count--
		}
		from = (from | math.MaxUint32>>s.depth) + 1
		if from == 0 {
			return 0
		}
	}
}
