// Package list encodes lists.
//
// A short list is packed: a 16-bit count, then its elements as package pack
// encodes them. A longer one is a chain of nodes, which begin and end where
// those of Redis's quicklist would: when a list is called a listpack again
// depends on that.
package list

import (
	"encoding/binary"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	headerSize = 2
	// maxPacked bounds a packed list, all of which each edit copies.
	maxPacked = 1 << 10
	// maxScanned is the most elements that a pop skips to find the last of a
	// packed list. A longer list becomes a chain, which remembers the way.
	maxScanned = 32
)

// End is one end of a list.
type End uint8

// The ends. Redis calls them LEFT and RIGHT.
const (
	Front End = iota
	Back
)

// List is a list value. Indexes count from 0 at the front, and must be in range.
type List value.Value

// Of views v as a list.
func Of(v *value.Value) *List { return (*List)(v) }

// Len is the number of elements.
func (l *List) Len() int {
	switch {
	case l.Object != nil:
		return l.chain().len()
	case len(l.Packed) == 0:
		return 0
	}
	return int(binary.LittleEndian.Uint16(l.Packed))
}

// Push adds each text in turn at one end.
func (l *List) Push(end End, limits *value.Limits, texts ...[]byte) {
	l.Prepare(limits, texts...)
	if l.Object != nil {
		c := l.chain()
		for _, text := range texts {
			c.push(end, text)
		}
		return
	}
	for _, text := range texts {
		if end == Front {
			l.splice(headerSize, headerSize, text)
		} else {
			l.Packed = pack.Append(l.Packed, text)
		}
	}
	l.recount(len(texts))
}

// Pop removes the element at one end, and shows it to visit.
func (l *List) Pop(end End, limits *value.Limits, visit func(pack.Element)) {
	l.pop(end, visit)
	l.settle(limits)
}

func (l *List) pop(end End, visit func(pack.Element)) {
	if end == Back && l.Object == nil && l.Len() > maxScanned {
		l.unpack()
	}
	if l.Object != nil {
		visit(l.chain().pop(end))
		return
	}
	from := headerSize
	if end == Back {
		from = l.offset(l.Len() - 1)
	}
	to := pack.End(l.Packed, from)
	visit(l.Packed[from:to])
	l.Packed = pack.Resize(l.Packed, from, to, 0)
	l.recount(-1)
}

// Rotate moves the element at one end to the same or the other end, and
// returns its text, appended to dst.
func (l *List) Rotate(dst []byte, from, to End, limits *value.Limits) []byte {
	start := len(dst)
	l.pop(from, func(e pack.Element) {
		var scratch pack.Buffer
		dst = append(dst, e.Text(&scratch)...)
	})
	l.Push(to, limits, dst[start:])
	l.settle(limits)
	return dst
}

// Trim removes so many elements from the front and from the back.
func (l *List) Trim(front, back int, limits *value.Limits) {
	kept := l.Len() - front - back
	if kept <= 0 {
		(*value.Value)(l).Clear()
		return
	}
	if back > 0 && l.Object == nil && kept > maxScanned {
		l.unpack()
	}
	if l.Object != nil {
		l.chain().drop(Front, front)
		l.chain().drop(Back, back)
	} else {
		from := l.offset(front)
		if back > 0 {
			l.Packed = l.Packed[:pack.Skip(l.Packed, from, kept)]
		}
		l.Packed = pack.Resize(l.Packed, headerSize, from, 0)
		l.recount(-front - back)
	}
	l.settle(limits)
}

// Insert adds text next to the element at index, on the side towards an end.
func (l *List) Insert(index int, side End, text []byte, limits *value.Limits) {
	l.Prepare(limits, text)
	if l.Object != nil {
		l.chain().insert(index, side, text)
		return
	}
	at := l.offset(index + int(side))
	l.splice(at, at, text)
	l.recount(1)
}

// Set replaces the element at index.
func (l *List) Set(index int, text []byte, limits *value.Limits) {
	l.Prepare(limits, text)
	if l.Object != nil {
		l.chain().set(index, text)
	} else {
		at := l.offset(index)
		l.splice(at, pack.End(l.Packed, at), text)
	}
	l.settle(limits)
}

// Remove deletes the elements equal to target that are nearest to one end, at
// most limit of them, and returns their number.
func (l *List) Remove(target pack.Element, from End, limit int, limits *value.Limits) (removed int) {
	if l.Object != nil {
		removed = l.chain().remove(target, from, limit)
	} else if len(l.Packed) > 0 {
		var kept []byte
		kept, removed = filter(l.Packed[headerSize:], target, from, limit)
		l.Packed = l.Packed[:headerSize+len(kept)]
		l.recount(-removed)
	}
	if removed > 0 {
		l.settle(limits)
	}
	return removed
}

func (l *List) chain() *chain { return l.Object.(*chain) }

func (l *List) offset(index int) int { return pack.Skip(l.Packed, headerSize, index) }

func (l *List) recount(change int) {
	binary.LittleEndian.PutUint16(l.Packed, uint16(l.Len()+change))
}

// splice puts text in place of Packed[from:to].
func (l *List) splice(from, to int, text []byte) {
	size, _ := measure(text)
	l.Packed = pack.Resize(l.Packed, from, to, size)
	pack.Append(l.Packed[:from], text)
}
