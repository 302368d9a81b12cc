package stream

// Pending is an entry that a group has delivered, and that is not acknowledged.
type Pending struct {
	DeliveredMs int64
	Deliveries  int64

	// consumer is zero once the entry is released.
	consumer serial
	ticket   serial
}

// Released reports whether the entry has been handed back, for anyone to claim at once.
func (p Pending) Released() bool { return p.consumer == 0 }

// IdleFor reports whether the entry may be claimed by someone who wants it to have waited so long.
func (p Pending) IdleFor(idleMs, nowMs int64) bool {
	return idleMs <= 0 || p.Released() || nowMs-p.DeliveredMs >= idleMs
}

// turn orders the queue: first what is released, then by time of delivery, and else as they came.
func (p Pending) turn() ID {
	if p.Released() {
		return ID{Seq: uint64(p.ticket)}
	}
	return ID{Ms: uint64(max(p.DeliveredMs, 0)) + 1, Seq: uint64(p.ticket)}
}

// PendingCount is the number of pending entries.
func (g *Group) PendingCount() int { return g.pending.len }

// ReleasedCount is the number of pending entries without a consumer.
func (g *Group) ReleasedCount() int { return g.released }

// PendingCount is the number of pending entries that the consumer has.
func (c *Consumer) PendingCount() int { return c.owned.len }

// Pending looks a pending entry up.
func (g *Group) Pending(id ID) (Pending, bool) {
	if p := g.pending.get(id); p != nil {
		return *p, true
	}
	return Pending{}, false
}

// PendingSpan returns the least and the greatest pending ID.
func (g *Group) PendingSpan() (first, last ID) {
	last, _ = g.pending.floor(MaxID)
	return g.PendingFrom(ID{}), last
}

// PendingFrom returns the least pending ID from the given one up, or zero.
func (g *Group) PendingFrom(from ID) ID {
	id, _ := g.pending.ceiling(from)
	return id
}

// OwnerName is the name of the consumer that has a pending entry, which is empty if it is released.
func (g *Group) OwnerName(p Pending) []byte {
	if p.Released() {
		return nil
	}
	return g.consumers.get(p.consumer).Name
}

// EachPending visits the pending entries from an ID up: one consumer's, or all if that is nil.
func (g *Group) EachPending(c *Consumer, from ID, visit func(ID, Pending) bool) {
	if c == nil {
		g.pending.ascend(from, func(id ID, p *Pending) bool { return visit(id, *p) })
	} else {
		c.owned.ascend(from, func(id ID, _ *struct{}) bool { return visit(id, *g.pending.get(id)) })
	}
}

// Queue visits the pending entries, those that have waited longest first.
func (g *Group) Queue(visit func(ID, Pending) bool) {
	g.queue.all(func(id *ID) bool { return visit(*id, *g.pending.get(*id)) })
}

// Assign makes an entry pending for a consumer from See, whoever had it. With no consumer, it is released.
func (g Editor) Assign(id ID, c *Consumer, deliveredMs, deliveries int64) {
	owner := g.stream.owner
	g.issued++
	p := Pending{DeliveredMs: deliveredMs, Deliveries: deliveries, ticket: g.issued}
	if c != nil {
		p.consumer = c.serial
	}
	if old := g.pending.edit(owner, id); old != nil {
		g.unlink(id, *old)
		*old = p
	} else {
		g.pending.insert(owner, id, p)
		g.grow(pendingSize)
	}
	g.queue.insert(owner, p.turn(), id)
	if c != nil {
		c.owned.insert(owner, id, struct{}{})
	} else {
		g.released++
	}
}

// Ack forgets a pending entry, and reports whether it was one.
func (g Editor) Ack(id ID) bool {
	p, found := g.pending.remove(g.stream.owner, id)
	if found {
		g.unlink(id, p)
		g.grow(-pendingSize)
	}
	return found
}

func (g Editor) unlink(id ID, p Pending) {
	owner := g.stream.owner
	g.queue.remove(owner, p.turn())
	if p.Released() {
		g.released--
	} else if c := g.consumers.edit(owner, p.consumer); c != nil {
		c.owned.remove(owner, id)
	}
}
