package engine

import (
	"cmp"
	"net"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication"
)

// Replica is a client that has asked for the stream. The engine lock guards it.
type Replica struct {
	replication.Offer
	Client *Client
	State  replication.ReplicaState
	// Silent says that it asked with SYNC, and so sends no acknowledgements.
	Silent bool
	// Acked is the offset that it has applied, and Synced the one that is on its disk.
	Acked, Synced int64

	ackedAt int64
	// heardAt is when traffic, the bytes that show the replica to be alive, last grew.
	heardAt, traffic int64
	// reader belongs to the full sync until tails is set, and then to the client's driver.
	reader       *replication.Reader
	tails, muted bool
	// greeted is closed at its first acknowledgement, and gone when it leaves.
	greeted, gone chan struct{}
}

// downstream is the state of an engine's replicas.
type downstream struct {
	replicas []*Replica
	ackWaits []ackWait
	// wantsPing and wantsAck have this hold of the lock end the stream with a ping and a GETACK.
	wantsPing, wantsAck bool
	marks               streamMarks
	// askedAt is the offset of the last GETACK.
	askedAt  int64
	failover *Failover
	draining bool
	// feedStart is the offset that stands for all writes before the feed began.
	feedStart            int64
	pingedAt, attendedAt int64
	// excessBacklog is what the backlog has been charged beyond its size.
	excessBacklog int64
}

// Replicas lists the replicas, oldest first.
func (e *Engine) Replicas() []*Replica { return e.replicas }

// Replica is nil unless the client has asked for the stream.
func (client *Client) Replica() *Replica { return client.replica }

// Offer is where REPLCONF notes what the client says of itself.
func (client *Client) Offer() *replication.Offer {
	if client.offer == nil {
		client.offer = new(replication.Offer)
	}
	return client.offer
}

// BecomeReplica makes the client a replica. After this command's reply it gets nothing but the stream.
func (c *Call) BecomeReplica() *Replica {
	e, client := c.engine, c.Client
	r := &Replica{
		Offer: *client.Offer(), Client: client, State: replication.AwaitsCut, ackedAt: e.now, heardAt: e.now,
		greeted: make(chan struct{}), gone: make(chan struct{}),
	}
	host, _, _ := net.SplitHostPort(client.Address) // a Unix socket has none
	r.Host = cmp.Or(r.Host, host)
	if len(e.replicas) == 0 {
		e.pingedAt = e.now
	}
	// The replica is about to learn the ID, which a restart must know too.
	if e.marks.id != e.marked.ID {
		e.markSoon()
	}
	client.forgetSession()
	client.replica = r
	client.Replies = RepliesOff
	client.mustReply = true
	e.replicas = append(e.replicas, r)
	return r
}

// Tail has the client's driver send all that follows from the backlog. It takes
// over the reader, unless it reports false because the replica has left.
func (r *Replica) Tail(reader *replication.Reader) bool {
	if r.hasLeft() {
		return false
	}
	r.reader = reader
	r.tails = true
	r.State = replication.Online
	r.Client.wake()
	return true
}

// Dismiss closes the connection once its output is sent.
func (r *Replica) Dismiss() {
	r.Client.Quit()
	r.Client.wake()
}

// Drop closes the connection at once, and logs why.
func (r *Replica) Drop(why string) {
	if !r.hasLeft() {
		r.Client.engine.logger.Warn("dropping a replica", "address", r.Client.Address, "reason", why)
		r.Client.leave()
		r.Client.killed = true
		r.Client.wake()
	}
}

// DropReplicas closes the connection of every replica.
func (e *Engine) DropReplicas() {
	for len(e.replicas) > 0 {
		e.replicas[0].Drop("this server's history has changed")
	}
}

// Greeted is closed at the first acknowledgement. It needs no lock.
func (r *Replica) Greeted() <-chan struct{} { return r.greeted }

// Gone is closed when the replica leaves. It needs no lock.
func (r *Replica) Gone() <-chan struct{} { return r.gone }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (r *Replica) hasLeft() bool { return isClosed(r.gone) }

func (r *Replica) leave() {
	if e := r.Client.engine; !r.hasLeft() {
		close(r.gone)
		e.replicas = slices.DeleteFunc(slices.Clone(e.replicas), func(other *Replica) bool { return other == r })
	}
}

// Lag is the time since its last acknowledgement.
func (r *Replica) Lag() time.Duration {
	return time.Duration(r.Client.engine.now-r.ackedAt) * time.Millisecond
}

// Behind is the bytes of the backlog that wait for it.
func (r *Replica) Behind() int64 {
	if r.reader == nil {
		return 0
	}
	return r.reader.Behind()
}

// outputLimit is never less than the backlog, or a replica could be let in only to be dropped.
func (r *Replica) outputLimit() config.OutputLimit {
	settings := r.Client.engine.settings
	limit := settings.OutputLimits[config.Replica]
	if limit.Hard > 0 {
		limit.Hard = max(limit.Hard, 2*settings.Replication.BacklogSize)
	}
	return limit
}

// collect is a replica's part of Client.collect. Any reply would land in the middle of the stream.
func (r *Replica) collect() {
	client := r.Client
	if r.muted {
		client.seal()
		client.sealed.releaseAll()
	}
	r.muted = true
	if r.tails {
		client.tail = r.reader
	}
}

func (e *Engine) wakeReplicas() {
	for _, r := range e.replicas {
		if r.tails {
			r.Client.wake()
		}
	}
}

// tendReplicas is the replicas' part of Tick.
func (e *Engine) tendReplicas() {
	settings := &e.settings.Replication
	for _, r := range e.replicas {
		r.check(settings.Timeout)
	}
	e.ServeAckWaits()
	e.advanceFailover()
	e.history.Keep(settings.BacklogSize)
	e.chargeBacklog(settings.BacklogSize)
	switch {
	case e.batch.feed == nil:
	case len(e.replicas) > 0:
		e.attendedAt = e.now
		if e.now-e.pingedAt >= settings.PingPeriod.Milliseconds() && !e.pause.frozen {
			e.pingedAt = e.now
			e.wantsPing = true
		}
	case settings.BacklogTTL > 0 && e.failover == nil && e.now-e.attendedAt > settings.BacklogTTL.Milliseconds():
		e.ForgetHistory()
	}
}

func (e *Engine) chargeBacklog(size int64) {
	held := e.history.Memory()
	excess := max(held-size, 0)
	e.SetCharge(ForBacklog, held-excess)
	e.Charge(ForReplicas, excess-e.excessBacklog)
	e.excessBacklog = excess
}

func (r *Replica) check(timeout time.Duration) {
	client := r.Client
	now := r.Client.engine.now
	// A replica that takes the file is alive. The stream could go into a socket's buffer for a long time.
	traffic := client.bytesIn
	if !r.tails {
		traffic += client.bytesOut
	}
	if traffic != r.traffic || r.Silent && r.tails {
		r.traffic = traffic
		r.heardAt = now
	}
	if now-r.heardAt > timeout.Milliseconds() {
		r.Drop("it has been silent for repl-timeout")
		return
	}
	client.checkOutputLimit()
	if client.killed {
		client.wake()
	}
}
