package keyspace

import (
	"encoding/binary"

	"github.com/cairn/cairn/engine/value"
)

// record is a key with its deadline and value, in one block of an arena.
//
//	kind and flags (1) | access clock (3) | lengths | key | deadline (0, 6 or 8) | value
//
//	lengths:  key (1) | value (1)                    if both are below 255
//	          255 (1) | 0 (1) | key (4) | value (4)  otherwise
//
// The value of an Object is its four-byte index in the table's list of objects.
// The slice may run past the record's end.
type record []byte

const (
	kindMask     = 0x1f
	hasDeadline  = 1 << 5
	wideDeadline = 1 << 6
	hasObject    = 1 << 7

	shortHeader = 6
	longHeader  = 14
	longMark    = 255
	handleSize  = 4

	// MaxAccess is the largest access clock.
	MaxAccess = 1<<24 - 1
)

var (
	le            = binary.LittleEndian
	deadlineSizes = [4]uint8{0, 6, 0, 8}
)

// layout is where the parts of a record start, and where it ends.
type layout struct{ key, deadline, value, end int }

func (r record) layout() layout {
	key := shortHeader
	keySize := int(r[4])
	valueSize := int(r[5])
	if keySize == longMark {
		key, keySize, valueSize = longHeader, int(le.Uint32(r[6:])), int(le.Uint32(r[10:]))
	}
	val := key + keySize + int(deadlineSizes[r[0]>>5&3])
	return layout{key, key + keySize, val, val + valueSize}
}

func layoutFor(keySize, valueSize int, deadline int64) layout {
	key := shortHeader
	if keySize >= longMark || valueSize >= longMark {
		key = longHeader
	}
	val := key + keySize + int(deadlineSizes[deadlineFlags(deadline)>>5&3])
	return layout{key, key + keySize, val, val + valueSize}
}

func deadlineFlags(deadline int64) byte {
	switch {
	case deadline == value.NoDeadline:
		return 0
	case uint64(deadline) < 1<<48:
		return hasDeadline
	}
	return hasDeadline | wideDeadline
}

func (r record) key() []byte {
	at := r.layout()
	return r[at.key:at.deadline:at.deadline]
}

func (r record) kind() value.Kind { return value.Kind(r[0] & kindMask) }
func (r record) isObject() bool   { return r[0]&hasObject != 0 }
func (r record) access() uint32   { return le.Uint32(r) >> 8 }

func (r record) setAccess(clock uint32) { le.PutUint32(r, uint32(r[0])|clock<<8) }

func (r record) deadline(at layout) int64 {
	switch at.value - at.deadline {
	case 0:
		return value.NoDeadline
	case 6:
		// The header is longer than the two bytes that this reads too many.
		return int64(le.Uint64(r[at.deadline-2:]) >> 16)
	}
	return int64(le.Uint64(r[at.deadline:]))
}

// write fills the record. body may lie anywhere in it; key may not.
func (r record) write(at layout, flags byte, access uint32, key []byte, deadline int64, body []byte) {
	copy(r[at.value:at.end], body)
	le.PutUint32(r, uint32(flags|deadlineFlags(deadline))|access<<8)
	if at.key == shortHeader {
		r[4], r[5] = byte(len(key)), byte(len(body))
	} else {
		r[4], r[5] = longMark, 0
		le.PutUint32(r[6:], uint32(len(key)))
		le.PutUint32(r[10:], uint32(len(body)))
	}
	copy(r[at.key:], key)
	switch at.value - at.deadline {
	case 6:
		le.PutUint32(r[at.deadline:], uint32(deadline))
		le.PutUint16(r[at.deadline+4:], uint16(deadline>>32))
	case 8:
		le.PutUint64(r[at.deadline:], uint64(deadline))
	}
}
