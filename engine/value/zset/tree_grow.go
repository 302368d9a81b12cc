package zset

import "slices"

const (
	maxLinks = 64
	// Up to this many leaves, scanning their tags is as quick as an index,
	// which would add a third to the memory.
	maxUnindexedLeaves = 6
)

// writableLeaf returns a leaf that no clone shares. Pass what becomes of it to setLeaf.
func (t *tree) writableLeaf(id uint32) leaf {
	node, shared := t.leaves.Claim(id)
	if shared {
		t.setLeaf(id, slices.Clone(node.leaf))
	}
	return node.leaf
}

// setLeaf replaces a leaf's bytes with ones that no clone shares.
func (t *tree) setLeaf(id uint32, l leaf) {
	node, _ := t.leaves.Claim(id)
	t.bytes += cap(l) - cap(node.leaf)
	node.leaf = l
}

func (t *tree) writableBranch(id uint32) *branch {
	b, shared := t.branches.Claim(id)
	if shared {
		b.links, b.bounds = slices.Clone(b.links), slices.Clone(b.bounds)
	}
	return b
}

// recount adds delta to the counts above a leaf.
func (t *tree) recount(id uint32, delta int) {
	for at := t.leaves.At(id).seat; at.parent != noParent; {
		b := t.writableBranch(at.parent)
		b.links[at.slot].count += uint32(delta)
		at = b.seat
	}
	t.count += delta
}

// insert adds an entry whose member is absent.
func (t *tree) insert(e Entry, hash uint32) {
	for {
		id := t.leafFor(e)
		l := t.leaf(id)
		touch(l)
		i, n := l.countBelow(e), l.len()
		switch {
		case n == 0 || l.shape().plus(shapeOf(e)).fits():
			t.setLeaf(id, t.writableLeaf(id).insert(i, e, hash))
			t.recount(id, 1)
			if t.index.active() {
				t.index.add(hash, id)
			}
			return
		case n == 1:
			t.mergeLeaf(t.attach(id, newLeaf(nil, []Entry{e})))
			return
		case i == 0 && t.firstRank(id) == 0, i == n && t.firstRank(id)+n == t.count:
			// Scores that only rise or fall leave full leaves behind them.
			t.attach(id, newLeaf(t.bufferForEnd(), []Entry{e}))
			return
		}
		t.splitLeaf(id)
	}
}

// bufferForEnd spares the first or last leaf of a large tree its many small
// steps of growth.
func (t *tree) bufferForEnd() []byte {
	if t.leaves.Len <= maxUnindexedLeaves {
		return nil
	}
	return allocate(maxLeafSize)
}

// attach adds a leaf of new members that all sort just before, or all just
// after, the entries of a neighbour.
func (t *tree) attach(neighbourID uint32, l leaf) (id uint32) {
	neighbour := t.leaf(neighbourID)
	id = t.leaves.Push(leafNode{leaf: l})
	t.bytes += cap(l)
	t.recount(neighbourID, l.len())
	lower, upper := neighbourID, id
	if Compare(l.entry(0), neighbour.entry(0)) < 0 {
		lower = id
		upper = neighbourID
	}
	if t.index.active() {
		for i := range l.len() {
			t.index.add(hashOf(l.member(i)), id)
		}
	}
	t.seatLeaves(t.leaves.At(neighbourID).seat, lower, upper)
	return id
}

func (t *tree) splitLeaf(id uint32) {
	var buf [maxLeafEntries]Entry
	entries := t.leaf(id).appendEntries(buf[:0])
	upper := newLeaf(nil, entries[len(entries)/2:])
	t.setLeaf(id, newLeaf(nil, entries[:len(entries)/2]))
	upperID := t.leaves.Push(leafNode{leaf: upper})
	t.bytes += cap(upper)
	t.reindex(upper, id, upperID)
	t.seatLeaves(t.leaves.At(id).seat, id, upperID)
}

// seatLeaves puts two leaves where one was.
func (t *tree) seatLeaves(at seat, lowerID, upperID uint32) {
	lower := t.leaf(lowerID)
	upper := t.leaf(upperID)
	between := boundBetween(lower.entry(lower.len()-1), upper.entry(0))
	t.bytes += len(between.member)
	t.seatPair(at, link{lowerID, uint32(lower.len())}, between, link{upperID, uint32(upper.len())})
}

// seatPair puts two links where one was, and splits branches upwards as needed.
func (t *tree) seatPair(at seat, lower link, between bound, upper link) {
	if at.parent == noParent {
		t.root = t.branches.Push(branch{links: []link{lower, upper}, bounds: []bound{{}, between}, seat: at})
		t.adopt(t.root, 0)
		return
	}
	b := t.writableBranch(at.parent)
	b.links[at.slot] = lower
	b.links = slices.Insert(b.links, int(at.slot)+1, upper)
	b.bounds = slices.Insert(b.bounds, int(at.slot)+1, between)
	t.adopt(at.parent, int(at.slot))
	if len(b.links) == maxLinks {
		t.splitBranch(at.parent)
	}
}

func (t *tree) splitBranch(id uint32) {
	const half = maxLinks / 2
	b := t.writableBranch(id)
	upper := branch{links: slices.Clone(b.links[half:]), bounds: slices.Clone(b.bounds[half:]), overLeaves: b.overLeaves}
	b.links, b.bounds = slices.Clone(b.links[:half]), slices.Clone(b.bounds[:half])
	at, lower, between := b.seat, link{id, countUnder(b.links)}, upper.bounds[0]
	upper.bounds[0] = bound{}
	upperID := t.branches.Push(upper)
	t.adopt(upperID, 0)
	t.seatPair(at, lower, between, link{upperID, countUnder(upper.links)})
}

// adopt tells a branch's children, from a slot on, where they sit.
func (t *tree) adopt(id uint32, from int) {
	b := t.branches.At(id)
	for i := from; i < len(b.links); i++ {
		if at := (seat{id, uint32(i)}); b.overLeaves {
			t.leaves.Edit(b.links[i].id).seat = at
		} else {
			t.branches.Edit(b.links[i].id).seat = at
		}
	}
}

// reindex records that the members of l have gone from one leaf to another.
func (t *tree) reindex(l leaf, from, to uint32) {
	if !t.index.active() {
		return
	}
	var buf [maxLeafEntries]uint32
	for _, hash := range t.warmHashes(buf[:0], l, 0, l.len()) {
		t.index.move(hash, from, to)
	}
}
