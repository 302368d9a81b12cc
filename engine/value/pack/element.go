// Package pack encodes the elements of packed collections.
//
// An element is a tag byte and what the tag announces:
//
//	00-7F  text              text of 0 to 127 bytes
//	80-AF                    the integer 0 to 47
//	B0-DF  text              a tail: 0 to 47 bytes that follow a prefix, which only its container knows
//	E0-EF  low byte, text    text of up to 4,095 bytes; the tag has the length's high bits
//	F0-F7  1 to 8 bytes      an integer, little-endian, two's complement
//	F8     4 bytes, text     longer text
//	FF     12 bytes          a stub, which only its container understands
//
// Text that spells an integer as Redis would print it is always encoded as
// that integer, and always in the shortest form. So two elements are equal
// exactly when their bytes are. Packed bytes never leave the process, and are
// trusted.
package pack

import (
	"encoding/binary"
	"math/bits"

	"github.com/cairn/cairn/engine/number"
)

const (
	tinyIntTag    = 0x80
	tailTag       = 0xB0
	mediumTextTag = 0xE0
	intTag        = 0xF0
	longTextTag   = 0xF8

	// StubTag starts StubSize bytes that are skipped like an element and equal none.
	StubTag  = 0xFF
	StubSize = 13
	// MaxTail is the length of the longest tail.
	MaxTail = mediumTextTag - tailTag - 1

	maxTinyInt    = tailTag - tinyIntTag - 1
	maxMediumText = 1<<12 - 1
	maxIntText    = len("-9223372036854775808")
)

// Element is the encoding of exactly one string or integer.
type Element []byte

// Buffer is room on the stack for an encoded argument or an integer's digits.
type Buffer [72]byte

// Encode returns text as an element, which lives in b if it fits.
func (b *Buffer) Encode(text []byte) Element { return Append(b[:0], text) }

// Int returns n as an element that lives in b.
func (b *Buffer) Int(n int64) Element { return AppendInt(b[:0], n) }

// TailInPlace makes a tail of the length bytes after b's first, at most MaxTail.
func (b *Buffer) TailInPlace(length int) Element {
	b[0] = tailTag + byte(length)
	return b[:1+length]
}

// ShortText makes an element of the length bytes after b's first, which must be no integer.
func (b *Buffer) ShortText(length int) Element {
	b[0] = byte(length)
	return b[:1+length]
}

// IsTail reports whether e is a tail, whose text is all but its first byte.
func (e Element) IsTail() bool { return e[0]-tailTag <= MaxTail }

// Append adds the encoding of text to dst.
func Append(dst, text []byte) []byte {
	if n := len(text); n > 0 && n <= maxIntText && text[0] <= '9' {
		if v, ok := number.ParseInt(text); ok {
			return AppendInt(dst, v)
		}
	}
	return AppendOpaque(dst, text)
}

// AppendOpaque adds bytes without looking for an integer in them. It is for
// payloads that are never compared, and for text known to be no integer.
func AppendOpaque(dst, text []byte) []byte {
	switch n := len(text); {
	case n < tinyIntTag:
		dst = append(dst, byte(n))
	case n <= maxMediumText:
		dst = append(dst, mediumTextTag|byte(n>>8), byte(n))
	default:
		dst = binary.LittleEndian.AppendUint32(append(dst, longTextTag), uint32(n))
	}
	return append(dst, text...)
}

// AppendInt adds the encoding of n to dst.
func AppendInt(dst []byte, n int64) []byte {
	if uint64(n) <= maxTinyInt {
		return append(dst, tinyIntTag+byte(n))
	}
	width := IntWidth(n)
	dst = append(dst, intTag+byte(width-1))
	for range width {
		dst = append(dst, byte(n))
		n >>= 8
	}
	return dst
}

// IntWidth is the number of bytes that n needs in two's complement.
func IntWidth(n int64) int { return bits.Len64(uint64(n^n>>63))/8 + 1 }

// ReadInt decodes 1 to 8 little-endian bytes of two's complement.
func ReadInt(b []byte) int64 {
	var n uint64
	for i, c := range b {
		n |= uint64(c) << (8 * i & 63)
	}
	unused := uint(64-8*len(b)) & 63
	return int64(n<<unused) >> unused
}

// Int returns the integer that e holds, if it holds one.
func (e Element) Int() (int64, bool) {
	switch tag := e[0]; {
	case tag-tinyIntTag <= maxTinyInt:
		return int64(tag - tinyIntTag), true
	case tag-intTag < 8:
		return ReadInt(e[1:]), true
	}
	return 0, false
}

// Text returns e as a client sees it: a part of e, or digits written to scratch.
func (e Element) Text(scratch *Buffer) []byte {
	if e[0] < tinyIntTag {
		return e[1:]
	}
	return e.otherText(scratch)
}

// ShortText is Text without scratch, for the usual case: text of up to 127 bytes.
func (e Element) ShortText() ([]byte, bool) { return e[1:], e[0] < tinyIntTag }

func (e Element) otherText(scratch *Buffer) []byte {
	if n, ok := e.Int(); ok {
		return number.AppendInt(scratch[:0], n)
	}
	if e[0] == longTextTag {
		return e[5:]
	}
	return e[2:]
}

// Len is the length of e's text.
func (e Element) Len() int {
	if e[0] < tinyIntTag {
		return len(e) - 1
	}
	var scratch Buffer
	return len(e.otherText(&scratch))
}

// LongerThan reports whether e's text has more than limit bytes. It prints an
// integer only when the answer depends on its digits.
func (e Element) LongerThan(limit int64) bool {
	return e.MayBeLongerThan(limit) && int64(e.Len()) > limit
}

// MayBeLongerThan is the part of that which takes no call.
func (e Element) MayBeLongerThan(limit int64) bool { return int64(max(len(e), maxIntText)) > limit }

// Equal reports whether e and other hold the same text.
func (e Element) Equal(other Element) bool { return string(e) == string(other) }
