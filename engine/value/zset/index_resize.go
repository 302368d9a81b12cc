package zset

import (
	"math"
	"slices"
)

// fill makes an empty index hold the count members of the leaves. Gathering
// each segment's slots before ordering them keeps the work inside the cache.
//
// It gives up and returns false on a crowded segment, which only repeated
// members can cause, and which would take quadratic time.
func (x *index) fill(leaves *table[leafNode], count int) bool {
	x.count = count
	segments := uint32(count/segmentLoad + 1)
	for id := range segments {
		s := x.segments.Edit(x.segments.Push(segment{}))
		depth := depthOf(id, segments)
		x.reallocate(s, depth, count>>depth)
		s.slots = s.slots[:0]
	}
	for id := range leaves.Len {
		l := leaves.At(id).leaf
		for i := range l.len() {
			hash := hashOf(l.member(i))
			s := x.segments.At(x.segmentID(hash))
			s.slots = append(s.slots, slotOf(hash, id))
			if len(s.slots) > 8*segmentLoad {
				return false
			}
		}
	}
	var gathered []slot
	x.capacity = 0
	for id := range segments {
		s := x.segments.At(id)
		gathered = append(gathered[:0], s.slots...)
		s.vacate()
		x.capacity += cap(s.slots)
		for _, v := range gathered {
			x.place(s, v)
		}
	}
	return true
}

func (x *index) split() {
	s, _ := x.segments.Claim(splitFrom(x.segments.Len))
	slots := s.slots
	depth := s.depth + 1
	half := slices.IndexFunc(slots, func(v slot) bool { return v != vacant && v.hash()>>(32-depth)&1 == 1 })
	if half < 0 {
		half = len(slots)
	}
	x.refill(s, depth, slots[:half], nil)
	x.refill(x.segments.Edit(x.segments.Push(segment{})), depth, slots[half:], nil)
}

func (x *index) merge() {
	lastID := x.segments.Len - 1
	upper := x.segments.At(lastID).slots
	x.segments.Remove(lastID)
	x.capacity -= cap(upper)
	s, _ := x.segments.Claim(splitFrom(lastID))
	x.refill(s, s.depth-1, s.slots, upper)
}

// refill gives s new slots, with the contents of lower and then upper.
func (x *index) refill(s *segment, depth uint8, lower, upper []slot) {
	count := taken(lower) + taken(upper)
	x.reallocate(s, depth, count)
	s.vacate()
	s.count = uint32(count)
	next := 0
	for _, part := range [...][]slot{lower, upper} {
		for _, v := range part {
			if v != vacant {
				next = max(next, s.home(v.hash())) + 1
				s.slots[next-1] = v
				x.keepVacantEnd(s, next)
			}
		}
	}
}

// reallocate gives s the room to be about three quarters full with count members.
func (x *index) reallocate(s *segment, depth uint8, count int) {
	x.capacity -= cap(s.slots)
	*s = segment{slots: slices.Grow([]slot(nil), count*4/3+2*overflowSlots), depth: depth}
	x.capacity += cap(s.slots)
}

// vacate spreads an empty segment over all its capacity.
func (s *segment) vacate() {
	s.slots = s.slots[:cap(s.slots)]
	s.homes = uint16(min(len(s.slots)-overflowSlots, math.MaxUint16))
	for i := range s.slots {
		s.slots[i] = vacant
	}
}

func taken(slots []slot) (n int) {
	for _, v := range slots {
		if v != vacant {
			n++
		}
	}
	return n
}
