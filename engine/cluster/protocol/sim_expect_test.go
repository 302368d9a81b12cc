package protocol_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// newGroup returns a world whose group serves with all its copies.
func newGroup(t *testing.T, seed uint64, size int) *world {
	t.Helper()
	w := newWorld(t, seed, size)
	w.startAll()
	w.expectWhole()
	w.run(timeout + w.upTo(beat))
	return w
}

func (w *world) startAll() {
	for _, n := range w.nodes {
		n.start()
	}
}

func (w *world) crashAll() {
	for _, n := range w.nodes {
		n.crash()
	}
}

// find returns nil for an id that has been wiped.
func (w *world) find(id protocol.ID) *node {
	for _, n := range w.nodes {
		if n.self.ID == id {
			return n
		}
	}
	return nil
}

func (w *world) primary() *node { return w.find(w.stored.Primary) }

func (w *world) replicas() []*node {
	return slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return n == w.primary() })
}

// trio returns the primary and two replicas.
func (w *world) trio() (a, b, c *node) {
	replicas := w.replicas()
	return w.primary(), replicas[0], replicas[1]
}

// isWhole reports whether the set has exactly the nodes that have not been refused.
func (w *world) isWhole() bool {
	count := 0
	for _, n := range w.nodes {
		if n.refusal == nil {
			count++
			if w.stored == nil || !w.stored.IsInSync(n.self.ID) {
				return false
			}
		}
	}
	return w.stored != nil && count == len(w.stored.InSync)
}

func (w *world) expect(holds bool, what string) {
	w.t.Helper()
	if !holds && !w.isExcused {
		w.fail("expected that " + what)
	}
}

func (w *world) await(limit time.Duration, what string, holds func() bool) {
	w.t.Helper()
	w.expect(w.runUntil(limit, holds), fmt.Sprintf("%s within %v", what, limit))
}

func (w *world) expectWrite(limit time.Duration) {
	w.t.Helper()
	since := w.now
	w.await(limit, "a write is acknowledged", func() bool { return w.repliedAt > since })
}

func (w *world) expectNoWrite(span time.Duration) {
	w.t.Helper()
	w.run(beat)
	since := w.now
	w.run(span)
	w.expect(w.repliedAt <= since, "no write is acknowledged")
}

func (w *world) expectWhole() {
	w.t.Helper()
	w.await(8*timeout, "the group serves with all copies", func() bool { return w.repliedAt == w.now && w.isWhole() })
}

// expectPause does something, and lets time pass, in which writes must never be held up for longer than the limit.
func (w *world) expectPause(limit, span time.Duration, do func()) {
	w.t.Helper()
	w.longestPause = 0
	do()
	w.run(span)
	pause := max(w.longestPause, w.now-w.repliedAt)
	w.expect(pause <= limit+2*clientPause, fmt.Sprintf("writes are held up for %v at most, not %v", limit, pause))
}
