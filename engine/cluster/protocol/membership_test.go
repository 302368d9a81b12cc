package protocol_test

import (
	"errors"
	"testing"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// founding tells what happens to three nodes that have never run.
func founding(t *testing.T, tell func(w *world, a, b, c *node)) {
	t.Helper()
	forSeeds(3, func(seed uint64) {
		w := newWorld(t, seed, 3)
		tell(w, w.nodes[0], w.nodes[1], w.nodes[2])
	})
}

func TestEmptyNodesFoundAGroupOnceAllAreHeard(t *testing.T) {
	founding(t, func(w *world, a, b, c *node) {
		a.start()
		b.start()
		w.run(2 * timeout)
		w.expect(w.stored == nil, "nothing is founded")
		w.expectReason(a, "the founding peer "+c.self.Address().String()+" has not been heard from")
		c.start()
		w.expectWrite(timeout / 2)
		w.expectWhole()
		w.expect(w.stored.Size == 3 && w.stored.Epoch == 1, "the group has its size and its first epoch")
	})
}

func TestTheNodeWithDataIsTheFirstPrimary(t *testing.T) {
	founding(t, func(w *world, _, b, _ *node) {
		b.giveData()
		w.startAll()
		w.expectWhole()
		w.expect(w.primary() == b, "B leads")
	})
}

func TestTwoNodesWithDataFoundNothing(t *testing.T) {
	founding(t, func(w *world, a, b, _ *node) {
		b.giveData()
		a.giveData()
		w.startAll()
		w.run(2 * timeout)
		w.expect(w.stored == nil, "nothing is founded")
		w.expectReason(a, "both this node and "+b.self.Address().String()+" have data")
		b.wipe()
		b.start()
		w.await(2*timeout, "A founds the group", func() bool { return w.stored != nil && w.primary() == a })
		w.expectWhole()
	})
}

func TestFounderThatCrashesBeforeItSavesIsNotRefused(t *testing.T) {
	founding(t, func(w *world, a, _, _ *node) {
		a.giveData()
		w.atNextEpoch(a.crash)
		w.startAll()
		w.run(2 * timeout)
		a.start()
		w.expectWhole()
		w.expect(a.refusal == nil, "A is a member")
	})
}

func TestNodeWithOtherDataIsRefusedAndKeepsIt(t *testing.T) {
	story(t, 3, func(w *world) {
		d := w.addNode()
		d.giveData()
		own := d.log
		d.start()
		w.run(timeout)
		w.expect(errors.Is(d.refusal, protocol.ErrOtherData), "D is refused")
		w.expect(d.log.startsWith(own) && d.saved == nil && len(w.stored.Members) == 3, "neither D nor the group changes")
	})
}

func TestWipedNodeTakesTheOldOnesPlace(t *testing.T) {
	story(t, 3, func(w *world) {
		a := w.primary()
		a.wipe()
		a.start()
		w.expectWhole()
		w.run(timeout)
		w.expect(len(w.stored.Members) == 3 && w.stored.Size == 3, "the old id is forgotten")
	})
}

func TestWipedNodeAtANewAddressLeavesTheOldOneToBeRemoved(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, _ := w.trio()
		old := b.self.ID
		b.wipe()
		b.move()
		b.start()
		w.expectWhole()
		w.expect(len(w.stored.Members) == 4, "the old id is still listed")
		w.expect(a.ask(remove(old)) == nil, "the removal succeeds")
		w.expect(len(w.stored.Members) == 3 && w.stored.Size == 3, "the group has its size again")
	})
}

func TestLoneNodeGrowsToThree(t *testing.T) {
	story(t, 1, func(w *world) {
		w.addNode().start()
		w.addNode().start()
		w.expectWhole()
		w.expect(w.stored.Minimum() == 2, "the minimum rises with the size")
	})
}
