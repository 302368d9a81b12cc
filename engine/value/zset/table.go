package zset

import (
	"slices"

	"github.com/cairn/cairn/engine/value/paged"
)

// table is an array of nodes, which refer to each other by their number in it.
type table[T any] = paged.Array[T, uint32, paged.Short]

// trimmed returns s, or a tight copy if most of its capacity is idle.
func trimmed[S ~[]T, T any](s S) S {
	if len(s) < cap(s)/2 {
		return slices.Clone(s)
	}
	return s
}
