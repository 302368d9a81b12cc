package dict

import (
	"slices"
	"unsafe"
)

// shelfLen makes a full shelf of page headers a large object, which the
// runtime aligns and does not prefix, so that no header straddles cache lines.
const shelfLen = 512

// vector is a growable array that is copied on write, a shelf at a time.
type vector[T any] struct {
	shelves []shelf[T]
	len     int
}

type shelf[T any] struct {
	items []T
	owned bool
}

// at returns an item, which may be changed only after own.
func (v *vector[T]) at(i int) *T { return &v.shelves[uint(i)/shelfLen].items[uint(i)%shelfLen] }

func (v *vector[T]) size() int64 {
	var item T
	return int64(v.len) * int64(unsafe.Sizeof(item))
}

func (v *vector[T]) share() vector[T] {
	for i := range v.shelves {
		if v.shelves[i].owned { // A frozen table is never written, even to clone it.
			v.shelves[i].owned = false
		}
	}
	return vector[T]{slices.Clone(v.shelves), v.len}
}

// own makes item i writable. If that took a copy, it returns the copied items.
func (v *vector[T]) own(i int) []T {
	s := &v.shelves[uint(i)/shelfLen]
	if s.owned {
		return nil
	}
	s.reallocate()
	return s.items
}

func (s *shelf[T]) reallocate() {
	n := len(s.items)
	s.items = append(make([]T, 0, min(n+n/4+1, shelfLen)), s.items...)
	s.owned = true
}

func (v *vector[T]) push(item T) {
	if v.len%shelfLen == 0 {
		v.shelves = append(v.shelves, shelf[T]{})
	}
	s := &v.shelves[len(v.shelves)-1]
	if !s.owned || len(s.items) == cap(s.items) {
		s.reallocate()
	}
	s.items = append(s.items, item)
	v.len++
}

func (v *vector[T]) pop() {
	v.len--
	last := len(v.shelves) - 1
	if v.len%shelfLen == 0 {
		v.shelves = slices.Delete(v.shelves, last, last+1)
		return
	}
	v.own(v.len)
	s := &v.shelves[last]
	s.items = slices.Delete(s.items, len(s.items)-1, len(s.items))
	if len(s.items) < cap(s.items)/2 {
		s.reallocate()
	}
}
