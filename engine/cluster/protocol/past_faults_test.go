package protocol_test

import (
	"testing"
	"time"
)

// atNextEpoch does something at the moment when etcd takes the next epoch.
func (w *world) atNextEpoch(do func()) {
	w.onEpoch = func() {
		w.onEpoch = nil
		do()
	}
}

func TestLeaseNeverRestsOnTheClockOfAnEarlierRun(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, _ := w.trio()
		b.crash()
		b.startAt(1000 * time.Hour)
		w.run(timeout)
		// B tells the others of its epoch, but has not saved it when it reboots, so its next run leads in that epoch.
		w.atNextEpoch(b.stall)
		w.expect(a.ask(switchover(b.self.ID)) == nil, "the switchover succeeds")
		w.run(2 * beat)
		b.crash()
		b.mendDisk()
		b.startAt(time.Second)
		w.await(2*timeout, "B serves", b.process.serves)
		b.isolate()
		b.lacksStore = true
		w.expectNoWrite(beat)
		w.expectWrite(2 * timeout)
	})
}

func TestSuccessorThatNeverLearnsOfItsEpochIsReplaced(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		w.atNextEpoch(func() {
			block(a, b)
			block(c, b)
			b.lacksStore = true
		})
		w.expect(a.ask(switchover(b.self.ID)) == nil, "the switchover succeeds")
		w.expectWrite(3 * timeout)
	})
}

func TestSuccessorWhoseDataIsBusyYields(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, _ := w.trio()
		w.atNextEpoch(b.beginScript)
		w.expect(a.ask(switchover(b.self.ID)) == nil, "the switchover succeeds")
		w.expectWrite(3 * timeout)
	})
}

func TestRivalsLeaveEachOtherTimeForALongFullSync(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		w.drop(c)
		w.fullSync = 3 * timeout
		c.wipe()
		c.start()
		cut(a, b)
		w.expectNoWrite(beat)
		w.expectWrite(30 * timeout)
	})
}

func TestEpochIsNotHandedToALongerMemberThatCannotHear(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		block(b, a)
		block(c, a)
		w.expectNoWrite(beat)
		w.expectWrite(3 * timeout)
		w.expect(w.stored.Epoch <= 3, "the epoch does not go back and forth")
	})
}

func TestPrimaryWithoutEtcdYieldsThoughItHasNothingToPropose(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		w.drop(c)
		a.lacksStore = true
		w.run(timeout)
		c.start()
		block(b, a)
		w.expectNoWrite(beat)
		w.expectWrite(5 * timeout)
	})
}

func TestReplicaThatIsCutOffFromAllDeposesNobody(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, _ := w.trio()
		// B is cut off by stages, and A could not drop it before it claims.
		a.process.isSwapping = true
		cut(a, b)
		w.run(2 * beat)
		b.isolate()
		w.run(2 * timeout)
		w.expect(w.stored.Epoch == 1, "the epoch stays")
	})
}

func TestNoReplicaIsDroppedInFavourOfOneThatIsAboutToGo(t *testing.T) {
	story(t, 3, func(w *world) {
		_, b, c := w.trio()
		b.crash()
		w.run(2 * beat)
		c.crash()
		w.run(2 * timeout)
		w.expect(w.isWhole(), "either may yet take over")
	})
}

func TestRestartOfThePrimaryDoesNotBeginTheWaitAnew(t *testing.T) {
	story(t, 3, func(w *world) {
		a := w.primary()
		w.expectPause(timeout+beat, 3*timeout, func() {
			a.crash()
			w.after(timeout*8/10, a.start)
		})
	})
}
