package crashtest

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/synctest"
)

func mustPass(t *testing.T, o Options) *Report {
	t.Helper()
	o.Dir = t.TempDir()
	report, err := Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	report.WriteText(&text)
	if !report.Passed {
		t.Fatal(text.String())
	}
	if left, _ := os.ReadDir(o.Dir); len(left) > 0 {
		t.Errorf("a run that passed left %v", left)
	}
	return report
}

func TestThousandsOfCrashPoints(t *testing.T) {
	o := Options{Simulated: true, Seed: rand.Uint64(), Points: 3000}
	if testing.Short() {
		o.Points = 300
	}
	r := mustPass(t, o)
	if r.Points < o.Points || r.PowerCuts == 0 || r.Writes == 0 || r.HarmedFiles == 0 {
		t.Errorf("seed %d tried too little: %+v", o.Seed, r.Counts)
	}
}

func TestAnOrderedStoryRepeats(t *testing.T) {
	// In a bubble, a busy machine cannot cut the engine's time slices short.
	synctest.Test(t, func(t *testing.T) {
		o := Options{Replay: Story{Ordered, rand.Uint64()}}
		if first, second := mustPass(t, o), mustPass(t, o); first.Counts != second.Counts {
			t.Errorf("%s ran as %+v, and then as %+v", o.Replay, first.Counts, second.Counts)
		}
	})
}

func TestAStoryDoesNotWaitForItselfWhileItPrunesAFullDisk(t *testing.T) {
	mustPass(t, Options{Replay: Story{Ordered, 5060421691844776438}})
}

func TestStoryNames(t *testing.T) {
	var story Story
	if err := story.UnmarshalText([]byte("killed-7")); err != nil || story != (Story{Killed, 7}) {
		t.Errorf("got %v, %v", story, err)
	}
	for _, name := range []string{"", "7", "killed", "killed--1", "other-7"} {
		if story.UnmarshalText([]byte(name)) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestOnlyAPromisedStateIsAccepted(t *testing.T) {
	holding := func(a, b string) state {
		return state{{name: "a"}: {"string", a, -1}, {name: "b"}: {"string", b, -1}}
	}
	line := &timeline{states: []*moment{
		{data: holding("0", "0")}, {data: holding("1", "1")}, {data: holding("2", "2")},
		{data: holding("2", "2"), unread: operation{{"SET", "b", "3"}}},
	}}
	for _, c := range []struct {
		newest    int
		recovered state
		problem   string
	}{
		{2, holding("1", "1"), ""},
		{2, holding("2", "2"), ""},
		{3, holding("2", "3"), ""},
		{2, holding("0", "0"), "the last 1 writes that should have survived are lost"},
		{2, holding("2", "1"), "no state that it was ever in"},
		{1, holding("2", "2"), "no state that it was ever in"},
		{3, holding("3", "3"), "no state that it was ever in"},
		{2, state{}, "has  nothing"},
	} {
		err := crashPoint{timeline: line, oldest: 1, newest: c.newest}.judge(c.recovered, 0)
		if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%v: got %v, want %q", c.recovered, err, c.problem)
		}
	}
}
