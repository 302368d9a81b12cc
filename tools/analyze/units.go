package analyze

import (
	"strconv"
	"strings"

	"github.com/cairn/cairn/tools/plural"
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

// Counted is a number with commas and its noun: "1 key", "2,000 keys".
func Counted(n int64, noun string) string { return Count(n) + " " + plural.Noun(n, noun) }

// Share writes a part of a whole in percent. Only nothing is 0%, and only all is 100%.
func Share(part, whole int64) string {
	percent := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case part > 0 && percent < 0.1:
		return "<0.1%"
	case part < whole && percent > 99.9:
		return ">99.9%"
	}
	return rounded(percent) + "%"
}
