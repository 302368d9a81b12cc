package protocol_test

import "slices"

func (n *node) hears(other *node) bool { return !slices.Contains(n.deafTo, other) }

func (n *node) isLinkedTo(other *node) bool { return n.hears(other) && other.hears(n) }

// block lets nothing from one node reach another.
func block(from, to *node) {
	from.w.note(to.String() + " stops hearing " + from.String())
	to.deafTo = append(to.deafTo, from)
}

func cut(a, b *node) {
	block(a, b)
	block(b, a)
}

// isolate cuts the node off from all others, but not from etcd.
func (n *node) isolate() {
	for _, other := range n.w.nodes {
		if other != n {
			cut(n, other)
		}
	}
}

// deafen lets nothing reach the node, not even from etcd, while the others still hear it.
func (n *node) deafen() {
	n.lacksStore = true
	for _, other := range n.w.nodes {
		if other != n {
			block(other, n)
		}
	}
}

func (w *world) healNetwork() {
	w.note("the network heals")
	for _, n := range w.nodes {
		n.deafTo = nil
		n.lacksStore = false
	}
}

func (p *process) report() {
	if p.sentAt != 0 && p.clock()-p.sentAt < beat*8/10 && !p.plan.Report.IsNews(&p.sent) {
		return
	}
	report := p.plan.Report
	p.sent = report
	p.sentAt = p.clock()
	for _, to := range p.w.nodes {
		if to == p.node || !to.hears(p.node) {
			continue
		}
		for range p.w.deliveries() {
			p.w.after(p.w.latency(), func() {
				if receiver := to.process; receiver != nil {
					receiver.do(func() {
						receiver.machine.Hear(report, receiver.clock())
						receiver.wake()
					})
				}
			})
		}
	}
}

// deliveries is how many times a report arrives.
func (w *world) deliveries() int {
	if w.isRough && w.oneIn(5) {
		return 2 * w.rng.IntN(2)
	}
	return 1
}
