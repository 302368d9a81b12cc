//go:build linux

package durability

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// smallDisk mounts a file system of its own, which a test can really fill.
func smallDisk(t *testing.T, size string) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); err != nil {
		t.Skipf("this test needs permission to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { harness.Check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

// fillUp takes all the space that is free, and returns the file that holds it.
func fillUp(t *testing.T, dir string) string {
	f, err := os.OpenFile(filepath.Join(dir, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	harness.Check(t, err)
	defer f.Close()
	for block := make([]byte, 4096); err == nil; {
		_, err = f.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return f.Name()
}

func TestAFullDiskRefusesWritesAndLosesNothing(t *testing.T) {
	t.Parallel()
	disk := smallDisk(t, "16m")
	node := nodeOn(t, filepath.Join(disk, "data"))
	harness.Check(t, node.Start())
	c := node.Client()
	populate(c, "before")
	filler := fillUp(t, disk)

	if reply := c.Do("SAVE"); reply.Type != '-' || len(glob(t, node.Dir, "snapshots", "*")) > 0 {
		t.Fatalf("SAVE replies %q, and leaves %v", reply.Text, glob(t, node.Dir, "snapshots", "*"))
	}
	written := 0
	for ; c.Do("RPUSH", "list", noise(written, 10_000)).Type != '-'; written++ {
		fillUp(t, disk)
	}
	if written == 0 {
		t.Fatal("the failed snapshot stopped writes, though the log had room")
	}
	mentions(t, string(c.Do("SET", "refused", "x").Text), "MISCONF", "no space left on device")
	c.Expect(fmt.Sprint(":", written), "LLEN", "list")
	c.Expect(":0", "EXISTS", "refused")
	want := c.Contents()

	for _, stop := range []func(){node.Kill, func() { harness.Check(t, node.Stop()) }, node.Kill} {
		stop()
		fillUp(t, disk)
		harness.Check(t, node.Start())
		sameContents(t, want, node.Client())
	}

	c = node.Client()
	mentions(t, string(c.Do("SET", "refused", "x").Text), "no space left on device")
	harness.Check(t, os.Remove(filler))
	harness.Eventually(t, "writes resume", func() bool { return c.Do("SET", "after", "x").Type == '+' })
	c.Must("SAVE")
	want = c.Contents()
	node.Crash()
	sameContents(t, want, node.Client())
}

func TestASmallDiskGivesUpHistoryAndGoesOn(t *testing.T) {
	t.Parallel()
	node := nodeOn(t, filepath.Join(smallDisk(t, "16m"), "data"))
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
