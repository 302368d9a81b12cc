package zset

import (
	"slices"

	"github.com/cairn/cairn/engine/value"
)

// Builder makes a sorted set from entries in any order. It works a leaf at a
// time, and is fastest when they ascend or descend. It can be reused.
type Builder struct {
	// Exact has KeepSign applied to the result. It outlasts Reset.
	Exact bool
	// Distinct promises that no member comes twice, which spares the check. It outlasts Reset.
	Distinct bool
	// Unsigned lists, after Value, the members whose score was -0 and is 0.
	Unsigned [][]byte

	limits  *value.Limits
	batch   []Entry // the entries of the next leaf
	shape   shape   // of batch
	rises   int     // how many of batch sort after the one before
	members []byte  // holds batch's members
	packed  []byte
	tree    *tree
	longest int
}

// Reset starts a new set. The size hint is not needed.
func (b *Builder) Reset(limits *value.Limits, _ int) {
	*b = Builder{Exact: b.Exact, Distinct: b.Distinct, limits: limits, batch: b.batch[:0], members: b.members[:0], packed: b.packed}
}

// Add copies an entry in. The score must not be NaN.
func (b *Builder) Add(member []byte, score float64) {
	s := shapeOf(Entry{score, member})
	if grown := b.shape.plus(s); len(b.batch) > 0 && !grown.fits() && (b.tree != nil || !grown.packable()) {
		b.flush()
	}
	if n := len(b.batch); n > 0 && Compare(b.batch[n-1], Entry{score, member}) < 0 {
		b.rises++
	}
	start := len(b.members)
	b.members = append(b.members, member...)
	b.batch = append(b.batch, Entry{score, b.members[start:]})
	b.shape = b.shape.plus(s)
	b.longest = max(b.longest, len(member))
}

// AddRanks copies in a range of another set.
func (b *Builder) AddRanks(z *ZSet, from, to int) {
	z.Walk(from, to, false, func(member []byte, score float64) bool {
		b.Add(member, score)
		return true
	})
}

// Value returns the set, with the Kind that Redis gives one it has loaded, or
// false if a member came twice. A packed result is valid until the next Reset.
func (b *Builder) Value() (v value.Value, distinct bool) {
	if len(b.batch) == 0 {
		return v, true
	}
	if b.tree == nil && b.shape.packable() {
		b.packed = b.encodeBatch(b.packed)
		v.Packed, distinct = b.packed, b.Distinct || leaf(b.packed).distinct()
	} else {
		b.flush()
		v.Object, distinct = b.tree, b.tree.finish(b.Distinct)
		b.tree = nil
	}
	if !distinct {
		return value.Value{}, false
	}
	v.Kind = kindFor(Of(&v).Len(), b.longest, b.limits)
	if v.Kind == value.ZSetListpack {
		b.settleZeros(Of(&v))
	}
	return v, true
}

// encodeBatch sorts the batch into a leaf.
func (b *Builder) encodeBatch(buf []byte) leaf {
	switch b.rises {
	case len(b.batch) - 1:
	case 0:
		slices.Reverse(b.batch)
	default:
		slices.SortFunc(b.batch, Compare)
	}
	return newLeaf(buf, b.batch)
}

func (l leaf) distinct() bool {
	var seen [256]bool
	for i, tag := range l[headerSize : headerSize+l.len()] {
		if seen[tag] && l.find(l.member(i), uint32(tag)) != i {
			return false
		}
		seen[tag] = true
	}
	return true
}

func (b *Builder) flush() {
	l := b.encodeBatch(nil)
	if b.tree == nil {
		b.tree = newTree(l)
	} else {
		b.tree.addLeaf(l)
	}
	if b.shape.size() > maxPackedSize {
		b.batch = nil
		b.members = nil // do not keep one long member's buffer
	}
	b.batch = b.batch[:0]
	b.members = b.members[:0]
	b.shape = shape{}
	b.rises = 0
}

// finish indexes a tree that was built without an index, and reports whether
// its members are distinct. Only those with equal hashes need comparing.
func (t *tree) finish(promised bool) (distinct bool) {
	if promised {
		return t.leaves.Len <= maxUnindexedLeaves || t.index.fill(&t.leaves, t.count)
	}
	if !t.index.fill(&t.leaves, t.count) {
		return false
	}
	distinct = true
	previous := vacant
	t.index.scan(0, t.count, func(s slot) {
		if distinct && previous.matches(s.hash()) {
			t.positionsOf(s, func(l leaf, i int) {
				firstID, first := t.find(l.member(i), s.hash())
				distinct = distinct && firstID == s.leafID() && first == i
			})
		}
		previous = s
	})
	if t.leaves.Len <= maxUnindexedLeaves {
		t.index = index{}
	}
	return distinct
}

// addLeaf adds entries, as one leaf if they lie beyond either end.
func (t *tree) addLeaf(l leaf) {
	if id, i := t.at(t.count - 1); Compare(t.leaf(id).entry(i), l.entry(0)) < 0 {
		t.attach(id, l)
	} else if id, i := t.at(0); Compare(l.entry(l.len()-1), t.leaf(id).entry(i)) < 0 {
		t.attach(id, l)
	} else {
		for i := range l.len() {
			t.insert(l.entry(i), hashOf(l.member(i)))
		}
	}
}
