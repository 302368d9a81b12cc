package primary

import (
	"slices"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
)

func (s *Side) countReplicas(passes func(*Replica) bool) (n int) {
	for _, r := range s.replicas {
		if r.Counts() && passes(r) {
			n++
		}
	}
	return n
}

// GoodReplicas counts those that satisfy min-replicas-max-lag.
func (s *Side) GoodReplicas() int {
	maxLag := s.engine.Config().Replication.MaxLag
	return s.countReplicas(func(r *Replica) bool { return r.Lag().Truncate(time.Second) <= maxLag })
}

// LacksReplicas implements engine.Replication.
func (s *Side) LacksReplicas() bool {
	e := s.engine
	rule := &e.Config().Replication
	return rule.MinReplicas > 0 && rule.MaxLag > 0 && e.Role() == engine.Primary && e.Journal.Started() && s.GoodReplicas() < rule.MinReplicas
}

// Lagging counts the replicas that acknowledge, and have not done so for the whole feed.
func (s *Side) Lagging() int {
	return s.countReplicas(func(r *Replica) bool { return !r.Silent && r.Member == "" && !r.HasAll() })
}

// Copies counts the replicas that have applied all of a client's writes, and those that have them on disk.
func (s *Side) Copies(client *engine.Client) (applied, synced int) {
	offset := client.FeedOffset
	if client.LastWrite > 0 {
		offset = max(offset, s.own.start)
	}
	// The offset may be that of a feed which a full sync has replaced.
	if encoder := s.engine.Journal.Feed; encoder != nil {
		offset = min(offset, encoder.Offset())
	}
	// The engine hears late of members' acknowledgements, but a commit speaks for all who are in sync.
	isSafe := client.LastWrite <= s.engine.Journal.Safe()
	applied = s.countReplicas(func(r *Replica) bool { return r.Acked >= offset || isSafe && r.isInSync() })
	synced = s.countReplicas(func(r *Replica) bool { return r.Synced >= offset || isSafe && r.isInSync() })
	return applied, synced
}

// ackWait is a client in WAIT or WAITAOF.
type ackWait struct {
	*engine.Wait
	done  func() bool
	reply func(*resp.Writer)
}

// AwaitAcks parks a client until done holds, which is asked under the lock whenever a replica has acknowledged.
func (s *Side) AwaitAcks(c *engine.ServerCall, timeout time.Duration, done func() bool, reply func(*resp.Writer)) {
	s.ackWaits = append(s.ackWaits, ackWait{c.AwaitReplicas(timeout, reply), done, reply})
	if slices.ContainsFunc(s.replicas, func(r *Replica) bool { return r.Member == "" }) {
		s.AskForAcks()
	}
}

// AskForAcks has this section end the feed with a GETACK.
func (s *Side) AskForAcks() { s.own.wantsAck = true }

// ServeAckWaits answers the clients in AwaitAcks whose wait is over.
func (s *Side) ServeAckWaits() {
	s.ackWaits = slices.DeleteFunc(s.ackWaits, func(w ackWait) bool {
		if w.IsOn() && w.done() {
			w.Answer(w.reply)
		}
		return !w.IsOn()
	})
}
