package streams

import (
	"math"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/stream"
)

// leastEntrySize is the bytes of the shortest entry in a reply.
const leastEntrySize = len("*2\r\n$3\r\n0-1\r\n*2\r\n$0\r\n\r\n$0\r\n\r\n")

// budget is what MAXCOUNT and MAXSIZE leave for the rest of a reply, over all its streams.
// An entry is given while any bytes are left, so the last may pass the limit. The first is always given.
type budget struct {
	entries, bytes int
	// countsBytes says that there is a MAXSIZE.
	countsBytes     bool
	resp3, hasGiven bool
}

var noLimits = budget{entries: math.MaxInt, bytes: math.MaxInt}

func (b *budget) isSpent() bool { return b.entries == 0 || b.bytes <= 0 && b.hasGiven }

// most bounds the number of entries that can still be given, and limit bounds the result.
func (b *budget) most(limit int) int { return min(limit, b.entries, max(b.bytes, 0)/leastEntrySize+1) }

// spendOn has serve choose a stream's entries, and pays for what frames them. A stream that nothing is left for is not served.
func (b *budget) spendOn(from *source, serve func()) {
	if b.isSpent() {
		from.shown = false
		return
	}
	before := *b
	b.bytes -= resp.BulkSize(len(from.name))
	if !b.resp3 {
		b.bytes -= resp.HeaderSize(2)
	}
	serve()
	b.bytes -= resp.HeaderSize(from.len())
	if !from.shown {
		*b = before
	}
}

// pay is for an entry of so many bytes.
func (b *budget) pay(bytes int) {
	b.entries--
	b.bytes -= bytes
	b.hasGiven = true
}

// payForPick is for an entry that the batch has picked, and which may have been deleted.
func (b *budget) payForPick(from *batch, p pick) {
	if !b.countsBytes {
		b.pay(0)
	} else if e, found := from.stream.Find(p.id); found {
		b.pay(from.entrySize(e, p))
	} else {
		b.pay(resp.HeaderSize(2) + idSize(p.id) + len("*-1\r\n"))
	}
}

// fit shortens a batch's range to what can be paid for, and pays.
func (b *budget) fit(from *batch) {
	from.span.Limit = min(from.span.Limit, b.entries)
	if !b.countsBytes {
		b.entries -= from.span.Limit
		return
	}
	paid := 0
	from.stream.Each(from.span, func(e stream.Entry) bool {
		if b.isSpent() {
			return false
		}
		b.pay(from.entrySize(e, pick{}))
		paid++
		return true
	})
	from.span.Limit = paid
}

// fitAll is fit for streams that have only ranges.
func (b *budget) fitAll(sources []source) {
	for i := range sources {
		if from := &sources[i]; from.len() > 0 {
			b.spendOn(from, func() {
				b.fit(&from.batch)
				from.shown = from.len() > 0
			})
		}
	}
}

// entrySize is the bytes that writeEntry writes.
func (b *batch) entrySize(e stream.Entry, history pick) int {
	size := resp.HeaderSize(2) + idSize(e.ID) + resp.HeaderSize(e.Len())
	var scratch pack.Buffer
	for name, val := range e.Fields {
		size += resp.BulkSize(len(name.Text(&scratch)))
		size += resp.BulkSize(len(val.Text(&scratch)))
	}
	if b.withHistory {
		size += resp.HeaderSize(int(history.idleMs)) + resp.HeaderSize(int(history.deliveries))
	}
	return size
}

func idSize(id stream.ID) int {
	var room stream.IDRoom
	return resp.BulkSize(len(id.Text(&room)))
}
