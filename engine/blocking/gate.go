package blocking

import (
	"math"
	"sync"
	"time"

	"github.com/cairn/cairn/engine/clock"
)

// postponeTime is how long a postponed client waits before it looks again.
const postponeTime = 20 * time.Millisecond

// Postponed is a request that waits at the gate.
type Postponed interface {
	// Release has the request admitted again, unless its client has left.
	Release()
}

// Gate is the state of CLIENT PAUSE, and the requests that wait for a pause, the disk, a snapshot or a long write.
type Gate struct {
	// The times are Unix milliseconds. writesUntil is never before the other two.
	writesUntil, allUntil, askedUntil int64
	// frozen postpones writes for as long as the server itself needs, whatever clients have asked for.
	frozen bool

	postponed []Postponed
	timer     *time.Timer
	// awaiting says that a goroutine is waiting for the disk on their behalf.
	awaiting bool

	lock  sync.Locker
	clock *clock.Clock
}

// NewGate returns an open gate. Its timers take the engine lock that it is given.
func NewGate(lock sync.Locker, clock *clock.Clock) Gate { return Gate{lock: lock, clock: clock} }

// Pause postpones writes, or all commands, until a time. It never shortens a pause.
func (g *Gate) Pause(untilMs int64, all bool) {
	g.writesUntil = max(g.writesUntil, untilMs)
	g.askedUntil = max(g.askedUntil, untilMs)
	if all {
		g.allUntil = max(g.allUntil, untilMs)
	}
}

// Unpause undoes Pause.
func (g *Gate) Unpause() {
	g.askedUntil = 0
	g.allUntil = 0
	g.Freeze(g.frozen)
}

// Freeze begins or ends the server's own pause of writes.
func (g *Gate) Freeze(frozen bool) {
	g.frozen = frozen
	g.writesUntil = g.askedUntil
	if frozen {
		g.writesUntil = math.MaxInt64
	}
	g.Release()
}

// IsFrozen reports whether the server has paused writes itself.
func (g *Gate) IsFrozen() bool { return g.frozen }

// PausesWrites reports whether there is a pause of any kind.
func (g *Gate) PausesWrites() bool { return g.clock.Ms < g.writesUntil }

// PausesAll reports whether reads are paused too.
func (g *Gate) PausesAll() bool { return g.clock.Ms < g.allUntil }

// Paused returns what is paused ("none", "write" or "all") and for how many more milliseconds.
func (g *Gate) Paused() (what string, millis int64) {
	switch {
	case g.PausesAll():
		return "all", g.allUntil - g.clock.Ms
	case g.PausesWrites():
		return "write", g.writesUntil - g.clock.Ms
	}
	return "none", 0
}

// Postpone keeps a request until the next Release, which comes after postponeTime at the latest.
func (g *Gate) Postpone(p Postponed) {
	g.postponed = append(g.postponed, p)
	if g.timer == nil {
		g.timer = time.AfterFunc(postponeTime, func() {
			g.lock.Lock()
			defer g.lock.Unlock()
			g.timer = nil
			g.Release()
		})
	}
}

// ReleaseAfter has Release follow await, which runs without the lock, unless another does already.
// That spares writers the rest of postponeTime, which would leave a fast disk idle for most of it.
func (g *Gate) ReleaseAfter(await func()) {
	if g.awaiting {
		return
	}
	g.awaiting = true
	go func() {
		await()
		g.lock.Lock()
		defer g.lock.Unlock()
		g.awaiting = false
		g.Release()
	}()
}

// Release lets all postponed requests try again.
func (g *Gate) Release() {
	for _, p := range g.postponed {
		p.Release()
	}
	g.postponed = nil
}
