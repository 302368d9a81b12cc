package number

import (
	"bytes"
	"errors"
	"math/big"
	"math/bits"
	"strconv"
)

const (
	// maxExtendedText is the longest number that Redis reads.
	maxExtendedText = 5119
	// absurdExponent overflows or underflows whatever the digits before it, in
	// base 2 and 10. It bounds the cost of the exact conversion.
	absurdExponent = 4*maxExtendedText - lowestBit
	// maxWordDigits is how many decimal digits always fit in 64 bits.
	maxWordDigits = 19
)

// ParseExtended reads the operand of INCRBYFLOAT and its kin, with the rules
// of ParseFloat and the range of an Extended.
func ParseExtended(b []byte) (Extended, bool) {
	if len(b) > maxExtendedText {
		return Extended{}, false
	}
	negative := bytes.HasPrefix(b, []byte("-"))
	unsigned := bytes.TrimLeft(b, "+-")
	if x, ok := parseShort(unsigned, negative); ok && len(b)-len(unsigned) <= 1 {
		return x, true
	}
	if _, err := parseC(b); err != nil && !errors.Is(err, strconv.ErrRange) {
		return Extended{}, false
	}
	if unsigned[0]|0x20 == 'i' {
		return infinity(negative), true
	}
	return parseExactly(unsigned, negative)
}

// parseShort converts plain decimals of moderate length, such as all that
// AppendExtended prints of everyday numbers.
func parseShort(b []byte, negative bool) (Extended, bool) {
	wholeDigits, fractionDigits, _ := bytes.Cut(b, []byte("."))
	whole, _, wholeOK := parseWord(wholeDigits)
	fraction, scale, fractionOK := parseWord(fractionDigits)
	if !wholeOK || !fractionOK || len(wholeDigits) == 0 {
		return Extended{}, false
	}
	// Divide out 128 binary places, and keep the two leading words.
	first, rest := bits.Div64(fraction, 0, scale)
	second, rest := bits.Div64(rest, 0, scale)
	w := wide{whole, first}
	exponent := -64
	if w.high == 0 {
		w = wide{first, second}
		exponent = -128
		second, rest = bits.Div64(rest, 0, scale)
	}
	// Two more places stand for all that follow.
	if w.bitLen() <= 126 {
		w = w.shiftLeft(2)
		exponent = exponent - 2
		w.low |= second >> 62
		second <<= 2
	}
	if second|rest != 0 {
		w.low |= 1
	}
	return w.round(exponent, negative), true
}

// parseWord reads digits that fit in 64 bits, and returns 10^len(digits) too.
func parseWord(digits []byte) (n, scale uint64, ok bool) {
	scale = 1
	for _, digit := range digits {
		if digit-'0' > 9 {
			return 0, 0, false
		}
		n, scale = n*10+uint64(digit-'0'), scale*10
	}
	return n, scale, len(digits) <= maxWordDigits
}

// parseExactly converts any finite number of valid syntax.
func parseExactly(b []byte, negative bool) (Extended, bool) {
	base, exponentMarks := 10, "eE"
	if isHex(b) {
		b = b[2:]
		base = 16
		exponentMarks = "pP"
	}
	var exponent int64
	if mark := bytes.IndexAny(b, exponentMarks); mark >= 0 {
		exponent, _ = strconv.ParseInt(string(b[mark+1:]), 10, 32) // saturates
		exponent = max(-absurdExponent, min(exponent, absurdExponent))
		b = b[:mark]
	}
	whole, fraction, _ := bytes.Cut(b, []byte("."))
	digits, _ := new(big.Int).SetString(string(whole)+string(fraction), base)
	if digits.Sign() == 0 {
		return Extended{}, true
	}
	divisor := big.NewInt(1)
	twos := int(exponent) - 4*len(fraction)
	if base == 10 {
		tens := exponent - int64(len(fraction))
		power := new(big.Int).Exp(big.NewInt(5), big.NewInt(max(tens, -tens)), nil)
		twos = int(tens)
		if tens < 0 {
			divisor = power
		} else {
			digits.Mul(digits, power)
		}
	}
	quotient, scale := divide(digits, divisor)
	x := quotient.round(twos+scale, negative)
	return x, x.mantissa != 0 && !x.IsInf()
}

// divide returns a/b as quotient × 2^scale, to more than 64 bits. It changes both.
func divide(a, b *big.Int) (quotient wide, scale int) {
	scale = a.BitLen() - b.BitLen() - 100
	if scale < 0 {
		a.Lsh(a, uint(-scale))
	} else {
		b.Lsh(b, uint(scale))
	}
	q, rest := a.QuoRem(a, b, new(big.Int))
	quotient.high = b.Rsh(q, 64).Uint64()
	quotient.low = q.Sub(q, b.Lsh(b, 64)).Uint64() | uint64(rest.Sign())
	return quotient, scale
}
