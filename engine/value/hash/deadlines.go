package hash

import (
	"sort"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// MaxDeadline is the latest deadline that a field can have. A score holds it exactly.
const MaxDeadline = 1<<(8*value.DeadlineSize) - 1

// NextDeadline is the earliest deadline of a field, or value.NoDeadline.
func (h *Hash) NextDeadline() int64 {
	if h.listsDeadlines() {
		return h.listed().At(0)
	}
	if t := h.timed(); t != nil {
		return t.next
	}
	return value.NoDeadline
}

// Deadline is a field's deadline, or value.NoDeadline.
func (h *Hash) Deadline(field pack.Element) int64 {
	if h.listsDeadlines() {
		return h.listed().At(h.entries().Rank(field))
	}
	if t := h.timed(); t != nil {
		if place := t.deadlines().Find(field); place.Found {
			return int64(place.Score)
		}
	}
	return value.NoDeadline
}

// AllTimed is All with each field's deadline.
func (h *Hash) AllTimed(yield func(field, val pack.Element, deadline int64) bool) {
	if !h.listsDeadlines() {
		h.All(func(field, val pack.Element) bool { return yield(field, val, h.Deadline(field)) })
		return
	}
	list, rank := h.listed(), -1
	h.All(func(field, val pack.Element) bool {
		rank++
		return yield(field, val, list.At(rank))
	})
}

// CountBefore is the number of fields whose deadline is before a time.
func (h *Hash) CountBefore(timeMs int64) int {
	if h.listsDeadlines() {
		list := h.listed()
		return sort.Search(list.Len(), func(rank int) bool { return list.At(rank) >= timeMs })
	}
	if t := h.timed(); t != nil && t.next < timeMs {
		return t.deadlines().CountByScore(float64(timeMs), false)
	}
	return 0
}

// Earliest visits the count fields with the earliest deadlines. There must be so many, and at least one.
func (h *Hash) Earliest(count int, visit func(field pack.Element)) {
	next := func(field pack.Element) bool {
		visit(field)
		count--
		return count > 0
	}
	if h.listsDeadlines() {
		h.All(func(field, _ pack.Element) bool { return next(field) })
	} else {
		h.timed().deadlines().All(func(field []byte, _ float64) bool { return next(field) })
	}
}

// DeleteEarliest deletes the fields that Earliest visits. That costs much less than a Delete of each.
func (h *Hash) DeleteEarliest(count int) {
	if count == h.Len() {
		h.value().Clear()
		return
	}
	t := h.timed()
	if t == nil {
		for range count {
			var first pack.Element
			h.Earliest(1, func(field pack.Element) { first = append(first, field...) })
			h.Delete(first)
		}
		return
	}
	entries := h.entries()
	h.Earliest(count, func(field pack.Element) { entries.Delete(field) })
	t.deadlines().RemoveRanks(0, count)
	h.afterRemoval(t)
}

// AllowDeadlines makes a "listpack" a "listpackex", as Redis does before it
// knows whether any field will get a deadline.
func (h *Hash) AllowDeadlines() {
	if h.Kind == value.HashListpack {
		h.unshare()
		h.startList(nil)
	}
}

// SetDeadline gives an existing field a deadline from 1 to MaxDeadline.
func (h *Hash) SetDeadline(field pack.Element, deadline int64) {
	h.AllowDeadlines()
	if !h.listsDeadlines() {
		h.addToIndex(field, deadline)
		return
	}
	h.dropFromList(field)
	h.addToList(field, deadline)
}

// Persist removes a field's deadline, and reports whether it had one.
func (h *Hash) Persist(field pack.Element) bool {
	had := h.dropDeadline(field)
	if had && h.listsDeadlines() {
		h.entries().Move(field, h.Len()-1)
	}
	return had
}

func (h *Hash) dropDeadline(field pack.Element) bool {
	if h.listsDeadlines() {
		return h.dropFromList(field)
	}
	t := h.timed()
	return t != nil && h.dropFromIndex(t, field)
}
