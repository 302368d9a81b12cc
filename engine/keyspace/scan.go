package keyspace

import (
	"math/rand/v2"

	"github.com/cairn/cairn/engine/value"
)

// Summary describes a key met on a walk. Name points into the table.
type Summary struct {
	Name     []byte
	Kind     value.Kind
	Deadline int64
	Access   uint32
}

func (r record) summary() Summary {
	at := r.layout()
	return Summary{r[at.key:at.deadline:at.deadline], r.kind(), r.deadline(at), r.access()}
}

// Scan visits about count keys from a position on, and returns the position
// to go on from, or Positions at the end. A key's position never changes, so a
// whole scan meets every key that stays, once. visit must not change the table.
func (t *Table) Scan(from uint32, count int, visit func(Summary)) (next uint32) {
	for from < Positions {
		s := t.segmentAt(from)
		start := s.home(s.tag(max(s.first, uint64(from)<<(64-PositionBits))))
		found := t.scratch[:0]
		next = s.end()
		for _, one := range s.slots[start:] {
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
			visit(t.record(one).summary())
		}
		if count -= len(found); next != s.end() {
			return next
		}
		from = next
	}
	return Positions
}

// Sample visits up to count keys from a random place, only those with a
// deadline if that is asked for. It visits at least one if there is one.
func (t *Table) Sample(random *rand.Rand, count int, withDeadline bool, visit func(Summary)) {
	if t.keys == 0 || withDeadline && t.withDeadline == 0 {
		return
	}
	required := refMask
	if withDeadline {
		required = expiring
	}
	for s, met := t.segment(random.Uint64()), false; !met; s = t.segmentAt(s.end() % Positions) {
		if withDeadline && s.due == never {
			continue
		}
		// Starting after a gap would favour the keys that follow long gaps.
		start := random.IntN(len(s.slots))
		for tries := 0; s.slots[start]&required == 0 && tries < 200; tries++ {
			start = random.IntN(len(s.slots))
		}
		found := t.scratch[:0]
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
		t.scratch, met = found, len(found) > 0
		t.touchRecords(found)
		for _, one := range found {
			visit(t.record(one).summary())
		}
	}
}

// Sweep looks through the next segment that may hold something past its
// deadline, and adds to due the keys that are, wholly or in part. The caller
// must delete or Reschedule each of them. Sweep returns how many keys it examined,
// and whether another call may find more.
func (t *Table) Sweep(now int64, due *Names) (examined int, more bool) {
	if t.due >= now {
		return 0, false
	}
	for skipped := 0; examined == 0 && skipped < 1024; skipped++ {
		s := t.segmentAt(t.sweepAt)
		if s.due < now {
			examined = t.sweepSegment(s, now, due)
		}
		t.dueNext = min(t.dueNext, s.due)
		if t.sweepAt = s.end() % Positions; t.sweepAt == 0 {
			t.due, t.dueNext = t.dueNext, never
			break
		}
	}
	return examined, t.due < now
}

func (t *Table) sweepSegment(s *segment, now int64, due *Names) (examined int) {
	found := t.scratch[:0]
	for _, one := range s.slots {
		if one&expiring != 0 {
			found = append(found, one)
		}
	}
	t.scratch, s.due = found, never
	t.touchRecords(found)
	for _, one := range found {
		r := t.record(one)
		at := r.layout()
		v := value.Value{Kind: r.kind(), Packed: r[at.value:at.end]}
		if r.isObject() {
			v.Object = t.objects.get(v.Packed)
		}
		if when := dueOf(r.deadline(at), &v); when < now {
			due.Add(r[at.key:at.deadline])
		} else {
			s.due = min(s.due, when)
		}
	}
	return len(found)
}

// IsPast reports whether a deadline has passed. As in Redis, a key lives
// through the millisecond of its deadline.
func IsPast(deadline, now int64) bool { return deadline != value.NoDeadline && deadline < now }
