package lua

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/number"
)

// Digits is the precision with which Lua prints a number.
const Digits = 14

// ToNumber converts a number, or a string that spells one.
func (v Value) ToNumber() (float64, bool) {
	if v.isNumber() {
		return v.Float(), true
	}
	return ParseNumber(v.Text())
}

// ToString converts a string or a number.
func (v Value) ToString() (string, bool) {
	if v.isNumber() {
		var room [32]byte
		return string(AppendNumber(room[:0], v.Float())), true
	}
	return v.Text(), v.is(StringKind)
}

// Spaces is the bytes that C takes for white space.
const Spaces = " \t\n\v\f\r"

// C's NaN, which may have a sign. Go's has other bits, which cmsgpack and struct would show.
const quietNaN = 0x7ff8 << 48

var nanSigns = map[string]float64{"nan": 1, "+nan": 1, "-nan": -1}

// mostExactDigits is how many decimal digits a float always holds.
const mostExactDigits = 15

// LeadingDecimal reads a minus, digits and a point, if text starts with few of them. Otherwise its length is 0.
// The digits and their power of ten are both exact, so one division rounds correctly.
func LeadingDecimal(text string) (f float64, length int) {
	var mantissa int64
	digits, point := 0, -1
	if strings.HasPrefix(text, "-") {
		length++
	}
	for ; length < len(text) && digits <= mostExactDigits; length++ {
		if c := text[length]; c-'0' < 10 {
			mantissa = 10*mantissa + int64(c-'0')
			digits++
		} else if c == '.' && point < 0 {
			point = digits
		} else {
			break
		}
	}
	if digits == 0 || digits > mostExactDigits {
		return 0, 0
	}
	f = float64(mantissa)
	if point >= 0 {
		f /= math.Pow10(digits - point)
	}
	if text[0] == '-' {
		f = -f
	}
	return f, length
}

// ParseNumber reads what C's strtod reads, with white space around it.
func ParseNumber(text string) (float64, bool) {
	if f, length := LeadingDecimal(text); length == len(text) {
		return f, length > 0
	}
	text = strings.Trim(UntilNUL(text), Spaces)
	if text == "" || strings.Contains(text, "_") {
		return 0, false
	}
	if sign, isNaN := nanSigns[strings.ToLower(text[:min(len(text), len("-nan?"))])]; isNaN {
		return math.Copysign(math.Float64frombits(quietNaN), sign), true
	}
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
		text += "p0" // Go insists on an exponent in hexadecimal.
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// AppendNumber prints as C's %.14g.
func AppendNumber(dst []byte, f float64) []byte {
	if n := Truncate(f); float64(n) == f && n != 0 && -1e14 < n && n < 1e14 {
		return number.AppendInt(dst, n)
	}
	return AppendFormatted(dst, f, 'g', Digits)
}

// AppendFormatted is strconv.AppendFloat with C's names for what is not finite.
func AppendFormatted(dst []byte, f float64, format byte, precision int) []byte {
	if IsFinite(f) {
		return strconv.AppendFloat(dst, f, format, precision, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}

// IsFinite reports whether f is neither infinite nor NaN.
func IsFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// Truncate converts as C does on amd64, whatever the machine: what does not
// fit becomes the smallest integer.
func Truncate(f float64) int64 {
	if -(1<<63) <= f && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}
