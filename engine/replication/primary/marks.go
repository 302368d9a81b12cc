package primary

import (
	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication/feed"
)

// A primary that has a feed logs how far that has come, so that its replicas can continue after a restart.
//
//  1. The mark ends the section that made the writes, so one frame has both.
//  2. Replicas get the bytes only once their mark is safe, so none is ahead of a log that has lost nothing.
//  3. A start goes on from the mark only if that is the last record, and then under a new ID. The old
//     one is good up to the mark. So a replica that has more, which a power cut or an older copy of
//     the directory has taken from the primary, is refused, however much is written afterwards.

// messageMarkPeriodMs spaces the marks that only PUBLISH calls for, which would otherwise make each message wait for the disk.
const messageMarkPeriodMs = 100

// markFeed logs the end of the feed, if that is due.
func (s *Side) markFeed() {
	j := &s.engine.Journal
	now := s.engine.Clock.Ms
	own := &s.own
	own.owesMark = own.owesMark || !j.Feed.IsEmpty()
	switch {
	case j.IsOpen():
		return // A transaction is making the node a replica, and must stay one record.
	case !j.EndsInMark():
	case !own.owesMark || j.Refusal() != nil:
		return
	case own.wantsPing || own.wantsAck:
	case now < own.markNotBefore:
		return
	default:
		own.markNotBefore = now + messageMarkPeriodMs
	}
	at := aof.Position{ID: own.id, Offset: j.Feed.Offset(), DB: j.Feed.DB()}
	j.MarkFeed(now, aof.FeedMark{Position: at, Ping: own.wantsPing, GetAck: own.wantsAck, Reselect: !j.Feed.Selected()})
	own.owesMark = false
}

// markSoon has this section end with a mark, if the log takes one.
func (s *Side) markSoon() {
	s.own.owesMark = true
	s.own.markNotBefore = 0
}

// ResumeFeed lets a primary's replicas, or the other members of a group, continue, if record lastSeq is a mark. It comes before Start, and takes
// the lock. rebuild is to give the rebuilder the end of the log, from as far back as so many bytes of feed reach.
func (s *Side) ResumeFeed(lastSeq uint64, rebuild func(r *feed.Rebuilder, reach int64)) {
	e := s.engine
	e.Lock()
	marked, markSeq := e.Journal.LastMark()
	e.Unlock()
	if e.Role() != engine.Primary && s.ledger == nil || marked.ID == "" || markSeq != lastSeq {
		return
	}
	rebuilt := feed.NewBacklog()
	reach := e.Config().Replication.BacklogSize
	if s.ledger != nil {
		// Another member may lack all that was not committed.
		reach = max(reach, 2*e.Memory.UnsafeLogLimit())
	}
	rebuilt.Keep(reach)
	rebuilder := rebuilt.Rebuild()
	rebuild(rebuilder, reach)
	e.Lock()
	defer e.Unlock()
	if encoder := rebuilder.Finish(marked); s.ledger == nil {
		s.resumed = encoder
		rebuilt.Rename(feed.NewID())
	}
	s.backlog.TakeOver(rebuilt)
}

// StartResumedFeed is a primary's part of Start.
func (s *Side) StartResumedFeed() {
	if s.resumed != nil {
		s.startFeed(s.resumed)
		s.resumed = nil
	}
}
