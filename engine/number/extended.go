package number

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"
)

// Extended is an x87 80-bit float, the C long double in which Redis computes
// INCRBYFLOAT on x86. The zero value is 0. It is never NaN.
type Extended struct {
	// The magnitude is mantissa × 2^exponent. Unless it is zero the mantissa's
	// top bit is set, in subnormal numbers too.
	mantissa uint64
	exponent int32
	negative bool
}

const (
	lowestBit        = -16445 // the smallest subnormal number is 2^lowestBit
	highestExponent  = 16383 - 63
	infiniteExponent = highestExponent + 1
	extendedDecimals = 17 // as many as Redis prints
)

// MaxExtended is the largest finite value.
func MaxExtended() Extended { return Extended{mantissa: math.MaxUint64, exponent: highestExponent} }

func infinity(negative bool) Extended { return Extended{1 << 63, infiniteExponent, negative} }

// IsInf reports whether x is an infinity.
func (x Extended) IsInf() bool { return x.exponent == infiniteExponent }

// Neg returns -x.
func (x Extended) Neg() Extended {
	x.negative = !x.negative && x.mantissa != 0
	return x
}

// Compare returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Extended) Compare(y Extended) int {
	switch {
	case x.negative && y.negative:
		return compareMagnitudes(y, x)
	case x.negative:
		return -1
	case y.negative:
		return 1
	}
	return compareMagnitudes(x, y)
}

func compareMagnitudes(x, y Extended) int {
	if x.mantissa == 0 || y.mantissa == 0 || x.exponent == y.exponent {
		return cmp.Compare(x.mantissa, y.mantissa)
	}
	return cmp.Compare(x.exponent, y.exponent)
}

// Add returns x + y, rounded to even. A sum that C would make NaN is an
// infinity here: Redis refuses both alike.
func (x Extended) Add(y Extended) Extended {
	if compareMagnitudes(x, y) < 0 {
		x, y = y, x
	}
	if y.mantissa == 0 || x.IsInf() {
		return x
	}
	// Both sit one bit below the top, which leaves room for the carry.
	large := wide{x.mantissa, 0}.shiftRight(1)
	small := wide{y.mantissa, 0}.shiftRight(uint(1 + x.exponent - y.exponent))
	var carry uint64
	if x.negative == y.negative {
		large.low, carry = bits.Add64(large.low, small.low, 0)
		large.high += small.high + carry
	} else {
		large.low, carry = bits.Sub64(large.low, small.low, 0)
		large.high -= small.high + carry
	}
	return large.round(int(x.exponent)-63, x.negative)
}

// AppendExtended appends a finite x as Redis prints it: 17 decimals without
// their trailing zeros, and never an exponent.
func AppendExtended(dst []byte, x Extended) []byte {
	start := len(dst)
	if x.negative {
		dst = append(dst, '-')
	}
	if x.mantissa == 0 || (x.exponent < 0 && x.exponent > -128) {
		dst = x.appendModerate(dst)
	} else {
		magnitude := new(big.Float).SetUint64(x.mantissa)
		dst = magnitude.SetMantExp(magnitude, int(x.exponent)).Append(dst, 'f', extendedDecimals)
	}
	dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	if string(dst[start:]) == "-0" {
		return append(dst[:start], '0')
	}
	return dst
}

// appendModerate prints a magnitude whose decimals can be found in 128 bits.
func (x Extended) appendModerate(dst []byte) []byte {
	const unit = 1e17
	var scaled wide
	scaled.high, scaled.low = bits.Mul64(x.mantissa, unit)
	scaled = scaled.shiftLeft(2).shiftRight(uint(-x.exponent)).roundOffTwoBits()
	whole, fraction := bits.Div64(scaled.high, scaled.low, unit)
	dst = AppendInt(dst, int64(whole))
	// The leading 1 keeps the fraction's leading zeros, and makes way for the point.
	point := len(dst)
	dst = AppendInt(dst, int64(unit+fraction))
	dst[point] = '.'
	return dst
}

// wide is a 128-bit number. Its lowest bit is sticky: shiftRight sets it when
// it drops any ones, which is all that rounding needs to know of them.
type wide struct{ high, low uint64 }

func (w wide) shiftLeft(n uint) wide {
	if n >= 64 {
		return wide{w.low << (n - 64), 0}
	}
	return wide{w.high<<n | w.low>>(64-n), w.low << n}
}

func (w wide) shiftRight(n uint) wide {
	shifted := wide{0, w.high >> (n - 64)}
	if n < 64 {
		shifted = wide{w.high >> n, w.low>>n | w.high<<(64-n)}
	}
	if shifted.shiftLeft(n) != w {
		shifted.low |= 1
	}
	return shifted
}

// roundOffTwoBits divides by four, rounding to even.
func (w wide) roundOffTwoBits() wide {
	low, carry := bits.Add64(w.low, 1+w.low>>2&1, 0)
	return wide{w.high + carry, low &^ 3}.shiftRight(2)
}

func (w wide) bitLen() int {
	if w.high != 0 {
		return 64 + bits.Len64(w.high)
	}
	return bits.Len64(w.low)
}

// round returns the Extended nearest to w × 2^exponent.
func (w wide) round(exponent int, negative bool) Extended {
	if excess := max(w.bitLen()-64, lowestBit-exponent); excess > 0 {
		w = w.shiftLeft(uint(max(2-excess, 0))).shiftRight(uint(max(excess-2, 0))).roundOffTwoBits()
		exponent += excess
	}
	if w.high != 0 {
		w = w.shiftRight(1)
		exponent = exponent + 1
	}
	if w.low == 0 {
		return Extended{}
	}
	zeros := bits.LeadingZeros64(w.low)
	if exponent-zeros > highestExponent {
		return infinity(negative)
	}
	return Extended{w.low << zeros, int32(exponent - zeros), negative}
}
