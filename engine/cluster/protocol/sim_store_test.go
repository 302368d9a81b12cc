package protocol_test

import (
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// storePatience is how long a node waits for etcd, and between two reads of it.
const storePatience = 500 * time.Millisecond

func version(r *protocol.Record) uint64 {
	if r == nil {
		return 0
	}
	return r.Version
}

func (p *process) pollStore() {
	if p.lacksStore {
		p.storeIsUp = false
	} else {
		p.readStore(func() {})
	}
	p.after(storePatience, p.pollStore)
}

// readStore gives the machine what etcd has now, once the answer has arrived.
func (p *process) readStore(then func()) {
	record := p.w.stored
	isCurrent := version(record) >= version(p.plan.Record)
	p.after(p.w.latency(), func() {
		p.storeIsUp = isCurrent
		p.machine.Observe(record, p.clock())
		then()
		p.wake()
	})
}

func (p *process) swap() {
	w := p.w
	next, overwrites := p.plan.Swap, p.plan.Overwrites
	if next == nil || p.isSwapping {
		return
	}
	p.isSwapping = true
	end := func() { p.isSwapping = false }
	switch {
	case p.lacksStore:
		p.after(storePatience, end)
	case w.isRough && w.oneIn(5):
		// The outcome is unknown, and the swap is still on its way when the node has given up, or restarted.
		p.after(storePatience, end)
		w.after(w.upTo(3*timeout), func() { w.land(next, overwrites) })
	default:
		w.after(w.latency(), func() {
			w.land(next, overwrites)
			p.readStore(end)
		})
	}
}

func (w *world) land(next *protocol.Record, overwrites bool) {
	old := w.stored
	if !overwrites && next.Version != version(old)+1 {
		return
	}
	w.stored = next
	w.note("etcd takes " + describe(next))
	w.checkInSync()
	if w.onEpoch != nil && (old == nil || old.Epoch != next.Epoch) {
		w.onEpoch()
	}
}

func (w *world) loseStore() {
	w.note("etcd goes away")
	for _, n := range w.nodes {
		n.lacksStore = true
	}
}
