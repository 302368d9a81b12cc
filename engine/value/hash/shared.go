package hash

import (
	"github.com/cairn/cairn/engine/intern"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/keyed"
	"github.com/cairn/cairn/engine/value/pack"
)

// Hashes that stand for objects have the same fields in the same order. Such a hash, if it is packed
// and has no deadlines, is kept in a shared form. A list of package keyed never starts with a zero.
//
//	0 | the number of its fields in fieldLists | value | value ...
//
// Reading it, and changing a value, work on that form. All other changes call unshare first.
const (
	sharedMark      = 0
	maxSharedFields = 64
	// spareRoom is the capacity past its end with which a packed hash is shared without an allocation.
	spareRoom = keyed.MaxPackedBytes + 1 + intern.MaxNumberSize
)

// fieldLists are runs of elements.
var fieldLists intern.Table[fieldList]

// fieldList is the elements of one run.
type fieldList []pack.Element

func parseFields(run []byte) (fields fieldList) {
	for len(run) > 0 {
		var field pack.Element
		field, run = pack.Next(run)
		fields = append(fields, field)
	}
	return fields
}

// rank is the number of fields before one, or -1.
func (l fieldList) rank(field pack.Element) int {
	last := len(field) - 1
	for i, other := range l {
		if len(other) == len(field) && other[last] == field[last] && other.Equal(field) {
			return i
		}
	}
	return -1
}

func (h *Hash) isShared() bool {
	return h.Object == nil && len(h.Packed) > 0 && h.Packed[0] == sharedMark && !h.listsDeadlines()
}

// shared returns the fields of a shared hash, and the offset of its first value.
func (h *Hash) shared() (fields fieldList, start int) {
	entry := fieldLists.At(h.Packed[1:])
	return entry.Parsed, 1 + len(entry.Number)
}

// findShared returns where a field's value starts and ends, or two zeros.
func (h *Hash) findShared(field pack.Element) (from, to int) {
	fields, start := h.shared()
	rank := fields.rank(field)
	if rank < 0 {
		return 0, 0
	}
	from = pack.Skip(h.Packed, start, rank)
	return from, pack.End(h.Packed, from)
}

func (h *Hash) allShared(yield func(field, val pack.Element) bool) {
	fields, start := h.shared()
	fields.withValues(h.Packed[start:], yield)
}

// withValues yields each field with the next element of a run.
func (l fieldList) withValues(run []byte, yield func(field, val pack.Element) bool) {
	at := 0
	for _, field := range l {
		end := pack.End(run, at)
		if !yield(field, run[at:end]) {
			return
		}
		at = end
	}
}

// replaceShared gives a field a new value, unless the field is missing or the hash would no longer be packed.
func (h *Hash) replaceShared(field, val pack.Element) bool {
	from, to := h.findShared(field)
	if from == 0 || len(h.Packed)+len(val)-(to-from) > keyed.MaxPackedBytes {
		return false
	}
	h.Packed = pack.Replace(h.Packed, from, to, val)
	return true
}

// MayShare reports whether Share is worth calling after a change. A hash that has lost
// the shared form, or never got it, is probably a map whose fields are its own.
func (h *Hash) MayShare() bool { return h.Kind == value.Missing || h.isShared() }

// Share gives the hash the shared form if many others have its fields. It writes to the value's bytes and past them.
func (h *Hash) Share() {
	if h.Object != nil || len(h.Packed) == 0 || h.isShared() || h.listsDeadlines() || h.Len() > maxSharedFields {
		return
	}
	const start = 1 // after the count
	list := h.Packed
	spare := list[len(list):]
	for at := start; at < len(list); {
		field, _, next := pack.Entry(list, at, int(dict.Pairs))
		spare = append(spare, field...)
		at = next
	}
	entry := fieldLists.Find(spare, parseFields)
	if entry == nil {
		return
	}
	spare = append(append(spare[:0], sharedMark), entry.Number...)
	at := start
	for _, field := range entry.Parsed {
		from := at + len(field)
		at = pack.End(list, from)
		spare = append(spare, list[from:at]...)
	}
	h.Packed = append(list[:0], spare...)
}

// unshare makes a shared hash a list of package keyed.
func (h *Hash) unshare() {
	if !h.isShared() {
		return
	}
	list := append(h.Packed[len(h.Packed):], byte(h.Len()))
	for field, val := range h.allShared {
		list = append(append(list, field...), val...)
	}
	*h.value() = keyed.FromBytes(h.Kind, append(h.Packed[:0], list...))
	if h.Kind == value.HashHashtable {
		// Its values may have grown past what an unordered list holds.
		h.entries().Unorder(h.Kind)
	}
}
