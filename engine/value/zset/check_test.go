package zset

import (
	"math"
	"slices"
	"testing"
)

// checkTree fails the test unless every link, count, bound and slot is right.
func checkTree(t *testing.T, tr *tree) {
	t.Helper()
	c := treeCheck{t: t, tree: tr}
	count := c.branch(tr.root, seat{parent: noParent}, Entry{Score: math.Inf(-1)})
	if count != tr.count || c.leaves != tr.leaves.Len || c.branches != tr.branches.Len || c.bytes != tr.bytes {
		t.Fatalf("reached %d entries, %d leaves, %d branches, %d bytes; recorded %d, %d, %d, %d",
			count, c.leaves, c.branches, c.bytes, tr.count, tr.leaves.Len, tr.branches.Len, tr.bytes)
	}
	if !tr.index.active() {
		if tr.leaves.Len > maxUnindexedLeaves {
			t.Fatalf("%d leaves have no index", tr.leaves.Len)
		}
		return
	}
	capacity, counted := 0, 0
	for id := range tr.index.segments.Len {
		capacity += cap(tr.index.segments.At(id).slots)
		counted += int(tr.index.segments.At(id).count)
	}
	if capacity != tr.index.capacity {
		t.Fatalf("the index has %d slots, and counts %d", capacity, tr.index.capacity)
	}
	var slots [][2]uint32
	tr.index.scan(0, math.MaxInt, func(hash, id uint32) { slots = append(slots, [2]uint32{hash, id}) })
	inOrder := func(a, b [2]uint32) int { return slices.Compare(a[:], b[:]) }
	slices.SortFunc(slots, inOrder)
	slices.SortFunc(c.slots, inOrder)
	if !slices.Equal(slots, c.slots) || counted != count {
		t.Fatalf("the index (%d slots, %d counted) does not match the %d entries", len(slots), counted, count)
	}
}

type treeCheck struct {
	t                *testing.T
	tree             *tree
	leaves, branches uint32
	bytes            int
	slots            [][2]uint32
	last             *Entry
}

func (c *treeCheck) branch(id uint32, at seat, least Entry) (count int) {
	b := c.tree.branches.At(id)
	c.branches++
	if b.seat != at || len(b.links) == 0 || len(b.links) >= maxLinks || len(b.links) != len(b.bounds) {
		c.t.Fatalf("branch %d under %v: %+v", id, at, b)
	}
	for i, l := range b.links {
		c.bytes += len(b.bounds[i].member)
		if i > 0 {
			least = Entry{b.bounds[i].score, []byte(b.bounds[i].member)}
			if Compare(*c.last, least) >= 0 {
				c.t.Fatalf("bound %v follows %v", least, *c.last)
			}
		}
		visit := c.branch
		if b.overLeaves {
			visit = c.leaf
		}
		if n := visit(l.id, seat{id, uint32(i)}, least); n != int(l.count) {
			c.t.Fatalf("link %d of branch %d counts %d of %d", i, id, l.count, n)
		}
		count += int(l.count)
	}
	return count
}

func (c *treeCheck) leaf(id uint32, at seat, least Entry) int {
	node := c.tree.leaves.At(id)
	c.leaves++
	c.bytes += cap(node.leaf)
	entries := draftOf(node.leaf).entries
	if node.seat != at || len(entries) == 0 || len(entries) > 1 && !node.leaf.shape().packable() || Compare(entries[0], least) < 0 {
		c.t.Fatalf("leaf %d under %v sits at %v with shape %v", id, at, node.seat, node.leaf.shape())
	}
	for _, e := range entries {
		c.slots = append(c.slots, [2]uint32{hashOf(e.Member), id})
	}
	c.last = &entries[len(entries)-1]
	return len(entries)
}
