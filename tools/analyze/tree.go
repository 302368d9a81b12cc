package analyze

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// These limits bound the tree, whatever the names.
const (
	maxDepth    = 8
	maxChildren = 512
	maxNodes    = 20_000
)

const (
	// A child with this many times its siblings' mean of keys or bytes is no id.
	standsOut = 8
	// In the end, more than fewChildren siblings of up to fewKeys keys each are ids too.
	fewChildren = 32
	fewKeys     = 8
	// admission is how often a label must come before a folded node gives it a child.
	admission = 16
)

// node is a part of a name. Ids that look like words, such as users' names, show
// in a node that gets too many children: the small ones are merged into a wildcard.
type node struct {
	label       string
	recent      *node // the child that was found last, which spares most lookups
	children    map[string]*node
	leaf        *leaf // of a part that ends names
	keys, bytes int64
	folded      bool
	approximate bool // its first keys went to the wildcard
}

type tree struct {
	splitter
	root  node
	nodes int
	room  [2]byte
	// candidates counts the labels that folded nodes lack. One that collides wears the count down.
	candidates [1 << 12]struct{ hash, count uint32 }
}

func newTree(separators string) *tree { return &tree{splitter: newSplitter(separators)} }

func (t *tree) add(k *key) {
	n, rest := &t.root, k.Name
	for depth, more := 1, true; more; depth++ {
		var label []byte
		label, rest, more = t.next(rest)
		if more && depth == maxDepth {
			label = t.wildcardFor(nil, false)
			more = false
		}
		child := t.child(n, label, more)
		n.count(k)
		n = child
	}
	n.count(k)
	n.leaf.add(k)
	if t.nodes > maxNodes {
		for least := int64(2); t.nodes > maxNodes/2 && least <= 2*t.root.keys; least *= 2 {
			t.shrink(&t.root, least)
		}
	}
}

func (n *node) count(k *key) { n.keys, n.bytes = n.keys+1, n.bytes+k.Redis }

func (t *tree) child(n *node, label []byte, more bool) *node {
	child := n.find(label)
	if child == nil && len(n.children) >= maxChildren {
		label = bytes.Clone(label) // It may be in t.room.
		t.foldOrdinary(n, 0)
	}
	if child == nil && n.folded && !isWildcard(string(label), more) && !t.admits(label) {
		label = t.wildcardFor(label, more)
	}
	if child == nil {
		child = n.find(label)
	}
	if child == nil {
		child = &node{approximate: n.folded && !isWildcard(string(label), more)}
		if !more {
			child.leaf = new(leaf)
		}
		t.nodes++
		n.adopt(string(label), child)
	}
	return child
}

func (n *node) find(label []byte) *node {
	if n.recent != nil && n.recent.label == string(label) {
		return n.recent
	}
	child := n.children[string(label)]
	if child != nil {
		n.recent = child
	}
	return child
}

func (n *node) adopt(label string, child *node) {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[label], child.label = child, label
}

// wildcardFor is the label of the wildcard that ends as label does.
// It is valid until the next call.
func (t *tree) wildcardFor(label []byte, more bool) []byte {
	t.room[0] = wildcard
	if !more {
		return t.room[:1]
	}
	t.room[1] = label[len(label)-1]
	return t.room[:]
}

func isWildcard(label string, more bool) bool {
	return label != "" && label[0] == wildcard && (len(label) == 1 || more && len(label) == 2)
}

func (t *tree) admits(label []byte) bool {
	hash := xxh3.Hash(label)
	c := &t.candidates[hash%uint64(len(t.candidates))]
	switch tag := uint32(hash >> 32); {
	case c.hash == tag || c.count == 0:
		c.hash = tag
		c.count = (c.count + 1) % admission
		return c.count == 0
	default:
		c.count--
		return false
	}
}
