package engine

import (
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication"
)

// A primary that fails over or stops first holds all writes back, until its replicas have those that it has acknowledged.

// Failover is a primary's changing places with one of its replicas.
type Failover struct {
	// Target is zero if any replica will do.
	Target config.Address
	// Deadline, unless zero, is when to give up waiting for the replica, or with Force to go on all the same.
	Deadline int64
	Force    bool

	began int64
}

// Address is where the replica listens.
func (r *Replica) Address() config.Address { return config.Address{Host: r.Host, Port: r.Port} }

// hasAll allows for the last GETACK, which a replica leaves out of its answer to it.
func (r *Replica) hasAll() bool {
	e := r.Client.engine
	end := e.history.State().Offset
	return r.Acked >= end || r.Acked >= e.askedAt && e.askedAt+int64(len(replication.GetAck)) == end
}

// FailoverState is the word for INFO.
func (e *Engine) FailoverState() string {
	switch {
	case e.failover == nil:
		return "no-failover"
	case e.link == nil:
		return "waiting-for-sync"
	}
	return "failover-in-progress"
}

// FailingOver reports whether a failover has begun and not ended.
func (e *Engine) FailingOver() bool { return e.failover != nil }

// BeginFailover starts one, on a primary.
func (e *Engine) BeginFailover(f Failover) {
	f.began = e.now
	e.failover = &f
	e.wantsAck = true
	e.freeze(true)
}

func (e *Engine) advanceFailover() {
	f := e.failover
	if f == nil || e.link != nil || e.busy {
		return
	}
	for _, r := range e.replicas {
		wanted := r.Port != 0 && (f.Target == config.Address{} || f.Target == r.Address())
		// One that cannot write may have everything, but it acknowledges nothing.
		if wanted && r.counts() && r.hasAll() && r.ackedAt >= f.began {
			e.changeRole(r.Address())
			return
		}
	}
	switch {
	case f.Deadline == 0 || e.now < f.Deadline:
	case f.Force:
		e.changeRole(f.Target)
	default:
		e.AbortFailover("no replica caught up in time")
	}
}

// AbortFailover makes the node a primary that takes writes again.
func (e *Engine) AbortFailover(why string) {
	e.logger.Warn("the failover is given up", "reason", why)
	e.failover = nil
	e.changeRole(config.Address{})
	e.freeze(e.draining)
}

// HandsOver reports whether the link must ask its new primary to take that role.
func (l *Link) HandsOver() bool {
	l.engine.lock()
	defer l.engine.unlock()
	return l.engine.failover != nil && l.isCurrent()
}

// Answered ends a failover, if there is one, with the outcome of the link's handshake.
func (l *Link) Answered(err error) {
	e := l.engine
	e.lock()
	defer e.unlock()
	switch {
	case e.failover == nil || !l.isCurrent():
	case err != nil:
		e.AbortFailover(err.Error())
	default:
		e.failover = nil
		e.freeze(e.draining)
	}
}

// Drain precedes a stop. It waits, for shutdown-timeout at most, until the replicas have every write. It needs no lock.
func (e *Engine) Drain() {
	deadline := time.Now().Add(e.Config().Replication.ShutdownTimeout)
	for lagging := e.drainStep(); lagging > 0; lagging = e.drainStep() {
		if !time.Now().Before(deadline) {
			e.logger.Warn("stopping although replicas lack the latest writes", "replicas", lagging)
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (e *Engine) drainStep() (lagging int) {
	e.lockEvenIfBusy()
	defer e.unlock()
	if e.batch.feed == nil || e.busy {
		return 0
	}
	if !e.draining {
		e.draining = true
		e.wantsAck = true
		e.freeze(true)
	}
	return e.countReplicas(func(r *Replica) bool { return !r.Silent && !r.hasAll() })
}
