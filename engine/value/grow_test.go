package value

import (
	"slices"
	"testing"
)

func TestGrowKeepsTheElementsAndMovesThemSeldom(t *testing.T) {
	var grown, want []int
	moves := 0
	for i := range 100_000 {
		before := cap(grown)
		grown = append(Grow(grown, 1), i)
		want = append(want, i)
		if cap(grown) != before {
			moves++
		}
	}
	if !slices.Equal(grown, want) || moves > 30 {
		t.Errorf("the elements differ, or %d moves are too many", moves)
	}
	if room := cap(Grow(grown, 1_000_000)) - len(grown); room < 1_000_000 {
		t.Errorf("there is room for only %d more", room)
	}
}
