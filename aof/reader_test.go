package aof

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

// writtenLog writes 30 records, in two runs and several segments, of which the first is compressed.
func writtenLog(t testing.TB) (*sim.FS, *Writer) {
	t.Helper()
	fsys := sim.New(1)
	w := create(t, testOptions(fsys, EverySec))
	commit(t, w, 15, 700)
	check(t, w.Close())
	w = resume(t, testOptions(fsys, EverySec), mustRead(t, fsys, 0, 15))
	commit(t, w, 15, 700)
	if done, err := w.Compress(t.Context(), 30); !done || err != nil {
		t.Fatalf("Compress: %v, %v", done, err)
	}
	settle(w)
	return fsys, w
}

// eachHarm calls try with copies of fsys in which one file is flipped, shortened, partly zeroed or deleted.
func eachHarm(t *testing.T, fsys *sim.FS, try func(harmed *sim.FS, path string)) {
	for _, path := range files(t, fsys, "") {
		harm := func(change func([]byte) []byte) {
			harmed := fsys.AfterKill(1)
			alter(t, harmed, path, change)
			try(harmed, path)
		}
		data, err := disk.ReadFile(fsys, path)
		check(t, err)
		for at := 0; at < len(data); at += 1 + min(at, len(data)-at)/16 {
			harm(func(b []byte) []byte { b[at] ^= 4; return b })
			harm(func(b []byte) []byte { return b[:at] })
			harm(func(b []byte) []byte { clear(b[at:min(at+20, len(b))]); return b })
		}
		harmed := fsys.AfterKill(1)
		check(t, harmed.Remove(path))
		try(harmed, path)
	}
}

func TestOneHarmedFileGivesAllRecordsOrDamageThatNamesIt(t *testing.T) {
	fsys, w := writtenLog(t)
	try := func(harmed *sim.FS, path string) {
		end, err := read(t, harmed, testDir, 0)
		if damage := asDamage(err); err == nil && end.Seq != 30 || err != nil && (damage == nil || !strings.HasPrefix(path, damage.Path)) {
			t.Fatalf("with %s harmed, the log ends at %d: %v", path, end.Seq, err)
		}
	}
	eachHarm(t, fsys.AfterPowerCut(1), try)
	check(t, w.Close())
	eachHarm(t, fsys, try)
}

func TestDamageAfterAnUnsealedSegmentNamesTheRightOne(t *testing.T) {
	fsys := sim.New(1)
	commit(t, create(t, testOptions(fsys, Always)), 3, 5000)
	fsys = fsys.Kill(1)
	check(t, resume(t, testOptions(fsys, Always), mustRead(t, fsys, 0, 3)).Close())
	eachHarm(t, fsys, func(harmed *sim.FS, path string) {
		if end, err := read(t, harmed, testDir, 0); err == nil && end.Seq != 3 || err != nil && asDamage(err).Path != path {
			t.Fatalf("with %s harmed, the log ends at %d: %v", path, end.Seq, err)
		}
	})
}

func TestAZeroedEndIsDamageAfterACleanStop(t *testing.T) {
	fsys := sim.New(1)
	w := create(t, testOptions(fsys, No))
	commit(t, w, 1, 3*testSegment)
	check(t, w.Close())
	alter(t, fsys, segmentPath(1), func(b []byte) []byte { clear(b[2*testSegment:]); return b })
	_, err := read(t, fsys, testDir, 0)
	wantDamage(t, err, segmentPath(1), prefixSize)
}

func TestATornTailIsCutAndKeptAside(t *testing.T) {
	fsys := sim.New(1)
	w := create(t, testOptions(fsys, No))
	commit(t, w, 1, 100)
	check(t, w.Sync(1))
	tail := w.active.end
	commit(t, w, 12, 1000) // into the next segment
	fsys = fsys.Kill(1)
	flip(t, fsys, segmentPath(1), tail+500)
	before, err := disk.ReadFile(fsys, segmentPath(1))
	check(t, err)

	end := mustRead(t, fsys, 0, 1)
	if len(end.Torn) != 2 || end.Torn[0].Offset != tail || end.Torn[1].Path != segmentPath(2) || end.Clean {
		t.Fatalf("the end is %+v", end)
	}
	commit(t, resume(t, testOptions(fsys, Always), end), 1, 10)
	if kept, err := disk.ReadFile(fsys, end.Torn[0].KeptAs); err != nil || !bytes.Equal(kept, bytes.TrimRight(before[tail:], "\x00")) {
		t.Errorf("%d bytes were kept aside: %v", len(kept), err)
	}
	end = mustRead(t, fsys.AfterPowerCut(1), 0, 2)
	if len(end.Torn)+len(end.Flaws) > 0 {
		t.Errorf("after the cut, the end is %+v", end)
	}
}

