package dict

import "slices"

const (
	maxSpares     = 64
	pagesPerSpare = 32
)

// spares are buffers that pages have outgrown. A page moves through a dozen
// sizes between splits, and some other page soon needs each one that it leaves.
// Without reuse, loading a table would make ten times its size in garbage.
type spares struct {
	buffers [][]byte
	victim  int
}

// take returns size bytes of any content, with little capacity to spare.
func (s *spares) take(size int) []byte {
	for i, b := range s.buffers {
		if uint(cap(b)-size) <= uint(size/6) {
			last := len(s.buffers) - 1
			s.buffers[i], s.buffers[last] = s.buffers[last], nil
			s.buffers = s.buffers[:last]
			return b[:size]
		}
	}
	// Grow rounds the capacity up to what the allocator hands out anyway.
	return slices.Grow([]byte(nil), size)[:size]
}

// keep offers a buffer that nothing refers to, from a table of so many pages.
func (s *spares) keep(b []byte, pages int) {
	switch limit := min(maxSpares, pages/pagesPerSpare); {
	case len(s.buffers) < limit:
		s.buffers = append(s.buffers, b)
	case len(s.buffers) > limit:
		s.buffers = slices.Delete(s.buffers, limit, len(s.buffers))
	case limit > 0:
		s.victim = (s.victim + 1) % limit
		s.buffers[s.victim] = b
	}
}
