package zset

import "slices"

// remove takes out the entry at position i of a leaf.
func (t *tree) remove(id uint32, i int, hash uint32) {
	if t.index.active() {
		t.index.remove(hash, id)
	}
	t.cut(id, i, i+1)
}

// removeRanks takes out the ranks from up to but not including to, a leaf at a time.
func (t *tree) removeRanks(from, to int) {
	var buf [maxLeafEntries]uint32
	for from < to {
		id, i := t.at(from)
		n := min(to-from, t.leaf(id).len()-i)
		if t.index.active() {
			for _, hash := range t.warmHashes(buf[:0], t.leaf(id), i, i+n) {
				t.index.remove(hash, id)
			}
		}
		t.cut(id, i, i+n)
		to -= n
	}
}

// cut takes positions that have left the index out of a leaf.
func (t *tree) cut(id uint32, from, to int) {
	t.recount(id, from-to)
	if to-from < t.leaf(id).len() {
		l := t.writableLeaf(id, 0).cut(from, to)
		t.setLeaf(id, l)
		if len(l) < cap(l)/2 {
			t.replaceLeaf(id, append(t.spares.Take(len(l))[:0], l...))
		}
		t.mergeLeaf(id)
		return
	}
	t.replaceLeaf(id, nil)
	if t.leaves.Len > 1 {
		t.dropLeaf(id)
	}
}

// mergeLeaf joins a leaf that is at most a quarter full to a neighbour with
// room to spare, if it has one.
func (t *tree) mergeLeaf(id uint32) {
	node := t.leaves.At(id)
	small := node.leaf.shape()
	if !small.within(1) {
		return
	}
	links := t.branches.At(node.parent).links
	slot, found := mergeSlot(links, node.slot, func(other link) bool {
		return small.plus(t.leaf(other.id).shape()).within(3)
	})
	if !found {
		return
	}
	lowerID := links[slot].id
	upperID := links[slot+1].id
	d := draftOf(t.leaf(lowerID), t.leaf(upperID))
	t.replaceLeaf(lowerID, t.encode(d.entries))
	d.release()
	t.reindex(t.leaf(upperID), upperID, lowerID)
	t.replaceLeaf(upperID, nil)
	t.writableBranch(node.parent).links[slot].count += links[slot+1].count
	t.dropLeaf(upperID)
}

// mergeSlot returns the lower slot of a pair made of slot and a neighbour that has room.
func mergeSlot(links []link, slot uint32, hasRoom func(link) bool) (lower uint32, found bool) {
	if slot > 0 && hasRoom(links[slot-1]) {
		return slot - 1, true
	}
	return slot, int(slot)+1 < len(links) && hasRoom(links[slot+1])
}

// dropLeaf frees a leaf that has been emptied. Other nodes may change their numbers.
func (t *tree) dropLeaf(id uint32) {
	at := t.leaves.At(id).seat
	t.unlink(at)
	t.leaves.Remove(id)
	if t.leaves.Len <= maxUnindexedLeaves/2 {
		t.index = index{}
	}
	if id < t.leaves.Len {
		moved := t.leaves.At(id)
		t.writableBranch(moved.parent).links[moved.slot].id = id
		t.reindex(moved.leaf, t.leaves.Len, id)
	}
	t.index.suit(t.leaves.Len)
	t.settleBranch(at.parent)
}

// unlink removes a link. Its range of keys falls to a neighbour.
func (t *tree) unlink(at seat) {
	b := t.writableBranch(at.parent)
	i := int(at.slot)
	if gone := max(i, 1); gone < len(b.bounds) {
		t.bytes -= len(b.bounds[gone].member)
		b.bounds[gone] = bound{}
	}
	b.links, b.bounds = trimmed(slices.Delete(b.links, i, i+1)), trimmed(slices.Delete(b.bounds, i, i+1))
	t.adopt(at.parent, i)
}

// settleBranch tidies a branch that has lost a link.
func (t *tree) settleBranch(id uint32) {
	switch b := t.branches.At(id); {
	case len(b.links) == 0:
		t.dropBranch(id)
	case id == t.root:
		t.lowerRoot()
	case len(b.links) <= maxLinks/4:
		t.mergeBranch(b)
	}
}

func (t *tree) lowerRoot() {
	for b := t.branches.At(t.root); len(b.links) == 1 && !b.overLeaves; b = t.branches.At(t.root) {
		old := t.root
		t.root = b.links[0].id
		t.branches.Edit(t.root).seat = seat{parent: noParent}
		t.freeBranch(old)
	}
}

func (t *tree) mergeBranch(small *branch) {
	parent := t.writableBranch(small.parent)
	slot, found := mergeSlot(parent.links, small.slot, func(other link) bool {
		return len(small.links)+len(t.branches.At(other.id).links) <= maxLinks*3/4
	})
	if !found {
		return
	}
	lowerID := parent.links[slot].id
	upperID := parent.links[slot+1].id
	lower := t.writableBranch(lowerID)
	upper := t.branches.At(upperID)
	lower.links = append(lower.links, upper.links...)
	lower.bounds = append(append(lower.bounds, parent.bounds[slot+1]), upper.bounds[1:]...)
	parent.bounds[slot+1] = bound{}
	parent.links[slot].count += parent.links[slot+1].count
	t.adopt(lowerID, 0)
	t.dropBranch(upperID)
}

func (t *tree) dropBranch(id uint32) {
	at := t.branches.At(id).seat
	t.unlink(at)
	t.freeBranch(id)
	if at.parent == t.branches.Len {
		at.parent = id
	}
	t.settleBranch(at.parent)
}

// freeBranch gives an unlinked branch's number to the last branch.
func (t *tree) freeBranch(id uint32) {
	t.branches.Remove(id)
	if id == t.branches.Len {
		return
	}
	if at := t.branches.At(id).seat; at.parent == noParent {
		t.root = id
	} else {
		t.writableBranch(at.parent).links[at.slot].id = id
	}
	t.adopt(id, 0)
}
