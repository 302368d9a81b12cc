// Package keyspace stores the keys of every database, and gives snapshots a
// view of them at one instant without a fork.
//
// It knows nothing of value encodings, and takes no locks: unless a method
// says otherwise, its caller holds the engine lock.
package keyspace

import "github.com/zeebo/xxh3"

// A position is the top bits of a key's hash. Tables keep their keys in order
// of position, so it serves as a SCAN cursor and as a snapshot's sort key.
const (
	PositionBits = tagBits
	Positions    = 1 << PositionBits
)

// Position returns the position of a key under a data directory's hash seed.
func Position(seed uint64, key []byte) uint32 { return positionOf(xxh3.HashSeed(key, seed)) }

func positionOf(hash uint64) uint32 { return uint32(hash >> (64 - PositionBits)) }

// Space is all the databases.
type Space struct {
	seed   uint64
	tables []*Table
	cut    *Cut
	bytes  int64
	// needsFull says that the changes since the last cut are not all known.
	needsFull bool
	// sink keeps the compiler from dropping loads that only warm the cache.
	sink uint64
	// lines and found are Warm's.
	lines [MaxHints]*line
	found [MaxHints]slot

	packer   packer
	nameRoom nameRoom
}

// New returns empty databases.
func New(databases int, seed uint64) *Space {
	s := &Space{seed: seed, tables: make([]*Table, databases), needsFull: true}
	for db := range s.tables {
		s.tables[db] = newTable(s, 0)
	}
	return s
}

// Hash is the hash of a key. It needs no lock.
func (s *Space) Hash(key []byte) uint64 { return xxh3.HashSeed(key, s.seed) }

// Table returns a database's keys. Flush and Swap change which table that is.
func (s *Space) Table(db int) *Table { return s.tables[db] }

// Flush empties a database at once, whatever its size.
func (s *Space) Flush(db int) {
	old := s.tables[db]
	if old.keys > 0 || len(old.deleted) > 0 {
		s.forgetChanges()
	}
	s.tables[db] = newTable(s, 0)
	s.bytes -= old.counted
	for index := range old.objects.pinned {
		old.objects.noteChange(index, false)
	}
	old.flushed = true
	old.readers++
	old.release()
}

// TakeOver replaces the databases with those of other, which has the same seed and is left empty.
func (s *Space) TakeOver(other *Space) {
	s.forgetChanges()
	for db := range s.tables {
		s.Flush(db)
		s.tables[db], other.tables[db] = other.tables[db], newTable(other, 0)
		t := s.tables[db]
		t.space = s
		t.counted = 0
		t.deleted = nil
		s.Recount(db)
	}
}

// Swap exchanges two databases.
func (s *Space) Swap(a, b int) {
	s.tables[a], s.tables[b] = s.tables[b], s.tables[a]
	s.forgetChanges()
}

func (t *Table) release() {
	t.readers--
	if t.readers == 0 && t.flushed {
		t.memory.Drop()
	}
}

// Usage is a summary of all databases.
type Usage struct {
	Keys int64
	// ChangedKeys counts the keys written or deleted since the last cut: all, if the next must be full.
	ChangedKeys int64
	// Bytes is the memory in use. ReservedBytes adds the holes between records;
	// HeapBytes is the part of both that is on Go's heap.
	Bytes, ReservedBytes, HeapBytes int64
}

// Usage adds up the databases.
func (s *Space) Usage() (u Usage) {
	for _, t := range s.tables {
		u.Keys += t.keys
		u.ChangedKeys += t.changed
		u.Bytes += t.memory.Used() + t.objects.bytes
		u.ReservedBytes += t.memory.Held() + t.objects.bytes
		u.HeapBytes += t.memory.OnHeap() + t.objects.bytes
	}
	if s.needsFull {
		u.ChangedKeys = u.Keys
	}
	return u
}

// Compact does a short step of closing the holes that deletions leave, and
// reports whether there may be more to do.
func (s *Space) Compact() bool {
	for _, t := range s.tables {
		if t.compact() {
			return true
		}
	}
	return false
}

// Recount brings Bytes up to date after a change to a database.
func (s *Space) Recount(db int) {
	t := s.tables[db]
	// What is on Go's heap costs the collector's headroom and the allocator's gaps as well.
	bytes := t.memory.Used() + t.objects.bytes + headroom(t.memory.OnHeap()+t.objects.bytes)
	s.bytes, t.counted = s.bytes+bytes-t.counted, bytes
}

// Bytes is the memory that keys and values take. It costs no walk over the databases.
func (s *Space) Bytes() int64 { return s.bytes }
