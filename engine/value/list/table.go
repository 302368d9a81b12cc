package list

import (
	"bytes"
	"unsafe"

	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// maxTabled is the size of the largest element whose tag alone tells its size.
	maxTabled = 128
	// minRows is the fewest elements for which a table's own size pays.
	minRows = 32
	// roundSize divides sizes that the allocator does not round up.
	roundSize = 2 << 10
)

// table holds a node's elements without what all of them have in common, which
// among neighbours in a list is much. Unlike a compressed block, it is read from
// any row on. Elements of one size keep only the bits that vary (see even.go).
// Others lose the bytes that all begin and end with:
//
//	element  tag | prefix | middle | suffix
//	row      tag | middle
type table struct {
	// sample is the first element. In an even table its varying bits are
	// cleared, and a mask of them follows it.
	sample []byte
	// parts are the rows. They come in two, because a full node falls between
	// two of the allocator's size classes that are far apart.
	parts          [2][]byte
	rows           [2]int32 // in each part
	size           int32    // of all the elements
	prefix, suffix uint8
	even           bool
}

// tabulate returns a run as a table, in the memory of reused if that is given
// and fits, or nil if no table can hold the run.
func tabulate(run []byte, count int, reused *table) *table {
	if count < minRows {
		return nil
	}
	var varying [maxTabled + 8]byte
	prefix := 0
	suffix := 0
	even := findVarying(&varying, run, count)
	if !even {
		prefix, suffix = findAffixes(run)
		if prefix < 0 {
			return nil
		}
	}
	t := reused
	if t == nil {
		t = new(table)
	}
	t.size = int32(len(run))
	t.prefix = uint8(prefix)
	t.suffix = uint8(suffix)
	t.even = even
	if even {
		t.fillEven(run, count, varying[:pack.Size(run)])
	} else {
		t.fillUneven(run, count)
	}
	return t
}

func (t *table) allocated() int {
	if t == nil {
		return 0
	}
	return int(unsafe.Sizeof(*t)) + cap(t.sample) + cap(t.parts[0]) + cap(t.parts[1])
}

// emptyPart returns a part's buffer, with room for size bytes and not much more.
func (t *table) emptyPart(part, size int) []byte {
	if old := t.parts[part]; size <= cap(old) && cap(old) <= size+size/4 {
		return old[:0]
	}
	return newBuffer(size)
}

// appendRun appends count elements, beginning with the one at index from.
func (t *table) appendRun(dst []byte, from, count int) []byte {
	for part, rows := range t.rows {
		taken := min(count, int(rows)-from)
		if taken > 0 && t.even {
			dst = t.appendEven(dst, part, from, taken)
		} else if taken > 0 {
			dst = t.appendUneven(dst, part, from, taken)
		}
		from = max(from-int(rows), 0)
		count = count - max(taken, 0)
	}
	return dst
}

// findAffixes measures what all elements have after their tag and at their
// end. prefix is negative if one of them is too long for a table.
func findAffixes(run []byte) (prefix, suffix int) {
	sample, rest := pack.Next(run)
	head := sample[1:]
	tail := sample[1:]
	shortest := len(sample)
	for e := sample; len(e) <= maxTabled; e, rest = pack.Next(rest) {
		for !bytes.HasPrefix(e[1:], head) {
			head = head[:len(head)-1]
		}
		for !bytes.HasSuffix(e[1:], tail) {
			tail = tail[1:]
		}
		shortest = min(shortest, len(e))
		if len(rest) == 0 {
			return len(head), min(len(tail), shortest-1-len(head))
		}
	}
	return -1, 0
}

func (t *table) fillUneven(run []byte, count int) {
	t.sample = append(t.sample[:0], run[:pack.Size(run)]...)
	prefix := int(t.prefix)
	suffix := int(t.suffix)
	left := len(run) - count*(prefix+suffix)
	for part, size := 0, left/roundSize*roundSize; part < len(t.parts); part, size = part+1, left {
		rows := t.emptyPart(part, size)
		for t.rows[part] = 0; len(run) > 0; t.rows[part]++ {
			end := pack.Size(run)
			if len(rows)+end-prefix-suffix > size {
				break
			}
			rows = append(append(rows, run[0]), run[1+prefix:end-suffix]...)
			run = run[end:]
		}
		t.parts[part], left = rows, left-len(rows)
	}
}

func (t *table) appendUneven(dst []byte, part, from, count int) []byte {
	prefix := t.sample[1 : 1+t.prefix]
	suffix := t.sample[len(t.sample)-int(t.suffix):]
	rows := t.parts[part]
	at := 0
	shared := len(prefix) + len(suffix)
	for range from {
		at = pack.End(rows, at) - shared
	}
	for range count {
		end := pack.End(rows, at) - shared
		dst = append(append(append(dst, rows[at]), prefix...), rows[at+1:end]...)
		if len(suffix) > 0 {
			dst = append(dst, suffix...)
		}
		at = end
	}
	return dst
}
