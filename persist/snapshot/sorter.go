package snapshot

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value/codec"
)

// A sorter turns the items of a cut, which are only roughly in order, into a
// table. It files them in buckets by place, and sorts a bucket once the walker
// has passed it. Buckets that wait too long go to a scratch file, so memory
// stays small however much the writers set aside ahead of the walker.
type sorter struct {
	content Content
	table   *table
	encoder codec.Encoder
	next    int // the first bucket that is not in the table yet
	err     error

	buckets []bucket
	layout  []bucketRange // per database
	filed   []byte        // the records in the buckets
	budget  int           // for filed
	waiting []byte        // room for dropDrained
	scratch *spool.File

	batch []byte   // the records of the bucket that is being drained
	order []uint64 // of those: position, then offset in batch

	large largeValues
}

// bucket is two chains of records, each from the newest to the oldest.
type bucket struct {
	newest  uint32 // one more than its offset in filed, or 0
	spilled spool.Extent
}

type bucketRange struct {
	first int
	shift int // from a position to its bucket
}

// A record is an item that waits in a bucket.
//
//	| older:4 | key length:4 | body length:4 | kind:1 | table key | body |
type record []byte

const recordHeaderSize = 13

// The kinds of record. Of several with one key, the lowest counts.
const (
	smallRecord    byte = iota // the body is the table value
	largeRecord                // the body is an index into large
	deletionRecord             // there is no body
)

const (
	leastBudget      = 2 << 20
	mostBudget       = 64 << 20
	bucketsPerBudget = 4
	largeValueSize   = 64 << 10
	offsetBits       = 64 - keyspace.PositionBits
)

func (r record) older() uint32 { return binary.LittleEndian.Uint32(r) }
func (r record) keyEnd() int   { return recordHeaderSize + int(binary.LittleEndian.Uint32(r[4:])) }
func (r record) size() int     { return r.keyEnd() + int(binary.LittleEndian.Uint32(r[8:])) }
func (r record) kind() byte    { return r[12] }
func (r record) key() []byte   { return r[recordHeaderSize:r.keyEnd()] }
func (r record) body() []byte  { return r[r.keyEnd():r.size()] }

// More buckets make each smaller to sort, but also each visit to the scratch file. The square root balances the two.
func wantedBuckets(size int64) int64 { return int64(math.Sqrt(float64(size >> 10))) }

// budgetFor makes what the walker has put in its own bucket a small part of what is filed.
func budgetFor(size int64) int {
	return max(leastBudget, int(min(bucketsPerBudget*size/(wantedBuckets(size)+1), mostBudget)))
}

// WorkingMemory is about what a snapshot of so many bytes of data takes while it is written: the
// records that are filed, half as much again for those that are moved or sorted, and a chunk that is read back.
func WorkingMemory(size int64) int64 { return min(int64(budgetFor(size)), size)*3/2 + ChunkSize }

// layOut makes the buckets for databases with that many keys.
func (s *sorter) layOut(keys []int64) {
	size := s.content.Size
	wanted := wantedBuckets(size)
	count := 0
	for _, inDB := range keys {
		width := min(bits.Len64(uint64(min(wanted, inDB))), keyspace.PositionBits)
		s.layout = append(s.layout, bucketRange{first: count, shift: keyspace.PositionBits - width})
		count += 1 << width
	}
	s.buckets = make([]bucket, count)
	if s.budget == 0 {
		s.budget = budgetFor(size)
	}
	s.filed = make([]byte, 0, min(int64(s.budget), size)+2*largeValueSize)
}

// run moves the whole cut to the table.
func (s *sorter) run() error {
	for s.next < len(s.buckets) && s.err == nil {
		end := len(s.buckets)
		if reached, more := s.content.Walker.Next(s.visit); more {
			end = s.bucketOf(reached.DB, reached.Position)
		}
		for ; s.next < end && s.err == nil; s.next++ {
			s.err = s.drain(&s.buckets[s.next])
		}
		if s.err == nil {
			s.err = s.spillLargeValues()
		}
	}
	return s.err
}

func (s *sorter) visit(item *keyspace.Item) {
	if s.err == nil && (!item.Deleted || !s.content.Full) {
		s.err = s.add(item)
	}
}

