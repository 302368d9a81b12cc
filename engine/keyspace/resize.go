package keyspace

import "slices"

// grow makes room in a full segment: in small steps, so that the table stays
// dense, and by a split once the segment has its largest size.
func (t *Table) grow(s *segment) {
	t.version++
	sorted := s.appendSlots(t.scratch[:0])
	t.scratch = sorted
	if keys := len(s.slots) * 7 / 8; len(s.slots) < maxSlots*7/8 || s.depth == PositionBits {
		s.fill(&t.memory, sorted, keys)
		return
	}
	middle := s.first | 1<<(63-s.depth)
	lower, _ := slices.BinarySearch(sorted, s.tag(middle))
	t.replace(s, s.first, s.depth+1, sorted[:lower])
	t.replace(s, middle, s.depth+1, sorted[lower:])
	s.free(&t.memory)
}

// shrink gives back the room of a segment that has become sparse, and merges
// it with its sibling if both are small.
//
// Expiry and SCAN delete in hash order, which leaves the last keys crowded at
// one end, where they need as many homes as before. Then it waits.
func (t *Table) shrink(s *segment) {
	if !s.wantsShrinking() {
		return
	}
	t.scratch = s.appendSlots(t.scratch[:0])
	keys := int(s.count) * 3 / 2
	if !s.fits(t.scratch, keys) {
		s.crowded = s.count
		return
	}
	s.fill(&t.memory, t.scratch, keys)
	for s != nil && s.depth > 0 {
		bit := uint64(1) << (64 - s.depth)
		low := t.segment(s.first &^ bit)
		high := t.segment(s.first | bit)
		if low.depth != high.depth || low.count+high.count > maxKeys/3 {
			return
		}
		s = t.merge(low, high)
	}
}

func (s *segment) wantsShrinking() bool {
	return int(s.count)*3+4*overflowSlots <= len(s.slots) && (s.crowded == 0 || s.count <= s.crowded/2)
}

// merge returns nil, and changes nothing, if the keys are too crowded.
func (t *Table) merge(low, high *segment) *segment {
	merged := newSegment(low.first, low.depth-1)
	merged.marks = low.marks | high.marks
	merged.due = min(low.due, high.due)
	t.scratch = t.scratch[:0]
	for _, half := range [...]*segment{low, high} {
		for _, one := range half.slots {
			if one != 0 {
				t.scratch = append(t.scratch, merged.tag(half.hash(one))|one&^tagMask)
			}
		}
	}
	if !merged.fits(t.scratch, len(t.scratch)) {
		return nil
	}
	low.free(&t.memory)
	high.free(&t.memory)
	merged.fill(&t.memory, t.scratch, len(t.scratch))
	t.install(merged)
	return merged
}

// replace installs one half of a segment that splits.
func (t *Table) replace(old *segment, first uint64, depth uint8, sorted []slot) {
	s := newSegment(first, depth)
	s.marks = old.marks
	s.due = old.due
	if s.tagStart != old.tagStart {
		t.touchRecords(sorted)
		for i, one := range sorted {
			sorted[i] = s.tag(t.space.Hash(t.nameOf(t.record(one)))) | one&^tagMask
		}
		slices.Sort(sorted)
	}
	s.fill(&t.memory, sorted, len(sorted))
	t.install(s)
}

func newSegment(first uint64, depth uint8) *segment {
	return &segment{first: first, depth: depth, tagStart: depth - depth%tagStride, due: never}
}

// install points the directory at s, and doubles it first if s is too deep for it.
func (t *Table) install(s *segment) {
	if s.depth > t.depth {
		doubled := make([]*segment, 2*len(t.directory))
		for i := range doubled {
			doubled[i] = t.directory[i/2]
		}
		t.directory = doubled
		t.depth = t.depth + 1
	}
	start := t.index(s.first)
	for i := range 1 << (t.depth - s.depth) {
		t.directory[start+i] = s
	}
}

// compact moves the blocks of one segment out of the pages that are being
// emptied, and starts a round if one is worthwhile. It reports whether more remains.
func (t *Table) compact() bool {
	if !t.compacting {
		t.compacting = t.memory.PlanCompaction()
		if !t.compacting {
			return false
		}
		t.compactAt = 0
	}
	t.version++
	s := t.segmentAt(t.compactAt)
	if s.memory != 0 {
		s.attach(&t.memory, t.memory.Move(s.memory))
	}
	for i, one := range s.slots {
		if one != 0 {
			s.slots[i] = one&^refMask | slot(t.memory.Move(one.ref()))
		}
	}
	t.compactAt = s.end()
	t.compacting = t.compactAt < Positions
	return true
}
