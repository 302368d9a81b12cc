package aof

import (
	"bytes"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

func eachPolicy(t *testing.T, run func(*testing.T, Policy)) {
	for _, policy := range Policies {
		t.Run(policy.String(), func(t *testing.T) { run(t, policy) })
	}
}

func automatic(fsys disk.FS, policy Policy) Options {
	opts := testOptions(fsys, policy)
	opts.Manual = false
	return opts
}

func TestManyClientsAndAReaderOnARealDisk(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy Policy) {
		opts := automatic(disk.OS, policy)
		opts.Dir = t.TempDir()
		w := create(t, opts)
		var engine sync.Mutex
		var clients sync.WaitGroup
		for client := range 8 {
			clients.Go(func() {
				for range 100 {
					engine.Lock()
					seq := add(w, 100*client)
					engine.Unlock()
					if err := w.Commit(seq); err != nil || w.Safe() < seq || policy == Always && w.Synced() < seq {
						t.Errorf("Commit(%d) = %v, with %d safe and %d synced", seq, err, w.Safe(), w.Synced())
					}
				}
			})
		}
		for safe := uint64(0); safe < 800; {
			safe = w.Safe()
			_, err := w.Compress(t.Context(), safe)
			check(t, err)
			if end, err := read(t, disk.OS, opts.Dir, 0); err != nil || end.Seq < safe {
				t.Fatalf("with %d records safe, a reader got %d, %v", safe, end.Seq, err)
			}
		}
		clients.Wait()
		check(t, w.Close())
		if end, err := read(t, disk.OS, opts.Dir, 0); err != nil || end.Seq != 800 || !end.Clean || len(end.Flaws) > 0 {
			t.Fatalf("after Close: %+v, %v", end, err)
		}
	})
}

func TestACommitIsOneWriteAndNoAllocation(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy Policy) {
		opts := testOptions(disk.OS, policy)
		opts.Dir = t.TempDir()
		opts.SegmentSize = 1 << 20
		w := create(t, opts)
		var seq uint64
		allocations := testing.AllocsPerRun(50, func() {
			seq++
			w.Append([]byte("record"), 1)
			check(t, w.Commit(seq))
		})
		if frames := w.Stats().Frames; allocations > 0 || frames != seq {
			t.Errorf("%d commits made %d frames, and %v allocations each", seq, frames, allocations)
		}
	})
}

func TestUncommittedRecordsAreSyncedAndThenTheLogRests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := sim.New(1)
		w := create(t, automatic(fsys, EverySec))
		add(w, 2*keptBuffer)
		if w.UnsafeBytes() < 2*keptBuffer {
			t.Errorf("%d bytes are not safe", w.UnsafeBytes())
		}
		time.Sleep(1300 * time.Millisecond)
		if w.Synced() != 1 || w.UnsafeBytes() != 0 {
			t.Fatalf("%d records are synced, and %d bytes are not safe", w.Synced(), w.UnsafeBytes())
		}
		time.Sleep(2 * time.Second)
		synctest.Wait()
		if w.awake || cap(w.pending)+cap(w.unused) > 0 {
			t.Errorf("an idle log ticks (%v) or keeps its buffers", w.awake)
		}
		after := fsys.AfterPowerCut(1)
		mustRead(t, after, 0, 1)
		flip(t, after, segmentPath(1), 1000)
		_, err := read(t, after, testDir, 0)
		wantDamage(t, err, segmentPath(1), prefixSize)
	})
}

func TestCommitsDoNotWaitForTheBackgroundSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := sim.New(1)
		w := create(t, automatic(fsys, EverySec))
		commit(t, w, 1, 10)
		synctest.Wait()
		var stalled atomic.Bool
		release := make(chan struct{})
		fsys.Intercept(func(op sim.Op) error {
			if op.Kind == sim.Sync {
				stalled.Store(true)
				<-release
			}
			return nil
		})
		time.Sleep(2 * time.Second)
		commit(t, w, 100, 500) // into the spare, and past its end
		if !stalled.Load() || w.Synced() != 0 || w.Admit() != nil {
			t.Errorf("stalled: %v, synced: %d, Admit: %v", stalled.Load(), w.Synced(), w.Admit())
		}
		close(release)
		check(t, w.Sync(101))
		mustRead(t, fsys.AfterPowerCut(1), 0, 101)
	})
}

