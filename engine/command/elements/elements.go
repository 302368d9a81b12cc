// Package elements writes the replies that the hash, set and sorted-set commands share:
// whole collections, scans and random samples, lazily when they are long.
package elements

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/pack"
)

// BytesPerElement is how many bytes of a reply are as much work as one element.
const BytesPerElement = 64

// Collection is a hash, a sorted set, or a set, whose values are nil.
type Collection interface {
	Len() int
	All(yield func(key, val pack.Element) bool)
	Scan(cursor uint64, count int, visit func(key, val pack.Element)) uint64
	Random(rng *rand.Rand, room *pack.Buffer) (key, val pack.Element)
}

// View sees a value as a Collection.
type View func(*value.Value) Collection

// Write writes an element as a string, or nil as a null.
func Write(w *resp.Writer, e pack.Element) {
	if e == nil {
		w.Null()
	} else if text, isShort := e.ShortText(); isShort {
		w.Bulk(text)
	} else {
		writeOther(w, e)
	}
}

func writeOther(w *resp.Writer, e pack.Element) {
	if n, isInt := e.Int(); isInt {
		w.BulkInt(n)
		return
	}
	text := e.Text(nil) // Only an integer needs room.
	if len(text) <= resp.ChunkSize {
		w.Bulk(text)
		return
	}
	w.BeginBulk(len(text))
	_, _ = w.Write(text) // It never fails.
	w.EndBulk()
}

// Work is the cost of replying with count of a value's length elements, for Call.Long.
func Work(v *value.Value, count, length int) int {
	bytes := int64(len(v.Packed))
	if v.Object != nil {
		bytes = v.Object.Size()
	}
	const plenty = engine.LongReply + 1
	return min(count, plenty) * int(1+bytes/int64(max(length, 1))/BytesPerElement)
}

// ReplyLazily has produce write a reply outside the lock, from a clone of v that is its own.
func ReplyLazily(c *engine.Call, v *value.Value, produce func(w *resp.Writer, frozen *value.Value)) {
	frozen := v.Clone()
	c.ReplyLazily(func(w *resp.Writer) { produce(w, &frozen) })
}

// Warm serves Command.Warm for requests whose third argument is a key of table, which may be nil.
func Warm(table *dict.Dict, run [][][]byte) {
	if !table.WorthWarming() {
		return
	}
	var warmer dict.Warmer
	var room pack.Buffer
	for _, args := range run {
		if len(args[2]) < len(room) && !warmer.Add(table, room.Encode(args[2])) {
			break
		}
	}
	warmer.Load(table)
}
