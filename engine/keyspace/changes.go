package keyspace

import (
	"encoding/binary"

	"github.com/cairn/cairn/engine/value"
)

// changes is what a table remembers for snapshots.
type changes struct {
	// mark is the slot flag of the keys changed since the last cut.
	mark    slot
	changed int64
	// deleted holds the names of keys that the last cut has and the table no longer.
	deleted      []Names
	deletedCount int64

	// cut is set while a cut has yet to finish with this table, which it knows
	// as database cutDB and has copied up to position walked.
	cut    *Cut
	cutDB  int
	walked uint32
}

const (
	bothMarks = changedEven | changedOdd
	// Past this many deletions, and a quarter of the keys, a full snapshot is
	// cheaper than remembering them.
	manyDeletions  = 1 << 14
	deletedPerPart = 64 << 10
)

// willChange marks a stored key as changed. If a running cut still needs its
// value, that is set aside first. next is the Object that the key will hold, if any.
func (t *Table) willChange(e *Entry, next value.Object) {
	one := &e.segment.slots[e.at]
	if *one&t.mark != 0 {
		return
	}
	if position := positionOf(e.Hash); t.cut != nil && position >= t.walked && t.cut.wants(t, *one) {
		t.cut.setAside(t, position, e.stored, next)
	}
	*one = *one&^newSinceCut | t.mark
	e.segment.marks |= t.mark
	t.changed++
}

func (t *Table) willDelete(e *Entry) {
	t.willChange(e, nil)
	switch {
	case e.segment.slots[e.at]&newSinceCut != 0:
		t.changed--
	case t.space.needsFull:
	case t.deletedCount > max(manyDeletions, t.keys/4):
		t.space.forgetChanges()
	default:
		if n := len(t.deleted); n == 0 || len(t.deleted[n-1].packed) > deletedPerPart {
			t.deleted = append(t.deleted, Names{})
		}
		t.deleted[len(t.deleted)-1].Add(e.Name)
		t.deletedCount++
	}
}

// forgetChanges makes the next cut a full one.
func (s *Space) forgetChanges() {
	if s.needsFull {
		return
	}
	s.needsFull = true
	for _, t := range s.tables {
		t.deleted = nil
		t.deletedCount = 0
	}
}

// Names is a list of key names, copied into one buffer.
type Names struct {
	packed []byte
	count  int
}

// Add appends a copy of name.
func (n *Names) Add(name []byte) {
	n.packed = append(binary.AppendUvarint(n.packed, uint64(len(name))), name...)
	n.count++
}

// Len is the number of names.
func (n *Names) Len() int { return n.count }

// Reset empties the list.
func (n *Names) Reset() { *n = Names{packed: n.packed[:0]} }

// All yields the names in order.
func (n *Names) All(yield func(name []byte) bool) {
	for rest := n.packed; len(rest) > 0; {
		size, start := binary.Uvarint(rest)
		end := start + int(size)
		if !yield(rest[start:end:end]) {
			return
		}
		rest = rest[end:]
	}
}
