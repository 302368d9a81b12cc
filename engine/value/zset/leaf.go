package zset

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/cairn/cairn/engine/value/pack"
)

// leaf is a sorted run of n entries, stored by column. It is both the packed
// form of a small set and a node of a large one.
//
//	| n | width | p | prefix | n tags | n starts | n scores   | tails |
//	  1     1     1     p      1 each    2 each    width each
//
// Every member is the prefix, such as "player:", followed by its tail. A tag is
// one byte of a member's hash, so that finding a member is one vector scan. All
// scores take the width of the widest. A start is a tail's offset among the
// tails. No bytes at all are an empty leaf.
type leaf []byte

const (
	headerSize = 3
	// entryOverhead is the size of a tag and a start.
	entryOverhead = 3

	maxLeafEntries = 128
	// maxLeafSize is where a tree's leaf stops growing. One that holds a single
	// long member, or that was the packed form, can be larger.
	maxLeafSize = 2048
	// maxPackedSize is larger, because a tree of two leaves is mostly overhead.
	maxPackedSize = 4096
)

func (l leaf) len() int {
	if len(l) == 0 {
		return 0
	}
	return int(l[0])
}

func (l leaf) width() int { return int(l[1]) }

func (l leaf) prefix() []byte { return l[headerSize:l.tags()] }

// tags is where the first column begins.
func (l leaf) tags() int { return headerSize + int(l[2]) }

// columns returns where the columns after the tags begin.
func (l leaf) columns() (starts, scores, tails int) {
	n := int(l[0])
	starts = l.tags() + n
	return starts, starts + 2*n, starts + n*(2+l.width())
}

func (l leaf) score(i int) float64 {
	return l.scoreAt(l.tags()+int(l[0])*entryOverhead+i*l.width(), l.width())
}

// scoreAt reads the score at an offset. A header and a column come before it,
// so there is nearly always a whole word that ends where it does.
func (l leaf) scoreAt(at, width int) float64 {
	end := at + width
	switch {
	case width == 0:
		return 0
	case end < 8:
		return float64(pack.ReadInt(l[at:end]))
	case width == floatWidth:
		return math.Float64frombits(binary.LittleEndian.Uint64(l[at:end]))
	}
	return float64(int64(binary.LittleEndian.Uint64(l[end-8:end])) >> (uint(64-8*width) & 63))
}

// start is the offset of tail i in l. Tail n starts at the end.
func (l leaf) start(i int) int {
	if i == int(l[0]) {
		return len(l)
	}
	starts, _, tails := l.columns()
	return tails + int(binary.LittleEndian.Uint16(l[starts+2*i:]))
}

func (l leaf) tail(i int) []byte {
	starts, scores, tails := l.columns()
	at, end := starts+2*i, len(l)
	if at+2 < scores {
		end = tails + int(binary.LittleEndian.Uint16(l[at+2:]))
	}
	return l[tails+int(binary.LittleEndian.Uint16(l[at:])) : end : end]
}

// members puts together the members of one leaf. Each is valid until the next.
type members struct {
	leaf leaf
	room *pack.Buffer // starts with the prefix
}

func (l leaf) members(room *pack.Buffer) members {
	copy(room[:], l.prefix())
	return members{l, room}
}

func (m members) at(i int) []byte {
	tail := m.leaf.tail(i)
	prefix := int(m.leaf[2])
	if prefix == 0 {
		return tail
	}
	return m.room[:prefix+copy(m.room[prefix:], tail)]
}

// entry returns an entry whose member is a part of l or of room.
func (l leaf) entry(i int, room *pack.Buffer) Entry { return Entry{l.score(i), l.members(room).at(i)} }

// nextTagged is the first position from i on whose member may have the hash, or -1.
func (l leaf) nextTagged(i int, hash uint32) int {
	if len(l) == 0 {
		return -1
	}
	skip := bytes.IndexByte(l[l.tags():][i:l[0]], tagOf(hash))
	if skip < 0 {
		return -1
	}
	return i + skip
}

// find is the position of member, or -1.
func (l leaf) find(member []byte, hash uint32) int {
	i := l.nextTagged(0, hash)
	if i < 0 || !bytes.HasPrefix(member, l.prefix()) {
		return -1
	}
	for i >= 0 && !bytes.Equal(l.tail(i), member[l[2]:]) {
		i = l.nextTagged(i+1, hash)
	}
	return i
}

// withHash visits the members that have a hash: nearly always one.
func (l leaf) withHash(hash uint32, room *pack.Buffer, visit func(i int, member []byte)) {
	members := l.members(room)
	for i := l.nextTagged(0, hash); i >= 0; i = l.nextTagged(i+1, hash) {
		if member := members.at(i); hashOf(member) == hash {
			visit(i, member)
		}
	}
}

// countBelow is the number of entries that sort before e.
func (l leaf) countBelow(e Entry) int {
	if len(l) == 0 {
		return 0
	}
	_, scores, _ := l.columns()
	width := l.width()
	low, high := 0, l.len()
	for low < high {
		mid := (low + high) / 2
		if s := l.scoreAt(scores+mid*width, width); s < e.Score || s == e.Score && l.isBelow(mid, e.Member) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// isBelow reports whether member i sorts before another.
func (l leaf) isBelow(i int, other []byte) bool {
	tail, shares := bytes.CutPrefix(other, l.prefix())
	if !shares {
		return string(l.prefix()) < string(other)
	}
	return string(l.tail(i)) < string(tail)
}

// walk visits the positions from up to but not including to, until visit
// returns false, which it then returns too.
func (l leaf) walk(from, to int, reverse bool, room *pack.Buffer, visit func([]byte, float64) bool) bool {
	i, step := from, 1
	if reverse {
		i = to - 1
		step = -1
	}
	members := l.members(room)
	_, scores, _ := l.columns()
	width := l.width()
	for range to - from {
		if !visit(members.at(i), l.scoreAt(scores+i*width, width)) {
			return false
		}
		i += step
	}
	return true
}
