package bitmaps

import (
	"encoding/binary"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/str"
)

// field is an integer of 1 to 64 bits anywhere in a string.
type field struct {
	offset int
	width  uint
	signed bool
}

// overflow is what becomes of a value that does not fit its field.
type overflow uint8

const (
	wrap overflow = iota
	saturate
	fail
)

func parseField(c *engine.Call, encoding, offset []byte) (f field, err error) {
	var width int64
	if len(encoding) > 0 && (encoding[0] == 'i' || encoding[0] == 'u') {
		f.signed = encoding[0] == 'i'
		width, _ = number.ParseInt(encoding[1:])
	}
	if width < 1 || width > 64 || (width == 64 && !f.signed) {
		return f, spec.Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	}
	unit := int64(1)
	if len(offset) > 0 && offset[0] == '#' {
		offset = offset[1:]
		unit = width
	}
	f.width = uint(width)
	f.offset, err = parseOffset(c, offset, unit)
	return f, err
}

// end is the length of the shortest string that holds the field.
func (f field) end() int { return (f.offset + int(f.width) + 7) / 8 }

// fromTop returns the value in the highest bits of word.
func (f field) fromTop(word uint64) int64 {
	if f.signed {
		return int64(word) >> (64 - f.width)
	}
	return int64(word >> (64 - f.width))
}

func (f field) read(s *str.String) int64 {
	var b [9]byte
	s.Read(b[:], f.offset/8)
	lead := uint(f.offset % 8)
	return f.fromTop(binary.BigEndian.Uint64(b[:])<<lead | uint64(b[8])>>(8-lead))
}

// flip inverts the bits of the field that are set in the low bits of difference.
func (f field) flip(s *str.String, difference int64) {
	var b [9]byte
	s.Read(b[:], f.offset/8)
	lead := uint(f.offset % 8)
	top := uint64(difference) << (64 - f.width)
	binary.BigEndian.PutUint64(b[:], binary.BigEndian.Uint64(b[:])^top>>lead)
	b[8] ^= byte(top << (8 - lead))
	s.Write(b[:f.end()-f.offset/8], f.offset/8)
}

func (f field) limits() (lowest, highest int64) {
	if f.signed {
		highest = math.MaxInt64 >> (64 - f.width)
		return ^highest, highest
	}
	return 0, math.MaxInt64 >> (63 - f.width)
}

// fit returns what the field holds for n. If that is out of range, above tells on which side.
func (f field) fit(n int64, inRange, above bool, policy overflow) (fitted int64, ok bool) {
	lowest, highest := f.limits()
	switch {
	case inRange || policy == wrap:
		return f.fromTop(uint64(n) << (64 - f.width)), true
	case above:
		return highest, policy == saturate
	}
	return lowest, policy == saturate
}

func (f field) add(old, increment int64, policy overflow) (int64, bool) {
	lowest, highest := f.limits()
	sum := old + increment
	return f.fit(sum, (sum < old) == (increment < 0) && lowest <= sum && sum <= highest, increment > 0, policy)
}

func (f field) assign(n int64, policy overflow) (int64, bool) {
	lowest, highest := f.limits()
	// Redis takes n as unsigned for an unsigned field. For a signed one, it
	// takes n as too high whenever its distance to the top is negative in 64 bits.
	return f.fit(n, lowest <= n && n <= highest, !f.signed || highest-n < 0, policy)
}
