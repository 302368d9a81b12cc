package engine

import (
	"slices"
	"time"

	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

const errNoReplicas spec.Error = "NOREPLICAS Not enough good replicas to write."

// Acknowledge notes how far the replica has applied the stream, and how far that is on its disk.
func (r *Replica) Acknowledge(applied, synced int64) {
	e := r.Client.engine
	r.Acked = max(r.Acked, applied)
	r.Synced = max(r.Synced, synced)
	r.ackedAt = e.now
	if !isClosed(r.greeted) {
		close(r.greeted)
	}
	e.ServeAckWaits()
	e.advanceFailover()
}

// GoOnline says that the replica has been sent the whole file.
func (r *Replica) GoOnline() { r.State, r.ackedAt = replication.Online, r.Client.engine.now }

func (r *Replica) counts() bool { return r.State == replication.Online && !r.OnlyFile }

func (e *Engine) countReplicas(passes func(*Replica) bool) (n int) {
	for _, r := range e.replicas {
		if r.counts() && passes(r) {
			n++
		}
	}
	return n
}

// GoodReplicas counts those that satisfy min-replicas-max-lag.
func (e *Engine) GoodReplicas() int {
	return e.countReplicas(func(r *Replica) bool { return r.Lag().Truncate(time.Second) <= e.settings.Replication.MaxLag })
}

func (e *Engine) lacksReplicas() bool {
	rule := &e.settings.Replication
	return rule.MinReplicas > 0 && rule.MaxLag > 0 && e.upstream == nil && e.log != nil && e.GoodReplicas() < rule.MinReplicas
}

// Copies counts the replicas that have applied all of the client's writes, and those that have them on disk.
func (client *Client) Copies() (applied, synced int) {
	e := client.engine
	offset := client.streamOffset
	if client.LastWrite > 0 {
		offset = max(offset, e.feedStart)
	}
	// The offset may be that of a history which a full sync has replaced.
	if feed := e.batch.feed; feed != nil {
		offset = min(offset, feed.Offset())
	}
	return e.countReplicas(func(r *Replica) bool { return r.Acked >= offset }),
		e.countReplicas(func(r *Replica) bool { return r.Synced >= offset })
}

type ackWait struct {
	*Wait
	done func() bool
}

// AwaitAcks is Suspend until done holds, which is asked under the lock whenever a replica has acknowledged.
func (c *Call) AwaitAcks(timeout time.Duration, done func() bool, reply func(*resp.Writer)) {
	e := c.engine
	e.ackWaits = append(e.ackWaits, ackWait{c.Suspend(timeout, reply), done})
	e.wantsAck = e.wantsAck || len(e.replicas) > 0
}

// ServeAckWaits answers the clients in AwaitAcks whose wait is over.
func (e *Engine) ServeAckWaits() {
	e.ackWaits = slices.DeleteFunc(e.ackWaits, func(w ackWait) bool {
		if w.client.wait == w.Wait && w.done() {
			w.answer(w.onTimeout)
		}
		return w.client.wait != w.Wait
	})
}
