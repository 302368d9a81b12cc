package conn

import (
	"sync/atomic"

	"github.com/cairn/cairn/engine/keyspace"
)

// charge is one client's part of the account. The engine lock guards what is not atomic.
type charge struct {
	input, pooled, aside, output share
	// waiting and unsent publish the lengths of the buffers.
	waiting, unsent atomic.Int64
	session, pinned int64
	// behindSince is when the client's pile began, in Unix milliseconds, or 0 if it has none.
	behindSince int64
}

// share is what a client's buffers add to a sum.
type share struct{ atomic.Int64 }

// set leaves small buffers out, so that ordinary requests cost no atomic write.
func (s *share) set(sum *atomic.Int64, size int64) {
	if size < smallChunk {
		size = 0
	}
	if before := s.Load(); size != before {
		s.Store(size)
		sum.Add(size - before)
	}
}

func (c *Conn) publishInput() {
	charge := &c.charge
	waiting := c.inputInMemory()
	if waiting == 0 && charge.waiting.Load() == 0 {
		return
	}
	charge.waiting.Store(waiting)
	var buffer int64
	if c.input != nil {
		buffer = int64(cap(c.input.data))
	}
	aside := c.later.memory.bytes
	if c.pile.blocks {
		aside += buffer
		buffer = 0
	}
	charge.input.set(&c.set.memory.Clients.Input, buffer)
	if buffer > maxPooledInput {
		buffer = 0
	}
	charge.pooled.set(&c.set.memory.Clients.Pooled, buffer)
	charge.aside.set(&c.set.memory.Clients.Aside, aside)
}

func (c *Conn) publishOutput() {
	c.charge.unsent.Store(c.queue.bytes)
	c.charge.output.set(&c.set.memory.Clients.Output, c.queue.bytes+c.lazies.buffers)
}

// chargeSession brings the client's part of the sum up to date.
func (c *Conn) chargeSession(bytes int64) {
	c.set.memory.Clients.Sessions += bytes - c.charge.session
	c.charge.session = bytes
}

// Buffered is the bytes of requests that wait to run, and of replies that wait to be sent.
func (c *Conn) Buffered() (in, out int64) {
	charge := &c.charge
	return charge.waiting.Load(), charge.unsent.Load() + charge.pinned + c.sealed.bytes + int64(len(c.out.Buf))
}

// Memory is what the server holds for the client: its buffers, its transaction, and the names that it listens to.
func (c *Conn) Memory() int64 {
	charge := &c.charge
	in, out := c.Buffered()
	return c.session.State().Bytes + max(in, charge.input.Load()+charge.aside.Load()) + max(out, charge.output.Load()+charge.pinned)
}

// notePile follows whatever may have added to the client's pile. Its driver calls it under the lock.
func (c *Conn) notePile() {
	set := c.set
	c.pile.replicates = c.IsReplica()
	if c.pile.replicates || c.phase == killed {
		return
	}
	if c.charge.behindSince == 0 {
		set.behind[c] = struct{}{}
		c.charge.behindSince = set.clock.Ms
		c.pile.idleTicks.Store(0)
	}
	piles := set.memory.Clients.Piles()
	c.pile.limited = c.mayOutgrowShare()
	c.pile.cramped = piles > set.roomForPiles()/crampedPart
	if piles > set.shedAt {
		set.shedPiles()
	}
}

// forgetPile takes the client off the list of those that are behind.
func (c *Conn) forgetPile() {
	if c.charge.behindSince != 0 {
		delete(c.set.behind, c)
		c.charge.behindSince = 0
		c.charge.pinned = 0
	}
}

// tendMemory is part of a tick. It looks only at the clients that have a pile.
func (set *Set) tendMemory() {
	sums := &set.memory.Clients
	set.memory.FadeInput()
	var kept keyspace.Kept
	for c := range set.behind {
		if c.charge.unsent.Load() <= leastShare && len(c.lazies.list) == 0 {
			c.forgetPile()
		} else {
			c.measurePile(&kept)
		}
	}
	sums.Pinned = kept.Bytes()
	if sums.Total() >= set.clientsLimit() {
		set.EvictClients()
	}
	set.shedPiles()
	var lasting int64
	for c := range set.behind {
		if set.clock.Ms-c.charge.behindSince >= pileGrace {
			lasting += c.countedOutput()
		}
	}
	sums.CountedOutput = max(lasting-set.pileAllowance(), 0)
}

// measurePile notes whether the client reads, and adds what its lazy replies keep alive to all.
func (c *Conn) measurePile(all *keyspace.Kept) {
	var own keyspace.Kept
	stalled := c.pile.idleTicks.Add(1) >= stalledTicks
	for _, s := range c.lazies.list {
		for _, pin := range s.pins {
			all.Add(pin)
			if stalled {
				// One that reads is not charged: a short reply may keep a large value for a moment.
				own.Add(pin)
			}
		}
	}
	// The charge waits for the driver, however long that takes: a short reply lets go once it is produced.
	c.pile.pinned.Store(own.Bytes())
	c.charge.pinned = min(own.Bytes(), c.pile.stuck.Load())
	if own.Bytes() == 0 {
		c.pile.stuck.Store(0)
	}
	if stalled {
		// Its driver reads on, produces its lazy replies ahead, and checks its limits.
		c.Wake()
	}
}
