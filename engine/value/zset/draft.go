package zset

import (
	"encoding/binary"
	"slices"
	"sync"
)

// draft holds copies of entries that are about to become leaves.
type draft struct {
	entries []Entry
	members []byte
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

// draftOf copies the entries of some leaves, none of them larger than the packed form. Call release afterwards.
func draftOf(leaves ...leaf) *draft {
	d, _ := drafts.Get().(*draft)
	for _, l := range leaves {
		for i := range l.len() {
			d.add(l.score(i), l.prefix(), l.tail(i))
		}
	}
	return d
}

// add returns the copy.
func (d *draft) add(score float64, prefix, tail []byte) Entry {
	start := len(d.members)
	d.members = append(append(d.members, prefix...), tail...)
	e := Entry{score, d.members[start:]}
	d.entries = append(d.entries, e)
	return e
}

func (d *draft) reset() {
	d.entries = d.entries[:0]
	d.members = d.members[:0]
}

func (d *draft) release() {
	d.reset()
	drafts.Put(d)
}

func shapeOfAll(entries []Entry) (s shape) {
	for _, e := range entries {
		s = s.plus(shapeOf(e))
	}
	return s
}

// newLeaf encodes sorted entries of the given shape, in buf if they fit there.
func newLeaf(buf []byte, entries []Entry, s shape) leaf {
	if cap(buf) < s.size() {
		buf = slices.Grow([]byte(nil), s.size())
	}
	l := leaf(buf[:s.size()])
	l[0], l[1], l[2] = byte(s.entries), byte(s.width), byte(len(s.prefix))
	copy(l.prefix(), s.prefix)
	starts, scores, tails := l.columns()
	tags := l[l.tags():starts]
	at := tails
	for i, e := range entries {
		tags[i] = tagOf(hashOf(e.Member))
		putScore(l[scores+i*s.width:], s.width, e.Score)
		binary.LittleEndian.PutUint16(l[starts+2*i:], uint16(at-tails))
		at += copy(l[at:], e.Member[len(s.prefix):])
	}
	return l
}

// leafOf encodes a single entry, in buf if it fits there.
func leafOf(buf []byte, e Entry) leaf { return newLeaf(buf, []Entry{e}, shapeOf(e)) }
