// Package keyed holds what sets and hashes share: entries with distinct keys,
// in one of two forms. A list is
//
//	count, as a uvarint | key [value] | key [value] ...
//
// in order of insertion, as Redis's listpack would be. A table is a dict.Dict.
// A value whose Kind says "hashtable" has no order to keep, and takes whichever
// form suits its size.
//
// Returned elements are valid for as long as a dict.Dict's.
package keyed

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// maxUnorderedEntries is the longest list that is about as quick to search as a table.
	maxUnorderedEntries = 32
	// A table turns back into a list well below the sizes at which it became one.
	relistEntries = maxUnorderedEntries / 2
	relistBytes   = MaxPackedBytes / 2
)

// Entries is a view of a value as entries of one shape.
type Entries struct {
	Value *value.Value
	Shape dict.Shape
	// Start is the size of what comes before a list in the value's bytes.
	Start int
}

func isUnordered(kind value.Kind) bool {
	return kind == value.SetHashtable || kind == value.HashHashtable
}

func wantsTable(kind value.Kind, entries, bytes int) bool {
	return isUnordered(kind) && (entries > maxUnorderedEntries || bytes > MaxPackedBytes)
}

// Table returns the value's table, or nil if it is a list.
func (e Entries) Table() *dict.Dict {
	table, _ := e.Value.Object.(*dict.Dict)
	return table
}

// list returns a list's bytes, its count, and the offset of its first entry.
func (e Entries) list() (b []byte, count, start int) {
	b = Bytes(e.Value)
	if len(b) == 0 {
		return nil, 0, 0
	}
	if n := b[e.Start]; n < 0x80 {
		return b, int(n), e.Start + 1
	}
	n, size := binary.Uvarint(b[e.Start:])
	return b, int(n), e.Start + size
}

// Len is the number of entries.
func (e Entries) Len() int {
	if table := e.Table(); table != nil {
		return table.Len()
	}
	_, count, _ := e.list()
	return count
}

// Get returns a key's value, and whether the key is there.
func (e Entries) Get(key pack.Element) (pack.Element, bool) {
	if table := e.Table(); table != nil {
		return table.Get(key)
	}
	b, _, start := e.list()
	at := pack.Find(b[start:], key, int(e.Shape))
	if at < 0 {
		return nil, false
	}
	_, val, _ := pack.Entry(b, start+at, int(e.Shape))
	return val, true
}

// Rank is the number of a list's entries before a key, or all of them if it is missing.
func (e Entries) Rank(key pack.Element) int {
	b, count, start := e.list()
	if at := pack.Find(b[start:], key, int(e.Shape)); at >= 0 {
		return pack.Count(b[start:start+at]) / int(e.Shape)
	}
	return count
}

// All visits every entry, a list's in order.
func (e Entries) All(yield func(key, val pack.Element) bool) {
	if table := e.Table(); table != nil {
		table.All(yield)
		return
	}
	for b, _, at := e.list(); at < len(b); {
		key, val, next := pack.Entry(b, at, int(e.Shape))
		if !yield(key, val) {
			return
		}
		at = next
	}
}

// Scan is dict.Dict's Scan. A list is visited whole, whatever the cursor.
func (e Entries) Scan(cursor uint64, count int, visit func(key, val pack.Element)) uint64 {
	if table := e.Table(); table != nil {
		return table.Scan(cursor, count, visit)
	}
	for key, val := range e.All {
		visit(key, val)
	}
	return 0
}

// Random returns each entry with equal chance, its key perhaps in room. There must be one.
func (e Entries) Random(rng *rand.Rand, room *pack.Buffer) (key, val pack.Element) {
	if table := e.Table(); table != nil {
		return table.Random(rng, room)
	}
	b, count, start := e.list()
	key, val, _ = pack.Entry(b, pack.Skip(b, start, rng.IntN(count)*int(e.Shape)), int(e.Shape))
	return key, val
}

// Index makes x an index of the keys, which must be a list's.
func (e Entries) Index(x *pack.Index) {
	b, count, start := e.list()
	x.Build(b[start:], count, int(e.Shape))
}
