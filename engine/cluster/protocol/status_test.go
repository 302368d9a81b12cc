package protocol_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/cluster/status"
)

func (n *node) status() status.Group { return n.process.machine.Status(&n.process.plan) }

func (w *world) expectReason(n *node, words string) {
	w.t.Helper()
	reason := n.status().Reason
	w.expect(strings.Contains(reason, words), fmt.Sprintf("%s's reason says %q, not %q", n, words, reason))
}

func (w *world) expectStatus(n *node, state status.State, copies, canLose int) {
	w.t.Helper()
	g := n.status()
	w.expect(g.State == state && g.Copies == copies && g.CanLose == canLose,
		fmt.Sprintf("%s is %s with %d copies and can lose %d, not %+v", n, state, copies, canLose, g))
}

func TestStatusSaysHowManyMoreLossesTheGroupCanBear(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, c := w.trio()
		for _, n := range w.nodes {
			w.expectStatus(n, status.OK, 3, 1)
		}

		c.fill()
		w.run(2 * beat)
		w.expectStatus(b, status.OK, 2, 0)
		g := b.status()
		full, _ := g.Find(c.String())
		w.expect(full.Up && !full.InSync && full.Fault == c.fault() && g.Primary == a.String(), "B knows how C stands, and who leads")

		b.crash()
		w.run(timeout + beat)
		w.expectStatus(a, status.Down, 1, 0)
		w.expectReason(a, "too few copies: 1 of the 2")
		g = a.status()
		dead, _ := g.Find(b.String())
		w.expect(!dead.Up && dead.InSync && dead.SilentMs >= timeout.Milliseconds(), "A knows how B stands")
	})
}

func TestStatusOfAGroupThatCannotReplaceItsPrimary(t *testing.T) {
	story(t, 3, func(w *world) {
		a, b, _ := w.trio()
		w.loseStore()
		a.crash()
		w.run(timeout + beat)
		w.expectStatus(b, status.Down, 2, 0)
		w.expectReason(b, "the primary is silent")
	})
}

func TestStatusBeforeTheFounding(t *testing.T) {
	founding(t, func(w *world, a, _, _ *node) {
		w.loseStore()
		w.startAll()
		w.run(timeout)
		w.expectStatus(a, status.Forming, 0, 0)
		w.expectReason(a, "no record of the group yet")
	})
}
