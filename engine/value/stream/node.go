package stream

import (
	"encoding/binary"
	"slices"

	"github.com/cairn/cairn/engine/value/pack"
)

// node is a run of entries. Its data starts with the field names of the entry
// that opened it, which later entries with the same names leave out:
//
//	names | trimmed entries | entries
//	entry: size<<1 + has names | ms - base's ms | seq | size bytes: values, or names and values
//
// The three numbers are uvarints, and names and values are packed elements.
type node struct {
	data  []byte
	owner generation
	// base and last are the first and the last ID that were added, deleted or not.
	base, last ID
	// namesEnd and start are where the names end and where the first entry starts.
	namesEnd, start int
	fields          uint32
	live            uint32
	// added and weight are the entries and bytes that Redis's node would hold, which never gives any back.
	added, weight uint32
}

// Entry is one entry of a stream. It holds until the stream changes.
type Entry struct {
	ID ID

	node      *node
	body, end int
	hasNames  bool
}

// Len counts the names and the values.
func (e Entry) Len() int {
	if e.hasNames {
		return pack.Count(e.node.data[e.body:e.end])
	}
	return 2 * int(e.node.fields)
}

// Size is about the bytes of the names and the values.
func (e Entry) Size() int { return e.node.namesEnd + e.end - e.body }

// Fields visits each name with its value.
func (e Entry) Fields(visit func(name, val pack.Element) bool) {
	names := e.node.data
	body := e.node.data[e.body:e.end]
	for len(body) > 0 {
		var field, val pack.Element
		if e.hasNames {
			field, body = pack.Next(body)
		} else {
			field, names = pack.Next(names)
		}
		val, body = pack.Next(body)
		if !visit(field, val) {
			return
		}
	}
}

func uvarint(data []byte, at int) (n uint64, next int) {
	for shift := 0; ; shift += 7 {
		b := data[at]
		n |= uint64(b&0x7f) << (shift & 63)
		at++
		if b < 0x80 {
			return n, at
		}
	}
}

// read decodes the entry at an offset.
func (n *node) read(at int, e *Entry) {
	head, at := uvarint(n.data, at)
	ms, at := uvarint(n.data, at)
	e.ID.Seq, at = uvarint(n.data, at)
	e.ID.Ms = n.base.Ms + ms
	e.node = n
	e.body = at
	e.end = at + int(head>>1)
	e.hasNames = head&1 != 0
}

// seek returns the offset of the first entry from an ID up, which it reads; or else
// the end of the data, having read the last entry.
func (n *node) seek(from ID, e *Entry) int {
	at := n.start
	if from.Ms > n.base.Ms {
		at = skipEarlier(n.data, at, from.Ms-n.base.Ms)
	}
	for ; at < len(n.data); at = e.end {
		n.read(at, e)
		if !e.ID.Before(from) {
			break
		}
	}
	return at
}

// skipEarlier passes the entries before a millisecond without reading them, but never the last.
func skipEarlier(data []byte, at int, sinceBase uint64) int {
	for at < len(data) {
		head := uint64(data[at])
		next := at + 1
		if head >= 0x80 {
			head, next = uvarint(data, at)
		}
		ms := uint64(data[next])
		next++
		if ms >= 0x80 {
			ms, next = uvarint(data, next-1)
		}
		for data[next] >= 0x80 {
			next++
		}
		next += 1 + int(head>>1)
		if ms >= sinceBase || next == len(data) {
			break
		}
		at = next
	}
	return at
}

// open starts an empty node, which keeps its buffer, with the names among fields.
func (n *node) open(id ID, fields [][]byte) {
	*n = node{data: n.data[:0], owner: n.owner, base: id, fields: uint32(len(fields) / 2)}
	weight := emptyNodeWeight + pack.IntWeight(int64(n.fields))
	for i := 0; i < len(fields); i += 2 {
		at := len(n.data)
		n.data = pack.Append(n.data, fields[i])
		weight += pack.Element(n.data[at:]).Weight()
	}
	n.namesEnd = len(n.data)
	n.start = len(n.data)
	n.weight = uint32(weight)
}

// emptyNodeWeight is a listpack's frame, two counters and the mark after the names.
const emptyNodeWeight = 7 + 3*2

func (n *node) sharesNames(fields [][]byte) bool {
	if len(fields) != 2*int(n.fields) {
		return false
	}
	var room pack.Buffer
	for i, names := 0, n.data; i < len(fields); i += 2 {
		var field pack.Element
		field, names = pack.Next(names)
		if string(field.Text(&room)) != string(fields[i]) {
			return false
		}
	}
	return true
}

// add appends an entry to a node that is writable.
func (n *node) add(id ID, fields [][]byte) {
	first := 1
	step := 2
	hasNames := 0
	weight := 2 + pack.IntWeight(int64(id.Ms-n.base.Ms)) + pack.IntWeight(int64(id.Seq-n.base.Seq))
	if !n.sharesNames(fields) {
		first = 0
		step = 1
		hasNames = 1
		weight += pack.IntWeight(int64(len(fields) / 2))
	}
	at := len(n.data)
	data := binary.AppendUvarint(binary.AppendUvarint(append(n.data, 0), id.Ms-n.base.Ms), id.Seq)
	body := len(data)
	for i := first; i < len(fields); i += step {
		end := len(data)
		data = pack.Append(data, fields[i])
		weight += pack.Element(data[end:]).Weight()
	}
	if head := uint64((len(data)-body)<<1 + hasNames); head < 0x80 {
		data[at] = byte(head)
	} else {
		var room [binary.MaxVarintLen64]byte
		data = pack.Replace(data, at, at+1, binary.AppendUvarint(room[:0], head))
	}
	n.weight += uint32(weight + pack.IntWeight(int64(3+hasNames+len(fields)/step)))
	n.data = data
	n.last = id
	n.live = n.live + 1
	n.added = n.added + 1
}

// compact gives the node bytes of its own, with none to spare.
func (n *node) compact(owner generation) {
	n.data = slices.Concat(n.data[:n.namesEnd], n.data[n.start:])
	n.start = n.namesEnd
	n.owner = owner
}

// remove takes out the entry between two offsets, which moves all offsets.
func (n *node) remove(owner generation, at, end int) {
	n.live--
	switch {
	case at == n.start:
		n.start = end
	case n.owner == owner:
		n.data = append(n.data[:at], n.data[end:]...)
	default:
		n.data = slices.Concat(n.data[:at], n.data[end:])
		n.owner = owner
	}
	// The margin is for a tail, whose buffer is still filling.
	if unused := cap(n.data) - len(n.data) + n.start - n.namesEnd; n.live > 0 && unused > cap(n.data)*7/8+256 {
		n.compact(owner)
	}
}
