package streams

import (
	"bytes"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

var pendingCommands = []engine.Command{
	{Name: "XPENDING", Arity: -3, Group: spec.StreamGroup, Flags: spec.ReadOnly, Keys: readKey, Tips: unpredictable, Run: xpending,
		Since: "5.0.0", Syntax: "key group [[IDLE min-idle-time] start end count [consumer]]", Summary: "Sums up a group's pending entries, or lists some."},
}

// pendingQuery is the long form of XPENDING.
type pendingQuery struct {
	stream.Range
	minIdleMs, nowMs int64
	consumer         []byte
	ofConsumer       bool
}

func (q *pendingQuery) parse(args [][]byte) (err error) {
	if len(args) < 3 || len(args) > 6 {
		return spec.ErrSyntax
	}
	if spec.Is(args[0], "IDLE") {
		if q.minIdleMs, err = spec.Int(args[1]); err != nil {
			return err
		}
		args = args[2:]
		if len(args) < 3 {
			return spec.ErrSyntax
		}
	}
	count, err := spec.Int(args[2])
	if err != nil {
		return err
	}
	q.Range, err = parseInterval(args[0], args[1])
	q.Limit = int(count)
	q.ofConsumer = len(args) > 3
	if q.ofConsumer {
		q.consumer = bytes.Clone(args[3])
	}
	return err
}

func xpending(c *engine.Call) error {
	q := pendingQuery{nowMs: c.Now}
	sumsUp := len(c.Args) == 3
	if !sumsUp {
		if err := q.parse(c.Args[3:]); err != nil {
			return err
		}
	}
	k, g, err := findGroup(c)
	if err != nil {
		return err
	}
	work := 4 * g.ConsumerCount()
	write := writePendingSummary
	if !sumsUp {
		work = g.PendingCount()
		write = q.write
		if q.minIdleMs <= 0 {
			work = 4 * max(min(work, q.Limit), 0)
		}
	}
	name := g.Name
	replyFrom(c, stream.Of(&k.Value), work, func(w *resp.Writer, s *stream.Stream) { write(w, s.Group(name)) })
	return nil
}

func writePendingSummary(w *resp.Writer, g *stream.Group) {
	w.Array(4)
	w.Count(g.PendingCount())
	if g.PendingCount() == 0 {
		w.Null()
		w.Null()
		w.NullArray()
		return
	}
	first, last := g.PendingSpan()
	writeID(w, first)
	writeID(w, last)
	var owing []*stream.Consumer
	for consumer := range g.Consumers {
		if consumer.PendingCount() > 0 {
			owing = append(owing, consumer)
		}
	}
	w.Array(len(owing))
	for _, consumer := range owing {
		w.Array(2)
		w.Bulk(consumer.Name)
		w.BulkInt(int64(consumer.PendingCount()))
	}
}

func (q *pendingQuery) write(w *resp.Writer, g *stream.Group) {
	w.Array(q.each(g, func(stream.ID, stream.Pending) {}))
	q.each(g, func(id stream.ID, p stream.Pending) {
		w.Array(4)
		writeID(w, id)
		w.Bulk(g.OwnerName(p))
		if p.Released() {
			w.Int(-1)
		} else {
			w.Int(max(q.nowMs-p.DeliveredMs, 0))
		}
		w.Int(p.Deliveries)
	})
}

// each visits the entries that the query selects, and counts them.
func (q *pendingQuery) each(g *stream.Group, visit func(stream.ID, stream.Pending)) (count int) {
	var consumer *stream.Consumer
	if q.ofConsumer {
		consumer = g.Consumer(q.consumer)
		if consumer == nil {
			return 0
		}
	}
	g.EachPending(consumer, q.First, func(id stream.ID, p stream.Pending) bool {
		if count >= q.Limit || q.Last.Before(id) {
			return false
		}
		if p.IdleFor(q.minIdleMs, q.nowMs) {
			visit(id, p)
			count++
		}
		return true
	})
	return count
}
