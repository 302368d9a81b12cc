package replication

import "github.com/cairn/cairn/aof"

// Rebuilder makes a primary's history again from its log, for replicas that were behind when it stopped.
//
// The writes between two marks go through a Feed as they did the first time. The stream may have
// had more than the log tells of, such as a PUBLISH, but never less. So the bytes are the same if they
// are as many as the marks say. Where they are not, the backlog starts anew after the gap.
type Rebuilder struct {
	history *History
	// feed has the writes since the last mark. It is nil if they are of no use.
	feed *Feed
	seq  uint64
}

// Rebuild returns a rebuilder that replaces the history. Nobody may be reading that.
func (h *History) Rebuild() *Rebuilder { return &Rebuilder{history: h} }

// Add takes the next command of the log.
func (r *Rebuilder) Add(c *aof.Command) {
	if c.Cause != aof.Mark {
		r.addWrite(c)
	} else if mark, ok := c.StreamMark(); ok {
		r.reach(mark)
	} else if at, ok := c.Position(); ok {
		r.restart(Position(at))
	} else {
		r.feed = nil
	}
}

func (r *Rebuilder) addWrite(c *aof.Command) {
	if r.feed == nil {
		return
	}
	if c.Seq != r.seq {
		r.seq = c.Seq
		r.feed.EndUnit()
	}
	r.feed.Add(c.DB, c.Args)
	if int64(len(r.feed.Bytes())) > r.history.kept {
		r.feed = nil
	}
}

func (r *Rebuilder) restart(at Position) {
	r.history.Restart(at)
	r.feed = NewFeed(at.Offset)
}

func (r *Rebuilder) reach(mark aof.StreamMark) {
	if r.feed != nil {
		r.feed.EndUnit()
		r.feed.Finish(mark.Ping, mark.GetAck)
	}
	if r.feed == nil || r.feed.Offset() != mark.Offset {
		r.restart(Position(mark.Position))
	} else {
		if mark.ID != r.history.State().ID {
			r.history.Rename(mark.ID)
		}
		r.history.Append(r.feed.Bytes(), mark.DB, 0, 0)
		r.feed.Reset()
	}
	r.feed.db = mark.DB
	r.feed.selected = !mark.Reselect
}

// Finish makes the history end at a position, with a backlog if the log has led there.
// It returns a feed that goes on from there as the next rebuilder will assume.
func (r *Rebuilder) Finish(at Position) *Feed {
	if r.feed == nil || r.feed.Offset() != at.Offset || r.history.State().Position != at {
		r.restart(at)
	}
	return r.feed
}
