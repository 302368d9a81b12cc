package stream

import (
	"bytes"
	"math"
	"slices"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/rdb"
)

// ID names an entry. No entry has the zero ID.
type ID rdb.StreamID

// MaxID is the greatest ID.
var MaxID = ID{Ms: math.MaxUint64, Seq: math.MaxUint64}

// IDRoom is room on the stack for the text of an ID.
type IDRoom [48]byte

// Before reports whether id is less than other.
func (id ID) Before(other ID) bool {
	return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq
}

// IsZero reports whether id is 0-0.
func (id ID) IsZero() bool { return id == ID{} }

// Next returns the ID after id, unless id is the greatest.
func (id ID) Next() (next ID, ok bool) {
	id.Seq++
	if id.Seq == 0 {
		id.Ms++
	}
	return id, !id.IsZero()
}

// Previous returns the ID before id, unless id is zero.
func (id ID) Previous() (previous ID, ok bool) {
	id.Seq--
	if id.Seq == math.MaxUint64 {
		id.Ms--
	}
	return id, id != MaxID
}

// Text spells the ID as commands do.
func (id ID) Text(room *IDRoom) []byte {
	if id.Ms|id.Seq > math.MaxInt64 {
		return rdb.StreamID(id).Append(room[:0])
	}
	return number.AppendInt(append(number.AppendInt(room[:0], int64(id.Ms)), '-'), int64(id.Seq))
}

// Search looks at the ends first, because streams are mostly used as queues.
func (id ID) Search(sorted []ID) (int, bool) {
	low, high := 0, len(sorted)
	switch {
	case high == 0 || sorted[high-1].Before(id):
		return high, false
	case !sorted[0].Before(id):
		high = 0
	}
	for low < high {
		if middle := (low + high) / 2; sorted[middle].Before(id) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, sorted[low] == id
}

// name is that of a group, a consumer, a producer or a message. Its bytes never change.
type name []byte

func (n name) Search(sorted []name) (int, bool) {
	return slices.BinarySearchFunc(sorted, n, func(a, b name) int { return bytes.Compare(a, b) })
}

// serial numbers things in the order in which they came, from 1.
type serial uint64

func (n serial) Search(sorted []serial) (int, bool) { return slices.BinarySearch(sorted, n) }
