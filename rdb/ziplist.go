package rdb

import "encoding/binary"

// A ziplist, which listpacks replaced in Redis 7:
//
//	size u32 | offset of the last entry u32 | count u16 | entries... | FF
//
// An entry is the size of the one before (a byte, or FE and a u32), and then one of:
//
//	00nnnnnn text
//	01nnnnnn nnnnnnnn text
//	80 length:u32be text
//	FE, C0, F0, D0, E0       then an 8-, 16-, 24-, 32- or 64-bit number
//	F1 to FD                 the numbers 0 to 12
const (
	ziplistHeader = 10
	longSizeMark  = 0xFE
)

var ziplistWidths = [256]uint8{0xFE: 1, 0xC0: 2, 0xF0: 3, 0xD0: 4, 0xE0: 8}

func (n *node) openZiplist(b []byte) bool {
	if !n.openSized(b, ziplistHeader) {
		return false
	}
	n.lastSize = len(b) - 1 - int(binary.LittleEndian.Uint32(b[4:]))
	return true
}

// shortSize reads a size of one byte or five, and says which. It says 0 on damage.
func shortSize(b []byte) (size, width int) {
	switch {
	case b[0] < longSizeMark:
		return int(b[0]), 1
	case b[0] == longSizeMark && len(b) >= 5:
		return int(binary.LittleEndian.Uint32(b[1:])), 5
	}
	return 0, 0
}

func (n *node) ziplistEntry(b []byte) int {
	previous, at := shortSize(b)
	if at == 0 || at == len(b) || previous != n.width {
		return 0
	}
	n.width = 0
	switch first := b[at]; {
	case first < 0x40:
		n.width = n.textAt(b, at+1, int(first))
	case first < 0x80 && at+2 <= len(b):
		n.width = n.textAt(b, at+2, int(binary.BigEndian.Uint16(b[at:])&0x3FFF))
	case first == 0x80 && at+5 <= len(b):
		n.width = n.textAt(b, at+5, int(binary.BigEndian.Uint32(b[at+1:])))
	case first >= 0xF1 && first <= 0xFD:
		n.number = int64(first - 0xF1)
		n.isNumber = true
		n.width = at + 1
	case ziplistWidths[first] != 0:
		n.width = n.numberAt(b, at+1, int(ziplistWidths[first]))
	}
	return n.width
}

// A zipmap, the small hash before Redis 2.6. Its sizes are like a ziplist's.
//
//	pairs u8 | (size, field, size, padding u8, value, padding bytes)... | FF
func (n *node) openZipmap(b []byte) bool {
	if len(b) < 2 || b[len(b)-1] != endMark {
		return false
	}
	n.declared = 2 * int(b[0])
	n.rest = b[1 : len(b)-1]
	if b[0] >= longSizeMark {
		n.declared = unknownCount
	}
	return true
}

func (n *node) zipmapEntry(b []byte) int {
	length, at := shortSize(b)
	if at == 0 {
		return 0
	}
	if n.seen%2 == 0 {
		return n.textAt(b, at, length)
	}
	if size := n.textAt(b, at+1, length); size != 0 && size+int(b[at]) <= len(b) {
		return size + int(b[at])
	}
	return 0
}
