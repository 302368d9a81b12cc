package keyed

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// Every write copies a packed value out of its record and back, so longer
// bytes live on the heap. The gap keeps a value from moving on each write.
const (
	MaxPackedBytes = 1024
	repackBytes    = 768
)

// flat is the bytes of a value that is too long to pack but must keep its order.
type flat struct {
	data   []byte
	shared bool
}

func (f *flat) Size() int64 { return int64(unsafe.Sizeof(*f)) + int64(cap(f.data)) }

func (f *flat) Bytes() []byte { return f.data }

func (f *flat) Clone() value.Object {
	if !f.shared { // A frozen value is never written, even to clone it.
		f.shared = true
	}
	return &flat{f.data, true}
}

// Bytes returns the content of a value that is not a hash table, for reading.
func Bytes(v *value.Value) []byte {
	if f, ok := v.Object.(*flat); ok {
		return f.data
	}
	return v.Packed
}

// FromBytes returns a value of that content. A packed one aliases b.
func FromBytes(kind value.Kind, b []byte) value.Value {
	if len(b) > MaxPackedBytes {
		return value.Value{Kind: kind, Object: &flat{data: slices.Clone(b)}}
	}
	return value.Value{Kind: kind, Packed: b}
}

// SetCount writes a uvarint in place of some of a value's Bytes.
func SetCount(v *value.Value, from, to, count int) {
	var header [binary.MaxVarintLen64]byte
	size := binary.PutUvarint(header[:], uint64(count))
	copy(Resize(v, from, to, size)[from:], header[:size])
}

// Resize is pack.Resize on a value's Bytes, which it returns ready for writing.
func Resize(v *value.Value, from, to, size int) []byte {
	old := Bytes(v)
	total := len(old) + size - (to - from)
	f, isFlat := v.Object.(*flat)
	switch {
	case !isFlat && total <= MaxPackedBytes:
		v.Packed = pack.Resize(old, from, to, size)
		return v.Packed
	case total <= repackBytes:
		v.Packed = pack.Resize(append(v.Packed[:0], old...), from, to, size)
		v.Object = nil
		return v.Packed
	case !isFlat:
		f = &flat{}
		v.Packed = v.Packed[:0]
		v.Object = f
	case !f.shared && total <= cap(f.data) && total >= cap(f.data)/2:
		f.data = pack.Resize(old, from, to, size)
		return f.data
	}
	// Growing from nil rounds up to the allocator's size class and no further.
	f.data = slices.Grow([]byte(nil), total)[:total]
	f.shared = false
	copy(f.data, old[:to])
	copy(f.data[from+size:], old[to:])
	return f.data
}
