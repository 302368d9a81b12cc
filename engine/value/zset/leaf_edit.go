package zset

import (
	"encoding/binary"
	"math"
	"slices"
)

// newLeaf encodes sorted entries, in buf if they fit there.
func newLeaf(buf []byte, entries []Entry) leaf {
	var s shape
	for _, e := range entries {
		s = s.plus(shapeOf(e))
	}
	if cap(buf) < s.size() {
		buf = allocate(s.size())
	}
	l := leaf(buf[:s.size()])
	l[0], l[1] = byte(s.entries), byte(s.width)
	starts, scores, members := l.columns()
	at := members
	for i, e := range entries {
		l[headerSize+i] = byte(hashOf(e.Member))
		putScore(l[scores+i*s.width:], s.width, e.Score)
		binary.LittleEndian.PutUint16(l[starts+2*i:], uint16(at-members))
		at += copy(l[at:], e.Member)
	}
	return l
}

// allocate returns an empty buffer with all the capacity of its size class.
func allocate(size int) []byte { return slices.Grow([]byte(nil), size) }

// withRoom returns l, or a tight copy of it, with the capacity for size bytes.
// Doubling, as append does, would waste a third of a large set's memory.
func (l leaf) withRoom(size int) leaf {
	if cap(l) >= size {
		return l
	}
	return append(allocate(size), l...)
}

func putScore(dst []byte, width int, score float64) {
	if width == floatWidth {
		binary.LittleEndian.PutUint64(dst, math.Float64bits(score))
		return
	}
	n := int64(score)
	for i := range dst[:width] {
		dst[i] = byte(n)
		n >>= 8
	}
}

// insert puts e at position i. The result must be packable, unless l is empty.
func (l leaf) insert(i int, e Entry, hash uint32) leaf {
	if len(l) == 0 {
		return newLeaf(l, []Entry{e})
	}
	grown := l.shape().plus(shapeOf(e))
	l = l.withRoom(grown.size())
	if grown.width > int(l[1]) {
		l = l.widen(grown.width)
	}
	starts, scores, members := l.columns()
	tag, score, start, member := headerSize+i, scores+i*grown.width, starts+2*i, l.start(i)
	shift := entryOverhead + grown.width
	l = l[:grown.size()]
	copy(l[member+shift+len(e.Member):], l[member:])
	copy(l[score+shift:], l[score:member])
	copy(l[start+entryOverhead:], l[start:score])
	copy(l[tag+1:], l[tag:start])

	l[0]++
	l[tag] = byte(hash)
	binary.LittleEndian.PutUint16(l[start+1:], uint16(member-members))
	shiftStarts(l[start+entryOverhead:scores+entryOverhead], len(e.Member))
	putScore(l[score+entryOverhead:], grown.width, e.Score)
	copy(l[member+shift:], e.Member)
	return l
}

// widen gives every score more bytes, within l's capacity.
func (l leaf) widen(width int) leaf {
	n := l.len()
	_, scores, members := l.columns()
	wide := l[:len(l)+n*(width-int(l[1]))]
	copy(wide[scores+n*width:], l[members:])
	for i := n - 1; i >= 0; i-- {
		putScore(wide[scores+i*width:], width, l.score(i))
	}
	wide[1] = byte(width)
	return wide
}

// cut removes the positions from up to but not including to.
func (l leaf) cut(from, to int) leaf {
	if to-from == l.len() {
		return l[:0]
	}
	starts, scores, _ := l.columns()
	width, firstByte, endByte := int(l[1]), l.start(from), l.start(to)
	shiftStarts(l[starts+2*to:scores], firstByte-endByte)
	end := headerSize + from
	end += copy(l[end:], l[headerSize+to:starts+2*from])
	end += copy(l[end:], l[starts+2*to:scores+from*width])
	end += copy(l[end:], l[scores+to*width:firstByte])
	end += copy(l[end:], l[endByte:])
	l[0] -= byte(to - from)
	return l[:end]
}

// shiftStarts adds delta to each start, four at a time: no result leaves its
// sixteen bits, so none disturbs its neighbour.
func shiftStarts(starts []byte, delta int) {
	for lanes := uint64(delta) * 0x0001_0001_0001_0001; len(starts) >= 8; starts = starts[8:] {
		binary.LittleEndian.PutUint64(starts, binary.LittleEndian.Uint64(starts)+lanes)
	}
	for ; len(starts) >= 2; starts = starts[2:] {
		binary.LittleEndian.PutUint16(starts, binary.LittleEndian.Uint16(starts)+uint16(delta))
	}
}

// keeps reports whether a member that takes a new score surely stays in l, and needs no more room.
func (l leaf) keeps(score float64) bool {
	return widthOf(score) <= int(l[1]) && l.score(0) < score && score < l.score(l.len()-1)
}

// rescore gives entry i, whose new score l keeps, its new place.
func (l leaf) rescore(i int, e Entry, hash uint32) {
	if i > 0 && i < l.len()-1 && l.score(i-1) < e.Score && e.Score < l.score(i+1) {
		_, scores, _ := l.columns()
		putScore(l[scores+i*int(l[1]):], int(l[1]), e.Score)
		return
	}
	l = l.cut(i, i+1)
	l.insert(l.countBelow(e), e, hash)
}
