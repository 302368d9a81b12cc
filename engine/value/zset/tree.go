package zset

import (
	"math"
	"unsafe"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/paged"
)

// tree is the form of a large set: a B+tree that counts the entries under
// each link. Nodes know their parents, so once the index has led to a member's
// leaf, its rank and its removal need no comparisons.
//
// Nodes are allocated to fit. A half-empty one wastes nothing, so neighbours
// merge but never borrow. Only a tree's sole leaf may be empty.
type tree struct {
	leaves   table[leafNode]
	branches table[branch]
	index    index // inactive while there are few leaves to search
	spares   paged.Spares[byte]
	root     uint32
	count    int
	bytes    int // held by leaves and bounds
}

// seat is a node's place under its parent.
type seat struct {
	parent uint32
	slot   uint32
}

// noParent is the root's parent.
const noParent = math.MaxUint32

type leafNode struct {
	leaf leaf
	seat
}

type branch struct {
	links  []link
	bounds []bound // bounds[i] is the least key that belongs under links[i]; bounds[0] is unused
	seat
	overLeaves bool
}

type link struct {
	id    uint32
	count uint32
}

// bound parts two neighbours. Its member is as short as it can be, which is
// empty unless their scores tie.
type bound struct {
	score  float64
	member string
}

func boundBetween(below, above Entry) bound {
	if below.Score != above.Score {
		return bound{score: above.Score}
	}
	common := commonLength(below.Member, above.Member)
	return bound{above.Score, string(above.Member[:min(common+1, len(above.Member))])}
}

// newTree returns a tree that owns first as its only leaf.
func newTree(first leaf) *tree {
	t := &tree{count: first.len(), bytes: cap(first)}
	t.leaves.Push(leafNode{leaf: first})
	t.branches.Push(branch{links: []link{{0, uint32(t.count)}}, bounds: []bound{{}}, seat: seat{parent: noParent}, overLeaves: true})
	return t
}

// Clone implements value.Object.
func (t *tree) Clone() value.Object {
	c := *t
	c.leaves = t.leaves.Clone()
	c.branches = t.branches.Clone()
	c.index.segments = t.index.segments.Clone()
	c.spares = paged.Spares[byte]{}
	return &c
}

// Size implements value.Object.
func (t *tree) Size() int64 {
	const (
		// Branches have room for half as many links again as they hold.
		perLink   = int(unsafe.Sizeof(link{})+unsafe.Sizeof(bound{})) * 3 / 2
		perLeaf   = int(unsafe.Sizeof(leafNode{})) + perLink
		perBranch = int(unsafe.Sizeof(branch{})) + perLink
	)
	indexSize := t.index.capacity*int(unsafe.Sizeof(vacant)) + int(t.index.segments.Len)*int(unsafe.Sizeof(segment{}))
	return int64(int(unsafe.Sizeof(*t)) + t.bytes + int(t.leaves.Len)*perLeaf + int(t.branches.Len)*perBranch + indexSize)
}

func (t *tree) leaf(id uint32) leaf { return t.leaves.At(id).leaf }

// find returns member's leaf and position, which is -1 if it is absent.
func (t *tree) find(member []byte, hash uint32) (id uint32, i int) {
	if !t.index.active() {
		for id := range t.leaves.Len {
			if i := t.leaf(id).find(member, hash); i >= 0 {
				return id, i
			}
		}
		return 0, -1
	}
	s := t.index.segment(hash)
	for slots := s.from(hash); s.matches(slots[0], hash); slots = slots[1:] {
		id := s.leafID(slots[0])
		if i := t.leaf(id).find(member, hash); i >= 0 {
			return id, i
		}
	}
	return 0, -1
}

// leafFor returns the leaf where e belongs.
func (t *tree) leafFor(e Entry) uint32 {
	for id := t.root; ; {
		b := t.branches.At(id)
		id = b.links[b.slotFor(e)].id
		if b.overLeaves {
			return id
		}
	}
}

func (b *branch) slotFor(e Entry) int {
	low, high := 1, len(b.bounds)
	for low < high {
		mid := (low + high) / 2
		if k := &b.bounds[mid]; k.score < e.Score || k.score == e.Score && k.member <= string(e.Member) {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low - 1
}

// firstRank is the rank of a leaf's first entry.
func (t *tree) firstRank(id uint32) (rank int) {
	for at := t.leaves.At(id).seat; at.parent != noParent; {
		b := t.branches.At(at.parent)
		rank += int(countUnder(b.links[:at.slot]))
		at = b.seat
	}
	return rank
}

func countUnder(links []link) (count uint32) {
	for _, l := range links {
		count += l.count
	}
	return count
}

// at returns the leaf and position of the entry with the rank.
func (t *tree) at(rank int) (id uint32, i int) {
	for under := (link{t.root, uint32(t.count)}); ; {
		b := t.branches.At(under.id)
		under, rank = b.linkAt(rank, int(under.count))
		if b.overLeaves {
			return under.id, rank
		}
	}
}

// linkAt counts from the nearer end of b's total entries, so that the highest
// scores are as quick to reach as the lowest.
func (b *branch) linkAt(rank, total int) (containing link, rankWithin int) {
	if rank < total/2 {
		i := 0
		for ; rank >= int(b.links[i].count); i++ {
			rank -= int(b.links[i].count)
		}
		return b.links[i], rank
	}
	i := len(b.links)
	for rank -= total; rank < 0; rank += int(b.links[i].count) {
		i--
	}
	return b.links[i], rank
}

func (t *tree) walk(from, to int, reverse bool, room *pack.Buffer, visit func([]byte, float64) bool) {
	for more := true; more && from < to; {
		if reverse {
			id, i := t.at(to - 1)
			n := min(to-from, i+1)
			more = t.leafToRead(id, n).walk(i+1-n, i+1, true, room, visit)
			to = to - n
		} else {
			id, i := t.at(from)
			n := min(to-from, t.leaf(id).len()-i)
			more = t.leafToRead(id, n).walk(i, i+n, false, room, visit)
			from = from + n
		}
	}
}

func (t *tree) scan(cursor uint32, count int, visit func([]byte, float64)) uint32 {
	var room pack.Buffer
	return t.index.scan(cursor, count, func(hash, id uint32) {
		t.leaf(id).withHash(hash, &room, func(i int, member []byte) { visit(member, t.leaf(id).score(i)) })
	})
}
