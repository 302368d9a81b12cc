package zset

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/engine/value"
)

// Builder makes a sorted set from entries in any order. It works a leaf at a
// time, and is fastest when they ascend or descend. It can be reused.
type Builder struct {
	limits   *value.Limits
	batch    []Entry // the entries of the next leaf
	shape    shape   // of batch
	members  []byte  // holds batch's members
	packed   []byte
	tree     *tree
	longest  int
	repeated bool
}

// Reset starts a new set. The size hint is not needed.
func (b *Builder) Reset(limits *value.Limits, _ int) {
	*b = Builder{limits: limits, batch: b.batch[:0], members: b.members[:0], packed: b.packed}
}

// Add copies an entry in. The score must not be NaN.
func (b *Builder) Add(member []byte, score float64) {
	s := shapeOf(Entry{score, member})
	if len(b.batch) > 0 && !b.shape.plus(s).fits() {
		b.flush()
	}
	start := len(b.members)
	b.members = append(b.members, member...)
	b.batch = append(b.batch, Entry{score, b.members[start:]})
	b.shape, b.longest = b.shape.plus(s), max(b.longest, len(member))
}

// Value returns the set, with the Kind that Redis gives one it has loaded, or
// false if a member came twice. A packed result is valid until the next Reset.
func (b *Builder) Value() (v value.Value, distinct bool) {
	if len(b.batch) == 0 {
		return v, true
	}
	if b.tree == nil && b.shape.fits() {
		b.packed = b.encodeBatch(b.packed)
		v.Packed = b.packed
	} else {
		b.flush()
		v.Object, b.tree = b.tree, nil
	}
	if b.repeated {
		return value.Value{}, false
	}
	if v.Kind = kindFor(Of(&v).Len(), b.longest, b.limits); v.Kind == value.ZSetListpack {
		Of(&v).dropSignOfZero(b.limits)
	}
	return v, true
}

// dropSignOfZero applies storedScore to a set whose Kind was not known while it was built.
func (z *ZSet) dropSignOfZero(limits *value.Limits) {
	if z.At(0).Score > 0 {
		return
	}
	for rank := z.CountByScore(0, false); rank < z.Len() && z.At(rank).Score == 0; rank++ {
		if e := z.At(rank); widthOf(e.Score) != 0 {
			z.Add(bytes.Clone(e.Member), 0, limits)
		}
	}
}

// encodeBatch sorts the batch into a leaf, and notes members that it repeats.
func (b *Builder) encodeBatch(buf []byte) leaf {
	if Compare(b.batch[0], b.batch[len(b.batch)-1]) > 0 {
		slices.Reverse(b.batch)
	}
	if !slices.IsSortedFunc(b.batch, Compare) {
		slices.SortFunc(b.batch, Compare)
	}
	l := newLeaf(buf, b.batch)
	var seen [256]bool
	for i, tag := range l[headerSize : headerSize+len(b.batch)] {
		if seen[tag] && l.find(b.batch[i].Member, uint32(tag)) != i {
			b.repeated = true
		}
		seen[tag] = true
	}
	return l
}

func (b *Builder) flush() {
	l := b.encodeBatch(nil)
	if b.tree == nil {
		b.tree = newTree(l)
	} else if b.repeated = b.repeated || b.tree.holdsAny(l); !b.repeated {
		b.tree.addLeaf(l)
	}
	if b.shape.size() > maxLeafSize {
		b.batch, b.members = nil, nil // do not keep one long member's buffer
	}
	b.batch, b.members, b.shape = b.batch[:0], b.members[:0], shape{}
}

func (t *tree) holdsAny(l leaf) bool {
	var buf [maxLeafEntries]uint32
	for i, hash := range t.warmHashes(buf[:0], l, 0, l.len()) {
		if _, at := t.find(l.member(i), hash); at >= 0 {
			return true
		}
	}
	return false
}

// addLeaf adds new members, as one leaf if they lie beyond either end.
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
