package zset

import (
	"bytes"

	"github.com/cairn/cairn/engine/value/pack"
)

// maxSharing is the longest member that shares a prefix. It can be put together on the stack.
const maxSharing = len(pack.Buffer{})

// shape is what decides the size of a leaf. It aliases the entry or the leaf that it was taken from.
type shape struct {
	entries, width int
	memberBytes    int // with the prefix in each
	prefix         []byte
}

func shapeOf(e Entry) shape {
	s := shape{entries: 1, width: widthOf(e.Score), memberBytes: len(e.Member)}
	if len(e.Member) <= maxSharing {
		s.prefix = e.Member
	}
	return s
}

func (l leaf) shape() shape {
	if len(l) == 0 {
		return shape{}
	}
	_, _, tails := l.columns()
	return shape{l.len(), l.width(), len(l) - tails + l.len()*len(l.prefix()), l.prefix()}
}

func (s shape) plus(o shape) shape {
	if s.entries == 0 {
		return o
	}
	if !bytes.HasPrefix(o.prefix, s.prefix) {
		s.prefix = s.prefix[:commonLength(s.prefix, o.prefix)]
	}
	return shape{s.entries + o.entries, max(s.width, o.width), s.memberBytes + o.memberBytes, s.prefix}
}

func commonLength(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func (s shape) size() int {
	return headerSize + s.entries*(entryOverhead+s.width) + s.memberBytes - (s.entries-1)*len(s.prefix)
}

// within reports whether the shape takes at most so many quarters of a leaf.
func (s shape) within(quarters int) bool {
	return s.entries <= maxLeafEntries/4*quarters && s.size() <= maxLeafSize/4*quarters
}

func (s shape) fits() bool { return s.within(4) }

func (s shape) packable() bool { return s.entries <= maxLeafEntries && s.size() <= maxPackedSize }
