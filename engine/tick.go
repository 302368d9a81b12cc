package engine

import (
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/eviction"
	"github.com/cairn/cairn/engine/tracking"
)

// TickInterval is how often Tick expects to be called.
const TickInterval = conn.TickInterval

const (
	// tickBudget is the most that one kind of work takes of a tick, and maxSlice the most that it takes of one section.
	tickBudget = TickInterval / 4
	maxSlice   = 500 * time.Microsecond
	// trackedPerTick is how many keys above tracking-table-max-keys a tick invalidates.
	trackedPerTick = 1000
)

// PauseTicks makes Tick do nothing. It needs no lock.
func (e *Engine) PauseTicks(pause bool) { e.lifecycle.ticksPaused.Store(pause) }

// Tick does the server's own work, in short sections: timeouts, expiry, eviction and compaction.
// It reports whether it has left some for lack of time.
func (e *Engine) Tick() (more bool) {
	if !e.Journal.Started() || e.lifecycle.ticksPaused.Load() {
		return false
	}
	e.health.Announce(e.logger)
	e.inSlices(func() bool {
		e.conns.Tick(e.Journal.Safe())
		e.replication.Tick()
		e.Stats.Sample(e.Memory.Used())
		e.Tracking.Shrink(trackedPerTick)
		e.stack.trim()
		for _, attached := range e.attachments {
			attached.Tick(e)
		}
		e.Sweeper.BeginPass()
		return false
	})
	for _, step := range []func() bool{e.Sweeper.Step, e.makeRoom, e.space.Compact} {
		more = e.inSlices(step) || more
	}
	return more && !e.Journal.Stopped()
}

// inSlices repeats step under the lock, letting go of it often, until step reports false or the budget is spent.
func (e *Engine) inSlices(step func() (more bool)) (more bool) {
	started := e.Clock.Uptime()
	more = true
	for more && e.Clock.Uptime()-started < tickBudget && !e.Journal.Stopped() {
		e.Lock()
		for slice := e.Clock.Uptime(); more && e.Clock.Uptime()-slice < maxSlice; {
			more = step()
		}
		e.Unlock()
		if more {
			// Without a pause, this goroutine would have the lock again before a waiter woke.
			time.Sleep(maxSlice / 10)
		}
	}
	return more
}

// makeRoom evicts for a slice of time at most, and reports whether there is more to do. Only a primary that has started does.
func (e *Engine) makeRoom() (more bool) {
	switch {
	case e.mu.busy:
		return false
	case !e.Journal.Started() || e.Role() == Replica:
		e.evictor.OutOfMemory = false
		return false
	}
	return e.evictor.MakeRoom()
}

// mayWriteItself reports whether the server may make writes of its own accord now, such as expiry.
func (e *Engine) mayWriteItself() bool {
	j := &e.Journal
	return e.Role() == Primary && !e.Gate.PausesWrites() && !e.mu.access.Waits && e.mu.access.Writes == nil && !j.RefusesDeletions() && (!j.HasUnsafeWrites() || !e.logIsBehind())
}

// host is the engine as its parts see it, each through a small interface of its own.
type host Engine

func (h *host) Lock()                              { (*Engine)(h).Lock() }
func (h *host) Unlock()                            { (*Engine)(h).Unlock() }
func (h *host) MayWrite() bool                     { return (*Engine)(h).mayWriteItself() }
func (h *host) ClientCount() int                   { return (*Engine)(h).ClientCount() }
func (h *host) NewScratch() (spool.Scratch, error) { return (*Engine)(h).NewScratch() }

func (h *host) Conns(yield func(*conn.Conn) bool) {
	for _, client := range h.clients.byID {
		if !yield(&client.Conn) {
			return
		}
	}
}

func (h *host) trackingClient(id int64) tracking.Client {
	if client := h.clients.byID[id]; client != nil {
		return client
	}
	return nil
}

func (h *host) Evict(victim eviction.Victim) (evicted bool) {
	(*Engine)(h).asServer(victim.DB, func(c *ServerCall) {
		k := c.Peek(victim.DB, victim.Name)
		evicted = victim.Is(&k.Entry)
		if evicted {
			c.discard(k, aof.Evicted, config.EventEvicted, "evicted")
			// The command that needed the room may read the key.
			h.Journal.NoteUnsafe()
		}
	})
	return evicted
}

func (h *host) Expire(db int, name []byte, parts bool) (remains bool) {
	(*Engine)(h).asServer(db, func(c *ServerCall) {
		k := c.FindOrExpire(db, name)
		if k.Exists() && parts {
			h.commands.ExpireFields(&c.Call, k)
		}
		remains = k.Exists()
	})
	return remains
}
