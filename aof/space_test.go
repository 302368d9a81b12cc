package aof

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

// fill commits records until admit refuses, and returns how many there are then.
func fill(t *testing.T, w *Writer, admit func() error) uint64 {
	t.Helper()
	for synctest.Wait(); admit() == nil; synctest.Wait() {
		commit(t, w, 1, 100)
	}
	if !disk.IsFull(admit()) || !disk.IsFull(w.Stats().Shortage) {
		t.Fatalf("refused with %v, and the shortage is %v", admit(), w.Stats().Shortage)
	}
	return w.Safe()
}

func TestAFullDiskRefusesWritesAndThenResumes(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy Policy) {
		synctest.Test(t, func(t *testing.T) {
			fsys := sim.New(1)
			fsys.SetCapacity(4 * testSegment)
			w := create(t, automatic(fsys, policy))
			writes := fill(t, w, w.Admit)
			deletions := fill(t, w, w.AdmitDeletion)
			if deletions <= writes {
				t.Errorf("no deletion was admitted after %d writes", writes)
			}
			check(t, w.Sync(deletions))
			check(t, w.Prune(deletions))
			time.Sleep(time.Second)
			check(t, w.Admit())
			commit(t, w, 50, 100)
			check(t, w.Close())
			mustRead(t, fsys, deletions, deletions+50)
		})
	})
}

func TestARecordBeyondTheReserveWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := sim.New(1)
		fsys.SetCapacity(3 * testSegment)
		w := create(t, automatic(fsys, Always))
		commit(t, w, 1, 10)
		synctest.Wait()
		done := make(chan error)
		go func() { done <- w.Commit(add(w, 5*testSegment)) }()
		time.Sleep(time.Minute)
		if w.Safe() != 1 || !disk.IsFull(w.AdmitDeletion()) {
			t.Fatalf("%d records are safe, and AdmitDeletion says %v", w.Safe(), w.AdmitDeletion())
		}
		check(t, w.Rotate()) // neither may wait for the stuck frame
		check(t, w.Prune(0))
		mustRead(t, fsys.AfterKill(1), 0, 1)
		fsys.SetCapacity(0)
		check(t, <-done)
		mustRead(t, fsys.AfterPowerCut(1), 0, 2)
	})
}

func TestCloseDoesNotWaitForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := sim.New(1)
		fsys.SetCapacity(testSegment)
		w := create(t, automatic(fsys, EverySec))
		add(w, 2*testSegment)
		time.Sleep(time.Second)
		if err := w.Close(); !disk.IsFull(err) {
			t.Errorf("Close: %v", err)
		}
		mustRead(t, fsys, 0, 0)
	})
}

func TestAStartOnAFullDiskSecuresTheLogAndWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := sim.New(1)
		commit(t, create(t, testOptions(fsys, No)), 3, 1000)
		fsys = fsys.Kill(1)
		flip(t, fsys, segmentPath(1), 3000)
		fsys.SetCapacity(1)
		w := resume(t, automatic(fsys, Always), mustRead(t, fsys, 0, 2))
		if !disk.IsFull(w.AdmitDeletion()) {
			t.Fatalf("AdmitDeletion: %v", w.AdmitDeletion())
		}
		for seed := range uint64(20) {
			mustRead(t, fsys.AfterPowerCut(seed), 0, 2)
		}
		fsys.SetCapacity(0)
		time.Sleep(time.Second)
		check(t, w.Admit())
		commit(t, w, 1, 10)
		mustRead(t, fsys.AfterPowerCut(1), 0, 3)
		if kept := files(t, fsys, tornSuffix); len(kept) != 1 {
			t.Errorf("kept aside: %v", kept)
		}
	})
}

func TestSegmentsFollowTheRateAndSuitASmallDisk(t *testing.T) {
	opts := testOptions(disk.OS, EverySec)
	opts.Dir = t.TempDir()
	opts.SegmentSize = 0
	opts.Clock = func() time.Time { return time.UnixMilli(1) }
	w := create(t, opts)
	commit(t, w, 5, 1<<20)
	if w.active.size != w.smallest || w.spare.size != w.largest {
		t.Errorf("after a burst the segments have %d and %d bytes", w.active.size, w.spare.size)
	}
	small := sim.New(1)
	small.SetCapacity(1 << 20)
	opts.FS = small
	create(t, opts)
	if small.Used() > 1<<20/8 {
		t.Errorf("an empty log takes %d bytes of 1 MiB", small.Used())
	}
}
