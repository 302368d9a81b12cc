package protocol_test

import "time"

// chaos strikes a world with faults at random, and most of all while an epoch begins.
type chaos struct {
	*world
	isOver bool
	// removed, unless nil, is the one running node that the operator has asked to remove.
	removed *node
}

func (w *world) runChaos(span time.Duration) {
	c := &chaos{world: w}
	w.isRough = !w.oneIn(4)
	w.onEpoch = c.ambush
	pace := timeout/4 + w.upTo(2*timeout)
	for end := w.now + span; w.now < end && !w.isExcused; {
		w.run(w.upTo(pace))
		c.strike()
	}
	c.isOver = true
	w.heal()
}

// ambush keeps the news of an epoch from a primary that still has a lease, and strikes while the epoch is young.
func (c *chaos) ambush() {
	if c.isOver {
		return
	}
	for _, n := range c.nodes {
		if n.process != nil && n.process.hasLease() && c.oneIn(2) {
			n.deafen()
			c.after(2*c.span(), c.healNetwork)
		}
	}
	if c.oneIn(2) {
		c.after(c.upTo(c.span()/10+1), c.strike)
	}
}

func (w *world) heal() {
	w.isRough = false
	w.healNetwork()
	for _, n := range w.nodes {
		n.mendDisk()
		n.thaw()
		n.endScript()
		n.start()
	}
}

// span is how long a fault lasts: a moment, about the timeout, or well beyond.
func (w *world) span() time.Duration {
	return w.upTo([]time.Duration{20 * time.Millisecond, timeout, 2 * timeout, 4 * timeout}[w.rng.IntN(4)])
}

func (w *world) anyNode() *node { return w.nodes[w.rng.IntN(len(w.nodes))] }

// victim is the primary more often than any other.
func (w *world) victim() *node {
	if w.stored != nil && w.primary() != nil && w.oneIn(3) {
		return w.primary()
	}
	return w.anyNode()
}

func (c *chaos) strike() {
	if c.isOver {
		return
	}
	faults := []func(*node){
		c.restart, c.restart, c.bounce, c.cutPower, c.pause, c.breakDisk, c.runScript, c.partition, c.partition, c.cutStore,
		c.wipe, c.damage, c.switchOver, c.remove,
	}
	faults[c.rng.IntN(len(faults))](c.victim())
}

func (c *chaos) restart(n *node) {
	n.crash()
	c.after(c.span(), n.start)
}

// bounce restarts a node before anyone can miss it.
func (c *chaos) bounce(n *node) {
	n.crash()
	n.start()
}

func (c *chaos) cutPower(*node) {
	for _, n := range c.nodes {
		c.restart(n)
	}
}

func (c *chaos) pause(n *node) {
	n.freeze()
	c.after(c.span(), n.thaw)
}

func (c *chaos) breakDisk(n *node) {
	if c.oneIn(2) {
		n.stall()
	} else {
		n.fill()
	}
	c.after(c.span(), n.mendDisk)
}

func (c *chaos) runScript(n *node) {
	n.beginScript()
	c.after(c.span(), n.endScript)
}

func (c *chaos) partition(n *node) {
	if c.oneIn(2) {
		n.isolate()
		n.lacksStore = c.oneIn(2)
	} else {
		c.cutAtRandom()
	}
	c.after(2*c.span(), c.healNetwork)
}

func (w *world) cutAtRandom() {
	for range 1 + w.rng.IntN(len(w.nodes)*len(w.nodes)/2+1) {
		switch from, to := w.victim(), w.victim(); {
		case from == to:
		case w.oneIn(2):
			block(from, to)
		default:
			cut(from, to)
		}
	}
}

func (c *chaos) cutStore(n *node) {
	n.lacksStore = true
	if c.oneIn(2) {
		c.loseStore()
	}
	c.after(2*c.span(), c.healNetwork)
}

// canBearLoss reports whether the group promises to survive the loss of one more copy.
func (c *chaos) canBearLoss() bool {
	return c.isWhole() && c.stored.Minimum() > 1 && c.damaged == nil && (c.removed == nil || c.removed.refusal != nil)
}

func (c *chaos) wipe(n *node) {
	if !c.canBearLoss() || n.refusal != nil {
		return
	}
	n.wipe()
	if c.oneIn(2) {
		n.move()
	}
	c.after(c.span(), n.start)
}

func (c *chaos) damage(n *node) {
	if !c.canBearLoss() || n.refusal != nil {
		return
	}
	n.damage(1 + c.rng.IntN(10))
	c.after(c.span(), n.start)
	if c.oneIn(2) {
		c.cutPower(n)
	}
}

func (c *chaos) switchOver(n *node) {
	if c.stored != nil && c.primary() != nil {
		c.note("the operator asks for a switchover")
		c.primary().request(switchover(n.self.ID), c.span(), func(error) {})
	}
}

func (c *chaos) remove(n *node) {
	if c.removed == nil && c.isWhole() && c.damaged == nil && len(c.nodes) > c.minCopies {
		c.note("the operator asks to remove " + n.String())
		c.removed = n
		c.anyNode().request(remove(n.self.ID), c.span(), func(error) {})
	}
}