func (s *sorter) bucketOf(db int, position uint32) int {
	if db >= len(s.layout) {
		return len(s.buckets)
	}
	return s.layout[db].first + int(position>>s.layout[db].shift)
}

func (s *sorter) add(item *keyspace.Item) error {
	index := s.bucketOf(item.DB, item.Position)
	start := len(s.filed)
	filed := append(s.filed, make([]byte, recordHeaderSize)...)
	filed = appendHeadKey(filed, item.DB, item.Position, item.Key)
	keyEnd := len(filed)
	kind := smallRecord
	switch {
	case item.Deleted:
		kind = deletionRecord
	case item.Value.Object != nil && item.Value.Object.Size() > largeValueSize:
		kind, filed = largeRecord, binary.LittleEndian.AppendUint32(filed, s.large.add(index, item))
	default:
		filed = s.encoder.AppendDump(appendHeadPrefix(filed, item.Deadline), &item.Value)
	}
	header := filed[start:]
	b := &s.buckets[index]
	binary.LittleEndian.PutUint32(header, b.newest)
	binary.LittleEndian.PutUint32(header[4:], uint32(keyEnd-start-recordHeaderSize))
	binary.LittleEndian.PutUint32(header[8:], uint32(len(filed)-keyEnd))
	header[12] = kind
	s.filed = filed
	b.newest = uint32(start) + 1
	if len(filed) > s.budget && !s.dropDrained() {
		return s.spillBuckets()
	}
	return nil
}

// dropDrained keeps in filed only the records that still wait, if they are few, and reports whether it did.
// Where nobody writes, those are just the walker's own bucket, and no scratch file is needed.
func (s *sorter) dropDrained() bool {
	size := 0
	for _, b := range s.buckets[s.next:] {
		for at := b.newest; at != 0; at = record(s.filed[at-1:]).older() {
			size += record(s.filed[at-1:]).size()
		}
	}
	if size > s.budget/2 {
		return false
	}
	s.waiting = s.waiting[:0]
	for i := range s.buckets[s.next:] {
		b := &s.buckets[s.next+i]
		at := b.newest
		b.newest = 0
		for at != 0 {
			r := record(s.filed[at-1:])
			start := len(s.waiting)
			s.waiting = append(s.waiting, r[:r.size()]...)
			binary.LittleEndian.PutUint32(s.waiting[start:], b.newest)
			b.newest, at = uint32(start)+1, r.older()
		}
	}
	s.filed = append(s.filed[:0], s.waiting...)
	return true
}

// drain works on a copy of the records, because more are collected while a large value is written.
func (s *sorter) drain(b *bucket) error {
	s.batch = s.batch[:0]
	s.order = s.order[:0]
	for at := b.newest; at != 0; {
		r := record(s.filed[at-1:])
		offset := len(s.batch)
		s.batch, at = append(s.batch, r[:r.size()]...), r.older()
		s.enlist(offset)
	}
	if err := s.reload(b.spilled); err != nil {
		return err
	}
	*b = bucket{}
	slices.Sort(s.order)
	for rest := s.order; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n]>>offsetBits == rest[0]>>offsetBits {
			n++
		}
		if err := s.emitPosition(rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}

func (s *sorter) enlist(offset int) {
	s.order = append(s.order, uint64(positionOf(s.batch[offset+recordHeaderSize:]))<<offsetBits|uint64(offset))
}

func (s *sorter) record(ordered uint64) record { return s.batch[ordered%(1<<offsetBits):] }

// emitPosition writes records that share a position.
func (s *sorter) emitPosition(group []uint64) error {
	if len(group) > 1 {
		slices.SortFunc(group, s.compare)
		group = slices.CompactFunc(group, func(a, b uint64) bool { return bytes.Equal(s.record(a).key(), s.record(b).key()) })
	}
	for _, ordered := range group {
		if err := s.emit(s.record(ordered)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) compare(a, b uint64) int {
	left := s.record(a)
	right := s.record(b)
	if order := bytes.Compare(left.key(), right.key()); order != 0 {
		return order
	}
	return int(left.kind()) - int(right.kind())
}

func (s *sorter) emit(r record) error {
	switch r.kind() {
	case smallRecord:
		return s.table.set(r.key(), r.body())
	case deletionRecord:
		return s.table.delete(r.key())
	}
	return s.emitLarge(r.key(), binary.LittleEndian.Uint32(r.body()))
}
