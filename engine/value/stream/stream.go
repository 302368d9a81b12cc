// Package stream holds streams: entries in packed nodes, consumer groups, and
// the recent messages of idempotent producers.
//
// Nodes end where Redis's would, because approximate trimming shows that.
// Everything lives in trees that are copied on write, so Clone takes constant time.
package stream

import (
	"cmp"
	"unsafe"

	"github.com/cairn/cairn/engine/value"
)

// maxNodeWeight bounds the work on one node, whatever the limits say.
const maxNodeWeight = 256 << 10

// Stream is the Object of a stream, which is never packed and exists even when it is empty.
type Stream struct {
	// LastID is the greatest ID so far, and MaxDeletedID the greatest that Delete took.
	LastID, MaxDeletedID ID
	// EntriesAdded counts all the entries that there have ever been.
	EntriesAdded int64

	// owner is zero from a Clone until the next change.
	owner  generation
	length int
	// bytes is the heap of all but the tail.
	bytes int64
	// tail is the last node, and is empty only if the stream is. The others are found by their last ID.
	tail      node
	nodes     tree[ID, node]
	groups    tree[name, Group]
	producers *producers
}

// New returns an empty stream.
func New() value.Value { return value.Value{Kind: value.StreamTree, Object: new(Stream)} }

// Of returns the stream in v, or nil if v is missing.
func Of(v *value.Value) *Stream {
	s, _ := v.Object.(*Stream)
	return s
}

// Clone implements value.Object.
func (s *Stream) Clone() value.Object { return s.Frozen() }

// Frozen is Clone with its type.
func (s *Stream) Frozen() *Stream {
	if s.owner != 0 { // A frozen stream is never written, even to clone it.
		s.owner = 0
	}
	clone := *s
	return &clone
}

// Size implements value.Object.
func (s *Stream) Size() int64 {
	return int64(unsafe.Sizeof(*s)) + int64(cap(s.tail.data)) + s.bytes + s.producers.size()
}

func (s *Stream) own() generation {
	if s.owner == 0 {
		s.owner = generation(generations.Add(1))
	}
	return s.owner
}

// Len is the number of entries.
func (s *Stream) Len() int { return s.length }

// NodeCount is the number of nodes, none of which is empty.
func (s *Stream) NodeCount() int { return s.nodes.len + min(s.length, 1) }

// Add appends an entry, whose ID must be above LastID. Fields are names and values in turn.
func (s *Stream) Add(id ID, fields [][]byte, limits *value.Limits) {
	weight := int64(s.tail.weight)
	for _, field := range fields {
		weight += int64(len(field))
	}
	full := weight >= min(cmp.Or(limits.StreamBytes, maxNodeWeight), maxNodeWeight) ||
		limits.StreamEntries > 0 && int64(s.tail.added) >= limits.StreamEntries
	s.add(id, fields, full)
}

func (s *Stream) add(id ID, fields [][]byte, opensNode bool) {
	owner := s.own()
	switch {
	case s.length == 0 || opensNode:
		if !s.tail.last.Before(id) { // LastID was set back over deleted entries.
			s.tail.last = s.TopID()
		}
		s.sealTail()
		s.tail.open(id, fields)
	case s.tail.owner != owner:
		s.tail.compact(owner)
	}
	s.tail.add(id, fields)
	s.LastID = id
	s.length++
	s.EntriesAdded++
}

// maxReusedBuffer is the largest buffer that one tail hands on to the next.
const maxReusedBuffer = 8 << 10

// sealTail moves the tail's entries to the tree, and leaves it a buffer that it may overwrite.
func (s *Stream) sealTail() {
	sealed := s.tail
	if sealed.owner != s.owner || cap(sealed.data) > maxReusedBuffer {
		s.tail.data = nil
		s.tail.owner = s.owner
	}
	if sealed.live == 0 {
		return
	}
	if s.tail.data != nil || len(sealed.data) < cap(sealed.data)*7/8 {
		sealed.compact(s.owner)
	}
	s.nodes.insert(s.owner, sealed.last, sealed)
	s.bytes += sealed.size()
}

func (n *node) size() int64 { return int64(unsafe.Sizeof(*n)+unsafe.Sizeof(ID{})) + int64(cap(n.data)) }

// nodeFrom returns the first node that may hold an ID or a greater one.
func (s *Stream) nodeFrom(id ID) *node {
	if id.Before(s.tail.base) {
		if _, n := s.nodes.ceiling(id); n != nil {
			return n
		}
	}
	return &s.tail
}

// Delete removes an entry, and reports whether it was there.
func (s *Stream) Delete(id ID) bool {
	var e Entry
	n := s.nodeFrom(id)
	at := n.seek(id, &e)
	if at == len(n.data) || e.ID != id {
		return false
	}
	s.removeEntry(n, at, e.end)
	if s.MaxDeletedID.Before(id) {
		s.MaxDeletedID = id
	}
	return true
}

func (s *Stream) removeEntry(n *node, at, end int) {
	if n.live == 1 {
		s.removeNode(n)
		return
	}
	s.length--
	if n == &s.tail {
		n.remove(s.own(), at, end)
		return
	}
	n = s.nodes.edit(s.own(), n.last)
	s.bytes -= n.size()
	n.remove(s.owner, at, end)
	s.bytes += n.size()
}

func (s *Stream) removeNode(n *node) {
	s.length -= int(n.live)
	switch {
	case n != &s.tail:
		s.takeNode(n.last)
	case s.length > 0:
		last, _ := s.nodes.floor(MaxID)
		s.tail = s.takeNode(last)
	case cap(n.data) <= keptBuffer:
		s.tail = node{data: n.data[:0], owner: n.owner}
	default:
		s.tail = node{}
	}
}

// keptBuffer spares a queue that keeps running empty an allocation for each entry.
const keptBuffer = 512

func (s *Stream) takeNode(last ID) node {
	n, _ := s.nodes.remove(s.own(), last)
	s.bytes -= n.size()
	return n
}
