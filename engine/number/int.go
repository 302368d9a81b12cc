// Package number reads and prints numbers exactly as Redis does.
package number

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// maxIntDigits is the length of the longest int64, without its sign. That many
// digits always fit in a uint64.
const maxIntDigits = 19

// ParseInt reads the canonical decimal form of an int64: no plus sign, spaces,
// leading zeros or "-0". Whatever it accepts, AppendInt prints back unchanged.
func ParseInt(b []byte) (int64, bool) {
	negative := len(b) > 1 && b[0] == '-'
	if negative {
		b = b[1:]
	}
	if len(b) == 0 || len(b) > maxIntDigits {
		return 0, false
	}
	if b[0] == '0' {
		return 0, len(b) == 1 && !negative
	}
	var n uint64
	for _, c := range b {
		c -= '0'
		if c > 9 {
			return 0, false
		}
		n = n*10 + uint64(c)
	}
	switch {
	case negative && n <= -math.MinInt64:
		return -int64(n), true
	case n <= math.MaxInt64:
		return int64(n), true
	}
	return 0, false
}

// AppendInt appends n in decimal. It may write up to seven bytes past the
// result's end, within dst's capacity.
func AppendInt(dst []byte, n int64) []byte {
	const groupLimit = 1e8
	switch u := uint64(n); {
	case u < 10:
		return append(dst, '0'+byte(n))
	case u >= groupLimit*groupLimit || cap(dst)-len(dst) < 16:
		return strconv.AppendInt(dst, n, 10)
	case u < groupLimit:
		return appendGroup(dst, digitsOf(u), true)
	default:
		return appendGroup(appendGroup(dst, digitsOf(u/groupLimit), true), digitsOf(u%groupLimit), false)
	}
}

// digitsOf returns eight decimal digits, one in each byte, the first lowest. It
// splits into halves three times, dividing all parts with one multiplication.
func digitsOf(n uint64) uint64 {
	fours := n/10_000 | n%10_000<<32
	hundreds := fours * 10486 >> 20 & 0x7f_0000_007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-10*tens)<<8
}

func appendGroup(dst []byte, digits uint64, dropZeros bool) []byte {
	dropped := 0
	if dropZeros {
		dropped = bits.TrailingZeros64(digits) / 8
	}
	end := len(dst) + 8
	binary.LittleEndian.PutUint64(dst[len(dst):end], (digits|0x3030_3030_3030_3030)>>(8*dropped))
	return dst[:end-dropped]
}
