package str

import "github.com/cairn/cairn/engine/bitwise"

// A piece that has been counted keeps its count through later writes. So a bitmap
// that is counted again and again is read once, and other strings pay nothing.

// Tally counts the pieces that lie whole between two offsets, for Ones. It reads about
// limit bytes at most, and reports whether that was enough. s must not be frozen.
func (s *String) Tally(from, to, limit int) bool {
	if s.Object == nil {
		return to-from <= limit
	}
	p := s.pieces()
	for i := (from + PieceSize - 1) / PieceSize; i < len(p.table) && min((i+1)*PieceSize, p.length) <= to; i++ {
		switch piece := &p.table[i]; {
		case piece.counted:
		case limit < 0:
			return false
		default:
			piece.ones = int32(bitwise.Count(piece.text))
			piece.counted = true
			limit -= len(piece.text)
		}
	}
	return true
}

// Ones is the number of bits that are 1 between two offsets.
func (s *String) Ones(from, to int) (ones int) {
	if s.Object == nil {
		return bitwise.Count(s.Bytes(nil)[from:to])
	}
	for i := from / PieceSize; i*PieceSize < to; i++ {
		piece := &s.pieces().table[i]
		text := piece.text[:min(len(piece.text), to-i*PieceSize)]
		text = text[min(len(text), max(from-i*PieceSize, 0)):]
		if piece.counted && len(text) == len(piece.text) {
			ones += int(piece.ones)
		} else {
			ones += bitwise.Count(text)
		}
	}
	return ones
}
