package zset

import (
	"slices"

	"github.com/cairn/cairn/engine/value/pack"
)

const (
	maxLinks = 64
	// Up to this many leaves, scanning their tags is as quick as an index,
	// which would add a third to the memory.
	maxUnindexedLeaves = 6
)

// writableLeaf returns a leaf that no clone shares, with the capacity for size bytes.
// Pass what becomes of it to setLeaf.
func (t *tree) writableLeaf(id uint32, size int) leaf {
	node, shared := t.leaves.Claim(id)
	if shared || cap(node.leaf) < size {
		t.rebuffer(node, shared, append(t.spares.Take(max(size, len(node.leaf)))[:0], node.leaf...))
	}
	return node.leaf
}

// setLeaf stores an edit that was made within the capacity of a writable leaf.
func (t *tree) setLeaf(id uint32, l leaf) { t.leaves.Edit(id).leaf = l }

// replaceLeaf gives a leaf another buffer, which no clone shares.
func (t *tree) replaceLeaf(id uint32, l leaf) {
	node, shared := t.leaves.Claim(id)
	t.rebuffer(node, shared, l)
}

func (t *tree) rebuffer(node *leafNode, shared bool, l leaf) {
	t.bytes += cap(l) - cap(node.leaf)
	if !shared && cap(node.leaf) <= maxLeafSize {
		t.spares.Keep(node.leaf, int(t.leaves.Len))
	}
	node.leaf = l
}

// encode makes a leaf of sorted entries.
func (t *tree) encode(entries []Entry) leaf {
	s := shapeOfAll(entries)
	return newLeaf(t.spares.Take(s.size()), entries, s)
}

// addLeafNode gives a leaf a number, for which the index has room.
func (t *tree) addLeafNode(l leaf) (id uint32) {
	id = t.leaves.Push(leafNode{leaf: l})
	t.bytes += cap(l)
	t.index.suit(t.leaves.Len)
	return id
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
		switch grown := l.shape().plus(shapeOf(e)); {
		case n == 0 || grown.fits():
			t.setLeaf(id, t.writableLeaf(id, grown.size()).insert(i, e, hash, grown))
			t.recount(id, 1)
			if t.index.active() {
				t.index.add(hash, id)
			}
			return
		case n == 1:
			t.mergeLeaf(t.attach(id, leafOf(nil, e)))
			return
		case i == 0 && t.firstRank(id) == 0, i == n && t.firstRank(id)+n == t.count:
			// Scores that only rise or fall leave full leaves behind them.
			t.attach(id, leafOf(t.bufferForEnd(), e))
			return
		}
		t.splitLeaf(id, hash)
	}
}

// bufferForEnd spares the first or last leaf of a large tree its many small
// steps of growth.
func (t *tree) bufferForEnd() []byte {
	if t.leaves.Len <= maxUnindexedLeaves {
		return nil
	}
	return t.spares.Take(maxLeafSize)
}

// attach adds a leaf of new members that all sort just before, or all just
// after, the entries of a neighbour.
func (t *tree) attach(neighbourID uint32, l leaf) (id uint32) {
	neighbour := t.leaf(neighbourID)
	id = t.addLeafNode(l)
	t.recount(neighbourID, l.len())
	lower, upper := neighbourID, id
	var room pack.Buffer
	if neighbour.countBelow(l.entry(0, &room)) == 0 {
		lower = id
		upper = neighbourID
	}
	if t.index.active() {
		for i := range l.len() {
			t.index.add(hashOf(l.entry(i, &room).Member), id)
		}
	}
	t.seatLeaves(t.leaves.At(neighbourID).seat, lower, upper)
	return id
}

// splitLeaf cuts a leaf somewhere in its middle quarter, by chance. With even halves all
// leaves would grow and split in step, and each of the allocator's size classes
// would fill and then stand nearly empty.
func (t *tree) splitLeaf(id, chance uint32) {
	d := draftOf(t.leaf(id))
	defer d.release()
	n := len(d.entries)
	middle := n/2 - n/8 + int(tagOf(chance))%(n/4+1)
	upper := t.encode(d.entries[middle:])
	t.replaceLeaf(id, t.encode(d.entries[:middle]))
	upperID := t.addLeafNode(upper)
	t.reindex(upper, id, upperID)
	t.seatLeaves(t.leaves.At(id).seat, id, upperID)
}

// seatLeaves puts two leaves where one was.
func (t *tree) seatLeaves(at seat, lowerID, upperID uint32) {
	lower := t.leaf(lowerID)
	upper := t.leaf(upperID)
	var lowerRoom, upperRoom pack.Buffer
	between := boundBetween(lower.entry(lower.len()-1, &lowerRoom), upper.entry(0, &upperRoom))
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
