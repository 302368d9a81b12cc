package keyspace

import "math/bits"

const (
	// Where fewer than one key in sparseShare has a deadline, random places are a slow way to find them.
	sparseShare = 16
	// keysPerCell is about what one bit of a deadlineMap stands for.
	keysPerCell = 32
)

// deadlineMap finds the few keys with deadlines among very many without. It has a bit for each cell,
// which is a range of positions, so it is blind to how segments split and merge. A clear bit says
// that no key in the cell has a deadline. All bits start set, and a search clears those that mislead it.
type deadlineMap struct {
	cells []uint64
	// shift turns a position into its cell.
	shift int
	// hand is the position at which the next search starts. It goes round, so that each key has its turn.
	hand uint32
}

func cellShiftFor(keys int64) int {
	const fewestBits = 6
	return PositionBits - min(max(bits.Len64(uint64(keys/keysPerCell)), fewestBits), PositionBits)
}

func newDeadlineMap(keys int64) *deadlineMap {
	m := &deadlineMap{shift: cellShiftFor(keys)}
	m.cells = make([]uint64, Positions>>m.shift/64)
	for i := range m.cells {
		m.cells[i] = ^uint64(0)
	}
	return m
}

// suits reports whether the map is within a factor of two of the size that so many keys call for.
func (m *deadlineMap) suits(keys int64) bool {
	off := m.shift - cellShiftFor(keys)
	return -1 <= off && off <= 1
}

func (m *deadlineMap) mark(position uint32) {
	cell := position >> m.shift
	m.cells[cell/64] |= 1 << (cell % 64)
}

// advance moves the hand on, if need be, to a cell whose bit is set. There must be one.
func (m *deadlineMap) advance() (cell uint32) {
	from := m.hand >> m.shift
	at := int(from / 64)
	word := m.cells[at] >> (from % 64) << (from % 64)
	for word == 0 {
		at = (at + 1) & (len(m.cells) - 1)
		word = m.cells[at]
	}
	cell = uint32(at*64 + bits.TrailingZeros64(word))
	if cell != from {
		m.hand = cell << m.shift
	}
	return cell
}

// findSparse appends the slots of the next count keys with deadlines, or of all if those are fewer.
func (t *Table) findSparse(found []slot, count int) []slot {
	if t.sparse == nil || !t.sparse.suits(t.keys) {
		t.sparse = newDeadlineMap(t.keys)
	}
	m := t.sparse
	count = int(min(int64(count), t.withDeadline))
	for len(found) < count {
		cell := m.advance()
		start := cell << m.shift
		end := (cell + 1) << m.shift
		whole := m.hand == start
		before := len(found)
		found, m.hand = t.appendWithDeadlines(found, m.hand, end, count)
		if whole && len(found) == before {
			m.cells[cell/64] &^= 1 << (cell % 64)
		}
		m.hand %= Positions
	}
	return found
}

// appendWithDeadlines appends the keys with deadlines in a range of positions, until found has
// count and the next is at another position. It returns the position at which it stopped.
func (t *Table) appendWithDeadlines(found []slot, from, to uint32, count int) (_ []slot, next uint32) {
	for last := uint32(Positions); from < to; {
		s := t.segmentAt(from)
		for _, one := range s.slotsFrom(from) {
			position := s.position(one)
			if position >= to {
				break
			}
			if one&expiring == 0 || position < from || t.record(one)[0]&hasDeadline == 0 {
				continue
			}
			if len(found) >= count && position != last {
				return found, position
			}
			found = append(found, one)
			last = position
		}
		from = s.end()
	}
	return found, to
}
