package replica

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/journal"
	"github.com/cairn/cairn/engine/memory"
)

// Where a replica's old data and that of a full sync do not both fit, the old leaves memory first.
//
//  1. Nothing is logged for that, so the disk has the old data until the break, as in any full sync.
//  2. Clients get LOADING meanwhile. So does REPLICAOF, and the node cannot be promoted.
//  3. The link has the right to the one cut, so no snapshot and no replica can take the emptiness for the data.
//  4. If the new data does not take its place, the old is read from the disk again.

const (
	// smallShare is the part of the limit up to which old data is not worth an outage.
	smallShare = 16
	// syncWorkspace is about what loading and writing a full sync take besides its data. No more than an eighth of the limit is left for that.
	syncWorkspace = 32 << 20
)

var errOutgrown = errors.New("the data has outgrown the memory that Cairn can address")

// chargeFullSync counts the data of a full sync as the node's memory: what the staged engine has, and so many
// bytes that are on their way there. It reports whether the old data must leave to keep within the limit.
func (l *Link) chargeFullSync(staged, pending int64) (crowded bool, err error) {
	e := l.engine
	e.Memory.SetCharge(memory.ForFullSync, staged+pending)
	if staged > memory.Capacity {
		return false, errOutgrown
	}
	e.Interject(func() {
		limit := e.Memory.ResidentLimit()
		crowded = e.Memory.Used()+min(syncWorkspace, limit/8) > limit && e.Space().Bytes() > limit/smallShare
	})
	return crowded, nil
}

// vacate drops the old data from memory. Unless it fails, endVacancy must follow, after adopt or in its place.
func (l *Link) vacate() error {
	e := l.engine
	// The replicas of this one would have to sync again in any case, and one of them may have the cut.
	e.Lock()
	l.node.DropReplicas()
	e.Unlock()
	if !e.Journal.Sync(e.Progress().Seq) {
		return journal.ErrLost
	}
	if !e.ClaimCut(l.ctx.Done()) {
		return errUnlinked
	}
	if err := l.dropData(); err != nil {
		e.ReleaseCut()
		return err
	}
	debug.FreeOSMemory()
	return nil
}

func (l *Link) dropData() error {
	e := l.engine
	e.Lock()
	defer e.Unlock()
	if !l.isCurrent() {
		return errUnlinked
	}
	e.SetVacated(true)
	e.DropKeys()
	return nil
}

// endVacancy serves the old data again, unless the new has been adopted. The staged engine must have been closed.
func (l *Link) endVacancy() {
	e := l.engine
	if e.Loading() {
		if err := l.recoverOld(); err != nil {
			// The cut stays taken, since memory does not have the data.
			e.Journal.Lose(fmt.Errorf("reading the data again after a full sync that failed: %w", err))
			return
		}
	}
	e.ReleaseCut()
}

func (l *Link) recoverOld() error {
	e := l.engine
	debug.FreeOSMemory()
	old, err := e.Reread()
	lost := errors.Is(err, engine.ErrMemoryOnly)
	if lost {
		e.Logger().Warn("the old data has made room for a full sync that failed, so this replica is empty")
		old = engine.New(engine.Options{Config: e.Config(), Commands: e.Commands()})
	} else if err != nil {
		return err
	}
	defer old.Close()
	e.Lock()
	defer e.Unlock()
	if lost {
		e.ReplaceData(old, false)
		l.forgetPosition()
		l.report(func(s *LinkStatus) { s.Synced = false })
	} else {
		e.TakeKeys(old)
	}
	e.SetVacated(false)
	return nil
}

// forgetPosition says, under the lock, that the data is no longer that of any place in the primary's feed.
func (l *Link) forgetPosition() {
	l.node.ForgetFeed()
	l.engine.Journal.ForgetMark()
}
