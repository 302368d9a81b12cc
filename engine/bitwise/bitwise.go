// Package bitwise counts, searches and combines the bits of long byte slices. Where the processor
// has vector instructions, they take the whole strides of a slice, and portable code takes the rest.
package bitwise

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// An Operator sets each byte of dst from those of a and b, which are at least as long.
// dst may be one of them, and must not overlap them otherwise.
type Operator func(dst, a, b []byte)

// And is an Operator.
func And(dst, a, b []byte) {
	at := andStrides(dst, a[:len(dst)], b[:len(dst)])
	for ; at+32 <= len(dst); at += 32 {
		d, x, y := wordsAt(dst, at), wordsAt(a, at), wordsAt(b, at)
		d[0], d[1], d[2], d[3] = x[0]&y[0], x[1]&y[1], x[2]&y[2], x[3]&y[3]
	}
	for ; at < len(dst); at++ {
		dst[at] = a[at] & b[at]
	}
}

// Or is an Operator.
func Or(dst, a, b []byte) {
	at := orStrides(dst, a[:len(dst)], b[:len(dst)])
	for ; at+32 <= len(dst); at += 32 {
		d, x, y := wordsAt(dst, at), wordsAt(a, at), wordsAt(b, at)
		d[0], d[1], d[2], d[3] = x[0]|y[0], x[1]|y[1], x[2]|y[2], x[3]|y[3]
	}
	for ; at < len(dst); at++ {
		dst[at] = a[at] | b[at]
	}
}

// Xor is an Operator.
func Xor(dst, a, b []byte) {
	done := xorStrides(dst, a[:len(dst)], b[:len(dst)])
	subtle.XORBytes(dst[done:], a[done:len(dst)], b[done:len(dst)])
}

// Not sets dst to the opposite of a.
func Not(dst, a []byte) {
	for at := 0; at < len(dst); at += len(ones) {
		Xor(dst[at:min(at+len(ones), len(dst))], a[at:], ones)
	}
}

// wordsAt views 32 bytes as words. Their order does not matter to bitwise operators.
func wordsAt(b []byte, at int) *[4]uint64 { return (*[4]uint64)(unsafe.Pointer((*[32]byte)(b[at:]))) }

// Count is the number of bits that are 1.
func Count(b []byte) int {
	count, done := countStrides(b)
	le := binary.LittleEndian
	for b = b[done:]; len(b) >= 64; b = b[64:] {
		count += bits.OnesCount64(le.Uint64(b)) + bits.OnesCount64(le.Uint64(b[8:])) +
			bits.OnesCount64(le.Uint64(b[16:])) + bits.OnesCount64(le.Uint64(b[24:])) +
			bits.OnesCount64(le.Uint64(b[32:])) + bits.OnesCount64(le.Uint64(b[40:])) +
			bits.OnesCount64(le.Uint64(b[48:])) + bits.OnesCount64(le.Uint64(b[56:]))
	}
	for ; len(b) >= 8; b = b[8:] {
		count += bits.OnesCount64(le.Uint64(b))
	}
	for _, c := range b {
		count += bits.OnesCount8(c)
	}
	return count
}

var (
	zeros = make([]byte, 2<<10)
	ones  = bytes.Repeat([]byte{0xff}, len(zeros))
)

// Index is the position of the first bit that is 1, or of the first that is 0, or else -1. Bit 0 is the highest of b[0].
func Index(b []byte, one bool) int {
	others := ones
	if one {
		others = zeros
	}
	at := 0
	// The standard library compares with vector instructions on every processor.
	for _, step := range [...]int{len(others), 128, 16} {
		for at+step <= len(b) && bytes.Equal(b[at:at+step], others[:step]) {
			at += step
		}
	}
	for ; at < len(b); at++ {
		if differing := b[at] ^ others[0]; differing != 0 {
			return 8*at + bits.LeadingZeros8(differing)
		}
	}
	return -1
}
