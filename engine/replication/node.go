// Package replication makes a server a primary or a replica, and holds the commands for that.
//
//	feed     what a primary sends: its encoding, its identity and its backlog
//	primary  the side that has replicas; a replica has it too, and relays its primary's feed
//	replica  the side that has a primary: the link, the full sync and the applying of the feed
//
// This package joins the two sides, and alone changes the setting replicaof, which is the engine's Role.
package replication

import (
	"cmp"
	"sync/atomic"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication/primary"
	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/engine/spec"
)

const errDemoted spec.Error = "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"

// Node is one engine's replication. The engine lock guards it, except for the methods that say otherwise.
type Node struct {
	*primary.Side

	engine *engine.Engine
	store  replica.Store
	// link serves the primary that the settings name, and is nil if they name none. It is read without the lock.
	link atomic.Pointer[replica.Link]
	// linkDone is closed when the last link that was started has ended.
	linkDone chan struct{}

	// group and operator are nil unless the node is a member of a group. paused is for that one's switchovers.
	group    Group
	operator status.Operator
	paused   bool

	failover *failover
	draining bool
}

// New serves Table.NewReplication. The node has the role that the settings give it.
func New(e *engine.Engine) engine.Replication {
	n := &Node{Side: primary.NewSide(e), engine: e}
	if e.Config().InGroup() {
		e.Settings.Replace(e.Config().WithPrimary(unknownPrimary))
	}
	n.replaceLink(nil)
	return n
}

// Of returns an engine's node. It needs no lock.
func Of(e *engine.Engine) *Node {
	return e.Replication().(*Node) //nolint:forcetypeassert // the table has no other
}

// SetStore says, before Start, where full syncs go. A replica without a store never connects.
func (n *Node) SetStore(store replica.Store) { n.store = store }

// SetOperator says, before the node serves anyone, that it is a member of a group.
func (n *Node) SetOperator(operator status.Operator) { n.operator = operator }

// Operator is nil unless the node is a member of a group. It needs no lock.
func (n *Node) Operator() status.Operator { return n.operator }

// Link is nil on a primary. It needs no lock.
func (n *Node) Link() *replica.Link { return n.link.Load() }

// Start implements engine.Replication.
func (n *Node) Start() {
	switch {
	case n.engine.Config().InGroup():
		n.Link().NoteSynced(n.Backlog().State().Active)
	case n.engine.Role() == engine.Replica:
		n.startLink()
	default:
		n.StartResumedFeed()
	}
}

// Tick implements engine.Replication.
func (n *Node) Tick() {
	n.CheckReplicas()
	n.advanceFailover()
	n.TendFeed(n.failover != nil || n.group != nil)
}

// IsStale implements engine.Replication.
func (n *Node) IsStale() bool {
	link := n.Link()
	return link != nil && !link.IsUp() && !n.engine.Config().Replication.ServeStale
}

// Condition implements engine.Replication.
func (n *Node) Condition() (fault, unready error) {
	if link := n.Link(); link != nil {
		fault, unready = link.Condition()
	}
	if n.group != nil {
		unready = cmp.Or(n.Access().Reads, unready)
	}
	return fault, unready
}

// changeRole makes the node a replica of a primary or, for the zero Address, a primary.
// It reports false, and does nothing, if that is what the node is already.
func (n *Node) changeRole(primary config.Address) (changed bool) {
	e := n.engine
	old := n.Link()
	if primary == e.Config().Replication.Primary && (old == nil || !old.Status().Stopped) {
		return false
	}
	if n.assume(primary, nil) == nil {
		return true
	}
	// Blocked clients should look for the new primary.
	for _, client := range e.Clients() {
		if client.Interrupt(errDemoted) {
			client.Quit()
		}
	}
	n.startLink()
	return true
}

// assume takes a role, and returns the link that it calls for, not started, or nil.
func (n *Node) assume(primary config.Address, route replica.Route) *replica.Link {
	e := n.engine
	old := n.Link()
	e.Settings.Replace(e.Config().WithPrimary(primary))
	if old != nil {
		old.Close()
	}
	link := n.replaceLink(route)
	if link == nil {
		n.BeginOwnFeed()
		e.Logger().Info("this server is now a primary", "id", n.Backlog().State().ID)
	} else if old != nil {
		link.Succeed(old)
	}
	return link
}

// replaceLink gives the node the link that its role calls for: a new one, or nil.
func (n *Node) replaceLink(route replica.Route) (link *replica.Link) {
	if e := n.engine; e.Role() == engine.Replica {
		link = replica.NewLink(e, e.Config().Replication.Primary, n, route)
		n.EndOwnFeed()
	}
	n.link.Store(link)
	return link
}

// startLink has the link served, once the one before it has ended.
func (n *Node) startLink() {
	link := n.Link()
	link.Resume()
	before := n.linkDone
	done := make(chan struct{})
	n.linkDone = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		if n.store != nil {
			link.Follow(n.store)
		}
	}()
}

// Unlink ends a stopped engine's link to its primary, if any. It takes the lock.
// The function that it returns waits for that end, and so perhaps for the log.
func (n *Node) Unlink() (wait func()) {
	n.engine.Lock()
	defer n.engine.Unlock()
	if link := n.Link(); link != nil {
		link.Close()
	}
	done := n.linkDone
	return func() {
		if done != nil {
			<-done
		}
	}
}
