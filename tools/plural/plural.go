// Package plural makes a noun agree with its number.
package plural

import (
	"strconv"
	"strings"
)

// Of gives "1 key" and "2 keys".
func Of[N int | int64 | uint64](n N, noun string) string {
	return strconv.FormatInt(int64(n), 10) + " " + Noun(n, noun)
}

// Noun is Of without the number. Only regular nouns will do.
func Noun[N int | int64 | uint64](n N, noun string) string {
	if n == 1 {
		return noun
	}
	if stem, ok := strings.CutSuffix(noun, "ry"); ok {
		return stem + "ries"
	}
	return noun + "s"
}
