package resp

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/tidwall/redcon"
)

func TestShortStringsAreWhatRedconWritesHoweverMuchRoomIsLeft(t *testing.T) {
	for room := range 3 * len(shortRoom{}) {
		w := Writer{Buf: make([]byte, 0, room)}
		want := []byte(nil)
		for length := maxShort + 2; length >= 0; length-- {
			text := bytes.Repeat([]byte{'x'}, length)
			w.Bulk(text)
			want = redcon.AppendBulk(want, text)
		}
		for power := int64(1); power < 1e15; power *= 10 {
			for _, n := range []int64{-power, power - 1, power} {
				w.BulkInt(n)
				w.Double(float64(n))
				for range 2 {
					want = redcon.AppendBulkString(want, strconv.FormatInt(n, 10))
				}
			}
		}
		if !bytes.Equal(w.Buf, want) {
			t.Fatalf("with room for %d bytes, got %q, want %q", room, w.Buf, want)
		}
	}
}
