package engine

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cairn/cairn/engine/replication"
)

// Where a replica's old data and that of a full sync do not both fit, the old leaves memory first.
//
//  1. Nothing is logged for that, so the disk has the old data until the break, as in any full sync.
//  2. Clients get LOADING meanwhile. So does REPLICAOF, and the node cannot be promoted.
//  3. The link holds the one cut, so no snapshot and no replica can take the emptiness for the data.
//  4. If the new data does not take its place, the old is read from the disk again.

const (
	// smallShare is the part of the limit up to which old data is not worth an outage.
	smallShare = 16
	// syncWorkspace is about what loading and writing a full sync take besides its data. No more than an eighth of the limit is left for that.
	syncWorkspace = 32 << 20
)

var errOutgrown = errors.New("the data has outgrown the memory that Cairn can address")

// Loading reports whether clients get LOADING: before Start, or while a full sync has the old data's memory. It needs no lock.
func (e *Engine) Loading() bool { return !e.serving.Load() || e.vacated.Load() }

// Weigh counts the data of a full sync as the node's memory: what staged holds, and so many bytes
// that are on their way there. It reports whether the old data must leave to keep within the limit.
func (l *Link) Weigh(staged, pending int64) (crowded bool, err error) {
	e := l.engine
	e.SetCharge(ForFullSync, staged+pending)
	if staged > capacity {
		return false, errOutgrown
	}
	e.lockEvenIfBusy()
	defer e.unlock()
	limit := e.residentLimit()
	return e.UsedMemory()+min(syncWorkspace, limit/8) > limit && e.space.Bytes() > limit/smallShare, nil
}

// DataBytes is the memory that keys and values take. It takes the lock.
func (e *Engine) DataBytes() int64 {
	e.lockEvenIfBusy()
	defer e.unlock()
	return e.space.Bytes()
}

// Vacate drops the old data from memory. Unless it fails, EndVacancy must follow, after Adopt or in its place.
func (l *Link) Vacate() error {
	e := l.engine
	// The replicas of this one would have to sync again in any case, and one of them may hold the cut.
	e.Locked(0, func(*Call) { e.DropReplicas() })
	if !e.Commit(e.Progress().Seq) {
		return errors.New("the log is lost")
	}
	if !e.cutting.acquire(l.ctx.Done()) {
		return ErrUnlinked
	}
	if err := l.dropData(); err != nil {
		e.cutting.release()
		return err
	}
	debug.FreeOSMemory()
	return nil
}

func (l *Link) dropData() error {
	e := l.engine
	e.lock()
	defer e.unlock()
	if !l.isCurrent() {
		return ErrUnlinked
	}
	e.vacated.Store(true)
	e.dropKeys()
	return nil
}

// dropKeys frees the keys for others that are about to take their place. That is no write.
func (e *Engine) dropKeys() {
	e.asServer(0, func(c *Call) {
		for db := range e.databases {
			c.spoilReplacedWatches(db, -1)
			e.space.Flush(db)
		}
	})
}

// EndVacancy serves the old data again, unless the new has been adopted. The staged engine must have been closed.
func (l *Link) EndVacancy() {
	e := l.engine
	if e.vacated.Load() {
		if err := l.recoverOld(); err != nil {
			// The cut stays taken, since memory does not have the data.
			e.fatal(fmt.Errorf("reading the data again after a full sync that failed: %w", err))
			return
		}
	}
	e.cutting.release()
}

func (l *Link) recoverOld() error {
	e := l.engine
	debug.FreeOSMemory()
	old, err := e.reread(e.Config())
	lost := errors.Is(err, ErrMemoryOnly)
	if lost {
		e.logger.Warn("the old data has made room for a full sync that failed, so this replica is empty")
		old = New(Options{Config: e.Config(), Commands: e.commands})
	} else if err != nil {
		return err
	}
	defer old.Close()
	e.lock()
	defer e.unlock()
	if lost {
		e.replaceData(old, e.space.TakeOver)
		l.forgetPosition()
		l.Report(func(s *replication.LinkStatus) { s.Synced = false })
	} else {
		e.space.TakeOver(old.space)
	}
	e.vacated.Store(false)
	return nil
}

// forgetPosition says that the data is no longer that of any place in the primary's stream.
func (l *Link) forgetPosition() {
	l.engine.ForgetHistory()
	l.engine.marked = markedPosition{}
}
