package protocol_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// history is what has been promised to the outside. Every event that could break a promise is checked against it.
type history struct {
	// promised is the longest log that any primary has committed. It has every acknowledged write.
	promised log
	// repliedAt is when a write was last acknowledged, and longestPause the most time between two.
	repliedAt, longestPause time.Duration

	// damaged, unless nil, may lack writes up to damagedEnd that it has acknowledged.
	damaged    *node
	damagedEnd int
	// isExcused ends a run that has met the one loss that the package's comment allows for.
	isExcused bool
}

func (w *world) noteCommit(p *process, committed log) {
	switch {
	case committed.startsWith(w.promised):
		w.promised = committed
	case !w.promised.startsWith(committed):
		w.fail(fmt.Sprintf("%s commits other writes in the place of committed ones", p))
	}
	if w.damaged != nil && len(w.promised) > w.damagedEnd && w.damaged.hasPromised() {
		w.damaged = nil
	}
	w.checkInSync()
	for _, n := range w.nodes {
		if n.process != nil {
			w.checkReads(n.process)
		}
	}
}

func (w *world) noteReply() {
	w.longestPause = max(w.longestPause, w.now-w.repliedAt)
	w.repliedAt = w.now
}

func (n *node) hasPromised() bool { return n.log[:n.synced].startsWith(n.w.promised) }

func (w *world) checkInSync() {
	if w.stored == nil {
		return
	}
	for _, n := range w.nodes {
		if n != w.damaged && w.stored.IsInSync(n.self.ID) && !n.hasPromised() {
			w.fail(fmt.Sprintf("%s is in sync, and lacks a committed write", n))
		}
	}
}

func (w *world) checkReads(p *process) {
	if p.serves() && !p.log.startsWith(w.promised) {
		w.fail(fmt.Sprintf("%s serves stale reads", p))
	}
}

func (w *world) checkPlan(p *process) {
	w.checkReads(p)
	if len(p.plan.Required) > 0 && p.plan.Lease > p.clock()+timeout {
		w.fail(fmt.Sprintf("%s has a lease for longer than a successor would wait", p))
	}
	for _, n := range w.nodes {
		if n != p.node && p.hasLease() && n.process != nil && n.process.hasLease() {
			w.fail(fmt.Sprintf("both %s and %s have a lease", p, n))
		}
	}
	if p.node == w.damaged && p.plan.Stance.Role == protocol.Gathering && !p.log.startsWith(w.promised) {
		w.isExcused = w.isExcused || slices.ContainsFunc(p.plan.Feeds, func(id protocol.ID) bool { return !p.plan.Record.IsInSync(id) })
	}
}

func (w *world) checkFullSync(replica *process, snapshot log) {
	if !snapshot.startsWith(replica.log[:replica.shown]) {
		w.fail(fmt.Sprintf("a full sync takes back writes that %s has shown", replica))
	}
}
