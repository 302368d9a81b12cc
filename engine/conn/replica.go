package conn

import (
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication/feed"
	"github.com/cairn/cairn/engine/spec"
)

// replica is the state of a connection whose other end has asked for the feed.
type replica struct {
	// reader is its place in the backlog, or nil. It belongs to the full sync until tails is set, and then to the driver.
	reader *feed.Reader
	tails  bool
	// muted says that the reply to PSYNC has been collected. Any other would land in the middle of the feed.
	muted bool
}

// BecomeReplica says that after this command's reply the client gets nothing but the feed.
func (c *Conn) BecomeReplica() {
	c.replica = new(replica)
	c.Replies = RepliesOff
	c.MustReply()
}

// IsReplica reports whether the client has asked for the feed.
func (c *Conn) IsReplica() bool { return c.replica != nil }

// replicates reports whether the connection is a link of replication, in either direction. Those have limits of their own.
func (c *Conn) replicates(state State) bool { return c.IsReplica() || state.Source == spec.FromPrimary }

// Trail counts what a reader has yet to read as the replica's output, while a full sync has the reader.
func (c *Conn) Trail(reader *feed.Reader) { c.replica.reader = reader }

// Tail has the driver send all that follows from a reader, which it takes over.
func (c *Conn) Tail(reader *feed.Reader) {
	c.replica.reader = reader
	c.replica.tails = true
	c.Wake()
}

// Tails reports whether Tail has been called for the replica.
func (c *Conn) Tails() bool { return c.replica.tails }

// Tailing returns the reader from which all further output comes, or nil. It is for a driver that would rather
// read from that itself, and must have stopped doing so before Close.
func (c *Conn) Tailing() *feed.Reader {
	if c.queue.first != nil {
		return nil
	}
	return c.tail
}

// Behind is the bytes of the backlog that wait for the client, if it is a replica.
func (c *Conn) Behind() int64 {
	if c.replica == nil || c.replica.reader == nil {
		return 0
	}
	return c.replica.reader.Behind()
}

// collectFeed is a replica's part of Collect.
func (c *Conn) collectFeed() {
	if c.replica.muted {
		c.seal()
		c.sealed.releaseAll()
	}
	c.replica.muted = true
	if c.replica.tails {
		c.tail = c.replica.reader
	}
}

// replicaLimit is never less than the backlog, or a replica could be let in only to be dropped.
func replicaLimit(settings *config.Config) config.OutputLimit {
	limit := settings.OutputLimits[config.Replica]
	if limit.Hard > 0 {
		limit.Hard = max(limit.Hard, 2*settings.Replication.BacklogSize)
	}
	return limit
}

// CheckOutputLimit closes a replica that is too far behind. Its driver would not notice, as nothing is collected for it.
func (c *Conn) CheckOutputLimit() {
	c.checkOutputLimit(c.session.State())
	if c.phase == killed {
		c.Wake()
	}
}
