package zset

import (
	"math"
	"math/bits"
	"slices"
)

// index tells which leaves may hold a member. It keeps only hashes and leaf
// numbers, so each member is stored once, in the tree.
//
// It grows by linear hashing: each segment covers one range of hashes, and
// one segment at a time splits or merges.
type index struct {
	segments table[segment]
	count    int
	capacity int // slots allocated in all segments
}

// segment is an open-addressed table that is also sorted by hash, with gaps.
// The order ends a miss early, and makes resizing and scanning sequential.
type segment struct {
	slots []slot // the last one is always vacant
	homes uint16 // the slots over which hashes are spread; the rest take overflow
	depth uint8  // the leading bits that all hashes here share
	count uint32
}

// slot is a hash above a leaf number.
type slot uint64

const (
	vacant slot = math.MaxUint64
	// segmentLoad is the mean number of members in a segment.
	segmentLoad   = 512
	overflowSlots = 16
)

func slotOf(hash, leafID uint32) slot { return slot(hash)<<32 | slot(leafID) }
func (s slot) hash() uint32           { return uint32(s >> 32) }
func (s slot) leafID() uint32         { return uint32(s) }

// matches reports whether the slot is taken by a member with the hash.
func (s slot) matches(hash uint32) bool { return s.hash() == hash && s != vacant }

func (s *segment) home(hash uint32) int { return int(uint64(hash<<s.depth) * uint64(s.homes) >> 32) }

// seek is the position where slots with the hash are, or would go.
func (s *segment) seek(hash uint32) int {
	i := s.home(hash)
	for s.slots[i] < slotOf(hash, 0) {
		i++
	}
	return i
}

func (s *segment) position(want slot) int {
	i := s.home(want.hash())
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

// depthOf is the depth of a segment among so many.
func depthOf(id, segments uint32) uint8 {
	depth := bits.Len32(segments) - 1
	if id>>depth != 0 || id+1<<depth < segments {
		depth++
	}
	return uint8(depth)
}

// splitFrom is the segment that gave half its range to segment id.
func splitFrom(id uint32) uint32 { return id - 1<<(bits.Len32(id)-1) }

// from returns the slots of a segment, from the first that may have the hash.
func (x *index) from(hash uint32) []slot {
	s := x.segments.At(x.segmentID(hash))
	return s.slots[s.seek(hash):]
}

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
		x.refill(s, s.depth, s.slots, nil)
	}
	x.place(s, slotOf(hash, leafID))
	x.count++
	if x.count > int(x.segments.Len)*segmentLoad {
		x.split()
	}
}

func (x *index) place(s *segment, v slot) {
	i := s.seek(v.hash())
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
	s.slots[s.position(slotOf(hash, fromLeaf))] = slotOf(hash, toLeaf)
}

func (x *index) remove(hash, leafID uint32) {
	s := x.writable(hash)
	i := s.position(slotOf(hash, leafID))
	for ; s.slots[i+1] != vacant && s.home(s.slots[i+1].hash()) <= i; i++ {
		s.slots[i] = s.slots[i+1]
	}
	s.slots[i] = vacant
	s.count--
	if s.count+overflowSlots < uint32(s.homes)*3/8 {
		x.refill(s, s.depth, s.slots, nil)
	}
	x.count--
	if x.count < int(x.segments.Len-1)*segmentLoad/2 {
		x.merge()
	}
}

// scan visits about count slots in order of hash, never parting equal hashes.
// It returns the hash to go on from, or zero at the end.
func (x *index) scan(from uint32, count int, visit func(slot)) uint32 {
	for {
		s := x.segments.At(x.segmentID(from))
		for _, v := range s.slots[s.seek(from):] {
			if v == vacant {
				continue
			}
			if count <= 0 && v.hash() != from {
				return v.hash()
			}
			visit(v)
			from = v.hash()
			count--
		}
		from = (from | math.MaxUint32>>s.depth) + 1
		if from == 0 {
			return 0
		}
	}
}