func TestPolicyChangesAtOnce(t *testing.T) {
	fsys := sim.New(1)
	w := create(t, testOptions(fsys, No))
	commit(t, w, 3, 10)
	settle(w)
	if w.Synced() != 0 {
		t.Errorf("policy no synced %d records", w.Synced())
	}
	w.SetPolicy(Always)
	commit(t, w, 2, 10)
	for seed := range uint64(20) {
		mustRead(t, fsys.AfterPowerCut(seed), 0, 5)
	}
	w.SetPolicy(EverySec)
	commit(t, w, 1, 10)
	if w.Synced() != 5 {
		t.Errorf("policy everysec synced record %d with its commit", w.Synced())
	}
}

func TestAFailedWriteOrSyncLosesTheLog(t *testing.T) {
	for _, kind := range []sim.Kind{sim.Write, sim.Sync} {
		fsys := sim.New(1)
		fatal := make(chan error, 1)
		opts := testOptions(fsys, Always)
		opts.Fatal = func(err error) { fatal <- err }
		w := create(t, opts)
		fsys.Intercept(sim.FailOnce(1, syscall.EIO, isSegmentOp(kind)))
		for _, err := range []error{w.Commit(add(w, 10)), w.Commit(add(w, 10)), w.Admit(), <-fatal, w.Close()} {
			if !errors.Is(err, syscall.EIO) || w.Safe() != 0 {
				t.Errorf("after a failed %s: %v, with %d records safe", kind, err, w.Safe())
			}
		}
	}
}

func TestMisuseIsRefused(t *testing.T) {
	fsys := sim.New(1)
	w := create(t, testOptions(fsys, Always))
	if w.Commit(1) == nil {
		t.Error("a record that was never appended was committed")
	}
	if _, err := Create(testOptions(fsys, Always), 0); err == nil {
		t.Error("a log was created over another")
	}
	check(t, w.Close())
	if err := w.Commit(add(w, 1)); !errors.Is(err, ErrClosed) {
		t.Errorf("Commit after Close: %v", err)
	}
}

func TestPreparedRecordsAreWrittenInTheirPlace(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy Policy) {
		opts := testOptions(disk.OS, policy)
		opts.Dir = t.TempDir()
		w := create(t, opts)
		for _, size := range []int{0, 100, 3 * partSize} {
			add(w, 10)
			var b Batch
			for _, seq := range []uint64{w.Stats().Seq + 1, w.Stats().Seq + 2} {
				var p Prepared
				p.Add([][]byte{strconv.AppendUint(nil, seq, 10), bytes.Repeat([]byte{byte(seq) | 1}, size)})
				b.AddPrepared(0, 0, &p)
				b.EndRecord()
			}
			w.Append(b.Bytes(), b.Records(), b.Parts()...)
			check(t, w.Commit(add(w, 10)))
		}
		check(t, w.Close())
		if end, err := read(t, disk.OS, opts.Dir, 0); err != nil || end.Seq != 12 {
			t.Errorf("the log ends at %d of 12: %v", end.Seq, err)
		}
	})
}

func TestTimeNeverFalls(t *testing.T) {
	fsys := sim.New(1)
	now := time.UnixMilli(5000)
	opts := testOptions(fsys, Always)
	opts.Clock = func() time.Time { now = now.Add(-time.Second); return now }
	w := create(t, opts)
	commit(t, w, 1, 1)
	check(t, w.Close())
	commit(t, resume(t, opts, mustRead(t, fsys, 0, 1)), 1, 1)
	if end := mustRead(t, fsys, 0, 2); end.Time.UnixMilli() != 4000 {
		t.Errorf("the last frame is from %d, and the first from 4000", end.Time.UnixMilli())
	}
}

func BenchmarkCommit(b *testing.B) {
	for _, policy := range []Policy{Always, EverySec} {
		for name, size := range map[string]int{"100B": 100, "64KiB": 64 << 10} {
			b.Run(policy.String()+"/"+name, func(b *testing.B) {
				w := create(b, Options{FS: disk.OS, Dir: b.TempDir(), Policy: policy})
				records := make([]byte, size)
				b.SetBytes(int64(size))
				for seq := uint64(1); b.Loop(); seq++ {
					w.Append(records, 1)
					if err := w.Commit(seq); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
