package bitmaps_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/bitwise"
	"github.com/cairn/cairn/engine/command/commandtest"
)

func TestOnlyChangesAreLogged(t *testing.T) {
	n := commandtest.Start(t)
	want := []string{"SET k 1", "BITFIELD k OVERFLOW FAIL SET u1 100 5"}
	n.Run(want[0])
	n.Run("SETBIT k 0 0")
	n.Run("BITFIELD k SET u1 0 0 GET u8 0")
	n.Expect(want[1], "[nil]")
	if got := n.Logged(); !slices.Equal(got, want) {
		t.Errorf("the log is %q, want %q", got, want)
	}
	// The write failed, but the string grew for it.
	n.Replayed().Expect("STRLEN k", "13")
}

func TestHugeFieldNumberDoesNotWrapAround(t *testing.T) {
	n := commandtest.Start(t)
	n.Expect("BITFIELD k SET i8 #2305843009213693952 1", "ERR bit offset is not an integer or out of range")
	n.Expect("EXISTS k", "0")
}

func BenchmarkBitmaps(b *testing.B) {
	const days = "SETBIT monday #7 1 ; SETBIT tuesday #3 1"
	commandtest.Bench(b, []commandtest.Workload{
		{Name: "SETBIT", Command: "SETBIT bits # 1 ; SETBIT bits # 0", Range: 1_000_000},
		{Name: "BITFIELD", Command: "BITFIELD counters INCRBY u8 # 1", Range: 1_000_000},
		{Name: "BITCOUNT", Fill: days, Command: "BITCOUNT monday", Range: 100_000},
		{Name: "BITOP", Fill: days, Command: "BITOP AND both monday tuesday", Range: 100_000},
	})
}

func TestLongResultsReplaceTheirDestinationAndSpareItsCopies(t *testing.T) {
	for _, length := range []int{20_000, 100_000} {
		n := commandtest.Start(t)
		n.Do("MSET", "a", strings.Repeat("\x0f", length), "b", strings.Repeat("\x3c", length/2))
		for _, step := range []struct {
			operation   string
			front, back string
		}{
			{"OR out a b", "\x3f", "\x0f"}, {"XOR out a b", "\x33", "\x0f"}, {"AND out a b", "\x0c", "\x00"},
			{"NOT out b", "\xc3", ""}, {"DIFF out a b", "\x03", "\x0f"}, {"DIFF1 out a b", "\x30", "\x00"},
			{"ONE out a b out", "\x03", "\x0f"}, {"ANDOR out b out a", "\x0c", "\x00"},
		} {
			before := string(n.Run("GET out").Text)
			if step.back != "\x00" {
				n.Run("COPY out copy REPLACE")
			}
			n.Run("BITOP " + step.operation)
			want := strings.Repeat(step.front, length/2) + strings.Repeat(step.back, length/2)
			if string(n.Run("GET out").Text) != want {
				t.Fatalf("BITOP %s of %d bytes is wrong", step.operation, length)
			}
			if step.back != "\x00" && string(n.Run("GET copy").Text) != before {
				t.Fatalf("BITOP %s of %d bytes changed a copy", step.operation, length)
			}
			n.Expect("BITCOUNT out", strconv.Itoa(bitwise.Count([]byte(want))))
		}
	}
}
