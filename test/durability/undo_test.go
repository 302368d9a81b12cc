package durability

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestEveryToolReachesAFlushThatTheHistoryHasLost(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--history-max-size", "100kb")
	c := node.Client()
	write := func(round int) {
		for i := range 20 {
			c.Must("SET", fmt.Sprint(i), noise(round+i, 20_000))
		}
		c.Must("SAVE")
	}
	write(0)
	populate(c, "only in the log")
	want := c.Contents()
	c.Must("FLUSHALL")
	for round := 1; len(glob(t, node.Dir, "log", "000000000002.log*")) > 0 || round < 4; round++ {
		write(round)
	}

	listed := cairn(t, "log", node.Dir, "--command", "FLUSHALL", "--since", "1h ago").exits(0, "FLUSHALL")
	seq, _, _ := strings.Cut(listed.stdout, " ")
	if lines := strings.Count(listed.stdout, "\n"); lines != 1 {
		t.Fatalf("the flush is listed %d times", lines)
	}
	cairn(t, "inspect", node.Dir).exits(0, "For a flush or a full sync")
	cairn(t, "verify", node.Dir).exits(0)
	cairn(t, "get", node.Dir, "calls", "--before", seq).exits(0)
	rewound := newPath(t)
	cairn(t, "restore", node.Dir, "--to", rewound, "--before", seq).exits(0)
	sameContents(t, want, serveOn(t, rewound))

	kept := glob(t, node.Dir, "undo", "*")[0]
	refusesToServe(t, kept, "among the files")
	layer := glob(t, kept, "snapshots", "*", "*.sst")[0]
	harness.Check(t, flipAt(layer, 1000))
	cairn(t, "verify", node.Dir).exits(1, layer, "its latest data is whole")

	c.Expect("+OK", "ERASEHISTORY")
	cairn(t, "verify", node.Dir).exits(0)
	cairn(t, "get", node.Dir, "calls", "--before", seq).exits(1, "outside the history")
}
