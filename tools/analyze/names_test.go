package analyze

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestAbridgedNamesStayApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filler := strings.Repeat(rapid.SampledFrom([]string{"x", "键", "\x00", "ab "}).Draw(t, "filler"), 120)
		mark := rapid.SampledFrom([]string{"1", "2", "甲", "由", "\xff"})
		names := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) string {
			return filler + mark.Draw(t, "first") + filler + mark.Draw(t, "second") + filler
		}), 1, 20, rapid.ID).Draw(t, "names")
		a := NewAbridger(60, names, func(name string) []byte { return []byte(name) })
		seen := map[string]bool{}
		for _, name := range names {
			shown := a.Shown([]byte(name))
			if seen[shown] || utf8.RuneCountInString(shown) > 200 || strings.Contains(shown, `\xe`) {
				t.Fatalf("%q is repeated, long, or cut inside a character", shown)
			}
			seen[shown] = true
		}
	})
}

func TestANameIsNotCutInsideACharacter(t *testing.T) {
	if got := named(strings.Repeat("键", 400)).name(longestExample).Name; string(got) != strings.Repeat("键", 341) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAllAndNothingAreRoundShares(t *testing.T) {
	for part, want := range map[int64]string{0: "0%", 1: "<0.1%", 1234: "12.3%", 5000: "50%", 9999: ">99.9%", 10000: "100%"} {
		if got := Share(part, 10000); got != want {
			t.Errorf("%d of 10,000 is %s, want %s", part, got, want)
		}
	}
}
