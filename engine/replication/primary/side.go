// Package primary is the side of a node that has replicas: who they are, how far each has come,
// the feed that they read, and the full sync that starts one off. A replica has this side too.
package primary

import (
	"cmp"
	"net"
	"slices"
	"sync/atomic"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/replication/feed"
)

// Side is a node's replicas and its feed. The engine lock guards it, except for the methods that say otherwise.
type Side struct {
	engine  *engine.Engine
	backlog *feed.Backlog
	// excessBacklog is what the backlog has been charged beyond its size.
	excessBacklog int64

	// replicas are the oldest first. The slice is replaced when one leaves, so that may happen in a loop over it.
	replicas []*Replica
	offers   map[*engine.Client]*Offer
	ackWaits []ackWait

	// ledger is nil unless the node is a member of a group.
	ledger Ledger

	own ownFeed
	// resumed is the feed that StartResumedFeed goes on with, or nil.
	resumed *feed.Encoder
}

// Ledger is a group's account of which records are committed.
type Ledger interface {
	// NoteFeed says that the records from first to last, of which there may be none, take the feed up to an offset.
	NoteFeed(first, last uint64, end int64)
	// Floor is an offset before which no member that is in sync needs the feed.
	Floor() *atomic.Int64
	// IsInSync reports whether no record is safe before a member has synced it.
	IsInSync(member string) bool
}

// SetLedger says, before Start, that the node is a member of a group.
func (s *Side) SetLedger(ledger Ledger) {
	s.ledger = ledger
	s.backlog.KeepFrom(ledger.Floor())
}

// NewSide returns the side of a node that has had no replica.
func NewSide(e *engine.Engine) *Side {
	backlog := feed.NewBacklog()
	backlog.Keep(e.Config().Replication.BacklogSize)
	return &Side{engine: e, backlog: backlog, offers: map[*engine.Client]*Offer{}}
}

// Backlog is the node's feed. It needs no lock, but only under the lock does it match the data.
func (s *Side) Backlog() *feed.Backlog { return s.backlog }

// Replicas lists the replicas, oldest first.
func (s *Side) Replicas() []*Replica { return s.replicas }

// Replica is nil unless the client has asked for the feed, and has not left.
func (s *Side) Replica(client *engine.Client) *Replica {
	if !client.IsReplica() {
		return nil
	}
	for _, r := range s.replicas {
		if r.Client == client {
			return r
		}
	}
	return nil
}

// Offer is where REPLCONF notes what a client says of itself.
func (s *Side) Offer(client *engine.Client) *Offer {
	if s.offers[client] == nil {
		s.offers[client] = new(Offer)
	}
	return s.offers[client]
}

// Continue makes a client a replica that has the feed up to an offset. It returns nil if the backlog does not have what follows.
func (s *Side) Continue(client *engine.Client, id string, offset int64) *Replica {
	reader := s.backlog.Continue(id, offset)
	if reader == nil {
		return nil
	}
	r := s.add(client)
	s.engine.Stats.PartialSyncs++
	s.engine.Logger().Info("a replica continues", "address", client.Address, "bytes_behind", reader.Behind())
	r.tail(r.admit(reader))
	return r
}

// add makes the client a replica. After its command's reply it gets nothing but the feed.
func (s *Side) add(client *engine.Client) *Replica {
	now := s.engine.Clock.Ms
	r := &Replica{
		Offer: *s.Offer(client), Client: client, State: AwaitsCut, AckedAt: now,
		side: s, heardAt: now, greeted: make(chan struct{}), gone: make(chan struct{}),
	}
	host, _, _ := net.SplitHostPort(client.Address) // a Unix socket has none
	r.Host = cmp.Or(r.Host, host)
	if len(s.replicas) == 0 {
		s.own.pingedAt = now
	}
	// The replica is about to learn the ID, which a restart must know too.
	if marked, _ := s.engine.Journal.LastMark(); marked.ID != s.own.id {
		s.markSoon()
	}
	client.ForgetSession()
	client.BecomeReplica()
	s.replicas = append(s.replicas, r)
	return r
}

// Forget implements engine.Replication.
func (s *Side) Forget(client *engine.Client) {
	delete(s.offers, client)
	if r := s.Replica(client); r != nil {
		close(r.gone)
		s.replicas = slices.DeleteFunc(slices.Clone(s.replicas), func(other *Replica) bool { return other == r })
	}
}

// Drop implements engine.Replication.
func (s *Side) Drop(client *engine.Client, why string) {
	if s.Replica(client) != nil {
		s.engine.Logger().Warn("dropping a replica", "address", client.Address, "reason", why)
		client.Drop()
	}
}

// DropReplicas closes the connection of every replica.
func (s *Side) DropReplicas() {
	for _, r := range s.replicas {
		s.Drop(r.Client, "this server's feed has changed")
	}
}

// CheckReplicas is part of a tick. It drops those that are silent or too far behind.
func (s *Side) CheckReplicas() {
	settings := &s.engine.Config().Replication
	for _, r := range s.replicas {
		r.check(settings.Timeout)
	}
	s.ServeAckWaits()
	s.backlog.Keep(settings.BacklogSize)

	held := s.backlog.Memory()
	excess := max(held-settings.BacklogSize, 0)
	s.engine.Memory.SetCharge(memory.ForBacklog, held-excess)
	s.engine.Memory.Charge(memory.ForReplicas, excess-s.excessBacklog)
	s.excessBacklog = excess
}
