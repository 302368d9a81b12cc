package persist

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/persist/snapshot"
)

// syncLog does not keep the server from stopping while the log waits for room.
func (s *Snapshots) syncLog(seq uint64) error {
	return syncUnless(s.Log, seq, func() error {
		if s.stopping.Load() {
			return s.Log.AdmitDeletion()
		}
		return s.checkRunning()
	})
}

// attempted is what a snapshot's cut has shown.
type attempted struct {
	logAtCut int64
	changes  int64
	flush    engine.Flush
}

func (s *Snapshots) attempt(a aims, lastSeq uint64) (at attempted, published *snapshot.Descriptor, err error) {
	if s.ctx.Err() != nil {
		return at, nil, ErrStopped
	}
	erases := a.has(toErase) || s.history.erasureDue(lastSeq)
	before := s.currentStatus()
	s.generation++
	memory := s.Engine.Progress().Bytes
	l := s.ledger(&before, memory)
	j := &job{engine: s.Engine, generation: s.generation, clock: s.Clock}
	size := l.likely()
	frees := l.snapshot + l.log
	if !erases && !l.wantsFull() && s.canExtend(a, &before) {
		j.base = before.newest
		size = min(size, l.log)
		frees = l.log
	} else if l.fits() {
		size = min(l.need(), l.Free+l.history)
	}
	j.wrote, j.proceed = s.beginTask(l, size, frees-l.promised())
	defer s.endTask()
	if a.has(onCommand) {
		err = s.mendIdentity()
	}
	if err == nil && l.wantsSnapshot() {
		// The budget counts on this snapshot to free the log, which it cannot if the active segment goes on past the cut.
		s.Log.MakeSpare()
	}
	if err == nil {
		err = s.beginSegment(erases, lastSeq)
	}
	if err != nil {
		return at, nil, err
	}
	j.cut = func(cut *engine.Cut) uint64 {
		at = attempted{s.Log.Stats().Bytes, cut.Changes, cut.LastFlush}
		return cut.Seq
	}
	j.ready = func(d *snapshot.Descriptor) error {
		if at.flush.Seq <= orEmpty(before.newest).Since() {
			at.flush = engine.Flush{}
		}
		return s.secure(d, at.flush.Time)
	}
	published, err = s.Directory.write(j)
	if err == nil {
		s.history.add(published)
	}
	if err != nil && j.base != nil && !disk.IsFull(err) {
		s.checkLayers(j.base, snapshot.FromCache, s.checkRunning) // A stop must know if they are the cause.
	}
	if err == nil && j.base == nil && memory >= leastGrowth {
		s.change(func(st *status) { st.ratio = float64(published.Size()) / float64(memory) })
	}
	return at, published, err
}

// canExtend reports whether the next snapshot may be a layer on the newest.
func (s *Snapshots) canExtend(a aims, before *status) bool {
	if before.newest == nil || before.rotten || before.failures > 0 || !worthExtending(before.newest, s.Engine.Progress()) {
		return false
	}
	isRead := a.has(toSave) && s.dumps.keepsFile()
	return !a.has(onCommand) && !isRead || s.checkLayers(before.newest, a.checkSource(), s.checkRunning)
}

// beginSegment comes before a cut, or before the break of a full sync. The snapshot then covers all earlier
// segments, which can be compressed or removed. That needs a spare, which it makes only for an erasure.
func (s *Snapshots) beginSegment(erases bool, lastSeq uint64) error {
	if erases {
		if err := s.syncLog(lastSeq); err != nil {
			return err
		}
		s.Log.MakeSpare()
	}
	return s.Log.Rotate()
}

// secure is the last step before a snapshot is published. flushed is the time of a flush that it would put out of reach, or zero.
func (s *Snapshots) secure(d *snapshot.Descriptor, flushed time.Time) error {
	err := s.syncLog(d.Seq)
	if err == nil && !d.Replaces {
		err = s.awaitCommit(d.Seq)
	}
	if err == nil {
		err = s.history.keepApart(d, flushed)
	}
	return err
}

// awaitCommit keeps out of snapshots what a group's failover could take back. So no RDB
// file shows that, and the log is kept for as long as a member that is in sync may lack it.
func (s *Snapshots) awaitCommit(seq uint64) error {
	for s.Engine.Config().InGroup() && s.Engine.Journal.Safe() < seq {
		access := s.Engine.Replication().Access()
		if err := cmp.Or(s.ctx.Err(), access.Reads, access.Writes); err != nil {
			return fmt.Errorf("the group has not committed the snapshot's writes: %w", err)
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}
