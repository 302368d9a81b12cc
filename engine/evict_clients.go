package engine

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
func (e *Engine) clientsLimit() int64 {
	limit := e.settings.MaxClientMemory.Of(e.settings.MaxMemory)
	if limit == 0 {
		return 0
	}
	return max(limit, minClientsLimit)
}

// hasLimit reports whether a setting bounds the client's output.
func (client *Client) hasLimit() bool {
	limit := client.engine.settings.OutputLimits[client.class()]
	return limit.Hard > 0 || limit.Soft > 0 || client.engine.clientsLimit() > 0 && !client.NoEvict
}

// checkClientsLimit follows whatever may have made a client larger.
func (e *Engine) checkClientsLimit() {
	// Pins are left to the tick, which knows whose they are.
	a := &e.clientAccount
	if e.settings.MaxClientMemory != (config.Share{}) && a.sessions+a.input.Load()+a.aside.Load()+a.output.Load() >= e.clientsLimit() {
		e.evictClients()
	}
}

// victim is a client that may be closed, and what that would free.
type victim struct {
	client *Client
	size   int64
}

// evictClients closes the largest clients until all are within maxmemory-clients.
// The links of replication have limits of their own.
func (e *Engine) evictClients() {
	limit := e.clientsLimit()
	if limit == 0 {
		return
	}
	var (
		victims []victim
		total   int64
	)
	for _, client := range e.clients {
		if client.replica == nil && !client.follows {
			size := client.Memory()
			victims = append(victims, victim{client, size})
			total += size
		}
	}
	e.closeLargest(victims, total-limit+1, "maxmemory-clients")
}

// closeLargest closes clients until they have freed so many bytes.
func (e *Engine) closeLargest(victims []victim, bytes int64, limit string) {
	if bytes <= 0 {
		return
	}
	slices.SortFunc(victims, func(a, b victim) int { return cmp.Compare(b.size, a.size) })
	for _, v := range victims {
		if bytes <= 0 {
			return
		}
		client := v.client
		if client.NoEvict || client == e.current || e.script != nil && client == e.script.call.Client {
			continue
		}
		client.overrun(&e.stats.EvictedClients, limit)
		// The hold of the lock may have ended already, so the driver is told directly.
		client.peer.Wake()
		bytes -= v.size
	}
}

func (e *Engine) pileAllowance() int64 { return leastAllowance + e.memoryLimit()/allowancePart }

// roomForPiles is how large all piles may be without costing a key.
func (e *Engine) roomForPiles() int64 {
	if e.settings.MaxMemory == 0 {
		return math.MaxInt64
	}
	free := e.memoryLimit() - e.CountedMemory() + e.clientAccount.countedOutput
	return max(free, 0) + e.pileAllowance()
}

// mayOutgrowShare reports whether a limit of the operator's will close the client before its pile costs a key.
func (client *Client) mayOutgrowShare() bool {
	e := client.engine
	room := e.roomForPiles()
	if e.clientsLimit() == 0 {
		// It must stop well before shedPiles would look at it.
		room /= 2
	}
	return client.hasLimit() && e.clientAccount.piles() < room
}

// shedPiles is the last resort where there is maxmemory and no maxmemory-clients. Waiting does not
// stop messages, one huge reply or what streams keep alive, so it closes clients that have no room for those.
func (e *Engine) shedPiles() {
	// A quarter of the room goes to the spare capacity of buffers, and to the collector's headroom.
	a := &e.clientAccount
	room := e.roomForPiles() / 4 * 3
	piles := a.piles()
	a.shedAt = max(room, piles+ampleShare)
	if piles <= room || e.clientsLimit() > 0 {
		return
	}
	var (
		victims []victim
		// Clients that were closed a moment ago are still in the sum, but not on the list.
		total = a.pinned
	)
	for client := range a.behind {
		size := client.charge.output.Load()
		total += size
		if client.isToBlame() {
			victims = append(victims, victim{client, size + client.charge.pinned})
		}
	}
	e.closeLargest(victims, total-room, "maxmemory")
}

// isToBlame reports whether the client has more of a pile than waiting leaves, and does too little about it.
func (client *Client) isToBlame() bool {
	e := client.engine
	c := &client.charge
	unsent := c.unsent.Load()
	unearned := unsent - client.pile.earned.Load()
	if unsent == 0 || e.now-c.behindSince < pileGrace {
		return false
	}
	listens := client.monitors || client.IsSubscriber() || client.Tracking.On
	if listens && (unearned > mostWaitingPile || unearned > leastShare && client.pile.stalled()) {
		return true
	}
	if unsent > max(e.settings.QueryBufferLimit, e.pileAllowance()) && client.pile.stalled() {
		// Nothing else would stop one that writes for ever.
		return true
	}
	// One that still writes may well be going to read.
	abandoned := client.pile.idleTicks.Load() >= abandonedTicks && e.now-client.LastActive >= abandonedTicks*TickInterval.Milliseconds()
	return abandoned && (unearned > mostWaitingPile || c.pinned > 2*streamWeight)
}

// countedOutput is the part of the client's pile that nothing but the eviction of keys makes room for.
// What the client has earned is left out: it stands in for requests that would wait.
func (client *Client) countedOutput() int64 {
	size := max(client.charge.output.Load()-client.pile.earned.Load(), 0) + client.charge.pinned
	if client.NoEvict || client.engine.clientsLimit() > 0 {
		return size
	}
	return min(size, mostWaitingPile)
}
