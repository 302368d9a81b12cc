package zsets

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"sync"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/zset"
)

// collector keeps the entries of a result while it is computed.
type collector struct {
	entries []zset.Entry
	copies  pack.Copies
	sorter  zset.Sorter
	// slots is a hash table, at most half full, of positions in entries plus one.
	// A map would be several times as large, and would need clearing at its largest size.
	slots []uint32
}

var (
	collectors = sync.Pool{New: func() any { return new(collector) }}
	slotSeed   = maphash.MakeSeed()
)

func newCollector() *collector { return collectors.Get().(*collector) }

// release ends the life of the entries.
func (c *collector) release() {
	if max(cap(c.entries), cap(c.slots)) <= engine.LongReply {
		clear(c.entries)
		c.entries = c.entries[:0]
		c.copies.Reset()
		collectors.Put(c)
	}
}

func (c *collector) add(member []byte, score float64) bool {
	c.entries = append(value.Grow(c.entries, 1), zset.Entry{Score: score, Member: c.copies.Keep(member)})
	return true
}

// slotOf returns the slot that holds a member, or the empty one that would.
func (c *collector) slotOf(member []byte) *uint32 {
	for i := maphash.Bytes(slotSeed, member); ; i++ {
		slot := &c.slots[i&uint64(len(c.slots)-1)]
		if *slot == 0 || bytes.Equal(c.entries[*slot-1].Member, member) {
			return slot
		}
	}
}

// reserve makes room for more members.
func (c *collector) reserve(more int) {
	size := 1 << bits.Len(uint(2*(len(c.entries)+more)))
	if size <= len(c.slots) {
		return
	}
	if size <= cap(c.slots) {
		c.slots = c.slots[:size]
		clear(c.slots)
	} else {
		c.slots = make([]uint32, size)
	}
	for i, e := range c.entries {
		*c.slotOf(e.Member) = uint32(i + 1)
	}
}

// unite collects the members of all inputs, each once.
func (c *collector) unite(inputs []input, a aggregate) {
	c.slots = c.slots[:0]
	// Inputs may overlap, so room for all is taken at once only if they are few.
	room := totalLen(inputs[max(len(inputs)-3, 0):])
	c.reserve(room)
	c.entries = value.Grow(c.entries, room)
	for i := range inputs {
		in := &inputs[i]
		c.reserve(in.len())
		c.entries = value.Grow(c.entries, in.len())
		in.all(func(member []byte, score float64) bool {
			score = zeroIfNaN(a.weigh(score, in))
			if slot := c.slotOf(member); *slot == 0 {
				c.add(member, score)
				*slot = uint32(len(c.entries))
			} else {
				c.entries[*slot-1].Score = a.fold(c.entries[*slot-1].Score, score)
			}
			return true
		})
	}
}
