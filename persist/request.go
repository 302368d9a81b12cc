package persist

import (
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/persist/snapshot"
)

// aims is what a snapshot is taken for, besides letting the log go. One snapshot serves all who have asked so far.
type aims uint8

const (
	// toSave also writes the RDB file, where one is kept.
	toSave aims = 1 << iota
	// onCommand is an operator's, who goes on to rely on the snapshot. The files that it inherits are checked.
	onCommand
	// beforeStop checks them past the page cache, since memory is about to go.
	beforeStop
	// toErase leaves nothing that has been deleted.
	toErase
)

func (a aims) has(other aims) bool { return a&other == other }

// checkSource is where the inherited files are read from.
func (a aims) checkSource() snapshot.Source { return snapshot.Source(a.has(beforeStop)) }

type request struct {
	aims aims
	done func(error) // may be nil
}

func (r request) answer(err error) {
	if r.done != nil {
		r.done(err)
	}
}

// Request implements engine.Snapshots.
func (s *Snapshots) Request(done func(error)) { s.ask(request{toSave | onCommand, done}) }

// Rewrite implements engine.Snapshots.
func (s *Snapshots) Rewrite() { s.ask(request{aims: onCommand}) }

// Erase implements engine.Snapshots.
func (s *Snapshots) Erase(done func(error)) {
	s.ask(request{toErase | onCommand, func(err error) {
		originals := s.Directory.OriginalsPath()
		if names, _ := s.Directory.FS.List(originals); err == nil && len(names) > 0 {
			err = fmt.Errorf("the history is erased, but %s still holds the files that were taken over from Redis: remove it", originals)
		}
		done(err)
	}})
}

// TurnDurable implements engine.Snapshots.
func (s *Snapshots) TurnDurable(func(error)) bool { return false }

func (s *Snapshots) ask(r request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		go r.answer(ErrStopped)
		return
	}
	s.requests = append(s.requests, r)
	s.wake.Ring()
}

func (s *Snapshots) serveRequests() {
	for stopping := false; !stopping; {
		select {
		case <-s.wake:
		case <-s.ctx.Done():
			stopping = true
		}
		_ = s.take(0) // it tells those who asked, and the logger
	}
}

// Take does as SAVE does, on the caller's goroutine.
func (s *Snapshots) Take() error { return s.take(toSave | onCommand) }

// lastCheckTime bounds what a plain stop spends on looking for rot. Supervisors wait ten seconds or more.
const lastCheckTime = 4 * time.Second

// OwesSave reports whether a stop should be preceded by a save: the snapshot is damaged, or the RDB file lacks
// writes that Redis would now put into it. It reads the snapshot, as the next start will: by then it is too late.
func (s *Snapshots) OwesSave() bool {
	st := s.currentStatus()
	behind := st.dump == nil || st.dump.Seq < s.Engine.Progress().Seq
	if st.rotten || s.dumps.keepsFile() && len(s.Engine.Config().Save) > 0 && behind {
		return true
	}
	deadline := time.Now().Add(lastCheckTime)
	s.checkLayers(orEmpty(st.newest), snapshot.FromCache, func() error {
		if time.Now().After(deadline) {
			return ErrStopped
		}
		return nil
	})
	return s.currentStatus().rotten
}

// TakeLast is Take for a server that is about to stop. sound is false if the next start may be refused.
func (s *Snapshots) TakeLast() (sound bool, err error) {
	s.stopping.Store(true)
	defer s.stopping.Store(false)
	err = s.take(toSave | onCommand | beforeStop)
	return !s.currentStatus().rotten && !errors.Is(err, ErrStopped), err
}

// InProgress implements engine.Snapshots.
func (s *Snapshots) InProgress() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests) > 0 || !s.status.started.IsZero()
}
