package keyspace

import "github.com/cairn/cairn/engine/value"

// Hint is a key that a command is about to look up.
type Hint struct {
	Name []byte
	Hash uint64
	// Slot is where Warm saw the key's tag. Find checks it, so it may be stale.
	Slot int
}

// MaxHints is how many keys one call of Warm takes.
const MaxHints = 128

// Warm pulls the slots and then the records of some keys into the processor's
// cache. A lookup misses twice, one miss after the other. Here the misses of
// all the keys overlap, because each loop of loads is short and branch-free.
func (t *Table) Warm(hints []Hint) {
	var (
		homes [MaxHints]*slot
		found [MaxHints]slot
		sum   slot
	)
	for i := range hints {
		s := t.segment(hints[i].Hash)
		homes[i] = &s.slots[s.home(s.tag(hints[i].Hash))]
	}
	for _, home := range homes[:len(hints)] {
		sum += *home
	}
	t.space.sink += uint64(sum)

	n := 0
	for i := range hints {
		s := t.segment(hints[i].Hash)
		tag := s.tag(hints[i].Hash)
		hints[i].Slot = s.seek(tag)
		if found[n] = s.slots[hints[i].Slot]; found[n]&tagMask == tag && found[n] != 0 {
			n++
		}
	}
	t.touchRecords(found[:n])
	if t.objects.bytes > 0 {
		t.touchObjects(found[:n])
	}
}

// touchObjects goes on to the objects that the records hold, again a step at a time.
func (t *Table) touchObjects(slots []slot) {
	var held [MaxHints]*heldObject
	n, last := 0, slot(0)
	for _, one := range slots {
		if r := t.record(one); r.isObject() && one != last {
			held[n], n, last = t.objects.at(le.Uint32(r[r.layout().value:])), n+1, one
		}
	}
	var sum int64
	for _, one := range held[:n] {
		sum += one.size
	}
	for _, one := range held[:n] {
		if object, ok := one.object.(value.Warmable); ok {
			sum += int64(object.Warm())
		}
	}
	t.space.sink += uint64(sum)
}

// touchRecords loads the first two cache lines of each record.
func (t *Table) touchRecords(slots []slot) {
	var sum byte
	for _, one := range slots {
		r := t.record(one)
		sum += r[0] + r[min(63, len(r)-1)]
	}
	t.space.sink += uint64(sum)
}
