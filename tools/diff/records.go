package diff

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/partitions"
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

// table holds the records of one source. The sources come in no common order, so they are matched by partitions.
type table struct {
	partitions.Store
	encoded []byte
}

func (t *table) add(r *record) error {
	t.encoded = r.append(t.encoded[:0])
	return t.Add(xxh3.Hash(r.identity), t.encoded)
}
