package keyspace

import (
	"unsafe"

	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/engine/value"
)

// Hint is a key that a command is about to look up.
type Hint struct {
	Name []byte
	Hash uint64

	// Warm notes the first slot with the key's tag, as of a version of one table.
	segment *segment
	at      int
	slot    slot
	version uint64
}

// MaxHints is how many keys one call of Warm takes.
const MaxHints = 128

// Reset makes the hint one for another key.
func (h *Hint) Reset(name []byte, hash uint64) { h.Name, h.Hash, h.version = name, hash, 0 }

// Warm pulls the slots and then the records of some keys into the processor's
// cache. A lookup misses twice, one miss after the other; here the misses of all the keys overlap.
func (t *Table) Warm(hints []Hint) {
	lines := t.space.lines[:len(hints)]
	// The system calls between two rounds push the directory and the segments out of the cache too.
	var homes uint32
	for i := range hints {
		s := t.segment(hints[i].Hash)
		hints[i].segment = s
		homes += s.homes
	}
	t.space.sink += uint64(homes)
	for i := range hints {
		h := &hints[i]
		s := h.segment
		h.slot = s.tag(h.Hash)
		h.at = s.home(h.slot)
		lines[i] = (*line)(unsafe.Pointer(&s.slots[h.at]))
	}
	t.space.load(lines)

	found := t.space.found[:0]
	for i := range hints {
		h := &hints[i]
		tag := h.slot
		slots := h.segment.slots
		h.at = seek(slots, h.at, tag)
		h.slot = slots[h.at]
		if h.slot&tagMask == tag && h.slot != 0 {
			h.version = t.version
			found = append(found, h.slot)
		}
	}
	t.touchRecords(found)
	if t.objects.bytes > 0 {
		t.touchObjects(found)
	}
}

// touchObjects goes on to the objects that the records hold, again a step at a time.
func (t *Table) touchObjects(slots []slot) {
	var listed [MaxHints]*listedObject
	n, last := 0, slot(0)
	for _, one := range slots {
		if r := t.record(one); r.isObject() && one != last {
			listed[n], n, last = t.objects.at(le.Uint32(r[r.layout().value:])), n+1, one
		}
	}
	var sum int64
	for _, one := range listed[:n] {
		sum += one.size
	}
	for _, one := range listed[:n] {
		sum += one.object.Size() // for its loads of the object's own fields
	}
	for _, one := range listed[:n] {
		if object, ok := one.object.(value.Warmable); ok {
			sum += int64(object.Warm())
		}
	}
	t.space.sink += uint64(sum)
}

// line is the start of a block of an arena, which may be read so far even if the block is shorter.
type line [arena.Overread]byte

// load waits for memory at many places at once, as its loop is short and has
// no branch. Prefetch instructions measured slower: most are dropped on a TLB miss.
func (s *Space) load(lines []*line) {
	var sum byte
	for _, l := range lines {
		sum += l[0] + l[len(l)-1]
	}
	s.sink += uint64(sum)
}

// touchRecords loads the start of each record.
func (t *Table) touchRecords(slots []slot) {
	for len(slots) > 0 {
		lines := t.space.lines[:min(len(slots), MaxHints)]
		for i := range lines {
			lines[i] = (*line)(unsafe.Pointer(unsafe.SliceData(t.record(slots[i]))))
		}
		t.space.load(lines)
		slots = slots[len(lines):]
	}
}

// touchRecordEnds follows touchRecords, for a caller that reads records whole.
func (t *Table) touchRecordEnds(slots []slot) {
	for len(slots) > 0 {
		count := min(len(slots), MaxHints)
		lines := t.space.lines[:0]
		for _, one := range slots[:count] {
			if r := t.record(one); len(r) > len(line{}) {
				lines = append(lines, (*line)(r[max(r.layout().end-len(line{}), 0):]))
			}
		}
		t.space.load(lines)
		slots = slots[count:]
	}
}
