package protocol_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/config"
)

// node is a computer and its disk.
type node struct {
	w    *world
	self protocol.Member
	// process is nil while the node is down. refusal is why it has stopped for good.
	process *process
	refusal error

	// Its clock runs at rate, and read zero at origin. A restart sets it anew, as a reboot does.
	rate   float64
	origin time.Duration

	saved *protocol.Record
	log   log
	// synced is how much of the log a power cut would leave, and shown how much it has been told is committed.
	synced, shown int

	// disk is shut while it is stalled or full. The node knows that from faultyAt on.
	disk     gate
	faultyAt time.Duration
	// deafTo are the nodes from which nothing reaches it.
	deafTo     []*node
	lacksStore bool
}

func (w *world) addNode() *node {
	n := &node{w: w, rate: []float64{0.98, 1, 1.02}[w.rng.IntN(3)]}
	w.nodes = append(w.nodes, n)
	n.rename()
	n.move()
	return n
}

func (n *node) String() string { return string(n.self.ID) }

func (n *node) rename() {
	n.self.ID = protocol.ID(fmt.Sprintf("%c%d", 'A'+slices.Index(n.w.nodes, n), n.w.newName()))
}

func (n *node) move() { n.self.Peer = config.Peer{Host: "127.0.0.1", Port: n.w.newName()} }

func (n *node) clock() protocol.Instant { return time.Duration(float64(n.w.now)*n.rate) - n.origin }

func (n *node) start() { n.startAt(n.w.upTo(time.Hour)) }

func (n *node) startAt(clock protocol.Instant) {
	if n.process != nil || n.refusal != nil {
		return
	}
	n.w.note(n.String() + " starts")
	n.origin += n.clock() - clock
	n.process = newProcess(n)
	n.process.tick()
	n.process.pollStore()
}

// crash may lose any of what is not synced.
func (n *node) crash() {
	n.w.note(n.String() + " crashes")
	n.process = nil
	n.cutLog(n.synced + n.w.rng.IntN(len(n.log)-n.synced+1))
}

func (n *node) cutLog(end int) {
	n.log = slices.Clip(n.log[:end])
	n.synced = end
	n.shown = min(n.shown, end)
}

// damage crashes the node, and cuts writes off its log that it had synced.
func (n *node) damage(writes int) {
	n.crash()
	n.w.note(n.String() + " is damaged")
	n.w.damaged = n
	n.w.damagedEnd = len(n.log)
	n.cutLog(max(len(n.log)-writes, 0))
}

func (n *node) wipe() {
	n.crash()
	n.w.note(n.String() + " is wiped")
	n.cutLog(0)
	n.saved = nil
	n.rename()
}

func (n *node) stall() { n.breakDisk(timeout) }
func (n *node) fill()  { n.breakDisk(0) }

func (n *node) breakDisk(unnoticed time.Duration) {
	if !n.disk.isShut {
		n.w.note(n.String() + " loses the use of its disk")
		n.disk.isShut = true
		n.faultyAt = n.w.now + unnoticed
	}
}

func (n *node) mendDisk() { n.disk.open(n.w) }

func (n *node) fault() string {
	if n.disk.isShut && n.w.now >= n.faultyAt {
		return "the disk fails"
	}
	return ""
}

func (n *node) freeze() {
	if n.process != nil {
		n.w.note(n.String() + " freezes")
		n.process.cpu.isShut = true
	}
}

func (n *node) thaw() {
	if n.process != nil {
		n.process.cpu.open(n.w)
	}
}

// beginScript keeps the data from all other work, while the machine and its reports go on.
func (n *node) beginScript() {
	if n.process != nil {
		n.w.note(n.String() + " begins a long script")
		n.process.engine.isShut = true
	}
}

func (n *node) endScript() {
	if n.process != nil {
		n.process.engine.open(n.w)
	}
}
