package snapshot

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
)

// A sorter turns the items of a cut, which are only roughly in order, into a
// table. It files them in buckets by place, and sorts a bucket once the walker
// has passed it. Buckets that wait too long go to a scratch file, so memory
// stays small however much the writers set aside ahead of the walker.
type sorter struct {
	table   *table
	scratch *scratch
	buckets []bucket
	layout  []bucketRange // per database
	next    int           // the first bucket that is not in the table yet
	budget  int           // for held
	held    []byte        // records
	order   []uint64      // of one bucket: position, then offset in held
	large   []largeValue
	checked int // how many of large were considered for the scratch file
}

// bucket is two chains of records, each from the newest to the oldest.
type bucket struct {
	newest  uint32 // one more than its offset in held, or 0
	spilled extent
}

type bucketRange struct {
	first int
	shift int // from a position to its bucket
}

// largeValue is a payload that is streamed, and so is never in a record.
type largeValue struct {
	bucket   int
	deadline int64
	frozen   value.Value
	spilled  extent // once frozen is given up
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
	heldBudget     = 2 << 20
	largeValueSize = 64 << 10
	offsetBits     = 64 - keyspace.PositionBits
)

func (r record) older() uint32 { return binary.LittleEndian.Uint32(r) }
func (r record) keyEnd() int   { return recordHeaderSize + int(binary.LittleEndian.Uint32(r[4:])) }
func (r record) size() int     { return r.keyEnd() + int(binary.LittleEndian.Uint32(r[8:])) }
func (r record) kind() byte    { return r[12] }
func (r record) key() []byte   { return r[recordHeaderSize:r.keyEnd()] }
func (r record) body() []byte  { return r[r.keyEnd():r.size()] }

// newSorter lays out buckets for databases with that many keys, which together take size bytes.
func newSorter(t *table, spill *scratch, keys []int64, size int64, budget int) *sorter {
	s := &sorter{table: t, scratch: spill, budget: budget, held: make([]byte, 0, min(int64(budget), size)+2*largeValueSize)}
	// More buckets make each smaller to sort, but also each visit to the
	// scratch file. The square root balances the two.
	wanted, count := int64(math.Sqrt(float64(size>>10))), 0
	for _, inDB := range keys {
		width := min(bits.Len64(uint64(min(wanted, inDB))), keyspace.PositionBits)
		s.layout = append(s.layout, bucketRange{first: count, shift: keyspace.PositionBits - width})
		count += 1 << width
	}
	s.buckets = make([]bucket, count)
	return s
}

func (s *sorter) bucketOf(db int, position uint32) int {
	if db >= len(s.layout) {
		return len(s.buckets)
	}
	return s.layout[db].first + int(position>>s.layout[db].shift)
}

func (s *sorter) add(item *keyspace.Item) error {
	index, start := s.bucketOf(item.DB, item.Position), len(s.held)
	held := append(s.held, make([]byte, recordHeaderSize)...)
	held = appendHeadKey(held, item.DB, item.Position, item.Key)
	keyEnd, kind := len(held), smallRecord
	switch {
	case item.Deleted:
		kind = deletionRecord
	case item.Value.Object != nil && item.Value.Object.Size() > largeValueSize:
		kind, held = largeRecord, binary.LittleEndian.AppendUint32(held, uint32(len(s.large)))
		frozen := value.Value{Kind: item.Value.Kind, Object: item.Value.Object}
		s.large = append(s.large, largeValue{bucket: index, deadline: item.Deadline, frozen: frozen})
	default:
		held = codec.AppendDump(appendHeadPrefix(held, item.Deadline), &item.Value)
	}
	header, b := held[start:], &s.buckets[index]
	binary.LittleEndian.PutUint32(header, b.newest)
	binary.LittleEndian.PutUint32(header[4:], uint32(keyEnd-start-recordHeaderSize))
	binary.LittleEndian.PutUint32(header[8:], uint32(len(held)-keyEnd))
	header[12] = kind
	s.held, b.newest = held, uint32(start)+1
	if len(held) > s.budget {
		return s.spillBuckets()
	}
	return nil
}

// advance moves the buckets before end to the table.
func (s *sorter) advance(end int) error {
	for ; s.next < end; s.next++ {
		if err := s.drain(&s.buckets[s.next]); err != nil {
			return err
		}
	}
	return s.spillLargeValues()
}

func (s *sorter) drain(b *bucket) error {
	s.order = s.order[:0]
	for at := b.newest; at != 0; at = record(s.held[at-1:]).older() {
		s.enlist(int(at - 1))
	}
	kept := len(s.held)
	if err := s.reload(b.spilled); err != nil {
		return err
	}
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
	s.held = s.held[:kept]
	return nil
}

func (s *sorter) enlist(offset int) {
	s.order = append(s.order, uint64(positionOf(s.held[offset+recordHeaderSize:]))<<offsetBits|uint64(offset))
}

func (s *sorter) record(ordered uint64) record { return s.held[ordered%(1<<offsetBits):] }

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
	left, right := s.record(a), s.record(b)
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
	large := &s.large[binary.LittleEndian.Uint32(r.body())]
	return s.table.stream(r.key(), large.deadline, func(w io.Writer) error {
		if !large.frozen.Exists() {
			return s.scratch.copyTo(w, large.spilled)
		}
		return large.release(w)
	})
}

// release writes the payload, and lets go of the value.
func (l *largeValue) release(w io.Writer) error {
	defer l.frozen.Clear()
	return codec.WriteDump(w, &l.frozen)
}
