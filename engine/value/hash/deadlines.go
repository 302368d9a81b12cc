package hash

import (
	"unsafe"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/zset"
)

// MaxDeadline is the latest deadline that a field can have. A score holds it exactly.
const MaxDeadline = 1<<48 - 1

// indexLimits only decide a Kind that nobody sees.
var indexLimits = value.Limits{ZSetEntries: 128, ZSetValue: 64}

// timed is a hash in which at least one field has a deadline. If it is a
// "listpackex", its fields are in order of deadline, and those without one last.
type timed struct {
	fields value.Value
	index  value.Value // a sorted set of encoded fields, scored by deadline
	next   int64
}

var _ value.Expiring = (*timed)(nil)

func (t *timed) Clone() value.Object { return &timed{t.fields.Clone(), t.index.Clone(), t.next} }

func (t *timed) Size() int64 {
	return int64(unsafe.Sizeof(*t)) + heapSize(&t.fields) + heapSize(&t.index)
}

func heapSize(v *value.Value) int64 {
	if v.Object != nil {
		return v.Object.Size()
	}
	return int64(cap(v.Packed))
}

func (t *timed) NextDeadline() int64 { return t.next }

func (t *timed) deadlines() *zset.ZSet { return zset.Of(&t.index) }

func (t *timed) findNext() { t.next = int64(t.deadlines().At(0).Score) }

func (h *Hash) timed() *timed {
	t, _ := h.Object.(*timed)
	return t
}

// NextDeadline is the earliest deadline of a field, or value.NoDeadline.
func (h *Hash) NextDeadline() int64 {
	if t := h.timed(); t != nil {
		return t.next
	}
	return value.NoDeadline
}

// Deadline is a field's deadline, or value.NoDeadline.
func (h *Hash) Deadline(field pack.Element) int64 {
	if t := h.timed(); t != nil {
		if place := t.deadlines().Find(field); place.Found {
			return int64(place.Score)
		}
	}
	return value.NoDeadline
}

// CountBefore is the number of fields whose deadline is before a time.
func (h *Hash) CountBefore(timeMs int64) int {
	if t := h.timed(); t != nil && t.next < timeMs {
		return t.deadlines().CountByScore(float64(timeMs), false)
	}
	return 0
}

// Earliest visits the count fields with the earliest deadlines. There must be so many.
func (h *Hash) Earliest(count int, visit func(field pack.Element)) {
	h.timed().deadlines().Walk(0, count, false, func(field []byte, _ float64) bool {
		visit(field)
		return true
	})
}

// AllowDeadlines makes a "listpack" a "listpackex", as Redis does before it
// knows whether any field will get a deadline.
func (h *Hash) AllowDeadlines() {
	if h.Kind == value.HashListpack {
		h.Kind = value.HashListpackEx
	}
}

// SetDeadline gives an existing field a deadline from 1 to MaxDeadline.
func (h *Hash) SetDeadline(field pack.Element, deadline int64) {
	h.AllowDeadlines()
	t := h.timed()
	if t == nil {
		t = h.wrap()
	}
	t.deadlines().Add(field, float64(deadline), &indexLimits)
	t.findNext()
	if h.Kind == value.HashListpackEx {
		h.entries().Move(field, h.CountBefore(deadline))
	}
}

// Persist removes a field's deadline, and reports whether it had one.
func (h *Hash) Persist(field pack.Element) bool {
	had := h.dropDeadline(field)
	if had && h.Kind == value.HashListpackEx {
		h.entries().Move(field, h.Len()-1)
	}
	return had
}

// wrap moves the fields into a timed, which the caller goes on to give a deadline.
func (h *Hash) wrap() *timed {
	t := &timed{fields: value.Value{Kind: h.Kind, Object: h.Object}}
	if h.Object == nil {
		t.fields = (*value.Value)(h).Clone()
	}
	h.Packed, h.Object = h.Packed[:0], t
	return t
}

func (h *Hash) dropDeadline(field pack.Element) bool {
	t := h.timed()
	if t == nil {
		return false
	}
	place := t.deadlines().Find(field)
	if !place.Found {
		return false
	}
	t.deadlines().Remove(place)
	if t.index.Exists() {
		t.findNext()
	} else {
		h.Packed, h.Object = append(h.Packed[:0], t.fields.Packed...), t.fields.Object
	}
	return true
}
