package stream

import (
	"slices"
	"sync/atomic"
)

const fanout = 32

// generation tells who may change a page or a node in place: the one stream
// whose generation it carries. Any other copies it first.
type generation uint64

var generations atomic.Uint64

type key[K any] interface {
	// Search is slices.BinarySearch. One call per page keeps comparisons inlined.
	Search(sorted []K) (at int, found bool)
}

// tree is an ordered map, a B+tree that is copied on write. The zero value is
// empty. A pointer to a value holds until the next insertion or removal.
type tree[K key[K], V any] struct {
	root *page[K, V]
	len  int
}

// page is a leaf with a value for each key, or else has one child more than
// keys; a key is then the lower bound of the child to its right.
type page[K key[K], V any] struct {
	owner    generation
	keys     []K
	values   []V
	children []*page[K, V]
}

func (p *page[K, V]) isLeaf() bool { return p.children == nil }

func (p *page[K, V]) size() int { return len(p.values) + len(p.children) }

func (p *page[K, V]) childFor(k K) int {
	at, found := k.Search(p.keys)
	if found {
		at++
	}
	return at
}

// get returns a value for reading, or nil.
func (t *tree[K, V]) get(k K) *V {
	p := t.root
	if p == nil {
		return nil
	}
	for !p.isLeaf() {
		p = p.children[p.childFor(k)]
	}
	return p.value(k)
}

func (p *page[K, V]) value(k K) *V {
	if at, found := k.Search(p.keys); found {
		return &p.values[at]
	}
	return nil
}

// ascend visits the keys from the given one up. The tree must not change meanwhile.
func (t *tree[K, V]) ascend(from K, visit func(K, *V) bool) bool {
	return t.root == nil || t.root.ascend(from, visit)
}

func (p *page[K, V]) ascend(from K, visit func(K, *V) bool) bool {
	if p.isLeaf() {
		for at, _ := from.Search(p.keys); at < len(p.keys); at++ {
			if !visit(p.keys[at], &p.values[at]) {
				return false
			}
		}
		return true
	}
	for _, child := range p.children[p.childFor(from):] {
		if !child.ascend(from, visit) {
			return false
		}
	}
	return true
}

// all visits every value in order.
func (t *tree[K, V]) all(visit func(*V) bool) {
	var least K
	t.ascend(least, func(_ K, v *V) bool { return visit(v) })
}

// descend visits the keys from the given one down.
func (t *tree[K, V]) descend(from K, visit func(K, *V) bool) bool {
	return t.root == nil || t.root.descend(from, visit)
}

func (p *page[K, V]) descend(from K, visit func(K, *V) bool) bool {
	at := p.childFor(from)
	if p.isLeaf() {
		at--
		for at >= 0 && visit(p.keys[at], &p.values[at]) {
			at--
		}
		return at < 0
	}
	for at >= 0 && p.children[at].descend(from, visit) {
		at--
	}
	return at < 0
}

// ceiling returns the least key from the given one up. Its value is nil if there is none.
func (t *tree[K, V]) ceiling(from K) (k K, v *V) {
	t.ascend(from, func(found K, value *V) bool { k, v = found, value; return false })
	return k, v
}

// floor returns the greatest key from the given one down.
func (t *tree[K, V]) floor(from K) (k K, v *V) {
	t.descend(from, func(found K, value *V) bool { k, v = found, value; return false })
	return k, v
}

// own makes the page in a slot writable.
func own[K key[K], V any](slot **page[K, V], owner generation) *page[K, V] {
	if p := *slot; p.owner != owner {
		*slot = &page[K, V]{owner, slices.Clone(p.keys), slices.Clone(p.values), slices.Clone(p.children)}
	}
	return *slot
}

// edit returns a value for changing, or nil.
func (t *tree[K, V]) edit(owner generation, k K) *V {
	if t.root == nil {
		return nil
	}
	p := own(&t.root, owner)
	for !p.isLeaf() {
		p = own(&p.children[p.childFor(k)], owner)
	}
	return p.value(k)
}
