package protocol_test

import (
	"flag"
	"slices"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 0, "how many seeds each test runs; 0 for a few seconds' worth in all")
	trace     = flag.Bool("steps", false, "print what happens in each simulated world")
)

func forSeeds(usual uint64, test func(seed uint64)) {
	if *seeds != 0 {
		usual = *seeds
	}
	for i := range usual {
		test(*firstSeed + i)
	}
}

// sizeFor goes through all sizes, and comes to the usual one most often.
func sizeFor(seed uint64) int { return []int{3, 1, 3, 2, 3, 4, 3, 5}[seed%8] }

func TestRandomFaultsBreakNoPromise(t *testing.T) {
	runs, excused, epochs := 0, 0, uint64(0)
	forSeeds(160, func(seed uint64) {
		w := newWorld(t, seed, sizeFor(seed))
		w.fullSync = w.span() / 2
		if len(w.nodes) > 3 && w.oneIn(3) {
			w.minCopies = 3
		}
		if w.oneIn(3) {
			w.anyNode().giveData()
		}
		w.startAll()
		w.runChaos(12 * timeout)
		// What is still on its way may cost one more epoch.
		w.run(timeout)
		w.expectWhole()
		runs++
		epochs += w.stored.Epoch
		if w.isExcused {
			excused++
		}
	})
	t.Logf("%d runs with %d epochs; %d ended early, when a damaged primary had to go on without the rest of its set", runs, epochs, excused)
}

// giveData makes the node a lone server that has been in use.
func (n *node) giveData() {
	n.log = log{n.w.newName(), n.w.newName()}
	n.synced = len(n.log)
	if n.w.stored == nil {
		n.w.promised = slices.Clip(n.log)
	}
}

func TestOneBadNodeHoldsWritesUpForLittleMoreThanTheTimeout(t *testing.T) {
	restart := func(n *node) {
		n.crash()
		n.w.after(n.w.upTo(timeout), n.start)
	}
	slow := func(n *node) {
		// A primary's script is a client's own command, which no failover should cut short.
		if n != n.w.primary() {
			n.beginScript()
		}
	}
	faults := []func(*node){(*node).crash, (*node).freeze, (*node).stall, (*node).fill, (*node).isolate, restart, slow}
	forSeeds(70, func(seed uint64) {
		w := newGroup(t, seed, max(sizeFor(seed), 2))
		w.expectPause(timeout+2*beat, 3*timeout, func() { faults[seed%7](w.victim()) })
	})
}

func TestSwitchoversTakeOnlyRoundTrips(t *testing.T) {
	forSeeds(16, func(seed uint64) {
		w := newGroup(t, seed, max(sizeFor(seed), 2))
		for range 4 {
			next := w.replicas()[w.rng.IntN(len(w.nodes)-1)]
			w.expect(w.primary().ask(switchover(next.self.ID)) == nil, "the switchover succeeds")
			w.await(beat, "the successor serves", next.process.serves)
			w.expect(w.isWhole(), "no member is dropped")
			w.run(w.span() / 8)
		}
	})
}

func TestHealthyGroupServesWhileEtcdIsAway(t *testing.T) {
	forSeeds(8, func(seed uint64) {
		w := newGroup(t, seed, sizeFor(seed))
		before := w.stored
		w.expectPause(0, 5*timeout, w.loseStore)
		w.expectPause(0, 2*timeout, w.healNetwork)
		w.expect(w.stored == before, "the record stays as it was")
	})
}

func TestGroupSettlesUnderALastingPartition(t *testing.T) {
	forSeeds(40, func(seed uint64) {
		w := newGroup(t, seed, max(sizeFor(seed), 3))
		w.fullSync = w.span()
		if len(w.nodes) == 5 && w.oneIn(2) {
			w.demandCopies(3)
		}
		// A second partition finds a set that the first has shrunk.
		for range 2 {
			w.healNetwork()
			w.cutAtRandom()
			for _, n := range w.nodes {
				n.lacksStore = w.oneIn(4)
			}
			if !slices.ContainsFunc(w.nodes, (*node).couldLead) {
				continue
			}
			w.await(40*timeout, "one epoch serves for good", w.servesFor(3*timeout))
		}
	})
}

// demandCopies restarts the group with another minimum.
func (w *world) demandCopies(minimum int) {
	w.minCopies = minimum
	w.crashAll()
	w.startAll()
	w.expectWhole()
}

// couldLead reports whether the node is in sync, and reaches etcd and a majority.
func (n *node) couldLead() bool {
	linked := 0
	for _, other := range n.w.nodes {
		if n.isLinkedTo(other) {
			linked++
		}
	}
	return n.w.stored.IsInSync(n.self.ID) && !n.lacksStore && linked > len(n.w.nodes)/2
}

// servesFor returns a condition: that writes have been acknowledged in one epoch, without a pause, for a span.
func (w *world) servesFor(span time.Duration) func() bool {
	since, epoch := w.now, w.stored.Epoch
	return func() bool {
		if epoch != w.stored.Epoch || w.now-w.repliedAt > timeout/2 {
			since = w.now
			epoch = w.stored.Epoch
		}
		return w.now-since >= span
	}
}
