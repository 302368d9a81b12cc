package hash

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/keyed"
	"github.com/cairn/cairn/engine/value/pack"
)

// listsDeadlines reports whether the hash starts with value.Deadlines. Its
// fields are then in order of deadline, and those without one last, as in Redis.
func (h *Hash) listsDeadlines() bool { return h.Kind == value.HashListpackEx }

func (h *Hash) listed() value.Deadlines {
	list, _ := h.value().Deadlines()
	return list
}

// startList turns a "listpack" into a "listpackex" whose first fields have these deadlines.
func (h *Hash) startList(list value.Deadlines) {
	copy(keyed.Resize(h.value(), 0, 0, len(list)), list)
	keyed.SetCount(h.value(), 0, 0, list.Len())
	h.Kind = value.HashListpackEx
}

// spliceList puts some deadlines in place of those from one rank up to another.
func (h *Hash) spliceList(from, to int, with value.Deadlines) {
	list, start := h.value().Deadlines()
	at := start + from*value.DeadlineSize
	copy(keyed.Resize(h.value(), at, start+to*value.DeadlineSize, len(with))[at:], with)
	keyed.SetCount(h.value(), 0, start, list.Len()+with.Len()-(to-from))
}

// addToList gives a deadline to a field that has none. It goes before its equals.
func (h *Hash) addToList(field pack.Element, deadline int64) {
	var room [value.DeadlineSize]byte
	rank := h.CountBefore(deadline)
	h.spliceList(rank, rank, value.Deadlines(room[:0]).Append(deadline))
	h.entries().Move(field, rank)
}

// dropFromList removes a field's deadline. If it had one, the caller must move or delete the field.
func (h *Hash) dropFromList(field pack.Element) bool {
	rank := h.entries().Rank(field)
	had := rank < h.listed().Len()
	if had {
		h.spliceList(rank, rank+1, nil)
	}
	return had
}

// unorder makes the hash a "hashtable", which keeps its deadlines in an index.
func (h *Hash) unorder() {
	if h.Kind == value.HashHashtable {
		return
	}
	h.unshare()
	if !h.listsDeadlines() {
		h.entries().Unorder(value.HashHashtable)
		return
	}
	old := h.value().Clone()
	keyed.Resize(h.value(), 0, h.entries().Start, 0)
	h.Kind = value.HashListpack
	h.unorder()
	Of(&old).AllTimed(func(field, _ pack.Element, deadline int64) bool {
		if deadline != value.NoDeadline {
			h.addToIndex(field, deadline)
		}
		return true
	})
}
