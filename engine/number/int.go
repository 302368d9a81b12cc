// Package number reads and prints numbers exactly as Redis does.
package number

import (
	"math"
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

// AppendInt appends n in decimal.
func AppendInt(dst []byte, n int64) []byte {
	if uint64(n) < 10 {
		return append(dst, '0'+byte(n))
	}
	return strconv.AppendInt(dst, n, 10)
}
