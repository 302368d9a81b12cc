// Package zset is the sorted set. A small one is a single packed leaf; a large
// one is a counted B+tree of such leaves with an index from member to leaf.
//
// Ranks count from zero in ascending order, and a range of them excludes its end.
// A visited member is valid only during its visit.
package zset

import (
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// ZSet is a sorted set in either form. The zero value is empty.
type ZSet value.Value

// Of views v, which must be a sorted set or missing, as a sorted set.
func Of(v *value.Value) *ZSet { return (*ZSet)(v) }

func (z *ZSet) tree() *tree {
	t, _ := z.Object.(*tree)
	return t
}

// Len is the number of members.
func (z *ZSet) Len() int {
	if t := z.tree(); t != nil {
		return t.count
	}
	return leaf(z.Packed).len()
}

// Place is the result of looking for a member, valid until the set changes.
// It lets a command look once, and then decide what to do.
type Place struct {
	Score  float64
	Found  bool
	hash   uint32
	leafID uint32
	i      int
}

// Find looks for a member.
func (z *ZSet) Find(member []byte) Place {
	p := Place{hash: hashOf(member)}
	l := leaf(z.Packed)
	if t := z.tree(); t != nil {
		p.leafID, p.i = t.find(member, p.hash)
		l = t.leaf(p.leafID)
	} else {
		p.i = l.find(member, p.hash)
	}
	p.Found = p.i >= 0
	if p.Found {
		p.Score = l.score(p.i)
	}
	return p
}

// Rank is the rank of a member that was found.
func (z *ZSet) Rank(p Place) int {
	if t := z.tree(); t != nil {
		return t.firstRank(p.leafID) + p.i
	}
	return p.i
}

// At is the entry with a rank below Len. Its member may be in room, and is valid until the set changes.
func (z *ZSet) At(rank int, room *pack.Buffer) Entry {
	l, i := z.locate(rank)
	return l.entry(i, room)
}

// ScoreAt is the score with a rank below Len.
func (z *ZSet) ScoreAt(rank int) float64 {
	l, i := z.locate(rank)
	return l.score(i)
}

func (z *ZSet) locate(rank int) (l leaf, i int) {
	if t := z.tree(); t != nil {
		id, i := t.at(rank)
		return t.leaf(id), i
	}
	return z.Packed, rank
}

func (z *ZSet) countBelow(e Entry) int {
	if t := z.tree(); t != nil {
		id := t.leafFor(e)
		return t.firstRank(id) + t.leaf(id).countBelow(e)
	}
	return leaf(z.Packed).countBelow(e)
}

// CountByScore is the number of members with a score below the limit, or
// equal to it as well.
func (z *ZSet) CountByScore(limit float64, orEqual bool) int {
	if orEqual {
		if math.IsInf(limit, 1) {
			return z.Len()
		}
		limit = math.Nextafter(limit, math.Inf(1))
	}
	return z.countBelow(Entry{Score: limit})
}

// CountByMember is the number of members that sort below the limit, or equal
// to it as well. It takes the members to be in order, as they are when all
// scores are equal. If they are not, the answer still depends only on the content.
func (z *ZSet) CountByMember(limit []byte, orEqual bool) int {
	n := z.Len()
	if n == 0 {
		return 0
	}
	var (
		below int
		room  pack.Buffer
	)
	if score := z.ScoreAt(0); score == z.ScoreAt(n-1) {
		below = z.countBelow(Entry{score, limit})
	} else {
		below = sort.Search(n, func(rank int) bool { return string(z.At(rank, &room).Member) >= string(limit) })
	}
	if orEqual && below < n && string(z.At(below, &room).Member) == string(limit) {
		below++
	}
	return below
}

// rooms are where walks put members together. One on the stack would escape.
var rooms = sync.Pool{New: func() any { return new(pack.Buffer) }}

// Walk visits a range of ranks, upwards or downwards, until visit returns false.
func (z *ZSet) Walk(from, to int, reverse bool, visit func(member []byte, score float64) bool) {
	if from >= to {
		return
	}
	room, _ := rooms.Get().(*pack.Buffer)
	if t := z.tree(); t != nil {
		t.walk(from, to, reverse, room, visit)
	} else {
		leaf(z.Packed).walk(from, to, reverse, room, visit)
	}
	rooms.Put(room)
}

// All visits every entry in ascending order: for member, score := range z.All.
func (z *ZSet) All(visit func(member []byte, score float64) bool) { z.Walk(0, z.Len(), false, visit) }

// Backward visits every entry in descending order.
func (z *ZSet) Backward(visit func(member []byte, score float64) bool) {
	z.Walk(0, z.Len(), true, visit)
}

// Scan visits about count entries from a cursor on, and returns the next
// cursor, or zero at the end. A member that stays from the first call to the
// last is visited at least once. A small set is visited whole, in order.
func (z *ZSet) Scan(cursor uint64, count int, visit func(member []byte, score float64)) uint64 {
	if t := z.tree(); t != nil && t.index.active() && z.Kind == value.ZSetSkiplist {
		return uint64(t.scan(uint32(cursor), max(count, 1), visit))
	}
	for member, score := range z.All {
		visit(member, score)
	}
	return 0
}

// Expect tells the set that one command is about to add or update n members,
// from which Redis picks the encoding. At least one Put must follow.
func (z *ZSet) Expect(n int, limits *value.Limits) {
	if int64(n) > limits.ZSetEntries {
		z.Kind = value.ZSetSkiplist
	}
}

// Add sets a member's score, and reports whether the member is new.
func (z *ZSet) Add(member []byte, score float64, limits *value.Limits) bool {
	p := z.Find(member)
	z.Put(p, Entry{score, member}, limits)
	return !p.Found
}

// Put adds or updates the member that p was found for. The member's bytes
// must not be the set's own.
func (z *ZSet) Put(p Place, e Entry, limits *value.Limits) {
	if !p.Found && z.Kind != value.ZSetSkiplist {
		z.Kind = kindFor(z.Len()+1, len(e.Member), limits)
	}
	if z.Unsigns(e.Score) {
		e.Score = 0
	}
	if t := z.tree(); t != nil {
		t.put(p, e)
		return
	}
	l := leaf(z.Packed)
	if p.Found && widthOf(e.Score) <= l.width() {
		l.rescore(p.i, e, p.hash)
		return
	}
	if p.Found {
		l = l.cut(p.i, p.i+1)
	}
	if grown := l.shape().plus(shapeOf(e)); grown.packable() {
		z.Packed = l.insert(l.countBelow(e), e, p.hash, grown)
		return
	}
	t := newTree(slices.Clone(l))
	t.put(Place{hash: p.hash}, e)
	z.Packed = l[:0]
	z.Object = t
}

func (t *tree) put(p Place, e Entry) {
	if p.Found {
		touch(t.leaf(p.leafID))
		if t.leaf(p.leafID).keeps(e.Score) {
			t.writableLeaf(p.leafID, 0).rescore(p.i, e, p.hash)
			return
		}
		t.remove(p.leafID, p.i, p.hash)
	}
	t.insert(e, p.hash)
	if !t.index.active() && t.leaves.Len > maxUnindexedLeaves {
		t.index.fill(&t.leaves, t.count)
	}
}

func kindFor(members, longestMember int, limits *value.Limits) value.Kind {
	if int64(members) > limits.ZSetEntries || int64(longestMember) > limits.ZSetValue {
		return value.ZSetSkiplist
	}
	return value.ZSetListpack
}

// Remove takes out a member that was found.
func (z *ZSet) Remove(p Place) {
	if t := z.tree(); t != nil {
		t.remove(p.leafID, p.i, p.hash)
	} else {
		z.Packed = leaf(z.Packed).cut(p.i, p.i+1)
	}
	z.shrink()
}

// RemoveRanks takes out a range of ranks.
func (z *ZSet) RemoveRanks(from, to int) {
	switch t := z.tree(); {
	case from >= to:
		return
	case to-from == z.Len():
		(*value.Value)(z).Clear()
	case t == nil:
		z.Packed = leaf(z.Packed).cut(from, to)
	case to-from > t.count*3/4 && t.index.active():
		z.keepAllBut(from, to)
	default:
		t.removeRanks(from, to)
	}
	z.shrink()
}

// keepAllBut builds a new set of what remains, which is less work than
// taking most members out of the index.
func (z *ZSet) keepAllBut(from, to int) {
	b := Builder{Distinct: true}
	b.Reset(&value.Limits{}, 0)
	b.AddRanks(z, 0, from)
	b.AddRanks(z, to, z.Len())
	rest, _ := b.Value()
	z.Packed = append(z.Packed[:0], rest.Packed...)
	z.Object = rest.Object
}

// shrink moves to the smallest form that suits what is left.
func (z *ZSet) shrink() {
	if z.Len() == 0 {
		(*value.Value)(z).Clear()
	} else if t := z.tree(); t != nil && t.leaves.Len == 1 && t.leaf(0).shape().within(3) {
		z.Packed = append(z.Packed[:0], t.leaf(0)...)
		z.Object = nil
	}
}
