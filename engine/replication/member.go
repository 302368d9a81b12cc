package replication

import (
	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication/primary"
	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/engine/spec"
)

// A member of a group takes its role from package cluster, and not from REPLICAOF. It is a replica whenever it does not lead.

const errInGroup spec.Error = "ERR This server is a member of a group, which chooses its own primary. See `cairn cluster switchover`"

// unknownPrimary stands in the settings until the group has named one.
var unknownPrimary = config.Address{Host: "?"}

// Group is the node's part in a replicated group.
type Group interface {
	// Access needs no lock.
	Access(role engine.Role) engine.Access
}

// Join says, before the node serves anyone, that it is a member of a group.
func (n *Node) Join(group Group, ledger primary.Ledger) {
	n.group = group
	n.SetLedger(ledger)
}

// Access implements engine.Replication.
func (n *Node) Access() engine.Access {
	if n.group == nil || !n.engine.Journal.Started() {
		return engine.Access{}
	}
	return n.group.Access(n.engine.Role())
}

// Follow makes a member a replica of the primary at an address. With a nil route, it takes nothing from that one.
func (n *Node) Follow(address config.Address, route replica.Route) {
	if address == (config.Address{}) {
		address = unknownPrimary
	}
	n.Pause(false)
	link := n.assume(address, route)
	link.NoteSynced(n.Backlog().State().Active)
	if route != nil {
		n.startLink()
	}
}

// Lead makes a member the primary.
func (n *Node) Lead() { n.assume(config.Address{}, nil) }

// Pause begins or ends a switchover's pause of writes.
func (n *Node) Pause(paused bool) {
	n.paused = paused
	n.engine.Gate.Freeze(paused || n.draining)
}

// FeedMember is PSYNC for the client that stands for another member, which is at a position, if that is known.
func (n *Node) FeedMember(client *engine.Client, id string, address config.Address, at *aof.Position) *primary.Replica {
	*n.Offer(client) = primary.Offer{Host: address.Host, Port: address.Port, TakesMark: true, TakesNewID: true, IsCairn: true, Member: id}
	if at == nil {
		return n.feed(client, "?", 0)
	}
	return n.feed(client, at.ID, at.Offset)
}
