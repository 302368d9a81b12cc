package keyspace

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine/value"
)

// Summary describes a key met on a walk. Name holds only during the visit.
type Summary struct {
	Name     []byte
	Kind     value.Kind
	Deadline int64
	Access   uint32
}

func (t *Table) summary(one slot) Summary {
	r := t.record(one)
	at := r.layout()
	return Summary{r.name(at, &t.space.nameRoom), r.kind(), r.deadline(at), r.access()}
}

// Scan visits about count keys from a position on, and returns the position
// to go on from, or Positions at the end. A key's position never changes, so a
// whole scan meets every key that stays, once. visit must not change the table.
func (t *Table) Scan(from uint32, count int, visit func(Summary)) (next uint32) {
	for from < Positions {
		s := t.segmentAt(from)
		found := t.scratch[:0]
		next = s.end()
		for _, one := range s.slotsFrom(from) {
			if one == 0 || s.position(one) < from {
				continue
			}
			if len(found) >= count && (len(found) == 0 || s.position(one) != s.position(found[len(found)-1])) {
				next = s.position(one)
				break
			}
			found = append(found, one)
		}
		t.scratch = found
		t.touchRecords(found)
		for _, one := range found {
			visit(t.summary(one))
		}
		count -= len(found)
		if next != s.end() {
			return next
		}
		from = next
	}
	return Positions
}

// slotsFrom returns the slots from the home of a position on. Some at their start may be of earlier positions.
func (s *segment) slotsFrom(position uint32) []slot {
	return s.slots[s.home(s.tag(max(s.first, uint64(position)<<(64-PositionBits)))):]
}

// WithDeadline is the number of keys that have a deadline.
func (t *Table) WithDeadline() int64 { return t.withDeadline }

// Sample visits about count keys that nothing but chance has picked, only those
// with a deadline if that is asked for. It visits at least one if there is one.
func (t *Table) Sample(random *rand.Rand, count int, withDeadline bool, visit func(Summary)) {
	switch {
	case t.keys == 0 || withDeadline && t.withDeadline == 0:
		return
	case withDeadline && t.withDeadline < t.keys/sparseShare:
		// These lie far apart, so each costs more; but no key is met twice before all are, so fewer choose as well.
		t.scratch = t.findSparse(t.scratch[:0], (count+1)/2)
	default:
		t.scratch = t.findAtRandom(t.scratch[:0], random, count, withDeadline)
	}
	t.touchRecords(t.scratch)
	for _, one := range t.scratch {
		visit(t.summary(one))
	}
}

func (t *Table) findAtRandom(found []slot, random *rand.Rand, count int, withDeadline bool) []slot {
	required := refMask
	if withDeadline {
		required = expiring
	}
	for s := t.segment(random.Uint64()); len(found) == 0; s = t.segmentAt(s.end() % Positions) {
		if withDeadline && s.due == never {
			continue
		}
		// Starting after a gap would favour the keys that follow long gaps.
		start := random.IntN(len(s.slots))
		for tries := 0; s.slots[start]&required == 0 && tries < 200; tries++ {
			start = random.IntN(len(s.slots))
		}
		for _, part := range [...][]slot{s.slots[start:], s.slots[:start]} {
			for _, one := range part {
				if len(found) == count {
					break
				}
				if one&required != 0 && (!withDeadline || t.record(one)[0]&hasDeadline != 0) {
					found = append(found, one)
				}
			}
		}
	}
	return found
}
