package list

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// maxTabled is the size of the largest element whose tag alone tells its size.
	maxTabled = 128
	// minRows is the fewest elements for which a table's own size pays.
	minRows = 32
	// evenSize divides sizes that the allocator does not round up.
	evenSize = 2 << 10
)

// table holds a node's elements without the bytes that all of them begin and
// end with, as neighbours in a list mostly do:
//
//	element  tag | prefix | middle | suffix
//	row      tag | middle      or just the middle, if all tags are equal
//
// Unlike a compressed block, it is read from any row on, at the speed of a copy.
type table struct {
	shape
	sample []byte // the first element
	// rows is in two parts, because a full node falls between two of the
	// allocator's size classes that are far apart.
	rows [2][]byte
	size int // of the elements
}

// shape is what the elements of a run have in common.
type shape struct {
	prefix, suffix uint8
	sameTag        bool
}

// findShape reports false if a table cannot hold the run.
func findShape(run []byte, count int) (shape, bool) {
	if count < minRows {
		return shape{}, false
	}
	sample, rest := pack.Next(run)
	if s, ok := findEvenShape(run, len(sample), count); ok {
		return s, true
	}
	prefix, suffix, shortest := sample[1:], sample[1:], len(sample)
	for e := sample; len(e) <= maxTabled; e, rest = pack.Next(rest) {
		for !bytes.HasPrefix(e[1:], prefix) {
			prefix = prefix[:len(prefix)-1]
		}
		for !bytes.HasSuffix(e[1:], suffix) {
			suffix = suffix[1:]
		}
		if shortest = min(shortest, len(e)); len(rest) == 0 {
			return shape{prefix: uint8(len(prefix)), suffix: uint8(min(len(suffix), shortest-1-len(prefix)))}, true
		}
	}
	return shape{}, false
}

// findEvenShape serves runs whose elements all have the same tag, and so size.
func findEvenShape(run []byte, size, count int) (shape, bool) {
	if size < 2 || size > maxTabled || len(run) != size*count {
		return shape{}, false
	}
	// Find the columns that differ anywhere, eight at a time.
	var differences [maxTabled + 8]byte
	for column := 0; column < size; column += 8 {
		binary.LittleEndian.PutUint64(differences[column:], differingBits(run[column:], size))
	}
	if differences[0] != 0 {
		return shape{}, false
	}
	body := differences[1:size]
	prefix := min(len(body)-len(bytes.TrimLeft(body, "\x00")), len(body)-1)
	suffix := min(len(body)-len(bytes.TrimRight(body, "\x00")), len(body)-1-prefix)
	return shape{prefix: uint8(prefix), suffix: uint8(suffix), sameTag: true}, true
}

// differingBits compares the words at each multiple of stride with the first.
// In a word that reaches past the end, only the bytes that are there count.
func differingBits(b []byte, stride int) (differing uint64) {
	first, at := binary.LittleEndian.Uint64(b), stride
	for ; at+8 <= len(b); at += stride {
		differing |= binary.LittleEndian.Uint64(b[at:]) ^ first
	}
	for ; at < len(b); at += stride {
		for i, c := range b[at:] {
			differing |= uint64(c^b[i]) << (8 * i)
		}
	}
	return differing
}

// omitted is how many bytes shorter than its element each row is.
func (s shape) omitted() int {
	if s.sameTag {
		return int(s.prefix) + int(s.suffix) + 1
	}
	return int(s.prefix) + int(s.suffix)
}

// newTable tabulates a run, in the memory of reused if that is given and fits.
func newTable(run []byte, count int, s shape, reused *table) *table {
	t := reused
	if t == nil {
		t = new(table)
	}
	t.shape, t.size, t.sample = s, len(run), append(t.sample[:0], run[:pack.Size(run)]...)
	omitted, prefix, suffix := s.omitted(), int(s.prefix), int(s.suffix)
	left := len(run) - count*omitted
	for part, size := range [2]int{left / evenSize * evenSize, -1} {
		if size < 0 {
			size = left
		}
		rows := t.rows[part][:0]
		if cap(rows) < size || cap(rows) > size+size/4 {
			rows = newBuffer(size)
		}
		for len(run) > 0 {
			end := pack.Size(run)
			if len(rows)+end-omitted > size {
				break
			}
			if !s.sameTag {
				rows = append(rows, run[0])
			}
			rows, run = append(rows, run[1+prefix:end-suffix]...), run[end:]
		}
		t.rows[part], left = rows, left-len(rows)
	}
	return t
}

func (t *table) held() int {
	if t == nil {
		return 0
	}
	return int(unsafe.Sizeof(*t)) + cap(t.sample) + cap(t.rows[0]) + cap(t.rows[1])
}

// appendRun appends count elements, beginning with the one at index from.
func (t *table) appendRun(dst []byte, from, count int) []byte {
	if t.sameTag {
		return t.appendEven(dst, from, count)
	}
	omitted := t.omitted()
	prefix, suffix := t.sample[1:1+t.prefix], t.sample[len(t.sample)-int(t.suffix):]
	for _, rows := range t.rows {
		for len(rows) > 0 && count > 0 {
			end := pack.Size(rows) - omitted
			if from--; from < 0 {
				dst = append(append(append(append(dst, rows[0]), prefix...), rows[1:end]...), suffix...)
				count--
			}
			rows = rows[end:]
		}
	}
	return dst
}

// appendEven repeats the sample, and writes each row over its copy.
func (t *table) appendEven(dst []byte, from, count int) []byte {
	size := len(t.sample)
	dst = slices.Grow(dst, count*size)
	run := dst[len(dst) : len(dst)+count*size]
	for filled := copy(run, t.sample); filled < len(run); {
		filled += copy(run[filled:], run[:filled])
	}
	width, at := size-t.omitted(), 1+int(t.prefix)
	skip := from * width
	for _, rows := range t.rows {
		skipped := min(skip, len(rows))
		for rows, skip = rows[skipped:], skip-skipped; len(rows) > 0 && at < len(run); at += size {
			rows = rows[copy(run[at:], rows[:width]):]
		}
	}
	return dst[:len(dst)+len(run)]
}
