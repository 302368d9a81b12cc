package conn

import "sync/atomic"

// A client's pile is the output that it has not read yet.
//
// Once its replies pile up, its further requests wait, because a request is
// mostly far smaller than its reply. They are still read, since many clients
// write a whole pipeline before they read anything. Three rules keep waiting
// from costing more than it saves:
//
//  1. Only the bytes by which replies exceed their requests count, so a flood
//     of SETs never waits.
//  2. The replies may grow with the requests that wait, so a few large replies
//     cannot make the server keep a gigabyte of requests.
//  3. While the client does read, the server stops reading from it instead.
//
// Requests that wait in a scratch file cost no memory, so they earn nothing by rule 2. And while
// a file takes them and maxmemory leaves little room, rule 1 spares only short replies.
const (
	// A client's replies may exceed its requests by ampleShare, or by leastShare
	// while all piles together are above crowdedAbove.
	ampleShare   = 1 << 20
	leastShare   = 32 << 10
	crowdedAbove = 4 << 20
	// lazyWeight is the part of a share that a lazy reply takes until it is produced.
	lazyWeight = ampleShare / 8
	// The replies may grow by one byte for every waitingPerReply bytes of requests that wait.
	waitingPerReply = 4
	// maxRoundOutput ends a round early, so that big replies do not add up to a long section.
	maxRoundOutput = 512 << 10
	// shortReply is the most that a status or a number takes.
	shortReply = 24
	// maxUnneededInput is how much is read ahead from a client that reads its replies.
	maxUnneededInput = 256 << 10
	// inputMargin is more than a driver reads between two looks at the input's size.
	inputMargin = 4 << 20
	// Lazy replies may be produced by one byte more for every pinnedPerReply bytes that they keep alive.
	pinnedPerReply = 4
	// A client is stalled once stalledTicks have passed since it last read.
	stalledTicks = 2
)

// pile belongs to the client's driver, but for its atomic fields.
type pile struct {
	// added is the output that has been queued since the last round.
	added int64
	// excess is the part of the pile by which replies exceed their requests, and matched
	// the part by which they do not. The rest is messages.
	excess, matched int64
	// bulk is the part of the pile by which replies are not short.
	bulk int64
	// producedAhead is the part of the pile that lazy replies were turned into.
	producedAhead int64
	// blocks says that requests wait; paused, that no more are read for now.
	blocks, paused bool
	// These are as of the last section. limited says that a limit of the
	// operator's will close the client in good time, so that it need not wait.
	limited, replicates bool
	// cramped says that all piles together take much of the room that maxmemory leaves them.
	cramped bool

	// earned is how much of the pile the rules above allow, besides the share.
	earned atomic.Int64
	// pinned is what a stalled client's lazy replies keep alive, as of the last tick.
	pinned atomic.Int64
	// stuck is what they kept alive when the driver had last produced all of them that it may.
	stuck atomic.Int64
	// idleTicks counts the ticks since output last went out, while there is a pile.
	idleTicks atomic.Int32
}

func (p *pile) stalled() bool { return p.idleTicks.Load() >= stalledTicks }

// endRound notes that count requests of so many bytes have run, and left a pile of size bytes.
func (p *pile) endRound(count int, requests, size int64) {
	if size <= leastShare {
		p.excess = 0
		p.matched = 0
		p.bulk = 0
	} else if requests > 0 {
		p.excess = max(p.excess+p.added-requests, 0)
		p.matched += min(p.added, requests)
		p.bulk += max(p.added-int64(count)*shortReply, 0)
	}
	p.added = 0
}

func (set *Set) pileShare() int64 {
	if set.memory.Clients.Output.Load() > crowdedAbove {
		return leastShare
	}
	return ampleShare
}

// hasPile is the quick test that spares most clients all other work in this file.
func (c *Conn) hasPile() bool {
	return c.queue.bytes > leastShare || c.lazies.open > 0
}

// HasFullRound reports whether the replies so far should go out before more requests run.
func (c *Conn) HasFullRound() bool {
	size := c.sealedWeight + int64(len(c.out.Buf))
	return size > leastShare && size > min(c.set.pileShare(), maxRoundOutput)
}

// mustWait reports whether the client's requests, of which so many bytes are in memory, must not run yet.
func (c *Conn) mustWait(waiting int64) bool {
	if !c.hasPile() || c.pile.replicates || c.deaf.Load() {
		return false
	}
	limit := c.set.settings.Get().QueryBufferLimit
	if waiting+c.later.spilled > max(limit/4, limit-inputMargin) {
		// The server's own choice must not get the client closed.
		return false
	}
	return c.lazies.open*lazyWeight >= c.set.pileShare() || !c.pileMayGrow(waiting)
}

func (c *Conn) pileMayGrow(waiting int64) bool {
	p := &c.pile
	p.excess = min(p.excess, c.queue.bytes)
	p.bulk = min(p.bulk, c.queue.bytes)
	allowed := c.set.pileShare() + waiting/waitingPerReply
	if p.cramped && !c.later.refused && p.bulk > allowed {
		return p.limited
	}
	return p.limited || p.excess <= allowed
}

// tendPile ends each of the driver's calls that may have run requests.
func (c *Conn) tendPile() {
	p := &c.pile
	p.paused = false
	p.producedAhead = min(p.producedAhead, c.queue.bytes)
	if !c.hasPile() || p.replicates {
		return
	}
	waiting := c.inputInMemory()
	stalled := p.stalled()
	producing := stalled && c.produceAhead(waiting)
	// Neither cause can last if the client only writes: it becomes stalled, and its lazy replies end.
	p.paused = p.blocks && c.waitingInput() > maxUnneededInput && (!stalled || producing)
	p.matched = min(p.matched, c.queue.bytes)
	p.earned.Store(p.matched + waiting/waitingPerReply)
}

// produceAhead turns a stalled client's lazy replies into ordinary output, as far as its pile
// may grow, so that they let go of their clones. It reports whether more is to come.
func (c *Conn) produceAhead(waiting int64) bool {
	pinned := c.pile.pinned.Load()
	for _, s := range c.lazies.list {
		for !s.ended {
			worthIt := c.pile.producedAhead < pinned/pinnedPerReply
			if !worthIt && !c.pileMayGrow(waiting) {
				c.pile.stuck.Store(pinned)
				return false
			}
			size, took := c.takePiece(s)
			if !took {
				return true
			}
			c.pile.excess += size
			c.pile.producedAhead += size
			c.publishOutput()
		}
	}
	return false
}
