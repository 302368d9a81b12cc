package list

import (
	"iter"
	"slices"
	"sync"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// readBuffers lends the room in which a sealed node is read. A chain cannot
// own it, since a frozen list may have many readers.
var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

// visit shows some of a node's elements to visit, and returns its answer.
func (n *node) visit(from, count int, visit func(run []byte) bool) bool {
	if n.table == nil {
		return visit(n.part(from, count))
	}
	buffer := readBuffers.Get().(*[]byte)
	*buffer = n.table.appendRun((*buffer)[:0], from, count)
	more := visit(*buffer)
	readBuffers.Put(buffer)
	return more
}

// Runs shows count elements, from index from on, to visit until it returns
// false. They come in runs, which pack.Next splits and which last for the call.
func (l *List) Runs(from, count int, visit func(run []byte) bool) {
	l.runs(from, count, Front, func(_ int, run []byte) bool { return visit(run) })
}

// runs is Runs with the index at which each run starts, taking the runs, but
// not the elements within them, in order from either end.
func (l *List) runs(from, count int, end End, visit func(index int, run []byte) bool) {
	if count <= 0 {
		return
	}
	if l.Object == nil {
		whole := node{buffer: l.Packed, first: headerSize, count: int32(l.Len())}
		visit(from, whole.part(from, count))
		return
	}
	c := l.chain()
	i, _ := c.locate(from + int(end)*(count-1))
	for left := count; left > 0; i += 1 - 2*int(end) {
		n := &c.nodes[i]
		start := n.start - c.nodes[0].start
		low := max(from, start)
		high := min(from+count, start+int(n.count))
		if !n.visit(low-start, high-low, func(run []byte) bool { return visit(low, run) }) {
			return
		}
		left -= high - low
	}
}

// All yields the elements from front to back. Each lasts until the next.
func (l *List) All() iter.Seq[pack.Element] {
	return func(yield func(pack.Element) bool) { l.Walk(0, l.Len(), Front, yield) }
}

// Walk shows count elements, from index from on, to visit until it returns
// false. It begins with the one nearest to the given end.
func (l *List) Walk(from, count int, end End, visit func(pack.Element) bool) {
	var elements []pack.Element
	l.runs(from, count, end, func(_ int, run []byte) bool {
		elements = elements[:0]
		for len(run) > 0 {
			var e pack.Element
			e, run = pack.Next(run)
			if end == Back {
				elements = append(elements, e)
			} else if !visit(e) {
				return false
			}
		}
		return visitBackward(elements, visit)
	})
}

// Search shows found the index of each element equal to target, until it
// returns false. It looks at up to count elements, beginning at one end.
func (l *List) Search(target pack.Element, end End, count int, found func(index int) bool) {
	count = min(count, l.Len())
	var room [16]int
	l.runs(int(end)*(l.Len()-count), count, end, func(start int, run []byte) bool {
		if end == Front {
			return visitMatches(run, target, func(i int) bool { return found(start + i) })
		}
		matches := room[:0]
		visitMatches(run, target, func(i int) bool { matches = append(matches, start+i); return true })
		return visitBackward(matches, found)
	})
}

func visitMatches(run []byte, target pack.Element, found func(index int) bool) bool {
	last := target[len(target)-1]
	for i, at := 0, 0; at < len(run); i++ {
		end := pack.End(run, at)
		if run[end-1] == last && target.Equal(run[at:end]) && !found(i) {
			return false
		}
		at = end
	}
	return true
}

func visitBackward[T any](items []T, visit func(T) bool) bool {
	for _, item := range slices.Backward(items) {
		if !visit(item) {
			return false
		}
	}
	return true
}

// Freeze returns a list that later changes do not reach and that holds count
// elements from index from on, with the index that the first has in it. Unlike
// a Clone, it takes time for those elements' nodes only.
func (l *List) Freeze(from, count int) (frozen *List, start int) {
	if l.Object == nil {
		clone := (*value.Value)(l).Clone()
		return Of(&clone), from
	}
	first, start := l.chain().locate(from)
	last, _ := l.chain().locate(from + count - 1)
	return &List{Kind: l.Kind, Object: l.chain().share(first, last+1)}, start
}

// MaxBytes bounds the stored size of count elements from index from on. It
// takes time for each of their nodes.
func (l *List) MaxBytes(from, count int) (bytes int) {
	if l.Object == nil {
		return len(l.Packed)
	}
	c := l.chain()
	i, before := c.locate(from)
	for left := before + count; left > 0; i++ {
		bytes = bytes + c.nodes[i].weight
		left = left - int(c.nodes[i].count)
	}
	return bytes
}
