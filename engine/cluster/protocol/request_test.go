package protocol_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

func (w *world) expectError(err error, words string) {
	w.t.Helper()
	w.expect(err != nil && strings.Contains(err.Error(), words), fmt.Sprintf("the error says %q, not %v", words, err))
}

// acceptLoss gives up what has been promised, as the operator does who promotes a node.
func (w *world) acceptLoss(n *node) {
	w.promised = nil
	for _, other := range w.nodes {
		if other != n {
			other.shown = 0
		}
	}
}

func TestSwitchoverSaysWhyItCannotBeMade(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		w.drop(c)
		w.expectError(b.ask(switchover("")), "not a primary")
		w.expectError(a.ask(switchover(a.self.ID)), "the primary already")
		w.expectError(a.ask(switchover(c.self.ID)), "not in sync")
		a.lacksStore = true
		w.run(timeout)
		w.expectError(a.ask(switchover("")), "etcd cannot be reached")
		w.expectWrite(beat)
	})
}

func TestCancelledSwitchoverMayStillLand(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, _ := w.trio()
		a.process.isSwapping = true
		var late *protocol.Record
		w.after(timeout, func() { late = a.process.plan.Swap })
		w.expect(errors.Is(a.ask(switchover(b.self.ID)), errCancelled), "the switchover is given up")
		w.expectWrite(beat)
		w.land(late, false)
		w.run(timeout / 2)
		w.expectWrite(beat)
	})
}

func TestRemovedMemberStopsForGood(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		w.expectError(b.ask(remove(a.self.ID)), "make a switchover first")
		w.expectPause(0, timeout, func() { w.expect(b.ask(remove(c.self.ID)) == nil, "the removal succeeds") })
		w.expect(errors.Is(c.refusal, protocol.ErrRemoved) && len(c.log) > 0, "C stops, and keeps its data")
		w.expect(w.stored.Size == 2 && w.stored.Minimum() == 1, "the group is one of two")
	})
}

func TestMemberThatRemovesItselfIsToldOfItsSuccess(t *testing.T) {
	story(t, 3, func(w *world) {
		_, _, c := w.trio()
		w.expect(c.ask(remove(c.self.ID)) == nil, "the removal succeeds")
		w.expect(errors.Is(c.refusal, protocol.ErrRemoved), "C stops")
	})
}

func TestRemoveKeepsTheMinimum(t *testing.T) {
	story(t, 3, func(w *world) {
		w.demandCopies(3)
		w.run(timeout)
		a, b, _ := w.trio()
		w.expectError(a.ask(remove(b.self.ID)), "fewer than 3 copies")
	})
}

func TestPromoteGoesOnWithALoss(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		w.drop(c)
		w.crashAll()
		c.start()
		w.expectNoWrite(2 * timeout)
		w.acceptLoss(c)
		w.expect(c.ask(promote) == nil, "the promotion succeeds")
		w.expectWrite(timeout)
		a.start()
		b.start()
		w.expectWhole()
		w.expect(w.primary() == c && w.stored.Size == 3, "the others follow C")
	})
}

func TestRestoredEtcdIsRefusedUntilAPromotion(t *testing.T) {
	for name, isLost := range map[string]bool{"older": false, "missing": true} {
		t.Run(name, func(t *testing.T) {
			story(t, 3, func(w *world) {
				a, b, c := w.trio()
				backup := w.stored
				if isLost {
					backup = nil
				}
				w.drop(c)
				w.expect(a.ask(switchover(b.self.ID)) == nil, "the switchover succeeds")
				w.expectWrite(timeout)
				// The checks go by etcd's record, which is about to be wrong.
				w.damaged = c
				w.damagedEnd = 1 << 30
				w.stored = backup
				w.expectPause(0, 2*timeout, c.start)
				w.expect(w.stored == backup && c.saved.Primary == b.self.ID, "no node goes by etcd's record, or changes it")
				w.expect(b.ask(promote) == nil, "the promotion succeeds")
				w.expectWhole()
			})
		})
	}
}

func TestPromotionOutranksWhatAnAbsentMemberHasSeen(t *testing.T) {
	story(t, 3, func(w *world) {
		_, _, c := w.trio()
		w.drop(c)
		for range 3 {
			w.expect(w.primary().ask(switchover("")) == nil, "the switchover succeeds")
			w.expectWrite(timeout)
		}
		w.crashAll()
		w.stored = nil
		c.start()
		w.acceptLoss(c)
		w.expect(c.ask(promote) == nil, "the promotion succeeds")
		w.expectWrite(2 * timeout)
		w.startAll()
		w.expectWhole()
		w.expect(w.primary() == c, "the others follow C")
	})
}
