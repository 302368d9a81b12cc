package keyspace

import "math/bits"

// depthFor is the depth at which so many keys leave each segment room to grow.
func depthFor(keys int64) uint8 {
	return uint8(min(bits.Len64(uint64(keys/(maxKeys*3/4))), PositionBits))
}

// Reserve gives a database the slots for so many keys, which may then come in any
// order, or for those that it has if they are more. Nothing may be walking it.
func (s *Space) Reserve(db int, keys int64) {
	t := s.tables[db]
	keys = max(keys, t.keys)
	old := t.directory
	oldDepth := t.depth
	t.depth = depthFor(keys)
	t.directory = emptyDirectory(t.depth)
	t.version++
	for _, segment := range t.directory {
		segment.fill(&t.memory, nil, int(keys>>t.depth))
	}
	var moved []slot
	for i := 0; i < len(old); i += 1 << (oldDepth - old[i].depth) {
		moved = old[i].appendSlots(moved[:0])
		t.touchRecords(moved)
		for _, one := range moved {
			t.relink(one, old[i])
		}
		old[i].free(&t.memory)
	}
	s.Recount(db)
}

// relink adds the slot of a segment that has left the directory.
func (t *Table) relink(one slot, from *segment) {
	hash := t.space.Hash(t.nameOf(t.record(one)))
	for {
		s := t.segment(hash)
		s.marks |= from.marks
		s.due = min(s.due, from.due)
		tag := s.tag(hash)
		if s.insert(seek(s.slots, s.home(tag), tag), tag|one&^tagMask) {
			return
		}
		t.grow(s)
	}
}

// Succeed is TakeOver from a space that has not changed since its last cut, on which the next snapshot may build.
func (s *Space) Succeed(other *Space) {
	needsFull := other.needsFull
	s.TakeOver(other)
	s.needsFull = needsFull
}
