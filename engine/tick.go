package engine

import (
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/engine/keyspace"
)

// TickInterval is how often Tick expects to be called.
const TickInterval = 100 * time.Millisecond

// tickBudget is the most that one kind of work takes of a tick.
const tickBudget = TickInterval / 4

// sweep is the state of active expiry.
type sweep struct {
	off    bool
	paused atomic.Bool
	due    keyspace.Names
	// db is the database being swept. Only Tick uses it.
	db int
}

// Ticker is an Attachment that has work of its own. Tick runs under the lock, and never while a script does.
type Ticker interface{ Tick(*Engine) }

// SetActiveExpiry switches the removal of keys that nobody asks for.
func (e *Engine) SetActiveExpiry(on bool) { e.sweep.off = !on }

// PauseTicks makes Tick do nothing.
func (e *Engine) PauseTicks(pause bool) { e.sweep.paused.Store(pause) }

// Tick does the server's own work, in short holds of the lock: timeouts,
// expiry, eviction and compaction.
func (e *Engine) Tick() {
	if !e.serving.Load() || e.sweep.paused.Load() {
		return
	}
	e.announceFault()
	e.inSlices(func() bool {
		e.checkClients()
		e.tendClientMemory()
		e.tendReplicas()
		e.sampleStats()
		e.limitTrackedKeys(1000)
		e.trimStacks()
		for _, attached := range e.attachments {
			if ticker, ok := attached.(Ticker); ok {
				ticker.Tick(e)
			}
		}
		return false
	})
	e.expireDue()
	e.inSlices(e.makeRoom)
	e.inSlices(e.space.Compact)
}

// inSlices repeats step under the lock, letting go of it often, until step reports false or the budget is spent.
func (e *Engine) inSlices(step func() (more bool)) {
	for started, more := e.uptime(), true; more && e.uptime()-started < tickBudget && !e.stopping.Load(); {
		e.lock()
		for slice := e.uptime(); more && e.uptime()-slice < maxSlice; {
			more = step()
		}
		e.unlock()
		if more {
			// Without a pause, this goroutine would have the lock again before a waiter woke.
			time.Sleep(maxSlice / 10)
		}
	}
}

func (e *Engine) checkClients() {
	// With very many clients, once a second is enough.
	e.ticks++
	if len(e.clients) > 500 && e.ticks%10 != 0 {
		return
	}
	timeout, safe := int64(e.settings.Timeout)*1000, e.Safe()
	for _, client := range e.clients {
		if client.reads.Swap(false) || client.awaited > safe {
			client.LastActive = e.now
		}
		idles := client.wait == nil && !client.monitors && client.replica == nil && !client.IsSubscriber() && !client.follows
		if timeout > 0 && idles && e.now-client.LastActive > timeout {
			client.timeOut()
		} else if client.overSince != 0 {
			client.wake()
		}
	}
}

func (e *Engine) sampleStats() {
	s, now := &e.stats, e.uptime()
	s.OpsRate.Sample(now, s.Processed)
	s.InRate.Sample(now, s.BytesIn)
	s.OutRate.Sample(now, s.BytesOut)
	s.PeakMemory = max(s.PeakMemory, e.UsedMemory())
}

// trimStacks lets go of what finished calls still point to.
func (e *Engine) trimStacks() {
	const keptKeys, keptBytes = 256, 256 << 10
	if len(e.keys) > keptKeys {
		e.keys = append([]*Key(nil), e.keys[:keptKeys]...)
	}
	for i, k := range e.keys {
		*k = (Key{scratch: k.scratch})
		if cap(k.scratch) > keptBytes || i > 8 {
			k.scratch = nil
		}
	}
	for _, c := range e.calls {
		*c = Call{engine: e}
	}
	if cap(e.argSpace) > keptBytes {
		e.argSpace = nil
	}
	if cap(e.keyArgs) > keptKeys {
		e.keyArgs = nil
	}
}
