package engine

import (
	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/replication"
)

// A primary that has a stream logs how far that has come, so that its replicas can continue after a restart.
//
//  1. The mark ends the hold of the lock that made the writes, so one frame has both.
//  2. Replicas get the bytes only once their mark is safe, so none is ahead of a log that has lost nothing.
//  3. A start goes on from the mark only if that is the last record, and then under a new ID. The old
//     one is good up to the mark. So a replica that has more, which a power cut or an older copy of
//     the directory has taken from the primary, is refused, however much is written afterwards.

// messageMarkPeriodMs spaces the marks that only PUBLISH calls for, which would otherwise make each message wait for the disk.
const messageMarkPeriodMs = 100

// streamMarks is what decides when the next mark is due.
type streamMarks struct {
	// id is the history's, which only changes with the feed.
	id string
	// owed says that the stream has changed since the last mark. None is logged for that alone before notBefore.
	owed      bool
	notBefore int64
	// resumed is the feed that Start is to go on with, or nil.
	resumed *replication.Feed
}

// markStream logs the end of the feed, if that is due. ping and getAck say that it ends with these.
func (e *Engine) markStream(ping, getAck bool) {
	feed := e.batch.feed
	marks := &e.marks
	marks.owed = marks.owed || len(feed.Bytes()) > 0
	switch {
	case e.batch.Open():
		return // A transaction is making the node a replica, and must stay one record.
	case e.marked.seq != e.openSeq()-1:
	case !marks.owed || e.refusal != nil:
		return
	case ping || getAck:
	case e.now < marks.notBefore:
		return
	default:
		marks.notBefore = e.now + messageMarkPeriodMs
	}
	at := aof.Position{ID: marks.id, Offset: feed.Offset(), DB: feed.DB()}
	e.batch.AddStreamMark(e.now, aof.StreamMark{Position: at, Ping: ping, GetAck: getAck, Reselect: !feed.Selected()})
	e.marked = markedPosition{at, e.openSeq() - 1}
	marks.owed = false
}

// markSoon has this hold of the lock end with a mark, if the log takes one.
func (e *Engine) markSoon() { e.marks.owed, e.marks.notBefore = true, 0 }

// ResumeStream lets a primary's replicas continue, if record lastSeq is a mark. It comes before
// Start. rebuild is to give the rebuilder the end of the log, from as far back as the backlog should reach.
func (e *Engine) ResumeStream(lastSeq uint64, rebuild func(*replication.Rebuilder)) {
	e.lock()
	marked := e.marked
	isPrimary := e.link == nil
	e.unlock()
	if !isPrimary || marked.ID == "" || marked.seq != lastSeq {
		return
	}
	rebuilt := replication.NewHistory()
	rebuilt.Keep(e.Config().Replication.BacklogSize)
	rebuilder := rebuilt.Rebuild()
	rebuild(rebuilder)
	e.lock()
	defer e.unlock()
	e.marks.resumed = rebuilder.Finish(replication.Position(marked.Position))
	rebuilt.Rename(replication.NewID())
	e.history.TakeOver(rebuilt)
}