func TestAFrameInsideAValueIsNoWitness(t *testing.T) {
	fsys := sim.New(1)
	w := create(t, testOptions(fsys, No))
	var b Batch
	b.Add(0, 0, ByClient, [][]byte{w.active.seal(prefixSize, 100, 0)})
	w.Append(b.Bytes(), 1)
	check(t, w.Commit(1))
	flip(t, fsys, segmentPath(1), prefixSize)
	mustRead(t, fsys, 0, 0)
}

func TestPagesLostByAFailedSyncAreWrittenAgain(t *testing.T) {
	for seed := range uint64(20) {
		fsys := sim.New(seed)
		w := create(t, testOptions(fsys, EverySec))
		commit(t, w, 10, 1000)
		fsys.Intercept(sim.FailOnce(1, syscall.EIO, isSegmentOp(sim.Sync)))
		if w.Sync(10) == nil {
			t.Fatal("the sync did not fail")
		}
		fsys = fsys.Kill(seed)
		resume(t, testOptions(fsys, EverySec), mustRead(t, fsys, 0, 10))
		mustRead(t, fsys.AfterPowerCut(seed), 0, 10)
	}
}

func TestDamageBeforeTheWantedRecordsIsOnlyAFlaw(t *testing.T) {
	fsys, w := writtenLog(t)
	check(t, w.Close())
	flip(t, fsys, segmentPath(3), prefixSize+100)
	if end := mustRead(t, fsys, 16, 30); len(end.Flaws) != 1 {
		t.Errorf("flaws: %v", end.Flaws)
	}
	_, err := read(t, fsys, testDir, 15)
	wantDamage(t, err, segmentPath(3), prefixSize)
}

func TestSkipSavesWhatFollowsDamage(t *testing.T) {
	fsys, _ := writtenLog(t)
	flip(t, fsys, segmentPath(3), prefixSize+100)
	r, err := OpenReader(fsys, testDir, ID{}, 0)
	check(t, err)
	defer r.Close()
	saved := 0
	count := func(commands []Command) error { saved += len(commands); return nil }
	if damage := asDamage(r.Replay(count)); damage == nil || damage.LastGood != 15 || saved != 15 {
		t.Fatalf("%d records, and then %+v", saved, damage)
	}
	check(t, r.Skip())
	if err := r.Replay(count); err != nil || saved != 29 || r.End().ID != testID {
		t.Errorf("%d records, and then %v", saved, err)
	}
}

func TestALogThatIsNotTheWantedOneIsRefused(t *testing.T) {
	fsys, w := writtenLog(t)
	check(t, w.Close())
	if _, err := read(t, fsys, "/elsewhere", 0); !errors.Is(err, ErrNoLog) {
		t.Errorf("without a log: %v", err)
	}
	if _, err := read(t, fsys, testDir, 31); asDamage(err) == nil {
		t.Errorf("with a snapshot ahead of the log: %v", err)
	}
	r, err := OpenReader(fsys, testDir, ID{9}, 0)
	check(t, err)
	if _, err = r.Next(); err == nil || !strings.Contains(err.Error(), "belongs to data directory") {
		t.Errorf("with another directory's log: %v", err)
	}
	alter(t, fsys, segmentPath(2), func(b []byte) []byte {
		b[8]++
		le.PutUint32(b[60:], crc32.Checksum(b[:60], castagnoli))
		return b
	})
	if _, err := read(t, fsys, testDir, 0); !errors.Is(err, ErrVersion) {
		t.Errorf("with a newer format: %v", err)
	}
}

