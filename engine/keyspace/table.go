package keyspace

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine/arena"
	"github.com/cairn/cairn/engine/value"
)

// Table is the keys of one database: a directory of segments, indexed by the
// top bits of the hash. FLUSHDB replaces a table and never clears it, so that
// whoever is walking it can finish.
type Table struct {
	directory []*segment
	depth     uint8
	space     *Space
	// version changes whenever a slot may have moved. It starts at random, so that no other table's hint fits.
	version uint64
	memory  arena.Arena
	objects objects
	totals
	// counted is the table's part of Space.bytes.
	counted int64

	changes
	walks []*NameWalk
	// readers counts the cut and the walks that keep a flushed table alive.
	readers int
	flushed bool

	// due is a time before which nothing expires; dueNext will be after this sweep.
	due, dueNext       int64
	sweepAt, compactAt uint32
	compacting         bool
	scratch            []slot
	// sparse is nil until eviction needs it.
	sparse *deadlineMap
}

type totals struct {
	// packedExpiring counts the packed values whose parts have deadlines.
	packedExpiring int64

	keys, withDeadline int64
	// deadlineSeconds is the sum of the keys' deadlines.
	deadlineSeconds int64
}

// countParts counts a packed value if its parts have deadlines. Objects are counted with the objects.
func (t *totals) countParts(v *value.Value, sign int64) {
	if v.Object == nil && v.NextDeadline() != value.NoDeadline {
		t.packedExpiring += sign
	}
}

func (t *totals) countDeadline(deadline, sign int64) {
	if deadline != value.NoDeadline {
		t.withDeadline += sign
		t.deadlineSeconds += sign * min(deadline/1000, 1<<33)
	}
}

// newTable makes a table of 2^depth segments, which have no slots yet.
func newTable(space *Space, depth uint8) *Table {
	t := &Table{space: space, depth: depth, directory: emptyDirectory(depth), due: never, dueNext: never}
	t.mark, t.version = changedEven, rand.Uint64()>>1+1
	return t
}

func emptyDirectory(depth uint8) []*segment {
	directory := make([]*segment, 1<<depth)
	for i := range directory {
		directory[i] = newSegment(uint64(i)<<(64-depth), depth)
		directory[i].slots = noSlots[:1]
	}
	return directory
}

// noSlots serves segments that never had a key: any probe ends at once, and no insert fits.
var noSlots [arena.Overread / slotSize]slot

// Len is the number of keys, including those that are past their deadline.
func (t *Table) Len() int64 { return t.keys }

// Deadlines returns how many keys have a deadline, and the mean of those in milliseconds.
func (t *Table) Deadlines() (keys, mean int64) {
	if t.withDeadline == 0 {
		return 0, 0
	}
	return t.withDeadline, t.deadlineSeconds/t.withDeadline*1000 + 500
}

// WithExpiringParts counts the values whose parts have deadlines.
func (t *Table) WithExpiringParts() int64 { return t.objects.expiring + t.packedExpiring }

func (t *Table) index(hash uint64) int         { return int(hash >> 1 >> ((63 - t.depth) & 63)) }
func (t *Table) segment(hash uint64) *segment  { return t.directory[t.index(hash)] }
func (t *Table) segmentAt(pos uint32) *segment { return t.segment(uint64(pos) << (64 - PositionBits)) }
func (t *Table) record(s slot) record          { return t.memory.Bytes(s.ref()) }

// nameOf returns a record's name, which holds until the next call.
func (t *Table) nameOf(r record) []byte { return r.name(r.layout(), &t.space.nameRoom) }

// Entry is a key as a command sees it. The command changes Value and Deadline
// and puts the entry back.
type Entry struct {
	// Name must not point into the table.
	Name []byte
	// Value.Packed points into the table, and holds until the key next changes.
	Value    value.Value
	Deadline int64
	// Access is the key's clock or counter for eviction, at most MaxAccess.
	Access uint32
	Hash   uint64

	segment *segment
	at      int
	// stored is the key's record, or nil if the key is missing and would go to slot at.
	stored  record
	version uint64
}

// Exists reports whether the key has a value.
func (e *Entry) Exists() bool { return e.Value.Exists() }

// Find fills in the entry from its Name and Hash. hint, unless nil, is for the same key.
func (t *Table) Find(e *Entry, hint *Hint) {
	var (
		r  record
		at layout
	)
	if hint != nil && hint.version == t.version {
		r = t.record(hint.slot)
		at = r.layout()
	}
	if r != nil && r.hasName(at, e.Name) {
		e.segment = hint.segment
		e.at = hint.at
		e.stored = r
		e.version = t.version
	} else if located := t.locate(e); located != nil {
		r = located
		at = r.layout()
	} else {
		e.Value = value.Value{}
		e.Deadline = value.NoDeadline
		e.Access = 0
		return
	}
	e.Deadline, e.Access, e.Value.Kind = r.deadline(at), r.access(), r.kind()
	if r.isObject() {
		e.Value.Packed, e.Value.Object = nil, t.objects.get(r[at.value:])
	} else {
		e.Value.Packed = r[at.value:at.end:at.end]
		e.Value.Object = nil
	}
}

func (t *Table) locate(e *Entry) record {
	s := t.segment(e.Hash)
	tag := s.tag(e.Hash)
	slots := s.slots
	e.segment = s
	e.version = t.version
	at := seek(slots, s.home(tag), tag)
	for ; slots[at]&tagMask == tag && slots[at] != 0; at++ {
		if r := t.record(slots[at]); r.hasName(r.layout(), e.Name) {
			e.at = at
			e.stored = r
			return r
		}
	}
	e.at = at
	e.stored = nil
	return nil
}

