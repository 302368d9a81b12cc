package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cairn/cairn/aof/disk"
)

// manyLayers is on the real disk. Its keys are changed, deleted and made again, and some are in pieces.
func manyLayers(t *testing.T, layers int) (*chain, *Descriptor) {
	c := newChain(t, disk.OS, t.TempDir(), 1)
	for layer := range layers {
		for i := range 600 {
			n := name{i % testDatabases, fmt.Sprint(i)}
			size := 100
			if i < 4 {
				size = (1 + c.rng.IntN(5)) * pieceSize / 2
			}
			switch _, exists := c.keys[n]; {
			case exists && c.rng.IntN(4) == 0:
				c.delete(n)
			case layer == 0 || c.rng.IntN(3) == 0:
				c.set(n, content{text: c.noise(size), deadline: int64(layer)})
			}
		}
		c.snapshot(layer == 0)
	}
	return c, c.newest
}

func TestPebbleOpensASnapshotOnlyToReadIt(t *testing.T) {
	t.Parallel()
	c, d := manyLayers(t, 6)
	if db, err := pebble.Open(d.Path, &pebble.Options{Logger: quietLogger{}}); err == nil {
		t.Fatalf("Pebble has opened it for writing: %v", db.Close())
	} else if !strings.Contains(err.Error(), "READ-ONLY") {
		t.Errorf("the refusal does not say why: %v", err)
	}
	db, err := pebble.Open(d.Path, &pebble.Options{Logger: quietLogger{}, ReadOnly: true})
	must(t, err)
	c.expectIn(db)
	for _, f := range d.Files() {
		must(t, f.Check(disk.OS, d.Path, FromCache, proceed))
	}
}

// compact opens a snapshot as one without a guard could be, and leaves Pebble to work on it.
func compact(t *testing.T, d *Descriptor, options pebble.Options, work func(*pebble.DB) error) {
	must(t, os.RemoveAll(filepath.Join(d.Path, filepath.Dir(GuardName))))
	options.Logger = quietLogger{}
	db, err := pebble.Open(d.Path, &options)
	must(t, err)
	must(t, errors.Join(work(db), db.Close()))
	if r, err := Open(disk.OS, d.Path); err == nil {
		t.Fatalf("Pebble has left the layers as they were: %v", r.Close())
	}
}

func compactAll(db *pebble.DB) error {
	return db.Compact(context.Background(), []byte{0}, []byte{0xFF}, false)
}

func (c *chain) salvage(d *Descriptor) (sure, doubted map[name]content, gaps []*Gap) {
	sure = map[name]content{}
	doubted = map[name]content{}
	visitors := map[bool]func(*Entry) error{false: collect(sure), true: collect(doubted)}
	gaps, err := Salvage(c.fsys, d, func(e *Entry, doubtful bool) error { return visitors[doubtful](e) })
	must(c.t, err)
	return sure, doubted, gaps
}

func TestSalvageGivesEveryKeyOfACompactedSnapshot(t *testing.T) {
	// Closing waits for the compaction that opening has begun.
	idle := func(*pebble.DB) error { return nil }
	for how, harm := range map[string]func(*testing.T, *Descriptor){
		"only opened": func(t *testing.T, d *Descriptor) { compact(t, d, pebble.Options{}, idle) },
		"compacted":   func(t *testing.T, d *Descriptor) { compact(t, d, pebble.Options{}, compactAll) },
		"in the newest format": func(t *testing.T, d *Descriptor) {
			compact(t, d, pebble.Options{FormatMajorVersion: pebble.FormatNewest}, compactAll)
		},
		"written to": func(t *testing.T, d *Descriptor) {
			compact(t, d, pebble.Options{}, func(db *pebble.DB) error {
				return errors.Join(db.Set([]byte("hello"), []byte("world"), nil), compactAll(db))
			})
		},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			c, d := manyLayers(t, 14)
			harm(t, d)
			for _, known := range []*Descriptor{d, {Path: d.Path}} {
				sure, _, gaps := c.salvage(known)
				if len(gaps) > 0 {
					t.Errorf("gaps: %v", gaps)
				}
				c.expect("Salvage", sure)
			}
		})
	}
}

func TestCompactedTablesInAnUnknownOrderAreDoubted(t *testing.T) {
	t.Parallel()
	c, d := manyLayers(t, 6)
	compact(t, d, pebble.Options{}, compactAll)
	manifests, err := filepath.Glob(filepath.Join(d.Path, "MANIFEST-*"))
	must(t, err)
	must(t, os.Remove(slices.Max(manifests)))
	sure, doubted, gaps := c.salvage(d)
	if len(sure) > 0 || len(gaps) != 1 {
		t.Errorf("%d keys are not doubted, with the gaps %v", len(sure), gaps)
	}
	c.expect("Salvage", doubted)
}
