package str

import (
	"bytes"

	"github.com/cairn/cairn/rdb"
)

// mayBeSparse reports whether a string of that length keeps its zeros out of memory and files wherever
// it goes. A shorter one is packed when it is loaded, and a longer one is too long for LZF.
func mayBeSparse(length int) bool { return length > MaxPacked && length <= rdb.LongestSparse }

// costOfZeros is what the text that no piece holds will take in a payload, or after a restart.
func (p *pieces) costOfZeros() int {
	absent := max(p.length-p.allocated, 0)
	if mayBeSparse(p.length) {
		return absent / rdb.ZerosPerByte
	}
	return absent
}

// isZeros is for text no longer than a piece.
func isZeros(text []byte) bool { return bytes.Equal(text, zeros[:len(text)]) }

// trimZeros returns text without the zeros at its end. It is no longer than a piece.
func trimZeros(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] != 0 {
		return text
	}
	for _, step := range [...]int{len(text), 1 << 10, 32, 1} {
		for len(text) >= step && isZeros(text[len(text)-step:]) {
			text = text[:len(text)-step]
		}
	}
	return text
}

// CompressedSize is the size of the string as LZF made from its Runs, or 0 if that would save little.
func (s *String) CompressedSize() (size uint64) {
	if s.Object == nil || !mayBeSparse(s.Len()) {
		return 0
	}
	s.Runs(func(text []byte, zeros int) bool {
		size += rdb.SparseSize(len(text), zeros)
		return true
	})
	if size > uint64(s.Len())/8*7 {
		return 0
	}
	return size
}

// Runs visits a string that is in pieces as stretches of read-only text, each followed by so many
// zeros, until visit returns false. Equal strings have equal runs, however they were written.
func (s *String) Runs(visit func(text []byte, zeros int) bool) {
	p := s.pieces()
	var text []byte
	start := 0
	for i := range p.table {
		next := trimZeros(p.table[i].text)
		if len(next) == 0 {
			continue
		}
		if i > 0 && !visit(text, i*PieceSize-start-len(text)) {
			return
		}
		text, start = next, i*PieceSize
	}
	visit(text, p.length-start-len(text))
}
