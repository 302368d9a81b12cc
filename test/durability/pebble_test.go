package durability

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/persist/snapshot"
	"github.com/cairn/cairn/test/harness"
)

// compactWithPebble opens the newest snapshot as a program does that takes Pebble's defaults.
func compactWithPebble(t *testing.T, dir string) error {
	// A running server may be writing a snapshot, whose name has a suffix.
	db, err := pebble.Open(last(glob(t, dir, "snapshots", "*[0-9]")), nil)
	if err != nil {
		return err
	}
	return errors.Join(db.Compact(context.Background(), []byte{0}, []byte{0xFF}, false), db.Close())
}

// unguard makes the snapshots as the first release wrote them.
func unguard(t *testing.T, dir string) {
	for _, guard := range glob(t, dir, "snapshots", "*", filepath.Dir(snapshot.GuardName)) {
		harness.Check(t, os.RemoveAll(guard))
	}
}

func TestPebbleCannotHarmASnapshotAndRepairUndoesItIfItHas(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--history-retention", "0")
	c := node.Client()
	for i := range 200 {
		c.Must("SET", fmt.Sprint(i), "v")
	}
	for layer := range 3 {
		populate(c, fmt.Sprint(layer))
		c.Must("SET", "large", noise(layer, (3-layer)<<20))
		c.Must("DEL", fmt.Sprint(layer))
		c.Must("SAVE")
	}
	populate(c, "in the log")
	want := c.Contents()
	file := newPath(t)
	cairn(t, "backup", node.Dir, "--out", file).exits(0)
	harness.Check(t, node.Stop())

	// As one snapshot and the log after it, with nothing older to stand in.
	home := t.TempDir()
	unpacked := filepath.Join(home, "cairn-data")
	unpack := exec.Command("tar", "-x", "-C", home)
	unpack.Stdin = decompressed(t, file)
	run(t, unpack).exits(0)

	upgraded := copyOf(t, unpacked)
	unguard(t, upgraded)
	serveOn(t, upgraded)
	for _, dir := range []string{node.Dir, unpacked, upgraded} {
		mentions(t, fmt.Sprint(compactWithPebble(t, dir)), "READ-ONLY")
		cairn(t, "verify", dir).exits(0)
	}

	unguard(t, unpacked)
	harness.Check(t, compactWithPebble(t, unpacked))
	refusesToServe(t, unpacked, "cairn repair")
	repaired := newPath(t)
	cairn(t, "repair", unpacked, "--to", repaired).exits(0, "Nothing was lost")
	sameContents(t, want, serveOn(t, repaired))
}

func decompressed(t *testing.T, path string) io.Reader {
	f, err := os.Open(path)
	harness.Check(t, err)
	t.Cleanup(func() { f.Close() })
	plain, err := zstd.NewReader(f)
	harness.Check(t, err)
	t.Cleanup(plain.Close)
	return plain
}
