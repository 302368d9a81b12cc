package zset

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/engine/value/pack"
)

// maxCrowd is twice the members that a segment has on average if it is the widest, and all leaves are full.
const maxCrowd = 2 * 2 * leavesPerSegment * maxLeafEntries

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

// fill makes an empty index hold the count members of the leaves. Gathering
// each segment's slots before ordering them keeps the work inside the cache.
//
// It gives up and returns false on a crowded segment, which only repeated
// members can cause, and which would take quadratic time.
func (x *index) fill(leaves *table[leafNode], count int) bool {
	segments := leaves.Len/leavesPerSegment + 1
	for id := range segments {
		depth := depthOf(id, segments)
		x.segments.Push(segment{slots: roomFor(count >> depth), first: bits.Reverse32(id), depth: depth})
	}
	var room pack.Buffer
	for id := range leaves.Len {
		l := leaves.At(id).leaf
		members := l.members(&room)
		for i := range l.len() {
			hash := hashOf(members.at(i))
			s := x.segment(hash)
			s.slots = append(s.slots, s.slotOf(hash, id))
			if len(s.slots) > maxCrowd {
				return false
			}
		}
	}
	var gathered []slot
	for id := range segments {
		s := x.segments.At(id)
		gathered = append(gathered[:0], s.slots...)
		x.spread(s, s.slots)
		for _, v := range gathered {
			x.place(s, v)
		}
	}
	return true
}

// suit makes an active index fit for a number of leaves that has changed by one.
// No slot may have a leaf's number that is not below it.
func (x *index) suit(leaves uint32) {
	switch {
	case !x.active():
	case leaves > x.segments.Len*leavesPerSegment:
		x.split()
	case leaves < (x.segments.Len-1)*leavesPerSegment*3/4:
		x.merge()
	}
}

func (x *index) split() {
	id := x.segments.Len
	s, _ := x.segments.Claim(splitFrom(id))
	lower, upper := *s, *s
	half := slices.IndexFunc(s.slots, func(v slot) bool { return v != vacant && v>>31 == 1 })
	if half < 0 {
		half = len(s.slots)
	}
	lower.slots, upper.slots = s.slots[:half], s.slots[half:]
	lower.count = taken(lower.slots)
	upper.count -= lower.count
	s.depth++
	x.refill(s, lower)
	x.refill(x.segments.Edit(x.segments.Push(segment{first: bits.Reverse32(id), depth: s.depth})), upper)
}

func (x *index) merge() {
	lastID := x.segments.Len - 1
	upper := *x.segments.At(lastID)
	x.segments.Remove(lastID)
	x.capacity -= cap(upper.slots)
	s, _ := x.segments.Claim(splitFrom(lastID))
	lower := *s
	s.depth--
	x.refill(s, lower, upper)
}

func (x *index) resize(s *segment) { x.refill(s, *s) }

// refill gives s new slots, with the contents of some segments in ascending order.
func (x *index) refill(s *segment, parts ...segment) {
	var count uint32
	for i := range parts {
		count += parts[i].count
	}
	x.capacity -= cap(s.slots)
	x.spread(s, roomFor(int(count)))
	s.count = count
	next := 0
	for i := range parts {
		part := &parts[i]
		for _, v := range part.slots {
			if v != vacant {
				v = s.slotOf(part.hash(v), part.leafID(v))
				next = max(next, s.home(v)) + 1
				s.slots[next-1] = v
				x.keepVacantEnd(s, next)
			}
		}
	}
}

// roomFor returns an empty buffer that count members fill to about three quarters.
func roomFor(count int) []slot { return slices.Grow([]slot(nil), count*4/3+2*overflowSlots) }

// spread gives a segment all the capacity of a buffer, as vacant slots.
func (x *index) spread(s *segment, buffer []slot) {
	s.slots = buffer[:cap(buffer)]
	s.homes = uint16(min(len(s.slots)-overflowSlots, math.MaxUint16))
	for i := range s.slots {
		s.slots[i] = vacant
	}
	x.capacity += cap(buffer)
}

func taken(slots []slot) (n uint32) {
	for _, v := range slots {
		if v != vacant {
			n++
		}
	}
	return n
}
