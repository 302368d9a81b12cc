package zset

import (
	"slices"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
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
	batch   draft // of the next leaf
	shape   shape // of batch
	rises   int   // how many of batch sort after the one before
	packed  []byte
	tree    *tree
	longest int
}

// Reset starts a new set. The size hint is not needed.
func (b *Builder) Reset(limits *value.Limits, _ int) {
	b.batch.reset()
	*b = Builder{Exact: b.Exact, Distinct: b.Distinct, limits: limits, batch: b.batch, packed: b.packed}
}

// Add copies an entry in. The score must not be NaN.
func (b *Builder) Add(member []byte, score float64) {
	e := Entry{score, member}
	grown := b.shape.plus(shapeOf(e))
	if grown.entries > 1 && !grown.fits() && (b.tree != nil || !grown.packable()) {
		b.flush()
	}
	n := len(b.batch.entries)
	e = b.batch.add(score, nil, member)
	if n == 0 {
		grown = shapeOf(e) // of the copy, which the prefix may alias
	} else if Compare(b.batch.entries[n-1], e) < 0 {
		b.rises++
	}
	b.shape = grown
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
	if b.shape.entries == 0 {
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
	case b.shape.entries - 1:
	case 0:
		slices.Reverse(b.batch.entries)
	default:
		slices.SortFunc(b.batch.entries, Compare)
	}
	return newLeaf(buf, b.batch.entries, b.shape)
}

func (l leaf) distinct() bool {
	var seen [256]bool
	var room pack.Buffer
	for i, tag := range l[l.tags():][:l.len()] {
		if seen[tag] && l.find(l.entry(i, &room).Member, uint32(tag)<<spareBits) != i {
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
		b.batch = draft{} // do not keep one long member's buffer
	}
	b.batch.reset()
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
	var room pack.Buffer
	previous := uint32(1) // is no hash
	t.index.scan(0, t.count, func(hash, id uint32) {
		if distinct && hash == previous {
			t.leaf(id).withHash(hash, &room, func(i int, member []byte) {
				firstID, first := t.find(member, hash)
				distinct = distinct && firstID == id && first == i
			})
		}
		previous = hash
	})
	if t.leaves.Len <= maxUnindexedLeaves {
		t.index = index{}
	}
	return distinct
}

// addLeaf adds entries, as one leaf if they lie beyond either end.
func (t *tree) addLeaf(l leaf) {
	var ours, theirs pack.Buffer
	if id, i := t.at(t.count - 1); Compare(t.leaf(id).entry(i, &ours), l.entry(0, &theirs)) < 0 {
		t.attach(id, l)
	} else if id, i := t.at(0); Compare(l.entry(l.len()-1, &theirs), t.leaf(id).entry(i, &ours)) < 0 {
		t.attach(id, l)
	} else {
		for i := range l.len() {
			e := l.entry(i, &theirs)
			t.insert(e, hashOf(e.Member))
		}
	}
}
