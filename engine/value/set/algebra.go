package set

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/pack"
)

// fewSets is the most sets in a union for which asking all earlier sets about
// a member beats remembering every member.
const fewSets = 4

// Algebra combines sets. Results have the encoding and order that Redis's
// would; a packed one is valid until the Algebra is next used.
type Algebra struct {
	// Sets are the operands. They may be reordered, but are never changed.
	Sets    []Set
	filter  filter
	builder Builder
}

// Release drops the operands, so that a pooled Algebra keeps no set alive.
func (a *Algebra) Release() {
	clear(a.Sets)
	a.Sets = a.Sets[:0]
	a.filter.release()
}

// Sizes returns the number of members in the smallest set and in all together.
func (a *Algebra) Sizes() (smallest, total int) {
	smallest = a.Sets[0].Len()
	for i := range a.Sets {
		smallest, total = min(smallest, a.Sets[i].Len()), total+a.Sets[i].Len()
	}
	return smallest, total
}

// Common visits the members that are in every set.
func (a *Algebra) Common(yield func(pack.Element) bool) {
	slices.SortStableFunc(a.Sets, func(x, y Set) int { return cmp.Compare(x.Len(), y.Len()) })
	a.filter.run(&a.Sets[0], a.Sets[1:], true, yield)
}

// Unordered reports whether Any and OnlyInFirst may stand for listing a Union or a
// Difference: the sets are few, and not all intsets, whose results are sorted.
func (a *Algebra) Unordered() bool {
	return len(a.Sets) <= fewSets && slices.ContainsFunc(a.Sets, func(s Set) bool { return s.Kind.Outgrows(value.SetIntset) })
}

// Any visits the members that are in any set, each once. yield must return true.
func (a *Algebra) Any(yield func(pack.Element) bool) {
	for i := range a.Sets {
		a.filter.run(&a.Sets[i], a.Sets[:i], false, yield)
	}
}

// OnlyInFirst visits the members of the first set that are in no other.
func (a *Algebra) OnlyInFirst(yield func(pack.Element) bool) {
	a.filter.run(&a.Sets[0], a.Sets[1:], false, yield)
}

func (a *Algebra) begin(limits *value.Limits) {
	a.builder.Reset(limits, 0)
	a.builder.entries.Distinct = true
}

func (a *Algebra) add(member pack.Element) bool {
	a.builder.Add(member)
	return true
}

func (a *Algebra) built() value.Value {
	v, _ := a.builder.Value() // Every caller adds a member once.
	return v
}

// Intersection returns the members that are in every set.
func (a *Algebra) Intersection(limits *value.Limits) value.Value {
	a.begin(limits)
	a.builder.keepOrder = true
	a.Common(a.add)
	return a.built()
}

// Union returns the members that are in any set.
func (a *Algebra) Union(limits *value.Limits) value.Value {
	_, total := a.Sizes()
	for i := range a.Sets {
		if s := &a.Sets[i]; s.mustBeTable(limits) && s.Len() >= total*3/4 {
			return a.extend(i, limits)
		}
	}
	a.begin(limits)
	if len(a.Sets) <= fewSets {
		a.Any(a.add)
		return a.built()
	}
	seen := dict.New(dict.Keys, nil)
	for i := range a.Sets {
		a.Sets[i].All(func(member pack.Element) bool { return !seen.Put(member, nil) || a.add(member) })
	}
	return a.built()
}

// mustBeTable reports whether s is too large for a compact encoding, so that a
// clone of it is the same as a rebuilt copy.
func (s *Set) mustBeTable(limits *value.Limits) bool {
	return s.Kind == value.SetHashtable && int64(s.Len()) > max(limits.SetEntries, limits.SetIntEntries)
}

// extend adds the other sets to a clone of one, at no cost for its members.
func (a *Algebra) extend(base int, limits *value.Limits) value.Value {
	union := a.Sets[base].value().Clone()
	for i := range a.Sets {
		if i == base {
			continue
		}
		for member := range a.Sets[i].All {
			Of(&union).Add(member, limits)
		}
	}
	return union
}

// Difference returns the members of the first set that are in no other. It
// either looks each of them up or removes the others from a copy. Redis
// weighs the two in the same way, and the choice shows in the encoding.
func (a *Algebra) Difference(limits *value.Limits) value.Value {
	first := &a.Sets[0]
	if first.Kind == value.Missing {
		return value.Value{}
	}
	_, total := a.Sizes()
	a.Sets = slices.DeleteFunc(a.Sets, func(s Set) bool { return s.Kind == value.Missing })
	if first.Len()*len(a.Sets)/2 <= total {
		a.begin(limits)
		a.OnlyInFirst(a.add)
		return a.built()
	}
	difference := *first.value()
	if !first.mustBeTable(limits) {
		a.begin(limits)
		first.All(a.add)
		difference = a.built()
	}
	difference = difference.Clone()
	for i := range a.Sets[1:] {
		for member := range a.Sets[1+i].All {
			Of(&difference).Remove(member)
		}
	}
	return difference
}
