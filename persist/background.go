package persist

import (
	"time"

	"github.com/cairn/cairn/engine/memory"
)

const (
	schedulePeriod = 100 * time.Millisecond
	historyPeriod  = time.Second
)

// SizeUp takes the first look at the disk, so that one which is too small is named before any client is served. Schedule must follow.
func (s *Snapshots) SizeUp() { s.keepBudget(s.Engine.Progress().Bytes) }

// Schedule starts the work that nobody asks for: snapshots by the settings,
// the upkeep of the history, and scrubbing. The engine must have been started.
func (s *Snapshots) Schedule() {
	s.every(schedulePeriod, s.Steer)
	s.every(historyPeriod, s.Maintain)
	s.every(historyPeriod, (&scrubber{Snapshots: s, last: s.Clock()}).runIfDue)
}

func (s *Snapshots) every(period time.Duration, work func()) {
	s.background.Go(func() {
		for s.sleep(period) == nil {
			work()
		}
	})
}

func (s *Snapshots) sleep(d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-s.ctx.Done():
		return ErrStopped
	}
}

// Steer is the scheduler, and runs ten times a second. It gives the writers their share of the disk (see budget.go),
// slows them if they outrun a snapshot, and asks for one if none is running and outlook.due finds a reason.
// It never needs the lock taking, since writers depend on it for room while a snapshot is written.
func (s *Snapshots) Steer() {
	// The time comes first, so that a write is never taken for later than it was.
	now := s.Clock()
	progress := s.Engine.Progress()
	s.change(func(st *status) { st.dumpAge.observe(progress.Seq, now) })
	s.Engine.Memory.SetCharge(memory.ForLog, s.Log.Stats().Memory)
	l := s.keepBudget(progress.Bytes)
	running := s.InProgress()
	st := s.currentStatus()
	o := outlook{
		changes: progress.Changes, logGrowth: s.Log.Stats().Bytes - st.logAtCut, freeSpace: l.Free, spareRunsOut: l.wantsSnapshot(),
		sinceSaved: now.Sub(st.saved), sinceTried: now.Sub(st.ended), lastTook: st.took, lastFailed: st.failures > 0, rotten: st.rotten,
		saveFailed: st.saveFailures > 0, baseSize: orEmpty(st.newest).Size(), hasDeleted: s.history.erasureDue(progress.Seq),
	}
	if s.dumps.keepsFile() {
		o.dumpReplaced = st.replacedAt > st.dumpAge.seq || progress.LastFlush.All && progress.LastFlush.Seq > st.dumpAge.seq
		o.dumpHasDeleted = st.dump != nil && st.dumpAge.staleFor(now) >= s.history.timetable().rewriteAfter()
	}
	s.throttled.Store(running && o.outrun(s.Engine.Config()))
	if reason, a := o.due(s.Engine.Config()); reason != "" && !running {
		s.Logger.Debug("snapshot due", "reason", reason)
		s.ask(request{aims: a})
	}
}

// Maintain does one round of the history's upkeep: it gives up what is too old,
// too much or in the way, and compresses the log that is left.
func (s *Snapshots) Maintain() {
	s.history.prune()
	if !isShort(s.history.makeRoom(0)) {
		s.history.compress(s.ctx)
	}
}
