package blackbox

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// A scannable names the commands for one kind of table.
type scannable struct {
	scan, remove []string
	add          func(name string) []string
}

var scannables = []scannable{
	{[]string{"SCAN"}, []string{"DEL"}, func(name string) []string { return []string{"SET", name, "v"} }},
	{[]string{"HSCAN", "k"}, []string{"HDEL", "k"}, func(name string) []string { return []string{"HSET", "k", name, "v"} }},
	{[]string{"SSCAN", "k"}, []string{"SREM", "k"}, func(name string) []string { return []string{"SADD", "k", name} }},
	{[]string{"ZSCAN", "k"}, []string{"ZREM", "k"}, func(name string) []string { return []string{"ZADD", "k", strconv.Itoa(len(name)), name} }},
}

// The passing elements come and go in waves, which the scan meets at every phase.
func TestScanReturnsWhatStaysWhileTheTableGrowsAndShrinks(t *testing.T) {
	const staying, step, stepsPerWave = 1000, 5000, 8
	for _, s := range scannables {
		t.Run(s.scan[0], func(t *testing.T) {
			t.Parallel()
			client := harness.StartCairn(t, "--appendfsync", "no").Client()
			pipeline(t, client, staying, func(i int) []string { return s.add(fmt.Sprint("stays:", i)) })
			seen := map[string]bool{}
			cursor := "0"
			calls := 0
			for ; calls == 0 || cursor != "0"; calls++ {
				if phase := calls % (2 * stepsPerWave); calls < 5*stepsPerWave {
					pipeline(t, client, step, func(i int) []string {
						name := fmt.Sprint("passes:", phase%stepsPerWave*step+i)
						if phase < stepsPerWave {
							return s.add(name)
						}
						return append(slices.Clip(s.remove), name)
					})
				}
				reply := client.Must(slices.Concat(s.scan, []string{cursor, "COUNT", "100"})...)
				cursor = string(reply.Items[0].Text)
				if _, err := strconv.ParseUint(cursor, 10, 53); err != nil {
					t.Fatalf("a JavaScript client would round the cursor: %v", err)
				}
				for _, name := range replies.Strings(reply.Items[1]) {
					seen[name] = true
				}
			}
			if calls < 2*stepsPerWave {
				t.Errorf("the scan ended after %d calls, before the table had shrunk", calls)
			}
			for i := range staying {
				if !seen[fmt.Sprint("stays:", i)] {
					t.Fatalf("stays:%d was never returned", i)
				}
			}
		})
	}
}
