package set

import (
	"slices"

	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	// minIndexedLookups is how many scans of a list cost about as much as indexing it.
	minIndexedLookups = 8
	// maxStepsPerLookup is how many steps through an intset cost about as much as a search.
	maxStepsPerLookup = 8
	// keptProbes bounds what a filter keeps between uses.
	keptProbes = 16
)

// filter picks members of one set by whether others have them. It keeps its memory between uses.
type filter struct {
	// inAll asks for the members that every other set has, and not for those that none has.
	inAll        bool
	probes       []probe
	ints, theirs []int64
	room         pack.Buffer
}

// probe is a set that is asked about one member at a time.
type probe struct {
	set     *Set
	indexed bool
	index   pack.Index
}

func (f *filter) release() {
	f.probes = f.probes[:cap(f.probes)]
	if len(f.probes) > keptProbes {
		f.probes = nil
	}
	for i := range f.probes {
		f.probes[i].set = nil
		f.probes[i].index.Build(nil, 0, 1)
	}
}

// run visits the members of source that pass, in its order.
func (f *filter) run(source *Set, others []Set, inAll bool, yield func(pack.Element) bool) {
	f.inAll = inAll
	f.probes = f.probes[:0]
	if source.IsIntset() {
		f.runInts(source.Ints(), others, yield)
		return
	}
	var sieve *dict.Dict
	for i := range others {
		if table := others[i].Table(); sieve == nil && table != nil && source.Table() != nil {
			sieve = table
		} else {
			f.addProbe(&others[i], source.Len())
		}
	}
	check := func(member pack.Element) bool { return !f.passes(member) || yield(member) }
	if sieve != nil {
		source.Table().Sift(sieve, inAll, check)
	} else {
		source.All(check)
	}
}

func (f *filter) addProbe(s *Set, lookups int) {
	f.probes = slices.Grow(f.probes, 1)[:len(f.probes)+1]
	p := &f.probes[len(f.probes)-1]
	p.set, p.indexed = s, !s.IsIntset() && s.Table() == nil && lookups >= minIndexedLookups
	if p.indexed {
		s.entries().Index(&p.index)
	}
}

func (f *filter) passes(member pack.Element) bool {
	for i := range f.probes {
		if f.probes[i].has(member) != f.inAll {
			return false
		}
	}
	return true
}

func (p *probe) has(member pack.Element) bool {
	if p.indexed {
		return p.index.Has(member)
	}
	return p.set.Has(member)
}

func (f *filter) runInts(source Ints, others []Set, yield func(pack.Element) bool) {
	f.ints = source.all(f.ints)
	for i := range others {
		if s := &others[i]; s.IsIntset() && s.Len() <= maxStepsPerLookup*len(f.ints) {
			f.theirs = s.Ints().all(f.theirs)
			f.ints = merge(f.ints, f.theirs, f.inAll)
		} else {
			f.addProbe(s, len(f.ints))
		}
	}
	for _, n := range f.ints {
		if member := f.room.Int(n); f.passes(member) && !yield(member) {
			return
		}
	}
}

// merge keeps those of ours that are among theirs, or else those that are not.
// Both ascend. The loop has no branch that depends on the numbers.
func merge(ours, theirs []int64, wantShared bool) []int64 {
	kept := 0
	i := 0
	shared := count(wantShared)
	for j := 0; i < len(ours) && j < len(theirs); {
		x, y := ours[i], theirs[j]
		ours[kept] = x
		kept += count(x == y)&shared | count(x < y)&^shared
		i, j = i+count(x <= y), j+count(x >= y)
	}
	if wantShared {
		return ours[:kept]
	}
	return append(ours[:kept], ours[i:]...)
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}
