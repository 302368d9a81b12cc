package zset

import (
	"unsafe"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

// In a large set, nearly all the time goes to waiting for memory, one miss
// after another. The functions here issue loads that do not depend on each
// other, so that the waits overlap. See value.Touch.

const cacheLine = 64

//go:noinline
func touch(l leaf) (sum byte) {
	for i := 0; i < min(len(l), maxLeafSize); i += cacheLine {
		sum += l[i]
	}
	return sum
}

// warm loads each hash's home slot, and one as far on as a crowd may have pushed it.
func (x *index) warm(hashes []uint32) {
	var places [2 * MaxWarm]*byte
	for len(hashes) > 0 {
		part := hashes[:min(len(hashes), MaxWarm)]
		for i, hash := range part {
			s := x.segment(hash)
			home := s.home(s.slotOf(hash, 0))
			places[2*i], places[2*i+1] = (*byte)(unsafe.Pointer(&s.slots[home])), (*byte)(unsafe.Pointer(&s.slots[home+overflowSlots/4]))
		}
		value.Touch(places[:2*len(part)])
		hashes = hashes[len(part):]
	}
}

// warmHashes appends the hashes of l's members at positions from up to but not
// including to. It reads their slots in one go, so that the cache misses overlap.
func (t *tree) warmHashes(hashes []uint32, l leaf, from, to int) []uint32 {
	var room pack.Buffer
	members := l.members(&room)
	for i := from; i < to; i++ {
		hashes = append(hashes, hashOf(members.at(i)))
	}
	t.index.warm(hashes)
	return hashes
}

// leafToRead returns a leaf of which n entries are about to be read.
func (t *tree) leafToRead(id uint32, n int) leaf {
	if n > maxLeafEntries/8 {
		touch(t.leaf(id))
	}
	return t.leaf(id)
}

// MaxWarm is how many entries one call of Warm takes.
const MaxWarm = 32

// Intent is what is about to be done with some entries.
type Intent uint8

// The intents.
const (
	ToRead   Intent = iota // find the members
	ToChange               // move or remove them
	ToScore                // give them the entries' scores
)

// Warm pulls into the processor's cache what the entries' members will need.
// Each loop takes all of them one miss further.
func (z *ZSet) Warm(entries []Entry, intent Intent) {
	const fitsInCache = 20_000
	t := z.tree()
	if t == nil || t.count < fitsInCache {
		return
	}
	var (
		hashes [MaxWarm]uint32
		ids    [2 * MaxWarm]uint32
		leaves [2 * MaxWarm]leaf
	)
	for i, e := range entries {
		hashes[i] = hashOf(e.Member)
	}
	t.index.warm(hashes[:len(entries)])
	n := 0
	for _, hash := range hashes[:len(entries)] {
		s := t.index.segment(hash)
		if v := s.from(hash)[0]; s.matches(v, hash) {
			ids[n], hashes[n] = s.leafID(v), hash
			n++
		}
	}
	for i := 0; i < len(entries) && intent == ToScore; i++ {
		ids[n] = t.leafFor(entries[i])
		n++
	}
	for i, id := range ids[:n] {
		leaves[i] = t.leaf(id)
	}
	if intent == ToRead {
		touchEntries(leaves[:n], hashes[:n])
		return
	}
	for _, l := range leaves[:n] {
		touch(l)
	}
}

// touchEntries loads the tags, then the start and the score of each likely entry, and then its tail.
func touchEntries(leaves []leaf, hashes []uint32) {
	var places [2 * MaxWarm]*byte
	for n, l := range leaves {
		places[2*n], places[2*n+1] = l.near(0), l.near(cacheLine)
	}
	value.Touch(places[:2*len(leaves)])
	var positions [MaxWarm]int
	for n, l := range leaves {
		i := max(l.nextTagged(0, hashes[n]), 0)
		starts, scores, _ := l.columns()
		positions[n], places[2*n], places[2*n+1] = i, l.near(starts+2*i), l.near(scores+i*l.width())
	}
	value.Touch(places[:2*len(leaves)])
	for n, l := range leaves {
		places[n] = l.near(l.start(positions[n]))
	}
	value.Touch(places[:len(leaves)])
}

// near is the byte at an offset, or else the last.
func (l leaf) near(at int) *byte { return &l[min(at, len(l)-1)] }
