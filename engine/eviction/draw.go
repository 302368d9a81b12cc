package eviction

import "slices"

// databasesPerDraw is how many databases one eviction may spend the time to count.
const databasesPerDraw = 16

// databaseDraw picks the database to sample, in proportion to its keys, so that a small
// one is not emptied first. Where there are many databases, one count serves several draws.
type databaseDraw struct {
	// numbers are the databases that had keys to evict, and sums the running totals of those keys.
	numbers   []int
	sums      []int64
	drawsLeft int
}

// drawDatabase returns a database that has a key to evict, or -1.
func (e *Evictor) drawDatabase(volatile bool) int {
	d := &e.draw
	if d.drawsLeft > 0 {
		d.drawsLeft--
		if db := e.drawCounted(); db >= 0 && e.evictable(db, volatile) > 0 {
			return db
		}
	}
	d.numbers = d.numbers[:0]
	d.sums = d.sums[:0]
	d.drawsLeft = (e.settings.Get().Databases - 1) / databasesPerDraw
	total := int64(0)
	for db := range e.settings.Get().Databases {
		if keys := e.evictable(db, volatile); keys > 0 {
			total += keys
			d.numbers = append(d.numbers, db)
			d.sums = append(d.sums, total)
		}
	}
	return e.drawCounted()
}

func (e *Evictor) drawCounted() int {
	d := &e.draw
	if len(d.sums) == 0 {
		return -1
	}
	at, _ := slices.BinarySearch(d.sums, 1+e.random.Int64N(d.sums[len(d.sums)-1]))
	return d.numbers[at]
}

func (e *Evictor) evictable(db int, volatile bool) int64 {
	if volatile {
		return e.space.Table(db).WithDeadline()
	}
	return e.space.Table(db).Len()
}
