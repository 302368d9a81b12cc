package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/value"
)

func build(b *Builder, entries []Entry) (value.Value, bool) {
	b.Reset(defaultLimits, math.MaxInt)
	for _, e := range entries {
		b.Add(e.Member, e.Score)
	}
	return b.Value()
}

func TestBuilderTakesAnyOrderAndFindsRepeats(t *testing.T) {
	r := seeded(t)
	var b Builder
	for name, member := range memberStyles {
		for _, n := range []int{1, 2, 100, 129, 500, 3000} {
			m := newModelled(t)
			for id := range n {
				m.sorted = append(m.sorted, Entry{scoreStyles["widths"](r, id), member(id)})
			}
			shuffled := slices.Clone(m.sorted)
			slices.SortFunc(m.sorted, Compare)
			descending := slices.Clone(m.sorted)
			slices.Reverse(descending)
			for _, entries := range [][]Entry{m.sorted, descending, shuffled} {
				m.value, _ = build(&b, entries)
				m.check(r)
				repeat := Entry{entries[r.IntN(n)].Score, entries[r.IntN(n)].Member}
				if _, distinct := build(&b, slices.Insert(slices.Clone(entries), r.IntN(n+1), repeat)); distinct {
					t.Fatalf("%d %s members: a repeated one was taken", n, name)
				}
			}
		}
	}
}

func TestKindAndSignOfZeroFollowRedis(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	for _, c := range []struct {
		members, length int
		kind            value.Kind
	}{{1, 64, value.ZSetListpack}, {1, 65, value.ZSetSkiplist}, {128, 30, value.ZSetListpack}, {129, 3, value.ZSetSkiplist}} {
		var added value.Value
		var entries []Entry
		for id := range c.members {
			entries = append(entries, Entry{negativeZero, fmt.Appendf(nil, "%0*d", c.length, id)})
			Of(&added).Add(entries[id].Member, negativeZero, defaultLimits)
		}
		built, _ := build(new(Builder), entries)
		for _, v := range []value.Value{added, built} {
			if last := Of(&v).ScoreAt(c.members - 1); v.Kind != c.kind || math.Signbit(last) != (c.kind == value.ZSetSkiplist) {
				t.Errorf("%+v: %s with score %v", c, v.Kind.Encoding(), last)
			}
		}
	}
}

func TestScanReturnsMembersThatStayWhileTheSetGrowsAndShrinks(t *testing.T) {
	r := seeded(t)
	for _, growing := range []bool{true, false} {
		var v value.Value
		z := Of(&v)
		missed := map[string]bool{}
		for id := range 1000 {
			missed[fmt.Sprint("stays", id)] = true
			z.Add(fmt.Append(nil, "stays", id), r.Float64(), defaultLimits)
		}
		for id := 0; id < 20_000 && !growing; id++ {
			z.Add(fmt.Append(nil, id), 2, defaultLimits)
		}
		for cursor, first := uint64(0), true; first || cursor != 0; first = false {
			cursor = z.Scan(cursor, 100, func(member []byte, _ float64) { delete(missed, string(member)) })
			for range 100 {
				z.Add(fmt.Append(nil, "stays", r.IntN(1000)), r.Float64(), defaultLimits)
				if growing {
					z.Add(fmt.Append(nil, r.Uint32()), r.Float64(), defaultLimits)
				} else {
					z.RemoveRanks(1000, min(z.Len(), 1003))
				}
			}
		}
		if len(missed) > 0 {
			t.Errorf("growing %v: %d members were missed", growing, len(missed))
		}
	}
}

func TestACloneIsReadWhileTheOriginalChanges(t *testing.T) {
	r := seeded(t)
	m := newModelled(t)
	for id := range 3000 {
		m.add(Entry{r.Float64(), fmt.Append(nil, id)})
	}
	frozen := m.clone()
	done := make(chan bool)
	go func() { done <- sameEntries(walked(frozen.set(), 0, 3000, false), frozen.sorted) }()
	for range 3000 {
		m.add(Entry{r.Float64(), fmt.Append(nil, r.IntN(6000))})
	}
	if !<-done {
		t.Error("the clone changed")
	}
}

func TestMemoryFollowsTheNumberOfMembers(t *testing.T) {
	const members, budget = 100_000, 28
	var v value.Value
	z := Of(&v)
	for id := range members {
		z.Add(fmt.Append(nil, "member:", 1_000_000+id), rand.Float64(), defaultLimits)
	}
	if size := v.Object.Size(); size > members*budget {
		t.Errorf("%d members take %d bytes", members, size)
	}
	for id := range members {
		if member := fmt.Sprint("member:", 1_000_000+id); !strings.HasSuffix(member, "00") {
			z.Remove(z.Find([]byte(member)))
		}
	}
	if size := v.Object.Size(); size > int64(z.Len())*budget*2 {
		t.Errorf("the remaining %d members take %d bytes", z.Len(), size)
	}
}

// A crafted payload must be refused in linear time, though all its hashes are equal.
func TestBuilderRefusesOneMemberRepeatedManyTimes(t *testing.T) {
	for _, score := range scoreStyles {
		r := seeded(t)
		entries := make([]Entry, 50_000)
		for i := range entries {
			entries[i] = Entry{score(r, i), []byte("same")}
		}
		if _, distinct := build(new(Builder), entries); distinct {
			t.Error("it was taken")
		}
	}
}

func TestWarmingTakesPresentAndAbsentMembersAndChangesNothing(t *testing.T) {
	r, m := seeded(t), newModelled(t)
	for id := range 30_000 {
		m.sorted = append(m.sorted, Entry{float64(id), memberStyles["short"](id)})
	}
	m.value, _ = build(new(Builder), m.sorted)
	entries := make([]Entry, MaxWarm)
	for round := range 300 {
		for i := range entries {
			entries[i] = Entry{r.NormFloat64() * 30_000, memberStyles["short"](r.IntN(2 * (round*100 + 1)))}
		}
		m.set().Warm(entries, Intent(round%3))
	}
	m.check(r)
}
