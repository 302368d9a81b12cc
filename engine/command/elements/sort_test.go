package elements

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortFirstGivesTheStartOfAFullSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for length := range 120 {
		items := make([]int, length)
		for i := range items {
			items[i] = rng.IntN(length)
		}
		want := slices.Sorted(slices.Values(items))
		descending := slices.Clone(want)
		slices.Reverse(descending)
		for n := range length + 1 {
			for _, input := range [][]int{items, want, descending} {
				if got := SortFirst(slices.Clone(input), n, cmp.Compare[int]); !slices.Equal(got, want[:n]) {
					t.Fatalf("the first %d of %v are not %v", n, input, got)
				}
			}
		}
	}
}
