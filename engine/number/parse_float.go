package number

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"unsafe"
)

// ParseFloat reads a double argument such as a score. It takes decimal and
// hexadecimal forms and infinities. It refuses spaces, NaN, and most values
// that overflow or underflow to zero.
func ParseFloat(b []byte) (float64, bool) {
	if n, ok := ParseInt(b); ok {
		return float64(n), true
	}
	f, err := parseC(b)
	return f, err == nil || errors.Is(err, strconv.ErrRange) && !isHex(b) && nearRange(b)
}

// nearRange reports whether Redis rounds an out-of-range decimal to infinity
// or zero without complaint. It does when the digits and the power of ten suit
// its fast parser.
func nearRange(b []byte) bool {
	const minPower, maxPower = -342, 308
	mantissa, exponent, _ := bytes.Cut(bytes.ToLower(b), []byte("e"))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	digits := bytes.TrimLeft(slices.Concat(whole, fraction), "+-0")
	power, err := strconv.Atoi(string(exponent))
	power -= len(fraction)
	return err == nil && len(digits) <= maxIntDigits && minPower <= power && power <= maxPower
}

// ParseBound reads one end of a score range, where Redis is more lenient: it
// stops at a NUL, skips leading space, takes nothing as zero, and rounds
// values that are out of range.
func ParseBound(b []byte) (float64, bool) {
	if n, ok := ParseInt(b); ok {
		return float64(n), true
	}
	b, _, _ = bytes.Cut(b, []byte{0})
	if len(b) == 0 {
		return 0, true
	}
	f, err := parseC(bytes.TrimLeft(b, " \t\n\v\f\r"))
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// parseC reads all of b in the syntax of C's strtod, NaN excepted. Go's syntax
// differs in taking underscores and in requiring a hexadecimal's exponent.
func parseC(b []byte) (float64, error) {
	if bytes.IndexByte(b, '_') >= 0 {
		return 0, strconv.ErrSyntax
	}
	text := unsafe.String(unsafe.SliceData(b), len(b))
	exponentMarks := "eE"
	if isHex(b) {
		exponentMarks = "pP"
		if !bytes.ContainsAny(b, exponentMarks) {
			text += "p0"
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case math.IsNaN(f):
		return 0, strconv.ErrSyntax
	case err == nil && f == 0 && !mantissaIsZero(b, exponentMarks):
		return f, strconv.ErrRange
	}
	return f, err
}

func isHex(b []byte) bool {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		b = b[1:]
	}
	return len(b) > 1 && b[0] == '0' && b[1]|0x20 == 'x'
}

func mantissaIsZero(b []byte, exponentMarks string) bool {
	if end := bytes.IndexAny(b, exponentMarks); end >= 0 {
		b = b[:end]
	}
	return len(bytes.Trim(b, "+-0.xX")) == 0
}
