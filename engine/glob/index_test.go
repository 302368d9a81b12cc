package glob

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestASetFindsWhatTryingEveryPatternFinds(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	word := func(letters string) []byte {
		text := make([]byte, random.IntN(7))
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return text
	}
	var set Set[int]
	var patterns []string
	for step := range 6000 {
		if pattern := string(word(`aaabbb***?[]^-\`)); step%2000 < 1000 && !slices.Contains(patterns, pattern) {
			*set.Ensure(pattern) = len(pattern)
			patterns = append(patterns, pattern)
		} else if len(patterns) > 0 {
			at := random.IntN(len(patterns))
			if got := *set.Get(patterns[at]); got != len(patterns[at]) || set.Len() != len(patterns) {
				t.Fatalf("%q has the value %d, in a set of %d", patterns[at], got, set.Len())
			}
			set.Delete(patterns[at])
			patterns = slices.Delete(patterns, at, at+1)
		}
		name := word(`aaaabbbb]*\`)
		want := slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool { return !Match([]byte(pattern), name) })
		got := set.AppendMatches(nil, name)
		slices.Sort(want)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("%q matches %q, want %q", name, got, want)
		}
	}
}

func TestASetTriesOnlyPatternsWithTheNamesEnds(t *testing.T) {
	var set Set[int]
	for i := range 5000 {
		for _, form := range []string{"news.%d.*", "*.%d", "news.*.%d", "news.%d.?"} {
			set.Ensure(fmt.Sprintf(form, i))
		}
	}
	tried := 0
	set.alike.Each([]byte("news.17.4"), func(alike *[]member[int]) { tried += len(*alike) })
	if tried != 4 || len(set.alike.shapes) > 12 {
		t.Errorf("%d patterns were tried after %d lookups", tried, len(set.alike.shapes))
	}
}
