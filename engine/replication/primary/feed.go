package primary

import (
	"math"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/replication/feed"
)

// A node's feed is its own while it is a primary: the journal then encodes each write, from the
// first replica on. On a replica it is what Relay is given. Either way the backlog has it.

// ownFeed is the state of a primary's feed, besides the journal's encoder. Times are Unix milliseconds.
type ownFeed struct {
	// id is the backlog's, which only changes with the encoder.
	id string
	// start is the offset that stands for all writes before the feed began, and askedAt that of the last GETACK.
	start, askedAt int64
	// attendedAt is when there last was a replica.
	attendedAt, pingedAt int64
	// wantsPing and wantsAck have this section end the feed with a ping and a GETACK.
	wantsPing, wantsAck bool
	// owesMark says that the feed has changed since the last mark. None is logged for that alone before markNotBefore.
	owesMark      bool
	markNotBefore int64
}

func (s *Side) startFeed(encoder *feed.Encoder) {
	s.own = ownFeed{
		id: s.backlog.State().ID, start: encoder.Offset(), askedAt: math.MinInt64,
		attendedAt: s.engine.Clock.Ms, pingedAt: s.own.pingedAt, wantsAck: s.own.wantsAck,
	}
	s.engine.Journal.Feed = encoder
}

// openFeed returns a reader of the writes from now on. On a primary, the first starts the feed.
func (s *Side) openFeed() *feed.Reader {
	e := s.engine
	if !s.backlog.State().Active && e.Role() == engine.Primary {
		s.startFeed(feed.NewEncoder(s.InventPosition().Offset))
	} else if encoder := e.Journal.Feed; encoder != nil {
		encoder.Reselect()
		s.markSoon()
	}
	at := s.backlog.State()
	return s.backlog.Continue(at.ID, at.Offset)
}

// InventPosition makes the data that of the start of a new feed.
func (s *Side) InventPosition() aof.Position {
	e := s.engine
	// The writes so far take one byte, so that a replica that has acknowledged nothing does not seem to have them.
	at := aof.Position{ID: feed.NewID(), Offset: s.backlog.State().Offset + int64(min(e.Journal.Appended(), 1))}
	s.backlog.Restart(at)
	e.Journal.MarkPosition(e.Clock.Ms, at)
	return at
}

// BeginOwnFeed follows a promotion. The feed that was relayed, if any, goes on under a new ID.
func (s *Side) BeginOwnFeed() {
	if s.backlog.State().Active {
		s.RenameFeed(feed.NewID())
		s.startFeed(feed.NewEncoder(s.backlog.State().Offset))
	}
}

// EndOwnFeed follows a demotion. Inside a transaction, the writes so far still belong to the feed.
func (s *Side) EndOwnFeed() {
	if encoder := s.engine.Journal.Feed; encoder != nil {
		encoder.EndUnit()
		s.FlushFeed()
		s.engine.Journal.Feed = nil
	}
}

// RestartFeed says that the data is now that of a position in a primary's feed.
func (s *Side) RestartFeed(at aof.Position) {
	s.DropReplicas()
	s.backlog.Restart(at)
}

// ForgetFeed says that the data is at no position of any feed.
func (s *Side) ForgetFeed() {
	s.DropReplicas()
	s.backlog.Forget()
	s.engine.Journal.Feed = nil
}

// RenameFeed gives the feed another ID, which replicas learn by reconnecting.
func (s *Side) RenameFeed(id string) {
	s.DropReplicas()
	s.backlog.Rename(id)
}

// Relay adds whole units, after which database db is selected, to the backlog.
// This section has applied them. Replicas get them once that is safe.
func (s *Side) Relay(units []byte, db int) {
	j := &s.engine.Journal
	seq := j.Closed()
	if j.IsOpen() {
		seq = j.OpenSeq()
	}
	if s.ledger != nil {
		s.ledger.NoteFeed(j.Appended()+1, seq, s.backlog.State().Offset+int64(len(units)))
	}
	s.backlog.Append(units, db, seq, j.Safe())
	for _, r := range s.replicas {
		// The ledger says when to send to members.
		if r.Client.Tails() && r.Member == "" {
			r.Client.Wake()
		}
	}
}

// FlushFeed implements engine.Replication.
func (s *Side) FlushFeed() {
	encoder := s.engine.Journal.Feed
	encoder.Finish(s.own.wantsPing, s.own.wantsAck)
	if s.own.wantsAck {
		s.own.askedAt = encoder.Offset() - int64(len(feed.GetAck))
	}
	s.markFeed()
	s.own.wantsPing = false
	s.own.wantsAck = false
	if !encoder.IsEmpty() {
		s.backlog.Adopt(encoder.Parts())
		s.Relay(encoder.Bytes(), encoder.DB())
		encoder.Reset()
	}
}

// TendFeed is part of a tick. It pings the replicas, or ends a feed that has had none for repl-backlog-ttl, unless it is still needed.
func (s *Side) TendFeed(isNeeded bool) {
	e := s.engine
	now := e.Clock.Ms
	switch settings := &e.Config().Replication; {
	case e.Journal.Feed == nil:
	case len(s.replicas) > 0:
		s.own.attendedAt = now
		if now-s.own.pingedAt >= settings.PingPeriod.Milliseconds() && !e.Gate.IsFrozen() {
			s.own.pingedAt = now
			s.own.wantsPing = true
		}
	case settings.BacklogTTL > 0 && !isNeeded && now-s.own.attendedAt > settings.BacklogTTL.Milliseconds():
		s.ForgetFeed()
	}
}
