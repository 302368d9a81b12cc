package persist

import (
	"fmt"
	"math"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/persist/snapshot"
)

const errOutgrown spec.Error = "MISCONF Errors writing to the AOF file: the data has outgrown the disk, whose free space is kept " +
	"for the next snapshot. Delete keys, lower maxmemory or add space."

// pace is how Steer keeps writers to the budget. The engine reads it without a lock.
type pace struct {
	// credit is what is left of granted.
	credit, granted atomic.Int64
	// relieved says that a snapshot, which is running or due, will bring more.
	relieved atomic.Bool
	outgrown atomic.Bool
	// waited says that a writer has been kept waiting since the last grant.
	waited atomic.Bool
}

func (p *pace) grant(bytes int64) {
	p.granted.Store(bytes)
	p.credit.Store(bytes)
}

// mustWait lets through one write that is larger than a whole grant if no more is to come, or it would wait for ever.
func (p *pace) mustWait(bytes int64) bool {
	credit := p.credit.Load()
	waits := bytes > credit && (p.relieved.Load() || bytes <= p.granted.Load() || credit < 0)
	if waits {
		p.waited.Store(true)
	}
	return waits
}

// diskStatus is what Steer has last seen of the disk.
type diskStatus struct {
	ratio            float64
	task             *task
	required, usable int64
	tooSmall, paced  bool
}

// firstRatio guesses from the snapshot that was loaded. One that has layers, or that the log has changed much, may be far too large.
func firstRatio(loaded *snapshot.Descriptor, replayed, memory int64) float64 {
	if loaded == nil || memory < leastGrowth || loaded.Size() < replayed {
		return 1
	}
	ratio := float64(loaded.Size()+replayed) / float64(memory)
	if len(loaded.Layers) > 1 || replayed > 0 {
		return min(ratio, 1)
	}
	return ratio
}

func (s *Snapshots) ledger(st *status, memory int64) ledger {
	kept := s.history.summary.Load()
	log := s.Log.Stats()
	l := ledger{
		Space: s.history.space(), memory: memory, ratio: st.ratio,
		snapshot: orEmpty(st.newest).Size(), log: log.Bytes - st.logAtCut, unused: log.Unused, hasUndos: kept.undos > 0,
	}
	if s.dumps.keepsFile() {
		l.dumpGrowth = max(l.dumpSize()-st.dumpSize(), 0)
	}
	if kept.snapshots+kept.undos > 0 {
		l.history = max(kept.size, kept.undoSize, 1) // The two may be the same files.
	}
	return l
}

// keepBudget gives up the history that is in the way of what is being written or comes next, and gives the writers their share.
func (s *Snapshots) keepBudget(memory int64) ledger {
	st := s.currentStatus()
	need := s.ledger(&st, memory).need()
	if st.task != nil {
		need = st.task.left()
	}
	s.history.planned.Store(need)
	s.history.makeRoom(0)
	l := s.ledger(&st, memory)
	if l.CopiesOnWrite && l.spare() < l.need() {
		// What btrfs says is free also lags behind what has been written, by as much as a small disk has to spare.
		if s.pace.credit.Load() < s.pace.granted.Load() && (l.fits() || st.task != nil) {
			s.history.reclaimed.Store(0)
		}
		s.history.reclaim(l.Space)
		l = s.ledger(&st, memory)
	}

	running := !st.started.IsZero() || s.InProgress()
	relieved := running || l.wantsSnapshot() && st.failures == 0
	s.pace.relieved.Store(relieved)
	// Between the steps of a save, files that are about to go are in no account.
	if !running || st.task != nil || l.fits() {
		s.pace.grant(l.credit(st.task))
	}
	if !running {
		s.noteOutgrown(l.outgrown() && !relieved)
	}
	s.noteDiskSize(l, &st)
	return l
}

func (s *Snapshots) noteOutgrown(outgrown bool) {
	if s.pace.outgrown.Swap(outgrown) != outgrown && outgrown {
		s.Logger.Error("the data has outgrown the disk, so only deletions are accepted: delete keys, lower `maxmemory` or add space", "dir", s.Directory.Path)
	}
}

