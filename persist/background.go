package persist

import (
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
)

const (
	schedulePeriod = 100 * time.Millisecond
	historyPeriod  = time.Second
)

// Schedule starts the work that nobody asks for: snapshots by the settings,
// the upkeep of the history, and scrubbing. The engine must have been started.
func (s *Snapshots) Schedule() {
	s.every(schedulePeriod, s.steer)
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

// steer starts a snapshot if one is due, and slows the writers if they outrun one.
func (s *Snapshots) steer() {
	space := s.history.makeRoom()
	running, st, now := s.InProgress(), s.currentStatus(), s.Clock()
	o := outlook{
		changes: s.Engine.Progress().Changes, logGrowth: s.Log.Stats().Bytes - st.logAtCut, freeSpace: space.Free,
		sinceSaved: now.Sub(st.saved), sinceTried: now.Sub(st.ended), lastTook: st.took, lastFailed: st.failures > 0, rotten: st.rotten,
	}
	if st.newest != nil {
		o.baseSize = st.newest.Size()
	}
	s.throttled.Store(running && o.outrun(s.Engine.Config()))
	if reason := o.due(s.Engine.Config()); reason != "" && !running {
		s.Logger.Debug("snapshot due", "reason", reason)
		s.Request(nil)
	}
}

// Maintain does one round of the history's upkeep: it gives up what is too old,
// too much or in the way, and compresses the log that is left.
func (s *Snapshots) Maintain() {
	s.history.prune()
	if !isShort(s.history.makeRoom()) {
		s.history.compress(s.ctx)
	}
}

// PacedLog is the log as the engine should see it: one that holds writers back
// while they outrun a snapshot, so that a restart stays short.
func (s *Snapshots) PacedLog() engine.Log { return pacedLog{s.Log, s} }

type pacedLog struct {
	*aof.Writer
	snapshots *Snapshots
}

func (l pacedLog) Commit(seq uint64) error {
	if l.snapshots.throttled.Load() && seq > l.Safe() {
		time.Sleep(throttleDelay)
	}
	return l.Writer.Commit(seq)
}
