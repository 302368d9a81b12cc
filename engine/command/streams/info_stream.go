package streams

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

func describeStream(c *engine.Call) error {
	_, s, err := findExisting(c, c.Args[2])
	if err != nil {
		return err
	}
	now := c.Now
	if len(c.Args) == 3 {
		_, firstSize := s.Measure(edge(false))
		_, lastSize := s.Measure(edge(true))
		replyFrom(c, s, (firstSize+lastSize)/64, func(w *resp.Writer, s *stream.Stream) { writeBrief(w, s, now) })
		return nil
	}
	limit, err := parseFull(c)
	if err != nil {
		return err
	}
	// Even an empty stream may have very many consumers, so this rare command always leaves the lock.
	replyFrom(c, s, engine.LongReply+1, func(w *resp.Writer, s *stream.Stream) { writeFull(w, s, now, limit) })
	return nil
}

func parseFull(c *engine.Call) (limit int, err error) {
	const defaultCount = 10
	switch args := c.Args[3:]; {
	case len(args) == 1 && spec.Is(args[0], "FULL"):
		return defaultCount, nil
	case len(args) == 3 && spec.Is(args[0], "FULL") && spec.Is(args[1], "COUNT"):
		count, err := spec.Int(args[2])
		if count < 0 {
			count = defaultCount
		}
		return countLimit(count), err
	}
	return 0, c.SubcommandError()
}

// edge is the range of the first or the last entry.
func edge(last bool) stream.Range { return stream.Range{Last: stream.MaxID, Limit: 1, Reverse: last} }

// writeCounters starts a map of the fields that both forms have, and so many more.
func writeCounters(w *resp.Writer, s *stream.Stream, nowMs int64, more int) {
	stats := s.ProducerStats(nowMs)
	w.Map(13 + more)
	w.IntField("length", int64(s.Len()))
	// Clients expect these two. There is no radix tree, so they are those of a root with a leaf for each node.
	w.IntField("radix-tree-keys", int64(s.NodeCount()))
	w.IntField("radix-tree-nodes", int64(s.NodeCount()+1))
	writeIDField(w, "last-generated-id", s.LastID)
	writeIDField(w, "max-deleted-entry-id", s.MaxDeletedID)
	w.IntField("entries-added", s.EntriesAdded)
	writeIDField(w, "recorded-first-entry-id", s.FirstID())
	w.IntField("idmp-duration", s.Window().Seconds)
	w.IntField("idmp-maxsize", s.Window().Size)
	w.IntField("pids-tracked", stats.Producers)
	w.IntField("iids-tracked", stats.Messages)
	w.IntField("iids-added", stats.Added)
	w.IntField("iids-duplicates", stats.Duplicates)
}

func writeBrief(w *resp.Writer, s *stream.Stream, nowMs int64) {
	writeCounters(w, s, nowMs, 3)
	w.IntField("groups", int64(s.GroupCount()))
	for i, field := range [...]string{"first-entry", "last-entry"} {
		w.BulkString(field)
		if s.Len() == 0 {
			w.Null()
		}
		s.Each(edge(i == 1), func(e stream.Entry) bool {
			writeEntry(w, e, 0)
			return true
		})
	}
}

func writeFull(w *resp.Writer, s *stream.Stream, nowMs int64, limit int) {
	writeCounters(w, s, nowMs, 2)
	w.BulkString("entries")
	entries := batch{stream: s}
	entries.setRange(stream.After(stream.ID{}, limit))
	entries.write(w)
	w.BulkString("groups")
	w.Array(s.GroupCount())
	for g := range s.Groups {
		w.Map(8)
		writeName(w, g.Name)
		writeProgress(w, s, g)
		w.IntField("pel-count", int64(g.PendingCount()))
		w.IntField("nacked-count", int64(g.ReleasedCount()))
		writePending(w, g, nil, min(limit, g.PendingCount()))
		w.BulkString("consumers")
		w.Array(g.ConsumerCount())
		for consumer := range g.Consumers {
			w.Map(5)
			writeName(w, consumer.Name)
			w.IntField("seen-time", consumer.SeenMs)
			w.IntField("active-time", consumer.ActiveMs)
			w.IntField("pel-count", int64(consumer.PendingCount()))
			writePending(w, g, consumer, min(limit, consumer.PendingCount()))
		}
	}
}

// writePending lists the first pending entries of a consumer or, with their owners, of the group.
func writePending(w *resp.Writer, g *stream.Group, of *stream.Consumer, count int) {
	w.BulkString("pending")
	w.Array(count)
	g.EachPending(of, stream.ID{}, func(id stream.ID, p stream.Pending) bool {
		if of == nil {
			w.Array(4)
			writeID(w, id)
			w.Bulk(g.OwnerName(p))
		} else {
			w.Array(3)
			writeID(w, id)
		}
		w.Int(p.DeliveredMs)
		w.Int(p.Deliveries)
		count--
		return count > 0
	})
}
