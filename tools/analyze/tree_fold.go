package analyze

import (
	"maps"
	"slices"
)

// foldOrdinary folds the children that do not stand out, and unless that is 0 have at most so many keys.
func (t *tree) foldOrdinary(n *node, most int64) {
	count := int64(len(n.children))
	t.fold(n, func(child *node) bool {
		return (most == 0 || child.keys <= most) && child.keys*count < standsOut*n.keys && child.bytes*count < standsOut*n.bytes
	})
}

// shrink folds all that have fewer than least keys.
func (t *tree) shrink(n *node, least int64) {
	t.fold(n, func(child *node) bool { return child.keys < least })
	for _, child := range n.children {
		t.shrink(child, least)
	}
}

// fold merges the children that are small into the wildcards.
func (t *tree) fold(n *node, small func(*node) bool) {
	var labels []string
	for label, child := range n.children {
		if !isWildcard(label, child.leaf == nil) && small(child) {
			labels = append(labels, label)
		}
	}
	slices.Sort(labels) // so that the same input gives the same examples
	for _, label := range labels {
		child := n.children[label]
		delete(n.children, label)
		n.folded = true
		n.recent = nil
		child.approximate = false
		t.merge(n, string(t.wildcardFor([]byte(label), child.leaf == nil)), child)
	}
}

// merge gives parent a child, or adds it to the one that has the label.
func (t *tree) merge(parent *node, label string, from *node) {
	into := parent.children[label]
	if into == nil {
		from.approximate = from.approximate || parent.folded && !isWildcard(label, from.leaf == nil)
		parent.adopt(label, from)
		return
	}
	t.nodes--
	into.keys = into.keys + from.keys
	into.bytes = into.bytes + from.bytes
	into.approximate = into.approximate || from.approximate
	if into.leaf != nil {
		into.leaf.merge(from.leaf)
		return
	}
	for label, child := range into.children {
		child.approximate = child.approximate || from.folded && from.children[label] == nil && !isWildcard(label, child.leaf == nil)
	}
	for _, label := range slices.Sorted(maps.Keys(from.children)) {
		t.merge(into, label, from.children[label])
	}
	into.folded = into.folded || from.folded
}
