package spec

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/number"
)

// Is reports whether arg is word, which is in upper case, in any letter case.
func Is(arg []byte, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i, c := range arg {
		if c != word[i] && (c-'a' >= 26 || c-('a'-'A') != word[i]) {
			return false
		}
	}
	return true
}

// Word returns an option in upper case, for a switch. No option is long, so a long argument is cut.
func Word(arg []byte) string { return strings.ToUpper(string(arg[:min(len(arg), 64)])) }

// Int parses an integer argument.
func Int(arg []byte) (int64, error) {
	n, ok := number.ParseInt(arg)
	if !ok {
		return 0, ErrNotInteger
	}
	return n, nil
}

// IntBetween parses an integer from low to high. Any fault gives message or,
// if that is empty, Redis's general wording.
func IntBetween(arg []byte, low, high int64, message Error) (int64, error) {
	n, err := Int(arg)
	switch {
	case err == nil && low <= n && n <= high:
		return n, nil
	case message != "":
		return 0, message
	case err != nil:
		return 0, err
	}
	return 0, Errorf("ERR value is out of range, value must between %d and %d", low, high)
}

// Positive parses a count that may be zero.
func Positive(arg []byte) (int64, error) { return IntBetween(arg, 0, math.MaxInt64, ErrNotPositive) }

// Float parses a double.
func Float(arg []byte) (float64, error) {
	f, ok := number.ParseFloat(arg)
	if !ok {
		return 0, ErrNotFloat
	}
	return f, nil
}

// Span turns start and stop, which are inclusive and count from the end if
// negative, into a half-open range of length elements. It may be empty.
func Span(start, stop int64, length int) (from, to int) {
	n := int64(length)
	if start < 0 {
		start = max(start+n, 0)
	}
	if stop < 0 {
		stop += n
	}
	if start > stop || start >= n {
		return 0, 0
	}
	return int(start), int(min(stop, n-1)) + 1
}

// TimeUnit is how an argument gives a deadline.
type TimeUnit struct {
	Millis   int64
	Absolute bool
}

// The four ways to give a deadline, named for SET's options.
var (
	EX   = TimeUnit{Millis: 1000}
	PX   = TimeUnit{Millis: 1}
	EXAT = TimeUnit{Millis: 1000, Absolute: true}
	PXAT = TimeUnit{Millis: 1, Absolute: true}
)

// TimeOption recognises the words EX, PX, EXAT and PXAT.
func TimeOption(arg []byte) (unit TimeUnit, ok bool) {
	switch {
	case Is(arg, "EX"):
		return EX, true
	case Is(arg, "PX"):
		return PX, true
	case Is(arg, "EXAT"):
		return EXAT, true
	}
	return PXAT, Is(arg, "PXAT")
}

// Deadline turns n units into a Unix time in milliseconds. ok is false on overflow.
func (u TimeUnit) Deadline(n, now int64) (deadline int64, ok bool) {
	if u.Millis == 1000 && (n > math.MaxInt64/1000 || n < math.MinInt64/1000) {
		return 0, false
	}
	if u.Absolute {
		return n * u.Millis, true
	}
	return n*u.Millis + now, n*u.Millis <= math.MaxInt64-now
}

// Cursor parses the cursor of the SCAN family.
func Cursor(arg []byte) (uint64, error) {
	cursor, err := strconv.ParseUint(strings.TrimPrefix(string(arg), "+"), 10, 64)
	if err != nil {
		return 0, Error("ERR invalid cursor")
	}
	return cursor, nil
}

// Database parses the number of one of so many databases.
func Database(arg []byte, databases int) (int, error) {
	db, err := IntBetween(arg, math.MinInt32, math.MaxInt32, "")
	if err == nil && (db < 0 || db >= int64(databases)) {
		err = ErrNoSuchDB
	}
	return int(db), err
}

// CloneArgs copies arguments, to keep them after the call.
func CloneArgs(args [][]byte) [][]byte {
	joined := bytes.Join(args, nil)
	cloned := make([][]byte, len(args))
	for i, arg := range args {
		cloned[i], joined = joined[:len(arg):len(arg)], joined[len(arg):]
	}
	return cloned
}
