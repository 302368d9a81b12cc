package protocol_test

import (
	"slices"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// log is a list of writes, each with a number of its own. It is only appended to, so copies may share it once clipped.
type log []int

// startsWith need compare only one write, since each is made once, at the end of one log.
func (l log) startsWith(start log) bool {
	last := len(start) - 1
	return last < 0 || last < len(l) && l[last] == start[last]
}

// data is what a process knows of its log.
type data struct {
	stance protocol.Stance
	// source is the primary of the stance's epoch, and feed the connection to it, or nil.
	source protocol.ID
	feed   *feed

	// The rest is a primary's, within one epoch. held has the ends of the writes whose clients wait for a reply.
	fed       []*feed
	acked     map[protocol.ID]int64
	committed int
	held      []int
}

// takeStance skips the stances that are planned while it waits, but for the last.
func (p *process) takeStance() {
	if p.isTaking || p.stance == p.plan.Stance {
		return
	}
	p.isTaking = true
	stance, source := p.plan.Stance, p.plan.Record.Primary
	p.through(&p.engine, func() {
		p.isTaking = false
		if stance.Epoch != p.stance.Epoch || stance.Role == protocol.Idle {
			p.data = data{source: source, acked: map[protocol.ID]int64{}}
		}
		p.stance = stance
		p.source = source
		p.keepFeed()
		p.wake()
	})
}

// runClients offers a write to every node, again and again. One that leads without a lease may still expire a key.
func (w *world) runClients() {
	for _, n := range w.nodes {
		p := n.process
		switch {
		case p == nil || p.stance.Role != protocol.Leading || p.cpu.isShut || p.engine.isShut || p.fault() != "":
		case p.serves():
			p.write()
			p.held = append(p.held, len(p.log))
		case w.oneIn(3):
			p.write()
		}
	}
	w.after(w.upTo(clientPause), w.runClients)
}

// clientPause is the most time between two writes.
const clientPause = 150 * time.Millisecond

func (p *process) write() {
	p.log = append(p.log, p.w.newName())
	p.sendAll()
	p.sync()
}

func (p *process) sync() {
	if p.isSyncing || p.synced == len(p.log) {
		return
	}
	p.isSyncing = true
	syncing := p.log
	p.through(&p.disk, func() {
		p.isSyncing = false
		if p.log.startsWith(syncing) {
			p.synced = max(p.synced, len(syncing))
		}
		p.acknowledge()
		p.commit()
		p.sync()
	})
}

func (p *process) commit() {
	if !p.plan.Stance.Role.Leads() {
		return
	}
	end := p.synced
	for _, id := range p.plan.Required {
		end = min(end, int(p.acked[id]))
	}
	if end <= p.committed {
		return
	}
	p.committed = end
	p.shown = end
	p.w.noteCommit(p, slices.Clip(p.log[:end]))
	for len(p.held) > 0 && p.held[0] <= end {
		p.held = p.held[1:]
		p.w.noteReply()
	}
	if p.stance.Role == protocol.Pausing {
		p.wake()
	}
}
