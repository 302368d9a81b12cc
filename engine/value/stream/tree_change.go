package stream

import "slices"

// insert adds a key that is not there.
func (t *tree[K, V]) insert(owner generation, k K, v V) {
	if t.root == nil {
		t.root = &page[K, V]{owner: owner}
	}
	if bound, right := own(&t.root, owner).insert(k, &v, true); right != nil {
		t.root = &page[K, V]{owner: owner, keys: []K{bound}, children: []*page[K, V]{t.root, right}}
	}
	t.len++
}

// insert returns a new right sibling and its lower bound, if the page was full.
func (p *page[K, V]) insert(k K, v *V, rightmost bool) (bound K, right *page[K, V]) {
	at := p.childFor(k)
	rightmost = rightmost && at == len(p.keys)
	if p.isLeaf() {
		return p.insertValue(at, k, v, rightmost)
	}
	bound, right = own(&p.children[at], p.owner).insert(k, v, rightmost)
	if right == nil {
		return bound, nil
	}
	p.keys, p.children = slices.Insert(p.keys, at, bound), slices.Insert(p.children, at+1, right)
	if len(p.children) < fanout {
		return bound, nil
	}
	right = &page[K, V]{owner: p.owner, keys: cut(&p.keys, fanout/2), children: cut(&p.children, fanout/2)}
	bound = p.keys[fanout/2-1]
	p.keys = p.keys[:fanout/2-1]
	return bound, right
}

func (p *page[K, V]) insertValue(at int, k K, v *V, rightmost bool) (bound K, right *page[K, V]) {
	target := p
	if len(p.keys) == fanout {
		kept := fanout / 2
		if rightmost { // Keys that come in order leave full pages behind.
			kept = fanout
		}
		right = &page[K, V]{owner: p.owner, keys: cut(&p.keys, kept), values: cut(&p.values, kept)}
		if at >= kept {
			target = right
			at = at - kept
		}
	}
	target.keys, target.values = slices.Insert(target.keys, at, k), slices.Insert(target.values, at, *v)
	if right != nil {
		bound = right.keys[0]
	}
	return bound, right
}

// cut moves the items from an index on into a new slice with room for a full page.
func cut[T any](items *[]T, from int) []T {
	moved := append(make([]T, 0, fanout), (*items)[from:]...)
	*items = slices.Delete(*items, from, len(*items))
	return moved
}

// remove takes a key out, and returns its value.
func (t *tree[K, V]) remove(owner generation, k K) (v V, found bool) {
	if t.root == nil || !own(&t.root, owner).remove(k, &v) {
		return v, false
	}
	for len(t.root.children) == 1 {
		t.root = t.root.children[0]
	}
	t.len--
	return v, true
}

func (p *page[K, V]) remove(k K, removed *V) bool {
	if p.isLeaf() {
		at, found := k.Search(p.keys)
		if found {
			*removed = p.values[at]
			p.keys, p.values = slices.Delete(p.keys, at, at+1), slices.Delete(p.values, at, at+1)
		}
		return found
	}
	at := p.childFor(k)
	child := own(&p.children[at], p.owner)
	found := child.remove(k, removed)
	switch {
	case child.size() == 0:
		p.drop(at)
	case child.size() < fanout/2 && !p.merge(at-1):
		p.merge(at)
	}
	return found
}

func (p *page[K, V]) drop(at int) {
	p.children = slices.Delete(p.children, at, at+1)
	if len(p.keys) > 0 {
		p.keys = slices.Delete(p.keys, max(at-1, 0), max(at, 1))
	}
}

// merge joins a child and the next one, if that leaves room to spare.
func (p *page[K, V]) merge(at int) bool {
	if at < 0 || at+1 >= len(p.children) || p.children[at].size()+p.children[at+1].size() > fanout*3/4 {
		return false
	}
	left := own(&p.children[at], p.owner)
	right := p.children[at+1]
	if !left.isLeaf() {
		left.keys = append(left.keys, p.keys[at])
		left.children = append(left.children, right.children...)
	}
	left.keys = append(left.keys, right.keys...)
	left.values = append(left.values, right.values...)
	p.drop(at + 1)
	return true
}
