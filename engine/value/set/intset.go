package set

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/keyed"
	"github.com/cairn/cairn/engine/value/pack"
)

// Ints is the content of an intset:
//
//	width, 1 to 8 | integers of that many bytes, little-endian, ascending
type Ints struct {
	data  []byte // without the header
	width int
}

// Ints returns the members in ascending order. The set must be an intset or empty.
func (s *Set) Ints() Ints {
	b := keyed.Bytes(s.value())
	if len(b) == 0 {
		return Ints{width: 1}
	}
	return Ints{b[1:], int(b[0])}
}

// Len is the number of integers.
func (s Ints) Len() int { return int(uint32(len(s.data)) / uint32(s.width)) }

// At returns the integer of a rank.
func (s Ints) At(rank int) int64 { return pack.ReadInt(s.data[rank*s.width:][:s.width]) }

// all returns the integers, in the memory of reused if they fit.
func (s Ints) all(reused []int64) []int64 {
	ints := slices.Grow(reused[:0], s.Len())[:s.Len()]
	// Most integers are followed by enough bytes to load a whole word.
	rank := 0
	unused := uint(64-8*s.width) & 63
	for at := 0; at <= len(s.data)-8; at, rank = at+s.width, rank+1 {
		ints[rank] = int64(binary.LittleEndian.Uint64(s.data[at:at+8])<<unused) >> unused
	}
	for ; rank < len(ints); rank++ {
		ints[rank] = s.At(rank)
	}
	return ints
}

// search returns the rank that n has or would have.
func (s Ints) search(n int64) (rank int, found bool) {
	count := s.Len()
	for high := count; rank < high; {
		if middle := int(uint(rank+high) / 2); s.At(middle) < n {
			rank = middle + 1
		} else {
			high = middle
		}
	}
	return rank, rank < count && s.At(rank) == n
}

func putInt(b []byte, n int64) {
	for i := range b {
		b[i] = byte(n)
		n >>= 8
	}
}

func (s *Set) addInt(n int64) bool {
	ints := s.Ints()
	rank, found := ints.search(n)
	if found {
		return false
	}
	width := max(ints.width, pack.IntWidth(n))
	if width > ints.width || len(ints.data) == 0 {
		s.widen(ints.Len(), ints.width, width)
	}
	at := 1 + rank*width
	putInt(keyed.Resize(s.value(), at, at, width)[at:at+width], n)
	return true
}

// widen rewrites the integers in place, from the last.
func (s *Set) widen(count, from, to int) {
	size := len(keyed.Bytes(s.value()))
	b := keyed.Resize(s.value(), size, size, 1+count*to-size)
	b[0] = byte(to)
	for rank := count - 1; rank >= 0; rank-- {
		putInt(b[1+rank*to:][:to], Ints{b[1:], from}.At(rank))
	}
}

func (s *Set) removeInt(n int64) bool {
	ints := s.Ints()
	rank, found := ints.search(n)
	switch {
	case !found:
	case ints.Len() == 1:
		s.value().Clear()
	default:
		keyed.Resize(s.value(), 1+rank*ints.width, 1+(rank+1)*ints.width, 0)
	}
	return found
}

// leaveIntset re-encodes the integers as entries of another kind.
func (s *Set) leaveIntset(kind value.Kind) {
	old := s.value().Clone()
	s.value().Clear()
	s.Kind = kind
	for member := range Of(&old).All {
		s.entries().Put(member, nil)
	}
}

// longestInt is the length in digits of the longest member of an intset.
func (s *Set) longestInt() int64 {
	ints := s.Ints()
	if ints.Len() == 0 {
		return 0
	}
	var room pack.Buffer
	return int64(max(room.Int(ints.At(0)).Len(), room.Int(ints.At(ints.Len()-1)).Len()))
}
