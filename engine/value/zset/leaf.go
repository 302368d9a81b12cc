package zset

import (
	"bytes"
	"encoding/binary"
	"math"
)

// leaf is a sorted run of n entries, stored by column. It is both the packed
// form of a small set and a node of a large one.
//
//	| n | width | n tags | n starts | n scores   | members |
//	  1     1     1 each    2 each    width each
//
// A tag is one byte of a member's hash, so that finding a member is one vector
// scan. All scores take the width of the widest. A start is a member's offset
// among the members. No bytes at all are an empty leaf.
type leaf []byte

const (
	headerSize = 2
	// entryOverhead is the size of a tag and a start.
	entryOverhead = 3

	maxLeafEntries = 128
	// maxLeafSize is where a tree's leaf stops growing. One that holds a single
	// long member, or that was the packed form, can be larger.
	maxLeafSize = 2048
	// maxPackedSize is larger, because a tree of two leaves is mostly overhead.
	maxPackedSize = 4096
)

// shape is what decides the size of a leaf.
type shape struct{ entries, width, memberBytes int }

func shapeOf(e Entry) shape { return shape{1, widthOf(e.Score), len(e.Member)} }

func (s shape) plus(o shape) shape {
	return shape{s.entries + o.entries, max(s.width, o.width), s.memberBytes + o.memberBytes}
}

func (s shape) size() int { return headerSize + s.entries*(entryOverhead+s.width) + s.memberBytes }

// within reports whether the shape takes at most so many quarters of a leaf.
func (s shape) within(quarters int) bool {
	return s.entries <= maxLeafEntries/4*quarters && s.size() <= maxLeafSize/4*quarters
}

func (s shape) fits() bool { return s.within(4) }

func (s shape) packable() bool { return s.entries <= maxLeafEntries && s.size() <= maxPackedSize }

func (l leaf) len() int {
	if len(l) == 0 {
		return 0
	}
	return int(l[0])
}

func (l leaf) shape() shape {
	if len(l) == 0 {
		return shape{}
	}
	_, _, members := l.columns()
	return shape{int(l[0]), int(l[1]), len(l) - members}
}

// columns returns where the columns after the tags begin.
func (l leaf) columns() (starts, scores, members int) {
	n := int(l[0])
	scores = headerSize + n*entryOverhead
	return headerSize + n, scores, scores + n*int(l[1])
}

func (l leaf) score(i int) float64 {
	width := int(l[1])
	at := headerSize + int(l[0])*entryOverhead + i*width
	var raw uint64
	if at+8 <= len(l) {
		raw = binary.LittleEndian.Uint64(l[at:])
	} else {
		for j, b := range l[at : at+width] {
			raw |= uint64(b) << (8 * j)
		}
	}
	if width == floatWidth {
		return math.Float64frombits(raw)
	}
	unused := uint(64 - 8*width)
	return float64(int64(raw<<unused) >> unused)
}

// start is the offset of member i in l. Member n starts at the end.
func (l leaf) start(i int) int {
	if i == int(l[0]) {
		return len(l)
	}
	starts, _, members := l.columns()
	return members + int(binary.LittleEndian.Uint16(l[starts+2*i:]))
}

func (l leaf) member(i int) []byte {
	starts, scores, members := l.columns()
	at, end := starts+2*i, len(l)
	if at+2 < scores {
		end = members + int(binary.LittleEndian.Uint16(l[at+2:]))
	}
	return l[members+int(binary.LittleEndian.Uint16(l[at:])) : end : end]
}

func (l leaf) entry(i int) Entry { return Entry{l.score(i), l.member(i)} }

// nextTagged is the first position from i on whose member may have the hash, or -1.
func (l leaf) nextTagged(i int, hash uint32) int {
	if len(l) == 0 {
		return -1
	}
	skip := bytes.IndexByte(l[headerSize+i:headerSize+int(l[0])], byte(hash))
	if skip < 0 {
		return -1
	}
	return i + skip
}

// find is the position of member, or -1.
func (l leaf) find(member []byte, hash uint32) int {
	i := l.nextTagged(0, hash)
	for i >= 0 && !bytes.Equal(l.member(i), member) {
		i = l.nextTagged(i+1, hash)
	}
	return i
}

// countBelow is the number of entries that sort before e.
func (l leaf) countBelow(e Entry) int {
	low, high := 0, l.len()
	for low < high {
		mid := (low + high) / 2
		if s := l.score(mid); s < e.Score || s == e.Score && bytes.Compare(l.member(mid), e.Member) < 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// appendEntries appends all of l's entries, which alias it.
func (l leaf) appendEntries(dst []Entry) []Entry {
	for i := range l.len() {
		dst = append(dst, l.entry(i))
	}
	return dst
}

// walk visits the positions from up to but not including to, until visit
// returns false, which it then returns too.
func (l leaf) walk(from, to int, reverse bool, visit func([]byte, float64) bool) bool {
	i, step := from, 1
	if reverse {
		i = to - 1
		step = -1
	}
	for range to - from {
		if !visit(l.member(i), l.score(i)) {
			return false
		}
		i += step
	}
	return true
}
