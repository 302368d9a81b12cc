package streams

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/value/stream"
)

// batch is the entries of one stream that a reply shows: some picked one by one, and then a range.
type batch struct {
	stream *stream.Stream
	picked []pick
	// span's Limit is exactly its number of entries.
	span stream.Range
	size int
	// withHistory adds to each entry how long it had waited, and how often it had been delivered.
	withHistory bool
}

type pick struct {
	id                 stream.ID
	idleMs, deliveries int64
}

func (b *batch) len() int { return len(b.picked) + b.span.Limit }

func (b *batch) setRange(r stream.Range) {
	count, size := b.stream.Measure(r)
	b.span, b.span.Limit, b.size = r, count, b.size+size
}

// pick adds an entry, unless it is gone, and reports whether it did.
func (b *batch) pick(p pick) bool {
	e, found := b.stream.Find(p.id)
	if found {
		b.picked, b.size = append(b.picked, p), b.size+e.Size()
	}
	return found
}

// work counts each entry as a few elements, and their bytes as engine.LongReply does.
func (b *batch) work() int { return 4*b.len() + b.size/64 }

func (b *batch) reply(c *engine.Call) {
	if !c.Long(b.work()) {
		b.write(c.Out)
		return
	}
	frozen := *b
	frozen.stream = b.stream.Frozen()
	c.ReplyLazily(frozen.write)
}

func (b *batch) write(w *resp.Writer) {
	w.Array(b.len())
	for _, p := range b.picked {
		e, found := b.stream.Find(p.id)
		if found {
			b.writeEntry(w, e, p)
			continue
		}
		w.Array(2)
		writeID(w, p.id)
		w.NullArray()
	}
	b.stream.Each(b.span, func(e stream.Entry) bool {
		b.writeEntry(w, e, pick{})
		return true
	})
}

func (b *batch) writeEntry(w *resp.Writer, e stream.Entry, history pick) {
	if !b.withHistory {
		writeEntry(w, e, 0)
		return
	}
	writeEntry(w, e, 2)
	w.Int(history.idleMs)
	w.Int(history.deliveries)
}

// writeEntry starts an array of the ID, the fields, and so many more items.
func writeEntry(w *resp.Writer, e stream.Entry, more int) {
	w.Array(2 + more)
	writeID(w, e.ID)
	w.Array(e.Len())
	for name, val := range e.Fields {
		elements.Write(w, name)
		elements.Write(w, val)
	}
}

// replyFrom has write produce a reply from the stream or, if that is much work, from a clone and outside the lock.
func replyFrom(c *engine.Call, s *stream.Stream, work int, write func(*resp.Writer, *stream.Stream)) {
	if !c.Long(work) {
		write(c.Out, s)
		return
	}
	frozen := s.Frozen()
	c.ReplyLazily(func(w *resp.Writer) { write(w, frozen) })
}
