package engine

import (
	"math"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/replication"
)

// journal collects the writes of one hold of the lock: for the log and, on a primary that has had a replica, for the stream.
type journal struct {
	aof.Batch
	feed *replication.Feed
}

func (j *journal) Add(db int, clockMs int64, cause aof.Cause, args [][]byte) {
	j.Batch.Add(db, clockMs, cause, args)
	if j.feed != nil {
		j.feed.Add(db, args)
	}
}

func (j *journal) EndRecord() {
	j.Batch.EndRecord()
	if j.feed != nil {
		j.feed.EndUnit()
	}
}

// Upstream is a replica's link to its primary.
type Upstream interface {
	// Status is called under the engine lock, and must not wait.
	Status() replication.LinkStatus
}

// The methods below need the engine lock, unless they say otherwise.

// History is the node's stream. It needs no lock, but only under the lock does it match the data.
func (e *Engine) History() *replication.History { return e.history }

// Upstream is nil on a primary.
func (e *Engine) Upstream() Upstream { return e.upstream }

// SetUpstream makes the node a replica, whose stream is what Relay is given; or,
// with nil, a primary, which carries the history on under a new ID.
func (e *Engine) SetUpstream(link Upstream) {
	wasReplica := e.upstream != nil
	e.upstream = link
	switch {
	case link != nil && e.batch.feed != nil:
		// Inside a transaction, the writes so far still belong to the stream.
		e.batch.feed.EndUnit()
		e.flushFeed()
		e.batch.feed = nil
	case link == nil && wasReplica && e.history.State().Active:
		e.RenameHistory(replication.NewID())
		e.startFeed(replication.NewFeed(e.history.State().Offset))
	}
}

// RestartHistory says that the data is now that of a position in a primary's stream.
func (e *Engine) RestartHistory(at replication.Position) {
	e.DropReplicas()
	e.history.Restart(at)
}

// ForgetHistory says that the data is at no position of any stream.
func (e *Engine) ForgetHistory() {
	e.DropReplicas()
	e.history.Forget()
	e.batch.feed = nil
}

// RenameHistory gives the stream another ID, which replicas learn by reconnecting.
func (e *Engine) RenameHistory(id string) {
	e.DropReplicas()
	e.history.Rename(id)
}

// Relay adds bytes of a primary's stream, after which database db is selected, to this node's own.
// They are whole units, which this hold of the lock has applied. Replicas get them once that is safe.
func (e *Engine) Relay(stream []byte, db int) {
	seq := e.openSeq()
	if !e.batch.Open() {
		seq--
	}
	e.history.Append(stream, db, seq, e.Safe())
	e.wakeReplicas()
}

func (e *Engine) startFeed(feed *replication.Feed) {
	e.feedStart = feed.Offset()
	e.attendedAt = e.now
	e.askedAt = math.MinInt64
	e.batch.feed = feed
	e.marks = streamMarks{id: e.history.State().ID}
}

// flushFeed comes before the batch goes to the log, so that the mark goes with it.
func (e *Engine) flushFeed() {
	feed := e.batch.feed
	feed.Finish(e.wantsPing, e.wantsAck)
	if e.wantsAck {
		e.askedAt = feed.Offset() - int64(len(replication.GetAck))
	}
	e.markStream(e.wantsPing, e.wantsAck)
	e.wantsPing = false
	e.wantsAck = false
	if len(feed.Bytes()) > 0 {
		e.Relay(feed.Bytes(), feed.DB())
		feed.Reset()
	}
}

// Replicated reports whether what the command logs goes to replicas too. They may be Redis
// or Valkey, so what only one of them knows is then worth logging as its effect, even a long one.
func (c *Call) Replicated() bool { return c.engine.batch.feed != nil }

// Forward sends the command to the replicas although it changes no data, as PUBLISH needs.
func (c *Call) Forward() {
	if feed := c.engine.batch.feed; feed != nil && !c.Replaying() {
		feed.Add(c.DB(), append([][]byte{Arg(c, c.Command.Name)}, c.Args[1:]...))
	}
}
