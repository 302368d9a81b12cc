package set

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/engine/value/dict"
	"github.com/cairn/cairn/engine/value/hll"
	"github.com/cairn/cairn/engine/value/pack"
)

// tally counts members up to a limit.
type tally struct{ count, limit int }

func (t *tally) add(pack.Element) bool {
	t.count++
	return t.wantsMore()
}

func (t *tally) wantsMore() bool { return t.count < t.limit }

// CountCommon counts the members that are in every set. As in the other counts, the limit is positive.
func (a *Algebra) CountCommon(limit int) int {
	t := tally{limit: limit}
	a.Common(t.add)
	return t.count
}

// CountAny counts the members that are in any set. It never goes through the largest.
func (a *Algebra) CountAny(limit int) int {
	slices.SortFunc(a.Sets, func(x, y Set) int { return cmp.Compare(y.Len(), x.Len()) })
	t := tally{count: min(a.Sets[0].Len(), limit), limit: limit}
	if len(a.Sets) <= fewSets {
		for i := 1; i < len(a.Sets) && t.wantsMore(); i++ {
			a.filter.run(&a.Sets[i], a.Sets[:i], false, t.add)
		}
		return t.count
	}
	seen := dict.New(dict.Keys, nil)
	for i := 1; i < len(a.Sets) && t.wantsMore(); i++ {
		a.filter.run(&a.Sets[i], a.Sets[:1], false, func(member pack.Element) bool { return !seen.Put(member, nil) || t.add(member) })
	}
	return t.count
}

// CountOnlyInFirst counts the members of the first set that are in no other. It
// either looks each of them up, or counts those of the others that the first has.
func (a *Algebra) CountOnlyInFirst(limit int) int {
	first := a.Sets[0].Len()
	_, total := a.Sizes()
	others := total - first
	switch {
	case first-others >= limit:
		return limit
	case first*(len(a.Sets)-1) <= fewSets*others:
		t := tally{limit: limit}
		a.OnlyInFirst(t.add)
		return t.count
	}
	shared := dict.New(dict.Keys, nil)
	for i := 1; i < len(a.Sets); i++ {
		a.filter.run(&a.Sets[i], a.Sets[:1], true, func(member pack.Element) bool {
			shared.Put(member, nil)
			return true
		})
	}
	return min(first-shared.Len(), limit)
}

// EstimateAny is CountAny by a HyperLogLog, which takes the same memory for any number of members.
func (a *Algebra) EstimateAny(limit int) int {
	var (
		registers hll.Registers
		scratch   pack.Buffer
		added     int
	)
	// An estimate costs as much as adding hundreds of members, so they come ever more rarely.
	nextEstimate := max(limit, 1024)
	for i := range a.Sets {
		for member := range a.Sets[i].All {
			registers.Add(hll.Observe(member.Text(&scratch)))
			added++
			if added < nextEstimate {
				continue
			}
			if registers.Count() >= int64(limit) {
				return limit
			}
			nextEstimate *= 2
		}
	}
	return min(int(registers.Count()), limit)
}
