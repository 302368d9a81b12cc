package zset

// In a large set, nearly all the time goes to waiting for memory, one miss
// after another. The functions here issue loads that do not depend on each
// other, so that the waits overlap. They return sums and are not inlined only
// to keep the compiler from dropping the loads.

const cacheLine = 64

//go:noinline
func touch(l leaf) (sum byte) {
	for i := 0; i < min(len(l), maxLeafSize); i += cacheLine {
		sum += l[i]
	}
	return sum
}

//go:noinline
func (x *index) warm(hashes []uint32) (sum slot) {
	for _, hash := range hashes {
		s := x.segments.at(x.segmentID(hash))
		sum += s.slots[s.home(hash)]
	}
	return sum
}

// warmHashes appends the hashes of l's members at positions from up to but not
// including to. It reads their slots in one go, so that the cache misses overlap.
func (t *tree) warmHashes(hashes []uint32, l leaf, from, to int) []uint32 {
	for i := from; i < to; i++ {
		hashes = append(hashes, hashOf(l.member(i)))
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

// head is the part of a typical leaf that holds its tags and starts.
func (l leaf) head() leaf { return l[:min(len(l), 4*cacheLine)] }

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
		if s := t.index.from(hash)[0]; s.holds(hash) {
			ids[n], hashes[n] = s.leafID(), hash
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

//go:noinline
func touchEntries(leaves []leaf, hashes []uint32) (sum byte) {
	for _, l := range leaves {
		touch(l.head())
	}
	var places [MaxWarm][2]*byte
	for n, l := range leaves {
		i := max(l.nextTagged(0, hashes[n]), 0)
		_, scores, _ := l.columns()
		places[n] = [2]*byte{&l[min(l.start(i), len(l)-1)], &l[min(scores+i*int(l[1]), len(l)-1)]}
	}
	for _, place := range places[:len(leaves)] {
		sum += *place[0] + *place[1]
	}
	return sum
}
