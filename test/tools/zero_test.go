package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestTheSignOfZeroSurvivesEveryWayOutAndBackIn(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	c := node.Client()
	long := strings.Repeat("x", 100)
	// Only a set that has once been too big for a listpack holds the sign.
	c.Must("ZADD", "scores", "1", long, "-0", "m")
	c.Must("ZREM", "scores", long)
	c.Must("SAVE")
	snapshots, err := filepath.Glob(filepath.Join(node.Dir, "snapshots", "*"))
	harness.Check(t, err)
	file := export(t, node.Dir)
	takenOver := t.TempDir()
	harness.Check(t, os.WriteFile(filepath.Join(takenOver, "dump.rdb"), []byte(read(t, file)), 0o600))

	for _, dir := range []string{takenOver, restore(t, file), restore(t, snapshots[0]), restore(t, write(t, "lines", cairn(t, "dump", node.Dir)))} {
		heir := harness.NewCairn(t)
		heir.Dir = dir
		harness.Check(t, heir.Start())
		heir.Client().Expect(`"-0"`, "ZSCORE", "scores", "m")
	}
}
