package replication

import (
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
)

// A primary that fails over or stops first postpones all writes, until its replicas have those that it has acknowledged.

// failover is a primary's changing places with one of its replicas.
type failover struct {
	// target is zero if any replica will do.
	target config.Address
	// deadline, unless zero, is when to give up waiting for the replica, or with force to go on all the same.
	deadline int64
	force    bool
	began    int64
}

// FailoverState is the word for INFO.
func (n *Node) FailoverState() string {
	switch {
	case n.failover == nil:
		return "no-failover"
	case n.engine.Role() == engine.Primary:
		return "waiting-for-sync"
	}
	return "failover-in-progress"
}

func (n *Node) beginFailover(f *failover) {
	f.began = n.engine.Clock.Ms
	n.failover = f
	n.AskForAcks()
	n.engine.Gate.Freeze(true)
}

func (n *Node) advanceFailover() {
	e := n.engine
	f := n.failover
	if f == nil || e.Role() == engine.Replica || e.IsBusy() {
		return
	}
	for _, r := range n.Replicas() {
		wanted := r.Port != 0 && (f.target == config.Address{} || f.target == r.Address())
		// One that cannot write may have everything, but it acknowledges nothing.
		if wanted && r.Counts() && r.HasAll() && r.AckedAt >= f.began {
			n.changeRole(r.Address())
			return
		}
	}
	switch {
	case f.deadline == 0 || e.Clock.Ms < f.deadline:
	case f.force:
		n.changeRole(f.target)
	default:
		n.abortFailover("no replica caught up in time")
	}
}

// abortFailover makes the node a primary that takes writes again.
func (n *Node) abortFailover(why string) {
	n.engine.Logger().Warn("the failover is given up", "reason", why)
	n.changeRole(config.Address{})
	n.endFailover()
}

func (n *Node) endFailover() {
	n.failover = nil
	n.engine.Gate.Freeze(n.draining || n.paused)
}

// HandsOver implements replica.Node and engine.Replication.
func (n *Node) HandsOver() bool { return n.failover != nil }

// EndHandover implements replica.Node.
func (n *Node) EndHandover(err error) {
	switch {
	case n.failover == nil:
	case err != nil:
		n.abortFailover(err.Error())
	default:
		n.endFailover()
	}
}

// Drain precedes a stop. It waits, for shutdown-timeout at most, until the replicas have every write. It takes the lock.
func (n *Node) Drain() {
	deadline := time.Now().Add(n.engine.Config().Replication.ShutdownTimeout)
	for lagging := n.drainStep(); lagging > 0; lagging = n.drainStep() {
		if !time.Now().Before(deadline) {
			n.engine.Logger().Warn("stopping although replicas lack the latest writes", "replicas", lagging)
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (n *Node) drainStep() (lagging int) {
	e := n.engine
	e.Interject(func() {
		if e.Journal.Feed == nil || e.IsBusy() {
			return
		}
		if !n.draining {
			n.draining = true
			n.AskForAcks()
			e.Gate.Freeze(true)
		}
		lagging = n.Lagging()
	})
	return lagging
}

// Quiesce postpones all writes for a last save, until resume is called. Both take the lock.
// It reports false, and does nothing, while a script is busy: no save can begin before that ends.
func (n *Node) Quiesce() (resume func(), ok bool) {
	e := n.engine
	e.Interject(func() {
		ok = !e.IsBusy()
		if ok {
			e.Gate.Freeze(true)
		}
	})
	if !ok {
		return func() {}, false
	}
	return func() { e.Interject(func() { e.Gate.Freeze(n.failover != nil || n.paused) }) }, true
}
