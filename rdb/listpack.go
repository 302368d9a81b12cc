package rdb

import (
	"encoding/binary"
	"math/bits"
)

// A listpack:
//
//	size u32 | count u16 | entries... | FF
//
// An entry is one of these, and then its own size, written to be read backwards:
//
//	0xxxxxxx                 7-bit number
//	10nnnnnn text
//	110xxxxx xxxxxxxx        13-bit signed number
//	1110nnnn nnnnnnnn text
//	F0 length:u32 text
//	F1, F2, F3, F4           then a 16-, 24-, 32- or 64-bit number
const listpackHeader = 6

var listpackWidths = [...]int{2, 3, 4, 8}

func (n *node) listpackEntry(b []byte) int {
	var size int
	switch first := b[0]; {
	case len(b) < 2:
	case first < 0x80:
		n.number = int64(first)
		n.isNumber = true
		size = 1
	case first < 0xC0:
		size = n.textAt(b, 1, int(first&0x3F))
	case first < 0xE0:
		n.number = int64(int16(binary.BigEndian.Uint16(b)<<3) >> 3)
		n.isNumber = true
		size = 2
	case first < 0xF0:
		size = n.textAt(b, 2, int(binary.BigEndian.Uint16(b)&0xFFF))
	case first == 0xF0 && len(b) >= 5:
		size = n.textAt(b, 5, int(binary.LittleEndian.Uint32(b[1:])))
	case first > 0xF0 && first <= 0xF4:
		size = n.numberAt(b, 1, listpackWidths[first-0xF1])
	}
	if size == 0 || size >= len(b) {
		return 0
	}
	if size < 128 && int(b[size]) == size {
		return size + 1
	}
	return sizeWithBackLength(b, size)
}

// sizeWithBackLength checks the size that follows an entry. Redis up to 7.4
// spends one byte more than needed on 2^14-1, 2^21-1 and 2^28-1.
func sizeWithBackLength(b []byte, size int) int {
	var buf [5]byte
	for width := backLengthWidth(size); width <= min(backLengthWidth(size+1), len(b)-size) && size >= 128; width++ {
		if string(appendBackLength(buf[:0], size, width)) == string(b[size:size+width]) {
			return size + width
		}
	}
	return 0
}

func backLengthWidth(size int) int { return (bits.Len(uint(size)) + 6) / 7 }

func appendBackLength(dst []byte, size, width int) []byte {
	dst = append(dst, byte(size>>(7*(width-1))))
	for i := width - 2; i >= 0; i-- {
		dst = append(dst, byte(size>>(7*i))|0x80)
	}
	return dst
}

// listpackWriter gathers the entries of a listpack.
type listpackWriter struct {
	entries []byte
	count   int
}

func (w *listpackWriter) reset() { w.entries, w.count = w.entries[:0], 0 }

func (w *listpackWriter) number(n int64) {
	start := len(w.entries)
	switch {
	case n >= 0 && n < 128:
		w.entries = append(w.entries, byte(n))
	case n >= -4096 && n < 4096:
		w.entries = append(w.entries, 0xC0|byte(n>>8)&0x1F, byte(n))
	default:
		i := 0
		for n<<(64-8*listpackWidths[i])>>(64-8*listpackWidths[i]) != n {
			i++
		}
		w.entries = binary.LittleEndian.AppendUint64(append(w.entries, 0xF1+byte(i)), uint64(n))
		w.entries = w.entries[:start+1+listpackWidths[i]]
	}
	w.endEntry(start)
}

func (w *listpackWriter) text(b []byte) {
	start := len(w.entries)
	switch n := len(b); {
	case n < 64:
		w.entries = append(w.entries, 0x80|byte(n))
	case n < 4096:
		w.entries = append(w.entries, 0xE0|byte(n>>8), byte(n))
	default:
		w.entries = binary.LittleEndian.AppendUint32(append(w.entries, 0xF0), uint32(n))
	}
	w.entries = append(w.entries, b...)
	w.endEntry(start)
}

func (w *listpackWriter) endEntry(start int) {
	size := len(w.entries) - start
	w.entries = appendBackLength(w.entries, size, backLengthWidth(size))
	w.count++
}

// listpack writes, as one string, a listpack of the entries of all parts.
func (e *Encoder) listpack(parts ...*listpackWriter) {
	size := listpackHeader + 1
	count := 0
	for _, part := range parts {
		size += len(part.entries)
		count += part.count
	}
	e.length(uint64(size))
	e.buf = binary.LittleEndian.AppendUint32(e.buf, uint32(size))
	e.buf = binary.LittleEndian.AppendUint16(e.buf, uint16(min(count, 0xFFFF)))
	for _, part := range parts {
		e.Piece(part.entries)
	}
	e.buf = append(e.buf, endMark)
}
