package aof

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

func TestPruneKeepsEveryLaterRecord(t *testing.T) {
	fsys, w := writtenLog(t)
	check(t, w.Rotate())
	for seq := range uint64(31) {
		check(t, w.Prune(seq))
		mustRead(t, fsys.AfterPowerCut(seq), seq, 30)
		segments, err := List(fsys, testDir)
		check(t, err)
		if segments[0].First > seq+1 || len(segments) > 1 && segments[1].First <= seq+1 {
			t.Fatalf("after Prune(%d) the segments are %+v", seq, segments)
		}
	}
	_, err := read(t, fsys, testDir, 29)
	wantDamage(t, err, segmentPath(4), 0)
}

func TestCompressTakesOnlyCoveredSegmentsAndLeavesNoLitter(t *testing.T) {
	fsys, w := writtenLog(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.Compress(ended, 20); err == nil || len(files(t, fsys, disk.TempSuffix)) > 0 {
		t.Errorf("a cancelled Compress returned %v and left %v", err, files(t, fsys, ""))
	}
	for _, want := range []bool{true, false} {
		if did, err := w.Compress(t.Context(), 20); did != want || err != nil {
			t.Fatalf("Compress = %v, %v, want %v", did, err, want)
		}
	}
	segments, err := List(fsys, testDir)
	check(t, err)
	if s := segments[1]; !s.Compressed || s.Size > 1000 || s.First != 11 || segments[2].Compressed {
		t.Errorf("the segments are %+v", segments)
	}
	mustRead(t, fsys, 12, 30)
}

func TestExportMakesAClosedLog(t *testing.T) {
	fsys, w := writtenLog(t)
	commit(t, w, 6, 1<<20)
	for _, after := range []uint64{0, 17, 36} {
		r, err := OpenReader(fsys, testDir, testID, after)
		check(t, err)
		copied := sim.New(1)
		check(t, disk.MkdirAll(copied, testDir))
		check(t, r.Export(func(name string, contents []byte) error {
			return disk.WriteFile(copied, filepath.Join(testDir, name), contents)
		}))
		r.Close()
		end := mustRead(t, copied, after, 36)
		if !end.Clean || len(end.Flaws) > 0 {
			t.Errorf("the copy ends with %+v", end)
		}
		commit(t, resume(t, testOptions(copied, Always), end), 1, 1)
		mustRead(t, copied, after, 37)
	}
}
