package analyze

import (
	"strconv"
	"strings"
)

// Count writes a number with commas.
func Count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Bytes writes a size in binary units.
func Bytes(n int64) string {
	size := float64(n)
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for size >= 1024 {
		size = size / 1024
		units = units[1:]
	}
	return rounded(size) + " " + units[0]
}

// Span writes a duration in its largest unit.
func Span(seconds float64) string {
	switch {
	case seconds >= day.Seconds():
		return rounded(seconds/day.Seconds()) + " d"
	case seconds >= secondsPerHour:
		return rounded(seconds/secondsPerHour) + " h"
	case seconds >= 60:
		return rounded(seconds/60) + " min"
	}
	return rounded(seconds) + " s"
}

func rounded(x float64) string {
	if x >= 100 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strings.TrimSuffix(strconv.FormatFloat(x, 'f', 1, 64), ".0")
}

// Shown is a name with Go's escapes for what cannot be printed, cut to about that many characters.
func Shown(name []byte, longest int) string {
	if len(name) == 0 {
		return `""`
	}
	quoted := strconv.Quote(string(name))
	text := []rune(strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}
