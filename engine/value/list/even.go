package list

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/engine/value/pack"
)

// An even table's elements all have one size, as ids, times and tokens do.
// It keeps the bits that differ anywhere among them: none of a fixed word, four
// of a digit, five of a lower-case letter. The elements are cut into columns,
// and each part of the table is a run of bits, column after column.

const (
	// columnSize leaves room in a word to shift a column to any bit of the packed.
	columnSize = 7
	// wordSlack lets a whole word be read or written at the last byte.
	wordSlack = 8
)

// wordAt reads the little-endian word at an offset, as if zeros followed b.
func wordAt(b []byte, at int) uint64 {
	if at+8 <= len(b) {
		return binary.LittleEndian.Uint64(b[at:])
	}
	var padded [8]byte
	copy(padded[:], b[at:])
	return binary.LittleEndian.Uint64(padded[:])
}

// findVarying sets the bits in which any element differs from the first. It
// reports false unless all have the same tag, and so the same size.
func findVarying(varying *[maxTabled + 8]byte, run []byte, count int) bool {
	size := pack.Size(run)
	if size > maxTabled || len(run) != size*count {
		return false
	}
	for column := 0; column < size; column += 8 {
		first := wordAt(run, column)
		differing := uint64(0)
		at := column + size
		for ; at+8 <= len(run); at += size {
			differing |= binary.LittleEndian.Uint64(run[at:]) ^ first
		}
		for ; at < len(run); at += size {
			differing |= wordAt(run, at) ^ first
		}
		binary.LittleEndian.PutUint64(varying[column:], differing)
	}
	return varying[0] == 0
}

// column is up to columnSize bytes of each element.
type column struct {
	offset int
	mask   uint64 // the varying bits
	width  int    // their number
	// moves[i] are the bits that move down by 2^i places when they are gathered.
	moves [6]uint64
}

// next advances to the following column that has varying bits, if there is one.
// The first byte is the tag, which has none, so a zero column is before the first.
func (c *column) next(varying []byte) bool {
	if c.width > 0 {
		c.offset += columnSize
	}
	for c.offset < len(varying) && varying[c.offset] == 0 {
		c.offset++
	}
	if c.offset >= len(varying) {
		return false
	}
	c.mask = wordAt(varying, c.offset) & (1<<(8*columnSize) - 1)
	c.width = bits.OnesCount64(c.mask)
	// Each bit must move down by the number of gaps below it. Round i moves the
	// bits for which that number has bit i set, which a running parity tells.
	mask, gaps := c.mask, ^c.mask<<1
	for i := range c.moves {
		parity := gaps ^ gaps<<1
		parity ^= parity << 2
		parity ^= parity << 4
		parity ^= parity << 8
		parity ^= parity << 16
		parity ^= parity << 32
		c.moves[i] = parity & mask
		mask = mask ^ c.moves[i] | c.moves[i]>>(1<<i)
		gaps = gaps &^ parity
	}
	return true
}

func moveDown(x, moved uint64, by uint) uint64 { return x&^moved | x&moved>>by }
func moveUp(x, moved uint64, by uint) uint64   { return x&^moved | x<<by&moved }

// gather appends the column's varying bits, of each element of a run, to a
// string of bits that holds so many bits already.
func (c *column) gather(packed []byte, position int, run []byte, size int) {
	pending := uint64(packed[position/8]) & (1<<(position%8) - 1)
	m := &c.moves
	for at, bit := c.offset, uint(position); at < len(run); at += size {
		x := moveDown(moveDown(moveDown(wordAt(run, at)&c.mask, m[0], 1), m[1], 2), m[2], 4)
		pending |= moveDown(moveDown(moveDown(x, m[3], 8), m[4], 16), m[5], 32) << (bit % 8)
		binary.LittleEndian.PutUint64(packed[bit/8:], pending)
		pending >>= (bit%8 + uint(c.width)) & 0x38
		bit += uint(c.width)
	}
}

// scatter undoes gather, for a run in which those bits are clear and which has
// wordSlack bytes of spare capacity.
func (c *column) scatter(packed []byte, position int, run []byte, size int) {
	m := &c.moves
	for at, bit := c.offset, uint(position); at < len(run); at, bit = at+size, bit+uint(c.width) {
		x := binary.LittleEndian.Uint64(packed[bit/8:]) >> (bit % 8)
		x = moveUp(moveUp(moveUp(x, m[5], 32), m[4], 16), m[3], 8)
		x = moveUp(moveUp(moveUp(x, m[2], 4), m[1], 2), m[0], 1)
		word := run[at : at+8]
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|x&c.mask)
	}
}

func (t *table) fillEven(run []byte, count int, varying []byte) {
	size, rowBits := len(varying), 0
	t.sample = append(append(slices.Grow(t.sample[:0], 2*size), run[:size]...), varying...)
	for i, differing := range varying {
		t.sample[i] &^= differing
		rowBits += bits.OnesCount8(differing)
	}
	first := 0
	if round := count * rowBits / 8 / roundSize * roundSize; round > 0 {
		first = (round - wordSlack) * 8 / rowBits
	}
	for part, rows := range [2]int{first, count - first} {
		length := min(rows, 1) * (rows*rowBits/8 + wordSlack)
		t.parts[part], t.rows[part] = t.emptyPart(part, length)[:length], int32(rows)
		var c column
		for position := 0; rows > 0 && c.next(varying); position += rows * c.width {
			c.gather(t.parts[part], position, run[:rows*size], size)
		}
		run = run[rows*size:]
	}
}

// appendEven repeats the sample, and adds each row's bits to its copy.
func (t *table) appendEven(dst []byte, part, from, count int) []byte {
	size := len(t.sample) / 2
	dst = slices.Grow(dst, count*size+wordSlack)
	run := dst[len(dst) : len(dst)+count*size]
	for filled := copy(run, t.sample[:size]); filled < len(run); {
		filled += copy(run[filled:], run[:filled])
	}
	var c column
	for position := 0; c.next(t.sample[size:]); position += int(t.rows[part]) * c.width {
		c.scatter(t.parts[part], position+from*c.width, run, size)
	}
	return dst[:len(dst)+len(run)]
}
