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

// ParseNumber reads what C's strtod reads, with white space around it.
func ParseNumber(text string) (float64, bool) {
	if len(text) < 20 {
		if n, ok := number.ParseInt([]byte(text)); ok {
			return float64(n), true
		}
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
