package protocol_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/config"
)

const (
	timeout = 2 * time.Second
	beat    = timeout / 10
)

// world is a group's nodes, their network, etcd and the clients, in a time that passes only from one event to the next.
// It stands in for the runtime, and knows a machine only by its exported methods. All that happens follows from the seed.
type world struct {
	t    *testing.T
	seed uint64
	rng  *rand.Rand

	now time.Duration
	// events has the next one last.
	events []event

	nodes     []*node
	founders  []config.Peer
	minCopies int
	// names counts the ids, addresses and writes that have been given out.
	names int

	// isRough makes everything late now and then, and loses and repeats reports.
	isRough bool
	// fullSync is how long one takes.
	fullSync time.Duration
	// stored is etcd's record. onEpoch, unless nil, is told when its epoch moves.
	stored  *protocol.Record
	onEpoch func()

	history
}

// newWorld returns nodes with empty disks that have yet to start.
func newWorld(t *testing.T, seed uint64, size int) *world {
	w := &world{t: t, seed: seed, rng: rand.New(rand.NewPCG(seed, 0)), fullSync: 20 * time.Millisecond}
	for range size {
		w.founders = append(w.founders, w.addNode().self.Peer)
	}
	w.runClients()
	return w
}

type event struct {
	at time.Duration
	do func()
}

func (w *world) after(delay time.Duration, do func()) {
	at := w.now + delay
	i := len(w.events)
	for i > 0 && w.events[i-1].at <= at {
		i--
	}
	w.events = slices.Insert(w.events, i, event{at, do})
}

// runUntil lets time pass until a condition holds, and reports whether it did within the limit.
func (w *world) runUntil(limit time.Duration, holds func() bool) bool {
	end := w.now + limit
	for !w.isExcused && !holds() {
		last := len(w.events) - 1
		next := w.events[last]
		if next.at > end {
			w.now = end
			return false
		}
		w.events = w.events[:last]
		w.now = next.at
		next.do()
	}
	return true
}

func (w *world) run(span time.Duration) { w.runUntil(span, func() bool { return false }) }

func (w *world) oneIn(n int) bool { return w.rng.IntN(n) == 0 }

func (w *world) upTo(most time.Duration) time.Duration {
	return time.Duration(w.rng.Int64N(int64(most))) + 1
}

// latency is how long one step takes: a message, a sync, or the taking of a stance.
func (w *world) latency() time.Duration {
	switch {
	case w.isRough && w.oneIn(150):
		return w.upTo(2 * timeout)
	case w.isRough && w.oneIn(8):
		return w.upTo(beat)
	}
	return w.upTo(3 * time.Millisecond)
}

func (w *world) newName() int {
	w.names++
	return w.names
}

func (w *world) note(what string) {
	if *trace {
		fmt.Printf("%9.3f %s\n", w.now.Seconds(), what)
	}
}

func (w *world) fail(problem string) {
	w.t.Helper()
	w.t.Fatalf("at %v, %s\netcd has %s\nto see it again: -run '^%s$' -seed %d -seeds 1 -steps",
		w.now, problem, describe(w.stored), w.t.Name(), w.seed)
}

func describe(r *protocol.Record) string {
	if r == nil {
		return "no record"
	}
	return fmt.Sprintf("version %d, epoch %d, primary %s, in sync %v of %d", r.Version, r.Epoch, r.Primary, r.InSync, len(r.Members))
}

// gate holds work back while it is shut.
type gate struct {
	isShut  bool
	waiting []func()
}

func (g *gate) pass(do func()) {
	if g.isShut {
		g.waiting = append(g.waiting, do)
		return
	}
	do()
}

// open lets the work go on in any order, as goroutines would.
func (g *gate) open(w *world) {
	g.isShut = false
	for _, do := range g.waiting {
		w.after(w.upTo(time.Millisecond), func() { g.pass(do) })
	}
	g.waiting = nil
}
