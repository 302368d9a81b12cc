package protocol_test

import (
	"testing"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// story tells what happens to a group that serves, with a few seeds.
func story(t *testing.T, size int, tell func(w *world)) {
	t.Helper()
	forSeeds(3, func(seed uint64) { tell(newGroup(t, seed, size)) })
}

// drop crashes a replica, and waits until the group goes on without it.
func (w *world) drop(n *node) {
	w.t.Helper()
	n.crash()
	w.await(2*timeout, n.String()+" is dropped", func() bool { return !w.stored.IsInSync(n.self.ID) })
	w.expectWrite(beat)
}

func TestPowerFailsEverywhereAndNoMemberNeedsAFullSync(t *testing.T) {
	story(t, 3, func(w *world) {
		w.fullSync = time.Hour
		w.crashAll()
		w.startAll()
		w.expectWrite(timeout + 2*beat)
		w.expect(w.isWhole(), "no member is dropped")
	})
}

func TestSuccessorCatchesUpAMemberThatHasJustComeBack(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		w.drop(c)
		a.crash()
		c.start()
		w.expectWrite(timeout + 3*beat)
		w.expect(w.primary() == b && w.stored.IsInSync(c.self.ID) && !w.stored.IsInSync(a.self.ID), "B leads, with C in A's place")
	})
}

func TestMemberOutOfSyncIsNeverPromoted(t *testing.T) {
	story(t, 5, func(w *world) {
		replicas := w.replicas()
		for _, n := range replicas[1:] {
			w.drop(n)
		}
		w.crashAll()
		for _, n := range replicas[1:] {
			n.start()
		}
		w.expectNoWrite(4 * timeout)
		replicas[0].start()
		w.expectWrite(2 * timeout)
	})
}

func TestDamagedMemberWinsWhileTheOthersBoot(t *testing.T) {
	story(t, 3, func(w *world) {
		b, a, c := w.trio()
		w.crashAll()
		b.damage(5)
		b.start()
		// C reports, but has yet to load its data. A does not even report.
		c.start()
		c.beginScript()
		w.expectNoWrite(3 * timeout)
		w.expect(w.stored.Epoch > 1 && w.primary() == b && w.isWhole(), "B has won, and has dropped nobody")
		c.endScript()
		w.expectWrite(2 * timeout)
		w.expect(w.primary() == c, "the longest log leads")
		a.start()
		w.expectWhole()
	})
}

func TestDamagedWinnerDropsNobodyForAMemberThatIsNotFenced(t *testing.T) {
	story(t, 3, func(w *world) {
		b, _, c := w.trio()
		w.crashAll()
		b.damage(5)
		b.start()
		c.start()
		c.beginScript()
		// B's epoch begins once A has been silent for long, so C is the only one that does not hold it up yet.
		b.lacksStore = true
		w.run(2 * timeout)
		b.lacksStore = false
		w.expectNoWrite(2 * timeout)
		w.expect(w.primary() == b && w.isWhole(), "B has won, and has dropped nobody")
	})
}

func TestDamagedWinnerSparesTheLogOfAMemberOutOfSync(t *testing.T) {
	story(t, 3, func(w *world) {
		b, a, c := w.trio()
		w.drop(c)
		w.crashAll()
		b.damage(40)
		w.startAll()
		a.beginScript()
		w.run(timeout / 2)
		a.endScript()
		w.expectWhole()
		w.expect(w.primary() == a, "the longest log leads")
		if w.isExcused {
			w.fail("B has fed C without need")
		}
	})
}

func TestDeposedPrimaryNeverReleasesAHeldReply(t *testing.T) {
	story(t, 3, func(w *world) {
		a := w.primary()
		a.isolate()
		a.lacksStore = true
		w.run(timeout / 2)
		lost := a.log
		w.expect(len(a.process.held) > 0, "A holds replies")
		w.await(3*timeout, "other writes are committed at those offsets", func() bool { return len(w.promised) >= len(lost) })
		w.expect(a.process.stance.Role == protocol.Leading && !a.process.hasLease(), "A knows nothing, and has no lease")
		w.healNetwork()
		w.expectWhole()
		w.expect(!a.log.startsWith(lost) && a.process.stance.Role == protocol.Following, "A has given its writes up")
	})
}

func TestSuccessorThatRestartsStillWaitsOutTheLease(t *testing.T) {
	story(t, 3, func(w *world) {
		a := w.primary()
		// A's fault gets it dropped at once, so only the successor's promise keeps two from serving.
		a.deafen()
		a.fill()
		w.atNextEpoch(func() {
			for _, n := range w.nodes {
				if n != a {
					n.crash()
					n.start()
				}
			}
		})
		w.expectNoWrite(timeout / 2)
		w.expectWrite(2 * timeout)
	})
}

func TestEpochThatIsHandedOnStillWaitsOutTheLease(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		// B falls behind C, and wins all the same.
		c.lacksStore = true
		b.beginScript()
		w.run(2 * beat)
		b.process.feed = nil
		a.deafen()
		a.fill()
		b.endScript()
		w.atNextEpoch(func() { c.lacksStore = false })
		w.expectNoWrite(timeout / 2)
		w.expectWrite(2 * timeout)
		w.expect(w.primary() == c, "the longest log leads")
	})
}

func TestPrimaryWhoseDiskStallsResigns(t *testing.T) {
	story(t, 3, func(w *world) {
		a := w.primary()
		w.expectPause(timeout+beat, 2*timeout, a.stall)
		w.expect(!w.stored.IsInSync(a.self.ID), "A is dropped")
		a.mendDisk()
		w.expectWhole()
	})
}

func TestLongScriptDeposesNobody(t *testing.T) {
	story(t, 3, func(w *world) {
		before := w.stored
		w.primary().beginScript()
		w.run(4 * timeout)
		w.primary().endScript()
		w.expectWrite(beat)
		w.expect(w.stored == before, "the record stays as it was")
	})
}

func TestTooFewCopiesRefuseWrites(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		w.drop(c)
		b.crash()
		w.expectNoWrite(3 * timeout)
		w.expect(!a.process.hasLease() && len(w.stored.InSync) == 2, "A has no lease, and keeps the minimum")
		c.start()
		w.expectWrite(timeout)
	})
}

func TestMemberIsAwaitedWhileItsAdditionMayStillLand(t *testing.T) {
	story(t, 3, func(w *world) {
		a, _, c := w.trio()
		w.drop(c)
		a.process.isSwapping = true
		c.start()
		w.await(timeout, "A proposes C", func() bool { return a.process.plan.Swap != nil })
		late := a.process.plan.Swap
		c.crash()
		w.expectNoWrite(timeout)
		w.land(late, false)
		a.process.isSwapping = false
		w.expectWrite(timeout)
	})
}
