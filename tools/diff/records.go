package diff

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/spool"
)

// The sources come in no common order. So each key's record goes to one of
// many partitions by its hash, and the partitions are then matched one by one:
// memory is that of one partition, and time is linear.
const (
	partitions = 1024
	blockSize  = 6 << 10
)

// record sums up one key of one source.
type record struct {
	identity []byte // the database as four bytes, and the name
	of       rdb.Type
	deadline int64
	size     int64
	sum      xxh3.Uint128
}

const (
	dbSize     = 4
	recordHead = 1 + 5*8
)

func (r *record) db() int      { return int(binary.BigEndian.Uint32(r.identity)) }
func (r *record) name() []byte { return r.identity[dbSize:] }

func (r *record) append(dst []byte) []byte {
	dst = append(dst, byte(r.of))
	for _, n := range [...]uint64{uint64(r.deadline), uint64(r.size), r.sum.Hi, r.sum.Lo, uint64(len(r.identity))} {
		dst = binary.LittleEndian.AppendUint64(dst, n)
	}
	return append(dst, r.identity...)
}

func parseRecord(b []byte) (r record, rest []byte) {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(b[1+8*i:]) }
	end := recordHead + word(4)
	return record{b[recordHead:end], rdb.Type(b[0]), int64(word(0)), int64(word(1)), xxh3.Uint128{Hi: word(2), Lo: word(3)}}, b[end:]
}

// table holds the records of one source.
type table struct {
	spool spool.Buffer
	parts [partitions]struct {
		blocks []block // in the spool
		tail   []byte
	}
}

type block struct {
	offset int64
	size   int
}

func (t *table) add(r *record) error {
	part := &t.parts[xxh3.Hash(r.identity)%partitions]
	if part.tail = r.append(part.tail); len(part.tail) < blockSize {
		return nil
	}
	part.blocks = append(part.blocks, block{t.spool.Len(), len(part.tail)})
	_, err := t.spool.Write(part.tail)
	if part.tail = part.tail[:0]; cap(part.tail) > 2*blockSize {
		part.tail = nil
	}
	return err
}

// load appends the records of one partition.
func (t *table) load(dst []byte, partition int) ([]byte, error) {
	part := &t.parts[partition]
	for _, b := range part.blocks {
		start := len(dst)
		dst = slices.Grow(dst, b.size)[:start+b.size]
		if _, err := t.spool.ReadAt(dst[start:], b.offset); err != nil {
			return nil, err
		}
	}
	return append(dst, part.tail...), nil
}
