package rdb

import "encoding/binary"

// crcPolynomial is Jones's polynomial, reflected.
const crcPolynomial = 0x95AC9329AC4BC9B5

// wideCRCFrom is the input size from which a second set of tables earns the cache that it takes.
const wideCRCFrom = 256

// crcSlices advance a CRC over one word, with a table for each of its bytes.
type crcSlices [8][256]uint64

// crcLast is for a word that ends the input so far, crcAhead for one that another word follows.
var crcLast, crcAhead crcSlices

func init() {
	for b := range 256 {
		crc := uint64(b)
		for _, slices := range []*crcSlices{&crcLast, &crcAhead} {
			for i := range slices {
				for range 8 {
					crc = crcShift(crc)
				}
				slices[i][b] = crc
			}
		}
	}
}

func (t *crcSlices) fold(w uint64) uint64 {
	return (t[7][byte(w)] ^ t[6][byte(w>>8)]) ^ (t[5][byte(w>>16)] ^ t[4][byte(w>>24)]) ^
		((t[3][byte(w>>32)] ^ t[2][byte(w>>40)]) ^ (t[1][byte(w>>48)] ^ t[0][w>>56]))
}

// crcShift multiplies by x, modulo the polynomial.
func crcShift(crc uint64) uint64 { return crc>>1 ^ crcPolynomial&-(crc&1) }

// crcSliced is CRC64 for any processor.
func crcSliced(crc uint64, p []byte) uint64 {
	if len(p) < 8 {
		var word uint64
		for i, b := range p {
			word |= uint64(b) << (8 * uint(i) & 63)
		}
		return crcPartial(crc, word, uint(len(p)))
	}
	odd := uint(len(p)) % 8
	crc = crcPartial(crc, binary.LittleEndian.Uint64(p), odd)
	p = p[odd:]
	if len(p) >= wideCRCFrom {
		for ; len(p) >= 16; p = p[16:] {
			crc = crcLast.fold(binary.LittleEndian.Uint64(p[8:])) ^ crcAhead.fold(crc^binary.LittleEndian.Uint64(p))
		}
	}
	for ; len(p) >= 8; p = p[8:] {
		crc = crcLast.fold(crc ^ binary.LittleEndian.Uint64(p))
	}
	return crc
}

// crcPartial takes in the low n < 8 bytes of word in one step, with no branch
// on n: they go to the top of a word, and leading zeros add nothing to a CRC.
func crcPartial(crc, word uint64, n uint) uint64 {
	return crc>>(8*n) ^ crcLast.fold((crc^word)<<(64-8*n))
}
