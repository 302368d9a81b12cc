package paged

import "slices"

const (
	maxSpares     = 64
	itemsPerSpare = 32
)

// Spares are buffers that the items of an array have outgrown. An item moves through a
// dozen sizes between splits, and some other item soon needs each one that it leaves.
// Without reuse, loading a collection would make ten times its size in garbage.
// A clone starts with none.
type Spares[T any] struct {
	buffers [][]T
	victim  int
}

// Take returns a buffer of that length and any content, with little capacity to spare.
func (s *Spares[T]) Take(size int) []T {
	for i, b := range s.buffers {
		if uint(cap(b)-size) <= uint(size/6) {
			last := len(s.buffers) - 1
			s.buffers[i], s.buffers[last] = s.buffers[last], nil
			s.buffers = s.buffers[:last]
			return b[:size]
		}
	}
	// Grow rounds the capacity up to what the allocator hands out anyway.
	return slices.Grow([]T(nil), size)[:size]
}

// Keep offers a buffer that nothing refers to, from an array of so many items.
func (s *Spares[T]) Keep(b []T, items int) {
	switch limit := min(maxSpares, items/itemsPerSpare); {
	case len(s.buffers) < limit:
		s.buffers = append(s.buffers, b)
	case len(s.buffers) > limit:
		s.buffers = slices.Delete(s.buffers, limit, len(s.buffers))
	case limit > 0:
		s.victim = (s.victim + 1) % limit
		s.buffers[s.victim] = b
	}
}
