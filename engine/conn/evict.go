package conn

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/engine/config"
)

const (
	// minClientsLimit keeps a mistaken maxmemory-clients from locking everyone out, as in Redis.
	minClientsLimit = 128 << 10
	// Piles may take the room that the data leaves, and beyond maxmemory
	// leastAllowance and one part in allowancePart of it.
	leastAllowance = 16 << 20
	allowancePart  = 20
	// Piles are cramped once they take one part in crampedPart of their room.
	crampedPart = 4
	// A pile is held against its client only after pileGrace milliseconds, so that a burst can go out.
	pileGrace = 100
	// A client that asked for its pile is closed only after abandonedTicks without reading.
	abandonedTicks = 10
	// mostWaitingPile is a share and the round that went past it.
	mostWaitingPile = 2 * ampleShare
)

// clientsLimit is maxmemory-clients in bytes, or 0 for no limit.
func (set *Set) clientsLimit() int64 {
	limit := set.settings.Get().MaxClientMemory.Of(set.settings.Get().MaxMemory)
	if limit == 0 {
		return 0
	}
	return max(limit, minClientsLimit)
}

// hasLimit reports whether a setting bounds the client's output.
func (c *Conn) hasLimit() bool {
	limit := c.outputLimit(c.session.State())
	return limit.Hard > 0 || limit.Soft > 0 || c.set.clientsLimit() > 0 && !c.NoEvict
}

// checkClientsLimit follows whatever may have made a client larger.
func (set *Set) checkClientsLimit() {
	// Pins are left to the tick, which knows whose they are.
	sums := &set.memory.Clients
	if set.settings.Get().MaxClientMemory != (config.Share{}) && sums.Sessions+sums.Input.Load()+sums.Aside.Load()+sums.Output.Load() >= set.clientsLimit() {
		set.EvictClients()
	}
}

// victim is a client that may be closed, and what that would free.
type victim struct {
	conn *Conn
	size int64
}

// EvictClients closes the largest clients until all are within maxmemory-clients.
// The links of replication have limits of their own.
func (set *Set) EvictClients() {
	limit := set.clientsLimit()
	if limit == 0 {
		return
	}
	var (
		victims []victim
		total   int64
	)
	for c := range set.host.Conns {
		if !c.replicates(c.session.State()) {
			size := c.Memory()
			victims = append(victims, victim{c, size})
			total += size
		}
	}
	set.closeLargest(victims, total-limit+1, "maxmemory-clients")
}

// closeLargest closes clients until they have freed so many bytes.
func (set *Set) closeLargest(victims []victim, bytes int64, limit string) {
	if bytes <= 0 {
		return
	}
	slices.SortFunc(victims, func(a, b victim) int { return cmp.Compare(b.size, a.size) })
	for _, v := range victims {
		if bytes <= 0 {
			return
		}
		c := v.conn
		if c.NoEvict || c.running {
			continue
		}
		c.overrun(&set.stats.EvictedClients, limit)
		// The section may have ended already, so the driver is told directly.
		c.peer.Wake()
		bytes -= v.size
	}
}

func (set *Set) pileAllowance() int64 { return leastAllowance + set.memory.Limit()/allowancePart }

// roomForPiles is how large all piles may be without costing a key.
func (set *Set) roomForPiles() int64 {
	if set.settings.Get().MaxMemory == 0 {
		return math.MaxInt64
	}
	free := set.memory.Limit() - set.memory.Counted() + set.memory.Clients.CountedOutput
	return max(free, 0) + set.pileAllowance()
}

// mayOutgrowShare reports whether a limit of the operator's will close the client before its pile costs a key.
func (c *Conn) mayOutgrowShare() bool {
	set := c.set
	room := set.roomForPiles()
	if set.clientsLimit() == 0 {
		// It must stop well before shedPiles would look at it.
		room /= 2
	}
	return c.hasLimit() && set.memory.Clients.Piles() < room
}

// shedPiles is the last resort where there is maxmemory and no maxmemory-clients. Waiting does not
// stop messages, one huge reply or what lazy replies keep alive, so it closes clients that have no room for those.
func (set *Set) shedPiles() {
	// A quarter of the room goes to the spare capacity of buffers, and to the collector's headroom.
	room := set.roomForPiles() / 4 * 3
	piles := set.memory.Clients.Piles()
	set.shedAt = max(room, piles+ampleShare)
	if piles <= room || set.clientsLimit() > 0 {
		return
	}
	var (
		victims []victim
		// Clients that were closed a moment ago are still in the sum, but not on the list.
		total = set.memory.Clients.Pinned
	)
	for c := range set.behind {
		size := c.charge.output.Load()
		total += size
		if c.isToBlame() {
			victims = append(victims, victim{c, size + c.charge.pinned})
		}
	}
	set.closeLargest(victims, total-room, "maxmemory")
}

// isToBlame reports whether the client has more of a pile than waiting leaves, and does too little about it.
func (c *Conn) isToBlame() bool {
	set := c.set
	charge := &c.charge
	unsent := charge.unsent.Load()
	unearned := unsent - c.pile.earned.Load()
	if unsent == 0 || set.clock.Ms-charge.behindSince < pileGrace {
		return false
	}
	state := c.session.State()
	listens := state.Monitor || state.Subscriber || state.Tracks
	if listens && (unearned > mostWaitingPile || unearned > leastShare && c.pile.stalled()) {
		return true
	}
	if unsent > max(set.settings.Get().QueryBufferLimit, set.pileAllowance()) && c.pile.stalled() {
		// Nothing else would stop one that writes for ever.
		return true
	}
	// One that still writes may well be going to read.
	abandoned := c.pile.idleTicks.Load() >= abandonedTicks && set.clock.Ms-c.LastActive >= abandonedTicks*TickInterval.Milliseconds()
	return abandoned && (unearned > mostWaitingPile || charge.pinned > 2*lazyWeight)
}

// countedOutput is the part of the client's pile that nothing but the eviction of keys makes room for.
// What the client has earned is left out: it stands in for requests that would wait.
func (c *Conn) countedOutput() int64 {
	size := max(c.charge.output.Load()-c.pile.earned.Load(), 0) + c.charge.pinned
	if c.NoEvict || c.set.clientsLimit() > 0 {
		return size
	}
	return min(size, mostWaitingPile)
}
