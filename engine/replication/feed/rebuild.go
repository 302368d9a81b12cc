package feed

import (
	"bytes"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/aof"
)

// Rebuilder makes a backlog again from the log of a primary or of a group's member, for replicas that were behind when it stopped.
//
// The writes between two marks go through an Encoder as they did the first time. The feed may have
// had more than the log tells of, such as a PUBLISH, but never less. So the bytes are the same if they
// are as many as the marks say. Where they are not, the backlog starts anew after the gap.
type Rebuilder struct {
	backlog *Backlog
	// encoder has the writes since the last mark. It is nil if they are of no use.
	encoder *Encoder
	seq     uint64
}

// Rebuild returns a rebuilder that replaces the backlog. Nobody may be reading that.
func (b *Backlog) Rebuild() *Rebuilder { return &Rebuilder{backlog: b} }

// Add takes the next command of the log.
func (r *Rebuilder) Add(c *aof.Command) {
	if c.Cause != aof.Mark {
		r.addWrite(c)
	} else if mark, ok := c.FeedMark(); ok {
		r.reach(mark)
	} else if at, ok := c.Position(); ok {
		r.restart(at)
	} else {
		r.encoder = nil
	}
}

func (r *Rebuilder) addWrite(c *aof.Command) {
	if r.encoder == nil {
		return
	}
	if c.Seq != r.seq {
		r.seq = c.Seq
		r.encoder.EndUnit()
	}
	r.encoder.Add(c.DB, c.Args)
	if int64(len(r.encoder.Bytes())) > r.backlog.kept {
		r.encoder = nil
	}
}

func (r *Rebuilder) restart(at aof.Position) {
	r.backlog.Restart(at)
	r.encoder = NewEncoder(at.Offset)
}

func (r *Rebuilder) reach(mark aof.FeedMark) {
	if r.encoder != nil {
		r.encoder.EndUnit()
		r.encoder.Finish(mark.Ping, mark.GetAck)
	}
	if r.encoder == nil || r.encoder.Offset() != mark.Offset || mark.Sum != 0 && mark.Sum != checksum(r.encoder.Bytes()) {
		r.restart(mark.Position)
	} else {
		if mark.ID != r.backlog.State().ID {
			r.backlog.Rename(mark.ID)
		}
		r.backlog.Append(r.encoder.Bytes(), mark.DB, 0, 0)
		r.encoder.Reset()
	}
	r.encoder.db = mark.DB
	r.encoder.selected = !mark.Reselect
}

// Finish makes the backlog end at a position, with a backlog if the log has led there.
// It returns an encoder that goes on from there as the next rebuilder will assume.
func (r *Rebuilder) Finish(at aof.Position) *Encoder {
	if r.encoder == nil || r.encoder.Offset() != at.Offset || r.backlog.State().Position != at {
		r.restart(at)
	}
	return r.encoder
}

// RelayMark is the mark by which a Rebuilder can make again the units that have led a replica to a position.
func RelayMark(at aof.Position, units []byte) aof.FeedMark {
	return aof.FeedMark{Position: at, Ping: bytes.HasSuffix(units, []byte(Ping)), Sum: checksum(units)}
}

// checksum is never 0.
func checksum(units []byte) uint32 { return max(uint32(xxh3.Hash(units)), 1) }
