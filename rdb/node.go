package rdb

import (
	"encoding/binary"
	"strconv"
)

// packing is one of the ways in which Redis packs entries into a string.
type packing uint8

const (
	listpack packing = iota + 1
	ziplist
	intset
	zipmap
)

const (
	endMark      = 0xFF
	unknownCount = -1
)

// node walks the entries of a packed string, checking each.
type node struct {
	packing  packing
	rest     []byte // the entries to come, without an end mark
	declared int    // entries, or unknownCount
	seen     int
	damaged  bool

	// The current entry is text, or else number.
	text     []byte
	number   int64
	isNumber bool

	width    int // of an intset's entries, or of a ziplist's previous entry
	lastSize int // of a ziplist's last entry, according to its header
}

func (p packing) String() string {
	return [...]string{listpack: "listpack", ziplist: "ziplist", intset: "intset", zipmap: "zipmap"}[p]
}

func (n *node) open(p packing, b []byte) {
	*n = node{packing: p}
	switch p {
	case listpack:
		n.damaged = !n.openSized(b, listpackHeader)
	case ziplist:
		n.damaged = !n.openZiplist(b)
	case intset:
		n.damaged = !n.openIntset(b)
	case zipmap:
		n.damaged = !n.openZipmap(b)
	}
}

// openSized opens a node whose header starts with its size and ends with its count.
func (n *node) openSized(b []byte, header int) bool {
	if len(b) <= header || int(binary.LittleEndian.Uint32(b)) != len(b) || b[len(b)-1] != endMark {
		return false
	}
	n.declared = int(binary.LittleEndian.Uint16(b[header-2:]))
	if n.declared == 0xFFFF {
		n.declared = unknownCount
	}
	n.rest = b[header : len(b)-1]
	return true
}

// next moves to the next entry. It returns false at the end and on damage.
func (n *node) next() bool {
	if n.damaged {
		return false
	}
	if len(n.rest) == 0 {
		n.damaged = n.declared != unknownCount && n.declared != n.seen || n.packing == ziplist && n.width != n.lastSize
		return false
	}
	var size int
	switch n.packing {
	case listpack:
		size = n.listpackEntry(n.rest)
	case ziplist:
		size = n.ziplistEntry(n.rest)
	case intset:
		size = n.intsetEntry(n.rest)
	case zipmap:
		size = n.zipmapEntry(n.rest)
	}
	n.rest = n.rest[size:]
	n.seen++
	n.damaged = size == 0
	return !n.damaged
}

// textAt takes b[at:at+length] as the entry. Like all that parse an entry, it
// returns the number of bytes taken, or 0 on damage.
func (n *node) textAt(b []byte, at, length int) int {
	if at+length > len(b) {
		return 0
	}
	n.text = b[at : at+length : at+length]
	n.isNumber = false
	return at + length
}

// numberAt takes the little-endian b[at:at+width] as the entry.
func (n *node) numberAt(b []byte, at, width int) int {
	if at+width > len(b) {
		return 0
	}
	n.number = signed(b[at : at+width])
	n.isNumber = true
	return at + width
}

// bytes is the entry as text. A number's digits are appended to *digits.
func (n *node) bytes(digits *[]byte) []byte {
	if !n.isNumber {
		return n.text
	}
	start := len(*digits)
	*digits = strconv.AppendInt(*digits, n.number, 10)
	return (*digits)[start:len(*digits):len(*digits)]
}

// An intset is ascending integers of one width:
//
//	width u32 | count u32 | integers...
func (n *node) openIntset(b []byte) bool {
	if len(b) < 8 {
		return false
	}
	n.width, n.declared, n.rest = int(binary.LittleEndian.Uint32(b)), int(binary.LittleEndian.Uint32(b[4:])), b[8:]
	return (n.width == 2 || n.width == 4 || n.width == 8) && n.width*n.declared == len(n.rest)
}

func (n *node) intsetEntry(b []byte) int {
	previous := n.number
	size := n.numberAt(b, 0, n.width)
	if n.seen > 0 && n.number <= previous {
		return 0
	}
	return size
}
