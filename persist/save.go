package persist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/persist/snapshot"
)

// errSaveFailed refuses writes under stop-writes-on-bgsave-error. Clients know it by Redis's words.
const errSaveFailed spec.Error = "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. " +
	"Commands that may modify the data set are disabled, because this instance is configured to report errors during writes if " +
	"RDB snapshotting fails (stop-writes-on-bgsave-error option). Please check the Redis logs for details about the RDB error."

// saveStatus is the state of the last saves. A save is what LASTSAVE, the save points and INFO's rdb_ fields
// speak of. Where an RDB file is kept, it is a snapshot and that file. Elsewhere every snapshot is one.
type saveStatus struct {
	saved        time.Time // when the last one ended, or else the start
	lastSave     time.Time // the same, as LASTSAVE tells it
	lastSaveLags bool      // whether the two differ
	saveTook     time.Duration
	saves        int64
	saveFailures int64 // in a row
	dump         *Dump // the RDB file, if it is there
	dumpAge      freshness
	// replacedAt is the record as of which a full sync has last replaced the data.
	replacedAt uint64
}

func (st *saveStatus) dumpSize() int64 { return cmp.Or(st.dump, new(Dump)).Size }

// loadDump finds the RDB file. What that lacks counts as unsaved, so that a save point will make up for it.
func (s *Snapshots) loadDump() {
	dump, err := s.dumps.tidy()
	if err != nil {
		s.Logger.Warn("an RDB file that is no longer kept cannot be removed", "error", err)
	}
	s.status.dump = dump
	if dump != nil {
		s.status.dumpAge = freshness{dump.Seq, dump.Time}
	}
	if s.dumps.keepsFile() {
		s.Engine.CountUnsaved(int64(s.Log.Stats().Seq - min(s.status.dumpAge.seq, s.Log.Stats().Seq)))
	}
}

// writeDump completes a save. An RDB file that cannot be replaced is removed once it must no longer hold what it does.
func (s *Snapshots) writeDump(a aims, published *snapshot.Descriptor) error {
	st := s.currentStatus()
	l := s.ledger(&st, s.Engine.Progress().Bytes)
	wrote, proceed := s.beginTask(l, l.dumpSize(), st.dumpSize())
	defer s.endTask()
	dump, err := s.dumps.write(published, func() error {
		wrote()
		if now := s.ledger(&st, l.memory); l.fits() && now.Free+now.history+st.dumpSize() < l.likely() {
			return fmt.Errorf("the free space of %s is kept for the next snapshot: %w", s.Directory.Path, syscall.ENOSPC)
		}
		return proceed()
	})
	if err == nil {
		s.change(func(st *status) { st.dump, st.dumpAge = dump, freshness{dump.Seq, dump.Time} })
		s.Logger.Info("RDB file written", "name", dump.Name, "seq", dump.Seq, "bytes", dump.Size)
		return nil
	}
	if errors.Is(err, ErrStopped) {
		return err
	}
	s.Logger.Error("the RDB file was not saved; the snapshot and the log hold every write", "error", err)
	if st.dump != nil && (a.has(toErase) || s.history.timetable().outlived(st.dumpAge.staleFor(s.Clock()))) {
		s.Logger.Warn("the RDB file is removed, because it may hold deleted data", "name", st.dump.Name)
		if removal := s.dumps.remove(st.dump.Name); removal != nil {
			return errors.Join(err, removal)
		}
		s.change(func(st *status) { st.dump = nil })
	}
	return err
}

// recordSave is called with the lock held.
func (s *Snapshots) recordSave(err error) {
	s.saveFailed.Store(err != nil)
	isAwaited := slices.ContainsFunc(s.requests, func(r request) bool { return r.aims.has(toSave | onCommand) })
	s.status.recordSave(s.Clock(), isAwaited, err)
}

// recordSave takes isAwaited if a command has asked for another save meanwhile.
func (st *status) recordSave(now time.Time, isAwaited bool, err error) {
	st.saveTook = now.Sub(st.started)
	if err != nil {
		st.saveFailures++
		return
	}
	st.saved = now
	st.saveFailures = 0
	st.saves++
	// A backup job sends BGSAVE and waits for LASTSAVE to move. A save that was cut before it asked must not pass
	// for its own. But if BGSAVE keeps coming, LASTSAVE lags only every other time.
	st.lastSaveLags = isAwaited && !st.lastSaveLags
	if !st.lastSaveLags {
		st.lastSave = now
	}
}

// refusal is the reason why stop-writes-on-bgsave-error admits no writes, or nil.
func (s *Snapshots) refusal() error {
	if !s.saveFailed.Load() {
		return nil
	}
	if c := s.Engine.Config(); c.StopOnFailedSave && len(c.Save) > 0 {
		return errSaveFailed
	}
	return nil
}

// LastSave implements engine.Snapshots.
func (s *Snapshots) LastSave() int64 { return s.currentStatus().lastSave.Unix() }
