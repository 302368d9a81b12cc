package keyspace

import (
	"bytes"
	"fmt"

	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/engine/value"
)

// Loader fills an empty Space from a snapshot, on several goroutines. Nothing
// else may use the Space until Finish. What it loads counts as unchanged.
type Loader struct {
	space  *Space
	keys   []int64
	access uint32
	parts  []*Part
	finish func(func())
}

// Part is a range of positions in one database, for one goroutine to fill.
type Part struct {
	DB int
	// From is the first position, and To the first after the range.
	From, To uint32

	loader *Loader
	// table shares the database's directory, and has its own memory and totals.
	table *Table
	// filling is the segment that keys are arriving for, and sorted its slots so far.
	filling *segment
	sorted  []slot
	// later are the keys that need the database's own table.
	later  []Entry
	packer packer
}

// Loader prepares for about keys[db] keys in each database, which get the
// access clock given. locked runs its argument under the engine lock.
func (s *Space) Loader(keys []int64, access uint32, locked func(func())) *Loader {
	return &Loader{space: s, keys: keys, access: access, finish: locked}
}

// Parts divides each database that has keys into about n parts. Call it once.
func (l *Loader) Parts(n int) []*Part {
	for db, keys := range l.keys {
		if keys <= 0 {
			continue
		}
		depth := depthFor(keys)
		whole := newTable(l.space, depth)
		count := min(max(n, 1), 1<<depth)
		boundary := func(i int) uint32 { return uint32(i<<depth/count) << (PositionBits - depth) }
		for i := range count {
			view := *whole
			l.parts = append(l.parts, &Part{DB: db, From: boundary(i), To: boundary(i + 1), loader: l, table: &view})
		}
	}
	return l.parts
}

// Add copies a key in. Keys must be distinct, and are fastest in order of position.
func (p *Part) Add(key []byte, deadline int64, v *value.Value) error {
	t := p.table
	hash := t.space.Hash(key)
	if position := positionOf(hash); position < p.From || position >= p.To {
		return fmt.Errorf("key %.100q is at position %d, outside %d to %d", key, position, p.From, p.To)
	}
	s := t.segment(hash)
	name := p.packer.pack(key)
	at := layoutFor(len(name.bytes), len(v.Packed), deadline)
	if s != p.filling && s.count == 0 {
		p.seal()
		p.filling = s
	}
	if s != p.filling || v.Object != nil || at.end > arena.MaxSmall || len(p.sorted) >= maxKeys*7/8 {
		kept := value.Value{Kind: v.Kind, Object: v.Object}
		if v.Object == nil {
			kept.Packed = bytes.Clone(v.Packed)
		}
		p.later = append(p.later, Entry{Name: bytes.Clone(key), Hash: hash, Value: kept, Deadline: deadline})
		return nil
	}

	block := t.memory.Alloc(at.end)
	r := record(t.memory.Bytes(block))
	r.writeName(at, name)
	r.write(at, byte(v.Kind), p.loader.access, deadline, v.Packed)
	added := s.tag(hash) | slot(block)
	if deadline != value.NoDeadline || v.MayExpireInParts() {
		added |= expiring
		s.due = min(s.due, dueOf(deadline, v))
		t.countDeadline(deadline, +1)
		t.countParts(v, +1)
	}
	t.keys++
	p.sorted = append(p.sorted, added)
	for i := len(p.sorted) - 1; i > 0 && p.sorted[i-1] > added; i-- {
		p.sorted[i], p.sorted[i-1] = p.sorted[i-1], added
	}
	return nil
}

// seal gives the segment being filled its slots, now that their number is known.
func (p *Part) seal() {
	if s := p.filling; s != nil {
		s.fill(&p.table.memory, p.sorted, len(p.sorted))
		p.table.due = min(p.table.due, s.due)
		if len(s.slots) > maxSlots {
			// Adopt takes no large blocks. This one is on Go's heap, where slots keeps it alive.
			s.free(&p.table.memory)
			s.memory = 0
		}
	}
	p.filling = nil
	p.sorted = p.sorted[:0]
}

// Finish makes the keys visible, once every part is done. Call it after a failure too.
func (l *Loader) Finish() {
	tables := map[int]*Table{}
	for _, p := range l.parts {
		p.seal()
		t := tables[p.DB]
		if t == nil {
			tables[p.DB] = p.table
			continue
		}
		t.memory.Adopt(&p.table.memory)
		t.keys += p.table.keys
		t.packedExpiring += p.table.packedExpiring
		t.withDeadline += p.table.withDeadline
		t.deadlineSeconds += p.table.deadlineSeconds
		t.due = min(t.due, p.table.due)
	}
	// Clients' lookups use the real space's scratch memory meanwhile.
	private := &Space{seed: l.space.seed}
	for _, p := range l.parts {
		tables[p.DB].space = private
		tables[p.DB].addUnchanged(p.later, l.access)
	}
	l.finish(func() {
		for db, t := range tables {
			l.space.Flush(db)
			l.space.tables[db], t.space = t, l.space
			l.space.Recount(db)
		}
		l.space.needsFull = false
	})
}

func (t *Table) addUnchanged(entries []Entry, access uint32) {
	for i := range entries {
		e := entries[i]
		entries[i] = Entry{}
		e.Access = access
		t.locate(&e)
		t.Put(&e)
		e.segment.slots[e.at] &^= bothMarks | newSinceCut
	}
	t.changed = 0
}
