//go:build linux

package durability

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// pushUntilFull adds to a list until the server can write no more, and returns how many elements it took.
// One refusal does not show that: smaller writes go on until the log has failed, in the background, to make its next segment.
func pushUntilFull(t *testing.T, disk *harness.Disk, c *harness.Client) (written int) {
	t.Helper()
	harness.Eventually(t, "the server cannot write", func() bool {
		for ; !c.Do("RPUSH", "list", noise(written, 10_000)).IsError(); written++ {
			disk.Fill()
		}
		return info(t, c, "can_write") == 0
	})
	return written
}

func TestAFullDiskRefusesWritesAndLosesNothing(t *testing.T) {
	t.Parallel()
	disk := harness.SmallDisk(t, "16m")
	node := nodeOn(t, filepath.Join(disk.Dir, "data"))
	harness.Check(t, node.Start())
	c := node.Client()
	populate(c, "before")
	disk.Fill()

	if reply := c.Do("SAVE"); reply.Type != '-' || len(glob(t, node.Dir, "snapshots", "*")) > 0 {
		t.Fatalf("SAVE replies %q, and leaves %v", reply.Text, glob(t, node.Dir, "snapshots", "*"))
	}
	written := pushUntilFull(t, disk, c)
	if written == 0 {
		t.Fatal("the failed snapshot stopped writes, though the log had room")
	}
	mentions(t, string(c.Do("SET", "refused", "x").Text), "MISCONF", "no space left on device")
	c.Expect(fmt.Sprint(":", written), "LLEN", "list")
	c.Expect(":0", "EXISTS", "refused")
	want := c.Contents()

	for _, stop := range []func(){node.Kill, func() { harness.Check(t, node.Stop()) }, node.Kill} {
		stop()
		disk.Fill()
		harness.Check(t, node.Start())
		sameContents(t, want, node.Client())
	}

	c = node.Client()
	mentions(t, string(c.Do("SET", "refused", "x").Text), "no space left on device")
	disk.Free()
	harness.Eventually(t, "writes resume", func() bool { return c.Do("SET", "after", "x").Type == '+' })
	c.Must("SAVE")
	want = c.Contents()
	node.Crash()
	sameContents(t, want, node.Client())
}

func TestASmallDiskGivesUpHistoryAndGoesOn(t *testing.T) {
	t.Parallel()
	node := nodeOn(t, filepath.Join(harness.SmallDisk(t, "16m").Dir, "data"))
	harness.Check(t, node.Start())
	c := node.Client()
	for i := range 2500 { // three times what the disk holds
		harness.Eventually(t, "there is room", func() bool { return c.Do("SET", fmt.Sprint(i%10), noise(i, 20_000)).Type == '+' })
	}
	mentions(t, node.Output(), "history was given up")
	want := c.Contents()
	node.Crash()
	sameContents(t, want, node.Client())
}