// current returns the key's record, looking again if the table has changed since Find.
func (t *Table) current(e *Entry) record {
	if e.version != t.version {
		return t.locate(e)
	}
	return e.stored
}

// Touch stores the entry's Access. That is no change: snapshots do not keep it.
func (t *Table) Touch(e *Entry) {
	if r := t.current(e); r != nil {
		r.setAccess(e.Access)
	}
}

// Size is the memory that a stored key takes, with its share of the table.
func (t *Table) Size(e *Entry) int64 {
	size := int64(arena.Fit(t.current(e).layout().end) + slotShare)
	if e.Value.Object != nil {
		size += e.Value.Object.Size()
	}
	return size
}

// Prepare must come before a value is changed in place, so that a running cut can keep the old one.
func (t *Table) Prepare(e *Entry) {
	if t.current(e) != nil {
		t.willChange(e, e.Value.Object)
	}
}

// Put stores the entry, whose value must exist. It returns the kind that the key had.
func (t *Table) Put(e *Entry) (was value.Kind) {
	old := t.current(e)
	var oldAt layout
	if old != nil {
		t.willChange(e, e.Value.Object)
		was, oldAt = old.kind(), old.layout()
		if e.Value.Object != nil && old.isObject() && was == e.Value.Kind && old.deadline(oldAt) == e.Deadline {
			t.objects.set(le.Uint32(old[oldAt.value:]), &e.Value)
			old.setAccess(e.Access)
			t.Reschedule(e)
			return was
		}
	}

	flags := byte(e.Value.Kind)
	body := e.Value.Packed
	var handle [handleSize]byte
	if e.Value.Object != nil {
		le.PutUint32(handle[:], t.replaceObject(old, oldAt, &e.Value))
		flags = flags | hasObject
		body = handle[:]
	} else if old != nil {
		t.forget(old, oldAt)
	}
	var name storedName
	if old != nil {
		name = old.storedName(oldAt)
	} else {
		name = t.space.packer.pack(e.Name)
	}
	at := layoutFor(len(name.bytes), len(body), e.Deadline)
	if old != nil && at.name == oldAt.name && (at.end == oldAt.end || arena.Fit(at.end) == arena.Fit(oldAt.end)) {
		old.write(at, flags, e.Access, e.Deadline, body)
	} else {
		block := t.memory.Alloc(at.end)
		r := record(t.memory.Bytes(block))
		r.writeName(at, name)
		r.write(at, flags, e.Access, e.Deadline, body)
		t.link(e, block)
		e.stored = r
	}
	if e.Value.Object == nil {
		e.Value.Packed = e.stored[at.value:at.end:at.end]
	}

	t.countDeadline(e.Deadline, +1)
	if e.Value.MayExpireInParts() {
		t.countParts(&e.Value, +1)
	}
	t.Reschedule(e)
	return was
}

// replaceObject forgets the old record, if there is one, and returns the index of v's Object. An object
// keeps its index when only its deadline changes, so that its pins do not take it for gone.
func (t *Table) replaceObject(old record, at layout, v *value.Value) uint32 {
	if old == nil {
		return t.objects.add(v)
	}
	if !old.isObject() {
		t.forget(old, at)
		return t.objects.add(v)
	}
	t.countDeadline(old.deadline(at), -1)
	index := le.Uint32(old[at.value:])
	t.objects.set(index, v)
	return index
}

// link points the key's slot, which it adds if need be, at a new record.
func (t *Table) link(e *Entry, block arena.Ref) {
	if e.stored != nil {
		one := &e.segment.slots[e.at]
		t.memory.Free(one.ref())
		*one = *one&^refMask | slot(block)
	} else {
		t.notifyWalks(e, false)
		for !e.segment.insert(e.at, e.segment.tag(e.Hash)|t.mark|newSinceCut|slot(block)) {
			t.grow(e.segment)
			t.locate(e)
		}
		e.segment.marks |= t.mark
		t.keys++
		t.changed++
	}
	t.version++
	e.version = t.version
}

// Delete removes the key, and reports whether it was there.
func (t *Table) Delete(e *Entry) bool {
	old := t.current(e)
	if old != nil {
		t.willDelete(e)
		t.notifyWalks(e, true)
		t.forget(old, old.layout())
		t.memory.Free(e.segment.slots[e.at].ref())
		e.segment.remove(e.at)
		t.keys--
		t.version++
		t.shrink(e.segment)
	}
	e.Value = value.Value{}
	e.Deadline = value.NoDeadline
	e.stored = nil
	return old != nil
}

// forget takes a record that is about to be replaced or removed out of the totals.
func (t *Table) forget(old record, at layout) {
	t.countDeadline(old.deadline(at), -1)
	if old.isObject() {
		t.objects.remove(old[at.value:])
	} else if v := (value.Value{Kind: old.kind(), Packed: old[at.value:at.end]}); v.MayExpireInParts() {
		t.countParts(&v, -1)
	}
}

// dueOf is the earliest deadline of a key and of the parts of its value.
func dueOf(deadline int64, v *value.Value) int64 {
	due := int64(never)
	if deadline != value.NoDeadline {
		due = min(deadline, never-1)
	}
	if next := v.NextDeadline(); next != value.NoDeadline {
		due = min(due, next)
	}
	return due
}
