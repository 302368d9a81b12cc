package zset

import (
	"encoding/binary"
	"math"
	"slices"
)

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

// insert puts e at position i. grown is l's shape plus e's, and must be packable unless l is empty.
func (l leaf) insert(i int, e Entry, hash uint32, grown shape) leaf {
	if len(l) == 0 {
		return leafOf(l, e)
	}
	if grown.width != l.width() || len(grown.prefix) != len(l.prefix()) {
		return l.rewriteWith(i, e)
	}
	size := grown.size()
	if cap(l) < size { // Doubling, as append does, would waste memory.
		l = append(slices.Grow(leaf(nil), size), l...)
	}
	text := e.Member[len(grown.prefix):]
	starts, scores, tails := l.columns()
	tag, score, start, tail := l.tags()+i, scores+i*grown.width, starts+2*i, l.start(i)
	shift := entryOverhead + grown.width
	l = l[:size]
	copy(l[tail+shift+len(text):], l[tail:])
	copy(l[score+shift:], l[score:tail])
	copy(l[start+entryOverhead:], l[start:score])
	copy(l[tag+1:], l[tag:start])

	l[0]++
	l[tag] = tagOf(hash)
	binary.LittleEndian.PutUint16(l[start+1:], uint16(tail-tails))
	shiftStarts(l[start+entryOverhead:scores+entryOverhead], len(text))
	putScore(l[score+entryOverhead:], grown.width, e.Score)
	copy(l[tail+shift:], text)
	return l
}

// rewriteWith is insert for an entry that needs wider scores or a shorter prefix.
func (l leaf) rewriteWith(i int, e Entry) leaf {
	d := draftOf(l)
	defer d.release()
	e = d.add(e.Score, nil, e.Member)
	copy(d.entries[i+1:], d.entries[i:])
	d.entries[i] = e
	return newLeaf(l, d.entries, shapeOfAll(d.entries))
}

// cut removes the positions from up to but not including to.
func (l leaf) cut(from, to int) leaf {
	if to-from == l.len() {
		return l[:0]
	}
	starts, scores, _ := l.columns()
	width, firstByte, endByte := l.width(), l.start(from), l.start(to)
	shiftStarts(l[starts+2*to:scores], firstByte-endByte)
	end := l.tags() + from
	end += copy(l[end:], l[l.tags()+to:starts+2*from])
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
	return widthOf(score) <= l.width() && l.score(0) < score && score < l.score(l.len()-1)
}

// rescore gives entry i a new score that is no wider than l's, and its new place.
// Only the entries between the two places move.
func (l leaf) rescore(i int, e Entry, hash uint32) {
	to := l.countBelow(e)
	if to > i {
		to--
	}
	starts, scores, tails := l.columns()
	width := l.width()
	if to != i {
		text := e.Member[len(l.prefix()):]
		place := l.start(to)
		if to > i {
			place = l.start(to+1) - len(text)
		}
		moveItem(l, l.start(i), place, len(text))
		copy(l[place:], text)
		moveItem(l, scores+i*width, scores+to*width, width)
		moveItem(l, starts+2*i, starts+2*to, 2)
		moveItem(l, l.tags()+i, l.tags()+to, 1)
		if to > i {
			shiftStarts(l[starts+2*i:starts+2*to], -len(text))
		} else {
			shiftStarts(l[starts+2*to+2:starts+2*i+2], len(text))
		}
		binary.LittleEndian.PutUint16(l[starts+2*to:], uint16(place-tails))
		l[l.tags()+to] = tagOf(hash)
	}
	putScore(l[scores+to*width:], width, e.Score)
}

// moveItem closes the gap that size bytes leave at one offset, and opens one for them at another.
func moveItem(l leaf, from, to, size int) {
	if from < to {
		copy(l[from:to], l[from+size:])
	} else {
		copy(l[to+size:], l[to:from])
	}
}
