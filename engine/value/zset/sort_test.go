package zset

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
)

func TestSorterAgreesWithCompare(t *testing.T) {
	scores := []float64{
		math.Inf(-1), -1, math.Nextafter(-1, 0), -math.SmallestNonzeroFloat64, math.Copysign(0, -1),
		0, math.SmallestNonzeroFloat64, 1, math.Nextafter(1, 2), 7.5, math.Inf(1),
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var s Sorter
	for n := 1; n < 300; n++ {
		var entries []Entry
		for _, member := range rng.Perm(n) {
			entries = append(entries, Entry{scores[rng.IntN(len(scores))], []byte(strconv.Itoa(member))})
		}
		want := slices.SortedFunc(slices.Values(entries), Compare)
		if got := s.Sort(entries); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
