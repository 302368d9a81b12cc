package set_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/set"
)

func sortedMembers(s *set.Set) (members []string) {
	for member := range s.All {
		members = append(members, string(member.Text(new(pack.Buffer))))
	}
	slices.Sort(members)
	return members
}

// randomSets returns sets of every encoding, and for each member which of them have it, as bits.
func randomSets(rng *rand.Rand) ([]set.Set, map[string]int) {
	sets := make([]set.Set, 1+rng.IntN(6))
	owners := map[string]int{}
	span, usual := []int{8, 100, 900}[rng.IntN(3)], []string{"", "user:"}[rng.IntN(2)]
	for i := range sets {
		prefixes := [][]string{{usual}, {usual}, {usual, usual, "", "u"}}[rng.IntN(3)]
		for range []int{0, 3, span / 2, span, 2 * span}[rng.IntN(5)] {
			member := prefixes[rng.IntN(len(prefixes))] + strconv.Itoa((rng.IntN(span)-4)*4099)
			sets[i].Add(element(member), defaults)
			owners[member] |= 1 << i
		}
	}
	return sets, owners
}

func TestAlgebraFollowsTheModelAndLeavesItsOperandsAlone(t *testing.T) {
	var a set.Algebra
	for seed := range uint64(400) {
		sets, owners := randomSets(rand.New(rand.NewPCG(seed, 0)))
		before := sortedMembers(&sets[0])
		for name, op := range map[string]struct {
			run   func(*value.Limits) value.Value
			keeps func(owners int) bool
		}{
			"intersection": {a.Intersection, func(h int) bool { return h == 1<<len(sets)-1 }},
			"union":        {a.Union, func(int) bool { return true }},
			"difference":   {a.Difference, func(h int) bool { return h == 1 }},
		} {
			var want []string
			for member, h := range owners {
				if op.keeps(h) {
					want = append(want, member)
				}
			}
			slices.Sort(want)
			a.Sets = append(a.Sets, sets...)
			result := op.run(defaults)
			if got := sortedMembers(set.Of(&result)); !slices.Equal(got, want) {
				t.Fatalf("seed %d: the %s has %d members, want %d", seed, name, len(got), len(want))
			}
			a.Release()
		}
		if !slices.Equal(sortedMembers(&sets[0]), before) {
			t.Fatalf("seed %d: an operand changed", seed)
		}
	}
}
