// Package set implements Redis's sets: sorted integers while Redis would use
// an intset, and otherwise the entries of package keyed.
//
// A visited member is valid only during its visit, and must not be passed to a
// method that changes the set.
package set

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/keyed"
	"github.com/cairn/cairn/engine/value/pack"
)

// Set is a value seen as a set. The zero Set is empty.
type Set value.Value

// Of returns v as a set.
func Of(v *value.Value) *Set { return (*Set)(v) }

func (s *Set) value() *value.Value { return (*value.Value)(s) }

func (s *Set) entries() keyed.Entries { return keyed.Entries{Value: s.value(), Shape: dict.Keys} }

// Table is the hash table that holds the members, or nil.
func (s *Set) Table() *dict.Dict { return s.entries().Table() }

// IsIntset reports whether Ints gives the members.
func (s *Set) IsIntset() bool { return s.Kind == value.SetIntset }

// Len is the number of members.
func (s *Set) Len() int {
	if s.IsIntset() {
		return s.Ints().Len()
	}
	return s.entries().Len()
}

// Has reports whether member is in the set.
func (s *Set) Has(member pack.Element) bool {
	if !s.IsIntset() {
		_, found := s.entries().Get(member)
		return found
	}
	n, found := member.Int()
	if found {
		_, found = s.Ints().search(n)
	}
	return found
}

// Expect picks the encoding for a command that goes on to add count members,
// the first of which is given. Redis does so by their number, repeated or not.
func (s *Set) Expect(first pack.Element, count int, limits *value.Limits) {
	if s.Kind == value.Missing {
		s.Kind = value.SetListpack
		if _, isInt := first.Int(); isInt && int64(count) <= limits.SetIntEntries {
			s.Kind = value.SetIntset
		}
	}
	if s.IsIntset() && int64(count) > limits.SetIntEntries {
		s.leaveIntset(value.SetHashtable)
	} else if s.Kind == value.SetListpack && int64(count) > limits.SetEntries {
		s.entries().Unorder(value.SetHashtable)
	}
}

// Add inserts a member, and reports whether it is new.
func (s *Set) Add(member pack.Element, limits *value.Limits) bool {
	if s.Kind == value.Missing {
		s.Kind = value.SetIntset
	}
	if s.IsIntset() {
		if n, isInt := member.Int(); isInt {
			added := s.addInt(n)
			if added && int64(s.Len()) > limits.SetIntEntries {
				s.leaveIntset(value.SetHashtable)
			}
			return added
		}
		if int64(s.Len()) < limits.SetEntries && s.longestInt() <= limits.SetValue {
			s.leaveIntset(value.SetListpack)
		} else {
			s.leaveIntset(value.SetHashtable)
		}
	}
	entries := s.entries()
	if s.Kind == value.SetListpack && (int64(entries.Len()) >= limits.SetEntries || member.LongerThan(limits.SetValue)) {
		if s.Has(member) {
			return false
		}
		entries.Unorder(value.SetHashtable)
	}
	return entries.Put(member, nil)
}

// Remove deletes a member, and reports whether it was there.
func (s *Set) Remove(member pack.Element) bool {
	if !s.IsIntset() {
		return s.entries().Delete(member)
	}
	n, isInt := member.Int()
	return isInt && s.removeInt(n)
}

// All visits every member, in Redis's order where it has one: for member := range s.All.
func (s *Set) All(yield func(member pack.Element) bool) {
	if !s.IsIntset() {
		s.entries().All(func(member, _ pack.Element) bool { return yield(member) })
		return
	}
	var room [9]byte
	ints := s.Ints()
	for rank := range ints.Len() {
		if !yield(pack.AppendInt(room[:0], ints.At(rank))) {
			return
		}
	}
}

// Scan visits about count members from a cursor on, and returns the next
// cursor, or zero at the end. A small set is visited whole.
func (s *Set) Scan(cursor uint64, count int, visit func(member pack.Element)) uint64 {
	if !s.IsIntset() {
		return s.entries().Scan(cursor, count, func(member, _ pack.Element) { visit(member) })
	}
	for member := range s.All {
		visit(member)
	}
	return 0
}

// Random returns each member with equal chance, perhaps in room. The set must not be empty.
func (s *Set) Random(rng *rand.Rand, room *pack.Buffer) pack.Element {
	if s.IsIntset() {
		ints := s.Ints()
		return room.Int(ints.At(rng.IntN(ints.Len())))
	}
	member, _ := s.entries().Random(rng, room)
	return member
}
