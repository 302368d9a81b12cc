// Package hash implements Redis's hashes on the entries of package keyed, and
// the deadlines of their fields. It keeps deadlines but never acts on them.
//
// A returned value is valid until the hash changes, and a visited field only
// during its visit. Neither may be passed to a method that changes the hash.
package hash

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/keyed"
	"github.com/cairn/cairn/engine/value/pack"
)

// Hash is a value seen as a hash. The zero Hash is empty.
type Hash value.Value

// Of returns v as a hash.
func Of(v *value.Value) *Hash { return (*Hash)(v) }

func (h *Hash) value() *value.Value { return (*value.Value)(h) }

// entries is of no use while the hash is shared.
func (h *Hash) entries() keyed.Entries {
	entries := keyed.Entries{Value: h.value(), Shape: dict.Pairs}
	if t := h.timed(); t != nil {
		entries.Value = &t.fields
	} else if h.listsDeadlines() {
		list, start := h.value().Deadlines()
		entries.Start = start + len(list)
	}
	return entries
}

// Table is the hash table that holds the fields, or nil.
func (h *Hash) Table() *dict.Dict { return h.entries().Table() }

// Len is the number of fields.
func (h *Hash) Len() int {
	if h.isShared() {
		fields, _ := h.shared()
		return len(fields)
	}
	return h.entries().Len()
}

// Get returns a field's value, or nil.
func (h *Hash) Get(field pack.Element) pack.Element {
	if h.isShared() {
		if from, to := h.findShared(field); from > 0 {
			return h.Packed[from:to]
		}
		return nil
	}
	val, _ := h.entries().Get(field)
	return val
}

// Expect picks the encoding for a command that goes on to set count fields.
// Redis does so by their number, repeated or not.
func (h *Hash) Expect(count int, limits *value.Limits) {
	if int64(count) > limits.HashEntries {
		h.unorder()
	}
}

// Set gives a field a value, and reports whether the field is new. It keeps the field's deadline.
func (h *Hash) Set(field, val pack.Element, limits *value.Limits) bool {
	if h.isShared() && (h.Kind == value.HashHashtable || !tooLong(field, val, limits)) && h.replaceShared(field, val) {
		h.Expect(h.Len(), limits)
		return false
	}
	h.unshare()
	if h.Kind == value.HashHashtable {
		return h.entries().Put(field, val)
	}
	if h.Kind == value.Missing {
		h.Kind = value.HashListpack
	}
	if tooLong(field, val, limits) {
		h.unorder()
	}
	added := h.entries().Put(field, val)
	h.Expect(h.Len(), limits)
	return added
}

func tooLong(field, val pack.Element, limits *value.Limits) bool {
	return field.LongerThan(limits.HashValue) || val.LongerThan(limits.HashValue)
}

// Delete removes a field, and reports whether it was there.
func (h *Hash) Delete(field pack.Element) bool {
	if h.isShared() && h.Get(field) == nil {
		return false
	}
	h.unshare()
	h.dropDeadline(field)
	return h.entries().Delete(field)
}

// All visits every field, in Redis's order where it has one: for field, val := range h.All.
func (h *Hash) All(yield func(field, val pack.Element) bool) {
	if h.isShared() {
		h.allShared(yield)
	} else {
		h.entries().All(yield)
	}
}

// Scan visits about count fields from a cursor on, and returns the next
// cursor, or zero at the end. A small hash is visited whole.
func (h *Hash) Scan(cursor uint64, count int, visit func(field, val pack.Element)) uint64 {
	if !h.isShared() {
		return h.entries().Scan(cursor, count, visit)
	}
	for field, val := range h.allShared {
		visit(field, val)
	}
	return 0
}

// Random returns each field with equal chance, perhaps in room. The hash must not be empty.
func (h *Hash) Random(rng *rand.Rand, room *pack.Buffer) (field, val pack.Element) {
	if !h.isShared() {
		return h.entries().Random(rng, room)
	}
	fields, _ := h.shared()
	field = fields[rng.IntN(len(fields))]
	return field, h.Get(field)
}
