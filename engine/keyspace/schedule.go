package keyspace

import (
	"math"

	"github.com/cairn/cairn/engine/value"
)

// Deadlines have no index, which would cost memory for each key. A table and each of its segments know
// a time before which nothing in them is due, and a segment with many deadlines knows one for each of its
// zones. So a deadline, once it comes, makes Sweep read about 40 records, whatever else the table holds.
const (
	zoneCount = 32
	// minZoned is the number of keys with deadlines from which a segment gets zones.
	minZoned = 128
)

// zones divide a segment's range of hashes evenly. A split or a merge drops them, and the next sweep or earlier deadline makes them anew.
type zones struct {
	// The zones' times are milliseconds after base, rounded down into the range of a uint32.
	base  int64
	after [zoneCount]uint32
}

const zoneNever = math.MaxUint32

func (z *zones) due(zone int) int64 {
	if z.after[zone] == zoneNever {
		return never
	}
	return z.base + int64(z.after[zone])
}

func (z *zones) lower(zone int, due int64) {
	if due != never {
		z.after[zone] = min(z.after[zone], uint32(min(max(due, z.base)-z.base, zoneNever-1)))
	}
}

// serve reports whether the zones can express times around now, which they cannot after weeks, or if the clock is set back.
func (z *zones) serve(now int64) bool { return now > z.base && now-z.base < zoneNever/2 }

func (s *segment) zone(tagged slot) int {
	return int(uint64(tagged&tagMask) << (s.depth % tagStride) >> tagShift * zoneCount >> tagBits)
}

func (s *segment) schedule(one slot, due int64) {
	s.due = min(s.due, due)
	if s.zones != nil {
		s.zones.lower(s.zone(one), due)
	}
}

// anticipate readies the zones for a deadline that is earlier than all others, so that it will not cost a sweep of them all.
func (s *segment) anticipate(due int64) {
	if s.due == never || len(s.slots) < minZoned || s.zones != nil && s.zones.base < due {
		return
	}
	moved := zones{base: due - 1}
	for zone := range zoneCount {
		moved.after[zone] = zoneNever
		if s.zones == nil {
			moved.lower(zone, s.due)
		} else {
			moved.lower(zone, s.zones.due(zone))
		}
	}
	if s.zones == nil {
		s.zones = new(zones)
	}
	*s.zones = moved
}

// Reschedule tells Sweep when to come back to a key that was just found or put.
func (t *Table) Reschedule(e *Entry) {
	s := e.segment
	if e.Deadline == value.NoDeadline && !e.Value.MayExpireInParts() && s.slots[e.at]&expiring == 0 {
		return
	}
	due := dueOf(e.Deadline, &e.Value)
	if due == never {
		s.slots[e.at] &^= expiring
		return
	}
	s.slots[e.at] |= expiring
	if due < s.due {
		s.anticipate(due)
	}
	s.schedule(s.slots[e.at], due)
	t.due = min(t.due, due)
	t.dueNext = min(t.dueNext, due)
	if t.sparse != nil && e.Deadline != value.NoDeadline {
		t.sparse.mark(positionOf(e.Hash))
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
		t.sweepAt = s.end() % Positions
		if t.sweepAt == 0 {
			t.due = t.dueNext
			t.dueNext = never
			break
		}
	}
	return examined, t.due < now
}

func (t *Table) sweepSegment(s *segment, now int64, due *Names) (examined int) {
	if s.zones != nil && s.zones.serve(now) {
		t.scratch = s.takeDueZones(t.scratch[:0], now)
	} else {
		t.scratch = s.takeExpiring(t.scratch[:0], now)
	}
	t.touchRecords(t.scratch)
	for _, one := range t.scratch {
		r := t.record(one)
		at := r.layout()
		v := value.Value{Kind: r.kind(), Packed: r[at.value:at.end]}
		if r.isObject() {
			v.Object = t.objects.get(v.Packed)
		}
		if when := dueOf(r.deadline(at), &v); when < now {
			due.Add(t.nameOf(r))
		} else {
			s.schedule(one, when)
		}
	}
	return len(t.scratch)
}

// takeExpiring appends all slots with deadlines, and forgets when they are due.
func (s *segment) takeExpiring(found []slot, now int64) []slot {
	for _, one := range s.slots {
		if one&expiring != 0 {
			found = append(found, one)
		}
	}
	s.due = never
	s.zones = nil
	if len(found) >= minZoned {
		s.zones = &zones{base: now - 1}
		for zone := range zoneCount {
			s.zones.after[zone] = zoneNever
		}
	}
	return found
}

// takeDueZones is takeExpiring for the zones that are due.
func (s *segment) takeDueZones(found []slot, now int64) []slot {
	s.due = never
	for zone := range zoneCount {
		if due := s.zones.due(zone); due >= now {
			s.due = min(s.due, due)
			continue
		}
		s.zones.after[zone] = zoneNever
		// Slots are sorted, and none lies before its home.
		for _, one := range s.slots[zone*int(s.homes)/zoneCount:] {
			if s.zone(one) > zone {
				break
			}
			if one&expiring != 0 && s.zone(one) == zone {
				found = append(found, one)
			}
		}
	}
	return found
}

// IsPast reports whether a deadline has passed. As in Redis, a key lives
// through the millisecond of its deadline.
func IsPast(deadline, now int64) bool { return deadline != value.NoDeadline && deadline < now }
