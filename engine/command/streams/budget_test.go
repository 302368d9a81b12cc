package streams_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/resp"
)

func TestMAXSIZEGivesEntriesWhileBytesAreLeft(t *testing.T) {
	n := commandtest.Start(t)
	// sizes[i] is the bytes of a reply up to the end of its entry i, but for the counts of streams and entries.
	var sizes []int
	size := len("*2\r\n$1\r\ns\r\n")
	for i := range 3000 {
		id := fmt.Sprint(i+1, "-0")
		fields := []string{"n", strconv.Itoa(-i), "text", strings.Repeat("x", i%120)}
		n.Do(append([]string{"XADD", "s", id}, fields...)...)
		size += len(resp.AppendRequest(nil, id)) + len(resp.AppendRequest(nil, fields...))
		sizes = append(sizes, size)
	}
	n.Run("XGROUP CREATE s g 0")
	for _, count := range []int{1, 2, 17, 2500} {
		for limit, want := range map[int]int{sizes[count-1]: count, sizes[count-1] + 1: count + 1} {
			n.Run("XGROUP SETID s g 0")
			for _, line := range []string{"XREAD %s s 0", "XREADGROUP GROUP g c %s s >", "XREADGROUP GROUP g c %s s 0"} {
				line = fmt.Sprintf(line, fmt.Sprint("MAXSIZE ", limit, " STREAMS"))
				if got := len(n.Run(line).Items[0].Items[1].Items); got != want {
					t.Errorf("%s gave %d entries, want %d", line, got, want)
				}
			}
		}
	}
}
