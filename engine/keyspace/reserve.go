package keyspace

import "math/bits"

// depthFor is the depth at which so many keys leave each segment room to grow.
func depthFor(keys int64) uint8 {
	return uint8(min(bits.Len64(uint64(keys/(maxKeys*3/4))), PositionBits))
}

// Reserve gives an empty database the slots for so many keys, which may then come in any order.
func (s *Space) Reserve(db int, keys int64) {
	if s.tables[db].keys > 0 || keys == 0 {
		return
	}
	s.Flush(db)
	t := newTable(s, depthFor(keys))
	for _, segment := range t.directory {
		segment.fill(&t.memory, nil, int(keys>>t.depth))
	}
	s.tables[db] = t
	s.Recount(db)
}

// Succeed is TakeOver from a space that has not changed since its last cut, on which the next snapshot may build.
func (s *Space) Succeed(other *Space) {
	needsFull := other.needsFull
	s.TakeOver(other)
	s.needsFull = needsFull
}
