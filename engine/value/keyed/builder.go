package keyed

import (
	"encoding/binary"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/pack"
)

// headerRoom precedes a list under construction, whose count is not yet known.
const headerRoom = binary.MaxVarintLen64

// Builder makes a list or a table from all of its entries. It can be reused.
type Builder struct {
	// Kind is the result's. It may change on the way, but never back from a "hashtable".
	Kind value.Kind
	// Distinct is as in dict.Builder.
	Distinct bool

	shape    dict.Shape
	count    int
	list     []byte
	isTable  bool
	table    dict.Builder
	distinct pack.Index
}

// Reset starts a new value.
func (b *Builder) Reset(kind value.Kind, shape dict.Shape) {
	b.Kind = kind
	b.shape = shape
	b.count = 0
	b.isTable = false
	b.list = append(b.list[:0], make([]byte, headerRoom)...)
}

// Len is the number of entries added.
func (b *Builder) Len() int { return b.count }

// Add copies an entry. Value reports a repeated key.
func (b *Builder) Add(key, val pack.Element) {
	b.count++
	if !b.isTable && !wantsTable(b.Kind, b.count, len(b.list)+len(key)+len(val)) {
		b.list = append(append(b.list, key...), val...)
		return
	}
	if !b.isTable {
		b.startTable()
	}
	b.table.Add(key, val)
}

func (b *Builder) startTable() {
	b.isTable = true
	b.table.Distinct = b.Distinct
	b.table.Reset(b.shape, b.list[headerRoom:])
	for at := headerRoom; at < len(b.list); {
		key, val, next := pack.Entry(b.list, at, int(b.shape))
		b.table.Add(key, val)
		at = next
	}
}

// Value returns the result, or false if a key was added twice. If it is
// packed, it is valid until the next Reset.
func (b *Builder) Value() (value.Value, bool) {
	if b.count == 0 {
		return value.Value{}, true
	}
	if !b.isTable && wantsTable(b.Kind, b.count, len(b.list)) {
		b.startTable()
	}
	if b.isTable {
		table, ok := b.table.Finish()
		return value.Value{Kind: b.Kind, Object: table}, ok
	}
	var header [headerRoom]byte
	size := binary.PutUvarint(header[:], uint64(b.count))
	copy(b.list[headerRoom-size:], header[:size])
	return FromBytes(b.Kind, b.list[headerRoom-size:]), b.Distinct || b.distinct.Build(b.list[headerRoom:], b.count, int(b.shape))
}
