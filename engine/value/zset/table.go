package zset

import "slices"

// pageLen matches the bits of page.owned.
const pageLen = 64

// table is a dense array of nodes that clones share. Nodes refer to each other
// by their number here, so copying one on write disturbs no other.
type table[T any] struct {
	pages []page[T]
	len   uint32
}

type page[T any] struct {
	nodes   []T
	private bool   // no clone shares nodes
	owned   uint64 // a bit for each node whose own slices no clone shares
}

// at returns a node for reading.
func (t *table[T]) at(id uint32) *T { return &t.pages[id/pageLen].nodes[id%pageLen] }

// edit returns a node whose fields may be set. Its slices may still be shared.
func (t *table[T]) edit(id uint32) *T { return &t.privatePage(id).nodes[id%pageLen] }

// claim is edit for a caller who will write into the node's slices. If shared
// is true, the caller must first replace them.
func (t *table[T]) claim(id uint32) (node *T, shared bool) {
	p := t.privatePage(id)
	bit := uint64(1) << (id % pageLen)
	shared = p.owned&bit == 0
	p.owned |= bit
	return &p.nodes[id%pageLen], shared
}

func (t *table[T]) privatePage(id uint32) *page[T] {
	p := &t.pages[id/pageLen]
	if !p.private {
		p.nodes = slices.Clone(p.nodes)
		p.private = true
	}
	return p
}

// push adds a node that shares nothing. It may move the others in memory.
func (t *table[T]) push(node T) uint32 {
	id := t.len
	if id%pageLen == 0 {
		t.pages = append(t.pages, page[T]{})
	}
	p := t.privatePage(id)
	p.nodes = append(p.nodes, node)
	p.owned |= 1 << (id % pageLen)
	t.len++
	return id
}

// remove drops a node. The last one, whose number was the new t.len, takes its place.
func (t *table[T]) remove(id uint32) {
	t.len--
	last, shared := t.claim(t.len)
	node, _ := t.claim(id)
	*node = *last
	if shared {
		t.pages[id/pageLen].owned &^= 1 << (id % pageLen)
	}
	p := &t.pages[t.len/pageLen]
	p.nodes = slices.Delete(p.nodes, len(p.nodes)-1, len(p.nodes))
	if len(p.nodes) == 0 {
		t.pages = trimmed(slices.Delete(t.pages, len(t.pages)-1, len(t.pages)))
	}
}

// clone takes one step for each page.
func (t *table[T]) clone() table[T] {
	for i := range t.pages {
		if p := &t.pages[i]; p.private { // A frozen table is never written, even to clone it.
			p.private = false
			p.owned = 0
		}
	}
	return table[T]{slices.Clone(t.pages), t.len}
}

// trimmed returns s, or a tight copy if most of its capacity is idle.
func trimmed[S ~[]T, T any](s S) S {
	if len(s) < cap(s)/2 {
		return slices.Clone(s)
	}
	return s
}
