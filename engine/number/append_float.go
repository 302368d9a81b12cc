package number

import "math"

// maxPlainInteger is the largest magnitude that Redis prints as an integer.
const maxPlainInteger = 1 << 62

// AppendFloat appends f as Redis prints a score.
func AppendFloat(dst []byte, f float64) []byte { return appendFloat(dst, f, maxPlainInteger) }

// AppendDigits is AppendFloat without its shortcut for integers, so that 1e15
// is 1e+15. DEBUG DIGEST hashes scores in this form.
func AppendDigits(dst []byte, f float64) []byte { return appendFloat(dst, f, 0) }

func appendFloat(dst []byte, f, maxPlain float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
		f = -f
	}
	if f <= maxPlain && float64(int64(f)) == f {
		return AppendInt(dst, int64(f))
	}
	if math.IsInf(f, 0) {
		return append(dst, "inf"...)
	}
	var d decimal
	d.approximate(f)
	return layOut(dst, d.digits[:d.length], d.exponent)
}

// layOut appends digits times ten to the exponent, in the notation that Redis
// picks for them.
func layOut(dst, digits []byte, exponent int) []byte {
	const zeros = "0000000"
	point := len(digits) + exponent
	magnitude := max(point-1, 1-point)
	switch {
	case exponent >= 0 && exponent <= len(zeros):
		return append(append(dst, digits...), zeros[:exponent]...)
	case exponent >= 0 || exponent <= -7 && magnitude >= 4:
		return appendScientific(dst, digits, point-1)
	case point <= 0:
		return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
	}
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

func appendScientific(dst, digits []byte, exponent int) []byte {
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	dst = append(dst, 'e')
	if exponent >= 0 {
		dst = append(dst, '+')
	}
	return AppendInt(dst, int64(exponent))
}
