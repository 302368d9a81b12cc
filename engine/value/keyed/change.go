package keyed

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/pack"
)

// Put adds a key or replaces its value, and reports whether the key is new.
// The caller has set the value's Kind.
func (e Entries) Put(key, val pack.Element) bool {
	table := e.Table()
	if table == nil {
		b, count, start := e.list()
		if !wantsTable(e.Value.Kind, count, len(b)+len(key)+len(val)) {
			return e.putInList(b, count, start, key, val)
		}
		table = e.makeTable()
	}
	return table.Put(key, val)
}

func (e Entries) putInList(b []byte, count, start int, key, val pack.Element) bool {
	at := pack.Find(b[start:], key, int(e.Shape))
	if at < 0 {
		b = Resize(e.Value, len(b), len(b), len(key)+len(val))
		copy(b[len(b)-len(val)-len(key):], key)
		copy(b[len(b)-len(val):], val)
		SetCount(e.Value, e.Start, start, count+1)
	} else if e.Shape == dict.Pairs {
		from := start + at + len(key)
		copy(Resize(e.Value, from, pack.End(b, from), len(val))[from:], val)
	}
	return at < 0
}

// Delete removes a key, and reports whether it was there.
func (e Entries) Delete(key pack.Element) bool {
	if table := e.Table(); table != nil {
		found := table.Delete(key)
		if found && table.Len() <= relistEntries {
			e.relist(table)
		}
		return found
	}
	b, count, start := e.list()
	at := pack.Find(b[start:], key, int(e.Shape))
	switch {
	case at < 0:
		return false
	case count == 1:
		e.Value.Clear()
	default:
		Resize(e.Value, start+at, pack.Skip(b, start+at, int(e.Shape)), 0)
		SetCount(e.Value, e.Start, start, count-1)
	}
	return true
}

// Move gives an entry of a list a new place, with rank entries before it.
func (e Entries) Move(key pack.Element, rank int) {
	_, _, start := e.list()
	b := Resize(e.Value, 0, 0, 0)[start:]
	width := int(e.Shape)
	from := pack.Find(b, key, width)
	to := pack.Skip(b, from, width)
	var room [256]byte
	entry := append(room[:0], b[from:to]...)
	b = slices.Delete(b, from, to)
	at := pack.Skip(b, 0, rank*width)
	pack.Replace(b, at, at, entry)
}

// Unorder changes the Kind to a "hashtable", and the form if that is now better.
func (e Entries) Unorder(kind value.Kind) {
	e.Value.Kind = kind
	if e.Table() == nil && wantsTable(kind, e.Len(), len(Bytes(e.Value))) {
		e.makeTable()
	}
}

func (e Entries) makeTable() *dict.Dict {
	b, _, start := e.list()
	table := dict.New(e.Shape, b[start:])
	for key, val := range e.All {
		table.Put(key, val)
	}
	e.Value.Packed = e.Value.Packed[:0]
	e.Value.Object = table
	return table
}

// relist turns a table of few entries into a list, if they are small too.
func (e Entries) relist(table *dict.Dict) {
	if table.Len() == 0 {
		e.Value.Clear()
		return
	}
	size := 0
	for key, val := range table.All {
		size += len(key) + len(val)
	}
	if size > relistBytes {
		return
	}
	b := binary.AppendUvarint(e.Value.Packed[:0], uint64(table.Len()))
	for key, val := range table.All {
		b = append(append(b, key...), val...)
	}
	e.Value.Packed = b
	e.Value.Object = nil
}