func (s *Snapshots) noteDiskSize(l ledger, st *status) {
	required := l.required(s.Engine.Config().MaxMemory, s.dumps.keepsFile())
	usable := st.usable
	if st.started.IsZero() { // What is being written is in no account.
		usable = min(l.Free, math.MaxInt64/2) + l.snapshot + l.log + l.history + l.unused
		// Space that has just been freed may not show yet, so a fall is believed only slowly.
		usable = max(usable+st.dumpSize(), st.usable-st.usable/50)
	}
	// The sizes waver, and the warning should not.
	tooSmall := required-usable > reserve(l.Space)*3/4 || st.tooSmall && required-usable > reserve(l.Space)/4
	if tooSmall && !st.tooSmall {
		s.Logger.Warn("the disk is too small for the data, or for `maxmemory`, so writes may come to be refused",
			"dir", s.Directory.Path, "required_bytes", required, "usable_bytes", usable)
	}
	paced := s.pace.waited.Swap(false)
	s.change(func(st *status) { st.required, st.usable, st.tooSmall, st.paced = required, usable, tooSmall, paced })
}

// beginTask notes that about size bytes are going to be written, in place of others. It returns the
// function that counts each chunk of them, and the one that stops the work before it takes room that others need.
func (s *Snapshots) beginTask(l ledger, size, frees int64) (wrote func(), proceed func() error) {
	fits := l.fits() && size <= l.Free+l.history
	s.change(func(st *status) {
		st.task = &task{size: size, frees: frees, fits: fits, spare: l.Free + l.history - size - l.reserve()}
	})
	s.history.planned.Store(size)
	wrote = func() {
		s.change(func(st *status) {
			next := *st.task
			next.written += snapshot.ChunkSize
			st.task = &next
			s.history.planned.Store(next.left())
		})
	}
	return wrote, s.guard(fits)
}

func (s *Snapshots) endTask() { s.change(func(st *status) { st.task = nil }) }

// guard lets a file that is expected to fit have all of the disk, since writers are paced beside it. Any
// other stops before it takes the last room from the log, or costs the state before a flush for nothing.
func (s *Snapshots) guard(fits bool) func() error {
	return func() error {
		if err := s.checkRunning(); err != nil {
			return err
		}
		space := s.history.makeRoom(0)
		least := reserve(space)
		if s.history.summary.Load().undos > 0 {
			least += ease(space)
		}
		if !fits && space.Free < least {
			return fmt.Errorf("%s has only %d bytes free, which the log needs: %w", s.Directory.Path, space.Free, syscall.ENOSPC)
		}
		return nil
	}
}

// spaceGuard is guard for a full snapshot of another engine than the one that serves.
func (s *Snapshots) spaceGuard(before *status, source *engine.Engine) func() error {
	l := s.ledger(before, source.Progress().Bytes)
	return s.guard(l.memory+reserve(l.Space) <= l.Free+l.history)
}

// MakeRoom gives up history, if the disk would otherwise be short once so many more bytes are written.
func (s *Snapshots) MakeRoom(bytes int64) { s.history.makeRoom(bytes) }

// PacedLog is the log as the engine should see it. It keeps writers within the disk's budget, slows
// them while they outrun a snapshot, so that a restart stays short, and obeys stop-writes-on-bgsave-error.
func (s *Snapshots) PacedLog() journal.Log { return pacedLog{s.Log, s} }

type pacedLog struct {
	*aof.Writer
	snapshots *Snapshots
}

func (l pacedLog) Append(records []byte, count int, before ...[]byte) {
	l.snapshots.pace.credit.Add(-int64(aof.Parts(before).Size() + len(records)))
	l.Writer.Append(records, count, before...)
}

func (l pacedLog) Admit() error {
	if err := l.Writer.Admit(); err != nil {
		return err
	}
	if l.snapshots.pace.outgrown.Load() {
		return errOutgrown
	}
	return l.snapshots.refusal()
}

func (l pacedLog) Room() int64 { return min(l.Writer.Room(), l.snapshots.pace.credit.Load()) }

func (l pacedLog) Reserve(bytes int64, canWait bool) error {
	if canWait && l.snapshots.pace.mustWait(bytes) {
		return aof.ErrNotYet
	}
	return l.Writer.Reserve(bytes, canWait)
}

func (l pacedLog) Commit(seq uint64) error {
	if l.snapshots.throttled.Load() && seq > l.Safe() {
		time.Sleep(throttleDelay)
	}
	return l.Writer.Commit(seq)
}
