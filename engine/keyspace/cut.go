package keyspace

import "github.com/cairn/cairn/engine/value"

// Item is one key of a cut.
type Item struct {
	DB       int
	Position uint32
	Key      []byte
	Deadline int64
	Value    value.Value
	// Deleted says that the key was deleted at some time since the cut before.
	// If the cut also has a value for it, the value is the newer.
	Deleted bool
}

// Place is a point in the order in which a cut is walked.
type Place struct {
	DB       int
	Position uint32
}

// Cut is the keyspace at one instant. A walker copies it in short slices
// while writers go on; one that is about to change a key ahead of the walker
// copies that key first.
type Cut struct {
	// Full says that the cut has every key, and not only those changed since the cut before.
	Full bool
	// Keys is the number of keys in each database.
	Keys []int64

	space  *Space
	tables []*Table
	// db is the table that the walker is in.
	db      int
	deleted [][]Names
	// Under the lock, keys are copied into filling. Advance swaps it with
	// taken, which Visit reads without the lock.
	filling, taken copies
	abandoned      bool
	wanted         []slot
	// nameRoom is Visit's.
	nameRoom nameRoom
}

// copies are records, each after its database (4) and position (4).
type copies struct {
	records []byte
	objects []value.Object
	// frozen is what the objects weigh for the walker, which encodes small ones at once and the others in pieces.
	frozen int
}

func (c *copies) size() int { return len(c.records) + c.frozen }

const (
	copyHeader = 8
	// A slice of the walk ends after so many slots or bytes.
	sliceSlots      = 64 << 10
	sliceBytes      = 128 << 10
	maxObjectWeight = 64 << 10
)

// Cut starts a cut, in time that does not depend on the number of keys.
// There is one at a time: the one before must have been walked to its end.
func (s *Space) Cut(full bool) *Cut {
	if s.cut != nil {
		panic("keyspace: a cut is already running")
	}
	c := &Cut{Full: full || s.needsFull, space: s}
	for db, t := range s.tables {
		c.Keys = append(c.Keys, t.keys)
		c.tables = append(c.tables, t)
		if !c.Full {
			c.deleted = append(c.deleted, t.deleted)
		}
		t.changes = changes{mark: t.mark ^ bothMarks, cut: c, cutDB: db}
		t.readers++
	}
	s.cut = c
	s.needsFull = false
	return c
}

// SetAside is the size of the copies that wait for a running cut's walker.
func (s *Space) SetAside() int {
	if s.cut == nil {
		return 0
	}
	return s.cut.filling.size()
}

func (c *Cut) wants(t *Table, one slot) bool {
	return one&t.mark == 0 && (c.Full || one&bothMarks != 0) && !c.abandoned
}

func (c *Cut) keep(t *Table, position uint32, r record) {
	at := r.layout()
	records := le.AppendUint64(c.filling.records, uint64(t.cutDB)|uint64(position)<<32)
	c.filling.records = append(records, r[:at.end]...)
	if r.isObject() {
		object := t.objects.get(r[at.value:])
		c.filling.objects = append(c.filling.objects, object.Clone())
		c.filling.frozen += int(min(object.Size(), maxObjectWeight))
	}
}

// setAside is keep for a writer. An object that the key will no longer hold lives on
// for the cut alone, so it weighs all its size, and writers wait until the walker has it.
func (c *Cut) setAside(t *Table, position uint32, r record, next value.Object) {
	c.keep(t, position, r)
	if !r.isObject() {
		return
	}
	if old := t.objects.get(r[r.layout().value:]); old != next {
		c.filling.frozen += int(max(old.Size()-maxObjectWeight, 0))
	}
}

// Advance walks one slice. Once Visit has run, every key before reached has been visited.
func (c *Cut) Advance() (reached Place, more bool) {
	limit := c.filling.size() + sliceBytes
	for slots := 0; c.db < len(c.tables) && slots < sliceSlots && c.filling.size() < limit; {
		t := c.tables[c.db]
		slots += c.walkSegment(t, limit)
		if t.walked == Positions {
			t.cut = nil
			c.tables[c.db] = nil
			t.release()
			c.db++
		}
	}
	c.Take()
	if c.db < len(c.tables) {
		return Place{c.db, c.tables[c.db].walked}, true
	}
	if c.space.cut == c {
		c.space.cut = nil
	}
	return Place{DB: c.db}, false
}

// Take readies for Visit what has been copied so far, and walks no further.
func (c *Cut) Take() {
	clear(c.taken.objects)
	c.filling, c.taken = copies{records: c.taken.records[:0], objects: c.taken.objects[:0]}, c.filling
}

// walkSegment copies from the segment at t.walked, until its end or until the
// copies reach limit. It returns the work done, in slots.
func (c *Cut) walkSegment(t *Table, limit int) int {
	s := t.segmentAt(t.walked)
	old := t.mark ^ bothMarks
	from := t.walked
	t.walked = s.end()
	if s.marks&old == 0 && (!c.Full || c.abandoned || s.count == 0) {
		return 8
	}
	wanted := c.wanted[:0]
	for _, one := range s.slots {
		if (c.Full || one&old != 0) && one != 0 && c.wants(t, one) && s.position(one) >= from {
			wanted = append(wanted, one)
		}
	}
	c.wanted = wanted
	t.touchRecords(wanted)
	t.touchRecordEnds(wanted)
	for i, one := range wanted {
		position := s.position(one)
		if i > 0 && c.filling.size() > limit+sliceBytes && position != s.position(wanted[i-1]) {
			t.walked = position
			break
		}
		c.keep(t, position, t.record(one))
	}
	if s.marks&old != 0 {
		s.unmark(old, t.walked)
	}
	return len(s.slots)
}

// unmark clears a change mark from the keys before a position.
func (s *segment) unmark(mark slot, before uint32) {
	for i, one := range s.slots {
		if one&mark != 0 && s.position(one) < before {
			s.slots[i] &^= mark
		}
	}
	if before == s.end() {
		s.marks &^= mark
	}
}

// Visit shows what the last Advance took. It needs no lock. An item holds
// only during its visit, but for its Object.
func (c *Cut) Visit(visit func(*Item)) {
	var item Item
	for db, parts := range c.deleted {
		for i := range parts {
			for name := range parts[i].All {
				item = Item{DB: db, Position: positionOf(c.space.Hash(name)), Key: name, Deleted: true}
				visit(&item)
			}
		}
	}
	c.deleted = nil

	objects := c.taken.objects
	for rest := c.taken.records; len(rest) > 0; {
		r := record(rest[copyHeader:])
		at := r.layout()
		item = Item{
			DB: int(le.Uint32(rest)), Position: le.Uint32(rest[4:]),
			Key: r.name(at, &c.nameRoom), Deadline: r.deadline(at), Value: value.Value{Kind: r.kind()},
		}
		if r.isObject() {
			item.Value.Object = objects[0]
			// From here on only the visitor can keep it alive.
			objects[0] = nil
			objects = objects[1:]
		} else {
			item.Value.Packed = r[at.value:at.end:at.end]
		}
		visit(&item)
		rest = r[at.end:]
	}
}

// Abandon says that no snapshot will come of the cut, so the next must be
// full. The walk must still be finished, to clear its marks, but copies nothing more.
func (c *Cut) Abandon() {
	c.abandoned = true
	c.space.forgetChanges()
}
