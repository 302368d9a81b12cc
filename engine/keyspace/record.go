package keyspace

import (
	"encoding/binary"

	"github.com/cairn/cairn/engine/value"
)

// record is a key with its deadline and value, in one block of an arena.
//
//	kind and flags (1) | access clock (3) | lengths | name | deadline (0, 5 or 8) | value
//
//	lengths:  name (1) | value (1)                    if they are below 127 and 256
//	          127 (1) | 0 (1) | name (4) | value (4)  otherwise
//
// The top bit of the lengths' first byte says that the name is packed, as pattern.go describes.
// The value of an Object is its four-byte index in the table's list of objects.
// The slice may run past the record's end.
type record []byte

const (
	kindMask     = 0x1f
	hasDeadline  = 1 << 5
	wideDeadline = 1 << 6
	hasObject    = 1 << 7

	shortHeader   = 6
	longHeader    = 14
	packedName    = 1 << 7
	longMark      = packedName - 1
	maxShortName  = longMark - 1
	maxShortValue = 255
	handleSize    = 4

	// A deadline from the end of 2023 to 2058 takes five bytes, as the milliseconds since narrowEpoch.
	narrowDeadline = 5
	narrowEpoch    = 1_700_000_000_000

	// MaxAccess is the largest access clock.
	MaxAccess = 1<<24 - 1
)

var (
	le            = binary.LittleEndian
	deadlineSizes = [4]uint8{0, narrowDeadline, 0, 8}
)

// layout is where the parts of a record start, and where it ends.
type layout struct{ name, deadline, value, end int }

func (r record) layout() layout {
	name := shortHeader
	nameSize := int(r[4] &^ packedName)
	valueSize := int(r[5])
	if nameSize == longMark {
		name, nameSize, valueSize = longHeader, int(le.Uint32(r[6:])), int(le.Uint32(r[10:]))
	}
	val := name + nameSize + int(deadlineSizes[r[0]>>5&3])
	return layout{name, name + nameSize, val, val + valueSize}
}

func layoutFor(nameSize, valueSize int, deadline int64) layout {
	name := shortHeader
	if nameSize > maxShortName || valueSize > maxShortValue {
		name = longHeader
	}
	val := name + nameSize + int(deadlineSizes[deadlineFlags(deadline)>>5&3])
	return layout{name, name + nameSize, val, val + valueSize}
}

func deadlineFlags(deadline int64) byte {
	switch {
	case deadline == value.NoDeadline:
		return 0
	case uint64(deadline-narrowEpoch) < 1<<(8*narrowDeadline):
		return hasDeadline
	}
	return hasDeadline | wideDeadline
}

func (r record) hasPackedName() bool { return r[4]&packedName != 0 }

func (r record) storedName(at layout) storedName {
	return storedName{r[at.name:at.deadline], r.hasPackedName()}
}

func (r record) kind() value.Kind { return value.Kind(r[0] & kindMask) }
func (r record) isObject() bool   { return r[0]&hasObject != 0 }
func (r record) access() uint32   { return le.Uint32(r) >> 8 }

func (r record) setAccess(clock uint32) { le.PutUint32(r, uint32(r[0])|clock<<8) }

func (r record) deadline(at layout) int64 {
	switch at.value - at.deadline {
	case 0:
		return value.NoDeadline
	case narrowDeadline:
		// The header is longer than the three bytes that this reads too many.
		return narrowEpoch + int64(le.Uint64(r[at.value-8:])>>24)
	}
	return int64(le.Uint64(r[at.deadline:]))
}

// writeName begins a new record, which write then completes.
func (r record) writeName(at layout, name storedName) {
	r[4] = longMark
	if at.name == shortHeader {
		r[4] = byte(len(name.bytes))
	} else {
		le.PutUint32(r[6:], uint32(len(name.bytes)))
	}
	if name.packed {
		r[4] |= packedName
	}
	copy(r[at.name:], name.bytes)
}

// write fills in all but the name. body may lie anywhere in the record.
func (r record) write(at layout, flags byte, access uint32, deadline int64, body []byte) {
	copy(r[at.value:at.end], body)
	le.PutUint32(r, uint32(flags|deadlineFlags(deadline))|access<<8)
	if at.name == shortHeader {
		r[5] = byte(len(body))
	} else {
		r[5] = 0
		le.PutUint32(r[10:], uint32(len(body)))
	}
	switch at.value - at.deadline {
	case narrowDeadline:
		le.PutUint32(r[at.deadline:], uint32(deadline-narrowEpoch))
		r[at.deadline+4] = byte((deadline - narrowEpoch) >> 32)
	case 8:
		le.PutUint64(r[at.deadline:], uint64(deadline))
	}
}