func TestAReadErrorIsNotTakenForTheEnd(t *testing.T) {
	fsys, _ := writtenLog(t)
	for nth := int64(1); ; nth++ {
		failed := false
		fail := sim.FailOnce(nth, syscall.EIO, func(sim.Op) bool { return true })
		fsys.Intercept(func(op sim.Op) error {
			err := fail(op)
			failed = failed || err != nil
			return err
		})
		end, err := read(t, fsys, testDir, 0)
		if !failed {
			return
		}
		if !errors.Is(err, syscall.EIO) && (err != nil || end.Seq != 30) {
			t.Fatalf("with operation %d failing, the log ends at %d: %v", nth, end.Seq, err)
		}
	}
}

func TestReplayTakesFramesOfAnySizeAndStopsWhenTold(t *testing.T) {
	fsys := sim.New(1)
	w := create(t, testOptions(fsys, No))
	for _, frame := range [][2]int{{1, 1}, {20000, 20}, {3, 1}, {1, 3 * windowSize}, {5000, 1}, {1, windowSize - 30}, {9, 9}} {
		for range frame[0] - 1 {
			add(w, frame[1])
		}
		commit(t, w, 1, frame[1])
	}
	last := w.Safe()
	check(t, w.Rotate())
	mustRead(t, fsys, 0, last)
	for more := true; more; {
		var err error
		more, err = w.Compress(t.Context(), last)
		check(t, err)
	}
	mustRead(t, fsys, 10000, last)

	r, err := OpenReader(fsys, testDir, testID, 0)
	check(t, err)
	defer r.Close()
	calls := 0
	if err := r.Replay(func([]Command) error { calls++; return io.ErrClosedPipe }); !errors.Is(err, io.ErrClosedPipe) || calls != 1 {
		t.Errorf("Replay returned %v after %d calls", err, calls)
	}
}

// FuzzReader replaces one file of a log. Whatever is read must be right, and a log that is accepted must be fit to go on.
func FuzzReader(f *testing.F) {
	fsys, _ := writtenLog(f)
	paths := files(f, fsys, "")
	for i, path := range paths {
		data, err := disk.ReadFile(fsys, path)
		check(f, err)
		f.Add(uint8(i), uint8(5*i), data)
	}
	f.Fuzz(func(t *testing.T, file, from uint8, data []byte) {
		harmed := fsys.AfterKill(1)
		after := uint64(from % 31)
		check(t, disk.WriteFile(harmed, paths[int(file)%len(paths)], data))
		if end, err := read(t, harmed, testDir, after); err == nil {
			commit(t, resume(t, testOptions(harmed, Always), end), 1, 1)
			mustRead(t, harmed.AfterPowerCut(1), after, end.Seq+1)
		}
	})
}

func BenchmarkReplay(b *testing.B) {
	dir := filepath.Join(b.TempDir(), "log")
	w := create(b, Options{FS: disk.OS, Dir: dir, Policy: No})
	var batch Batch
	for range 100 {
		batch.Add(0, 0, ByClient, [][]byte{[]byte("SET"), []byte("key:000000123456"), make([]byte, 32)})
		batch.EndRecord()
	}
	for seq := uint64(100); seq <= 1e6; seq += 100 {
		w.Append(batch.Bytes(), batch.Records())
		check(b, w.Commit(seq))
	}
	b.SetBytes(w.Stats().Bytes)
	for b.Loop() {
		r, err := OpenReader(disk.OS, dir, ID{}, 0)
		check(b, err)
		check(b, r.Replay(func([]Command) error { return nil }))
		r.Close()
	}
}

func TestALogCanEndInASegmentThatHasAFlaw(t *testing.T) {
	fsys := sim.New(1)
	w := create(t, testOptions(fsys, No))
	commit(t, w, 1, 5000)
	end := w.active.end
	commit(t, w, 1, 5000)
	alter(t, fsys, segmentPath(1), func(b []byte) []byte { return b[:end] })
	flip(t, fsys, segmentPath(2), 1000)
	fsys = fsys.Kill(1)
	commit(t, resume(t, testOptions(fsys, Always), mustRead(t, fsys, 0, 1)), 1, 1)
	mustRead(t, fsys.AfterPowerCut(1), 0, 2)
}
