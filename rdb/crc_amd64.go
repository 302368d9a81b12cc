package rdb

import "golang.org/x/sys/cpu"

var hasCarrylessMultiply = cpu.X86.HasPCLMULQDQ && cpu.X86.HasSSE41

// crcConstants are reflected: x^191 and x^127 modulo the polynomial, which move
// the halves of a block one block on, and the two of Barrett's reduction.
var crcConstants = func() (c [4]uint64) {
	power := uint64(1) // x^63
	for n := 64; n <= 191; n++ {
		if n < 128 {
			c[2] |= power & 1 << (n - 64) // a bit of x^127 divided by the polynomial
		}
		power = crcShift(power)
		if n == 127 {
			c[1] = power
		}
	}
	polynomial := uint64(crcPolynomial)
	c[0], c[3] = power, polynomial<<1|1
	return c
}()

// crcFolded takes at least 16 bytes.
//
//go:noescape
func crcFolded(crc uint64, p []byte, constants *[4]uint64) uint64

// CRC64 extends crc, which starts at 0, over p as Redis does.
func CRC64(crc uint64, p []byte) uint64 {
	if len(p) >= 16 && hasCarrylessMultiply {
		return crcFolded(crc, p, &crcConstants)
	}
	return crcSliced(crc, p)
}
