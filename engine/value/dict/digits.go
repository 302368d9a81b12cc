package dict

import (
	"encoding/hex"

	"github.com/cairn/cairn/engine/value/pack"
)

// Most tails are identifiers in decimal or lower-case hex. Those are stored two digits to a byte, after a marker:
//
//	80-8F  an odd number of digits, the first of which is in the marker
//	90     an even number
//
// No UTF-8 text starts with a marker. A key whose tail does is stored whole.
const (
	oddMarker  = 0x80
	evenMarker = 0x90
	hexDigits  = "0123456789abcdef"
	notADigit  = 0xFF
)

var digitValues = func() (table [256]byte) {
	for c := range table {
		table[c] = notADigit
	}
	for value, c := range hexDigits {
		table[c] = byte(value)
	}
	return table
}()

func startsWithMarker(tail []byte) bool {
	return len(tail) > 0 && tail[0]-oddMarker <= evenMarker-oddMarker
}

// packDigits returns text as a tail in room, or nil if it is not all digits.
func packDigits(text []byte, room *pack.Buffer) pack.Element {
	var all byte
	room[1] = evenMarker
	if len(text)%2 == 1 {
		all = digitValues[text[0]]
		room[1] = oddMarker | all
	}
	size := 1
	for i := len(text)%2 + 1; i < len(text); i += 2 {
		high, low := digitValues[text[i-1]], digitValues[text[i]]
		all |= high | low
		size++
		room[size] = high<<4 | low
	}
	if all == notADigit {
		return nil
	}
	return room.TailInPlace(size)
}

// unpackDigits writes the text of a tail that starts with a marker, and returns its length.
func unpackDigits(dst, tail []byte) (length int) {
	if tail[0] != evenMarker {
		dst[0] = hexDigits[tail[0]%16]
		length = 1
	}
	return length + hex.Encode(dst[length:], tail[1:])
}
