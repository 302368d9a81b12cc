package hash

import (
	"unsafe"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/zset"
)

// indexLimits only decide a Kind that nobody sees.
var indexLimits = value.Limits{ZSetEntries: 128, ZSetValue: 64}

// timed is a "hashtable" in which at least one field has a deadline.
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

func (t *timed) findNext() { t.next = int64(t.deadlines().ScoreAt(0)) }

func (h *Hash) timed() *timed {
	t, _ := h.Object.(*timed)
	return t
}

// wrap moves the fields into a timed, which the caller goes on to give a deadline.
func (h *Hash) wrap() *timed {
	h.unshare()
	t := &timed{fields: value.Value{Kind: h.Kind, Object: h.Object}}
	if h.Object == nil {
		t.fields = h.value().Clone()
	}
	h.Packed = h.Packed[:0]
	h.Object = t
	return t
}

func (h *Hash) addToIndex(field pack.Element, deadline int64) {
	t := h.timed()
	if t == nil {
		t = h.wrap()
	}
	t.deadlines().Add(field, float64(deadline), &indexLimits)
	t.findNext()
}

func (h *Hash) dropFromIndex(t *timed, field pack.Element) bool {
	place := t.deadlines().Find(field)
	if !place.Found {
		return false
	}
	t.deadlines().Remove(place)
	h.afterRemoval(t)
	return true
}

// afterRemoval follows the removal of deadlines from the index, and unwraps the fields if none is left.
func (h *Hash) afterRemoval(t *timed) {
	if t.index.Exists() {
		t.findNext()
	} else {
		h.Packed = append(h.Packed[:0], t.fields.Packed...)
		h.Object = t.fields.Object
	}
}
