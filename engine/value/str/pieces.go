package str

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/cairn/cairn/engine/bitwise"
	"github.com/cairn/cairn/engine/value"
)

// PieceSize is the most that one write copies after a Clone. It is the largest
// of the allocator's size classes.
const PieceSize = 32 << 10

// zeros stands in for text that was never written. Nothing writes to it.
var zeros [PieceSize]byte

// pieces is the form of a long string.
type pieces struct {
	table     []piece // table[i] starts at offset i × PieceSize
	length    int
	allocated int // the capacity of all pieces
}

// piece holds its part of the text up to the last byte that was written. The
// rest is zeros, so a sparse bitmap takes little memory.
type piece struct {
	text   []byte // its spare capacity is zeros
	shared bool   // with a clone
	// ones is the number of bits that are 1, if counted is set.
	counted bool
	ones    int32
}

func newPieces(text []byte) *pieces {
	p := new(pieces)
	p.grow(len(text))
	p.write(text, 0)
	return p
}

// Clone implements value.Object.
func (p *pieces) Clone() value.Object {
	for i := range p.table {
		// A frozen string is all shared already, and may have other readers.
		if !p.table[i].shared {
			p.table[i].shared = true
		}
	}
	return &pieces{table: slices.Clone(p.table), length: p.length, allocated: p.allocated}
}

// Size implements value.Object. It includes what the zeros will cost, so that
// a memory limit also bounds the files, the full syncs and the restart of sparse strings.
func (p *pieces) Size() int64 {
	return int64(int(unsafe.Sizeof(*p)) + cap(p.table)*int(unsafe.Sizeof(piece{})) + p.allocated + p.costOfZeros())
}

func (p *pieces) span(offset int) []byte {
	if offset >= p.length {
		return nil
	}
	text := p.table[offset/PieceSize].text
	within := offset % PieceSize
	size := min(PieceSize-within, p.length-offset)
	if within < cap(text) {
		return text[within:min(within+size, cap(text))]
	}
	return zeros[:size]
}

func (p *pieces) grow(length int) {
	if length > p.length {
		p.length = length
		p.table = append(p.table, make([]piece, (length+PieceSize-1)/PieceSize-len(p.table))...)
	}
}

// write puts text at offset, within the string's length.
func (p *pieces) write(text []byte, offset int) {
	for len(text) > 0 {
		target := &p.table[offset/PieceSize]
		within := offset % PieceSize
		part := text[:min(len(text), PieceSize-within)]
		// Zeros at the end matter only where they replace something.
		replaced := min(len(part), len(target.text)-within)
		if needed := max(replaced, len(trimZeros(part))); needed > 0 {
			p.allocated -= cap(target.text)
			target.write(part[:needed], within)
			p.allocated += cap(target.text)
		}
		text = text[len(part):]
		offset = offset + len(part)
	}
}

func (p *piece) write(part []byte, within int) {
	if len(p.text) == 0 && within == 0 {
		*p = piece{text: bytes.Clone(part)} // spares clearing the memory first
		return
	}
	length := max(len(p.text), within+len(part))
	if p.shared || length > cap(p.text) {
		capacity := min(max(length, len(p.text)+len(p.text)/4), PieceSize)
		p.text = append(slices.Grow([]byte(nil), capacity), p.text...)
		p.shared = false
	}
	p.text = p.text[:length]
	if p.counted {
		p.ones += int32(bitwise.Count(part) - bitwise.Count(p.text[within:within+len(part)]))
	}
	copy(p.text[within:], part)
}
