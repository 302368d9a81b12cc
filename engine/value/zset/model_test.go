package zset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

var defaultLimits = &value.Limits{ZSetEntries: 128, ZSetValue: 64}

// modelled is a set beside the sorted slice that it must equal.
type modelled struct {
	t      *testing.T
	value  value.Value
	sorted []Entry
	scores map[string]float64
}

func newModelled(t *testing.T) *modelled { return &modelled{t: t, scores: map[string]float64{}} }

func (m *modelled) set() *ZSet { return Of(&m.value) }

func (m *modelled) clone() *modelled {
	c := newModelled(m.t)
	c.value, c.sorted = m.value.Clone(), slices.Clone(m.sorted)
	for _, e := range c.sorted {
		c.scores[string(e.Member)] = e.Score
	}
	return c
}

func (m *modelled) forget(member []byte) (found bool) {
	score, found := m.scores[string(member)]
	if found {
		i, _ := slices.BinarySearchFunc(m.sorted, Entry{score, member}, Compare)
		m.sorted = slices.Delete(m.sorted, i, i+1)
		delete(m.scores, string(member))
	}
	return found
}

func (m *modelled) add(e Entry) {
	if m.set().Add(e.Member, e.Score, defaultLimits) == m.forget(e.Member) {
		m.t.Fatalf("Add(%q) is wrong about the member being new", e.Member)
	}
	i, _ := slices.BinarySearchFunc(m.sorted, e, Compare)
	m.sorted = slices.Insert(m.sorted, i, e)
	m.scores[string(e.Member)] = e.Score
}

func (m *modelled) remove(member []byte) {
	p := m.set().Find(member)
	if p.Found != m.forget(member) {
		m.t.Fatalf("Find(%q).Found = %v", member, p.Found)
	}
	if p.Found {
		m.set().Remove(p)
	}
}

func (m *modelled) removeRanks(from, to int) {
	m.set().RemoveRanks(from, to)
	for _, e := range m.sorted[from:to] {
		delete(m.scores, string(e.Member))
	}
	m.sorted = slices.Delete(m.sorted, from, to)
}

func sameEntries(a, b []Entry) bool {
	return slices.EqualFunc(a, b, func(a, b Entry) bool { return Compare(a, b) == 0 })
}

func walked(z *ZSet, from, to int, reverse bool) (entries []Entry) {
	z.Walk(from, to, reverse, func(member []byte, score float64) bool {
		entries = append(entries, Entry{score, slices.Clone(member)})
		return true
	})
	if reverse {
		slices.Reverse(entries)
	}
	return entries
}

func (m *modelled) check(r *rand.Rand) {
	m.t.Helper()
	z, n := m.set(), len(m.sorted)
	if z.Len() != n || m.value.Exists() != (n > 0) || !sameEntries(walked(z, 0, n, r.IntN(2) == 0), m.sorted) {
		m.t.Fatalf("a set of %d differs from its model of %d", z.Len(), n)
	}
	if t := z.tree(); t != nil {
		checkTree(m.t, t)
	}
	for range min(n, 30) {
		rank := r.IntN(n)
		e, to := m.sorted[rank], min(n, rank+r.IntN(200))
		if p := z.Find(e.Member); !p.Found || p.Score != e.Score || z.Rank(p) != rank || Compare(z.At(rank, new(pack.Buffer)), e) != 0 {
			m.t.Fatalf("rank %d: want %v, found %+v", rank, e, p)
		}
		if !sameEntries(walked(z, rank, to, r.IntN(2) == 0), m.sorted[rank:to]) {
			m.t.Fatalf("ranks %d to %d differ", rank, to)
		}
		below := sort.Search(n, func(i int) bool { return m.sorted[i].Score >= e.Score })
		upTo := sort.Search(n, func(i int) bool { return m.sorted[i].Score > e.Score })
		if z.CountByScore(e.Score, false) != below || z.CountByScore(e.Score, true) != upTo {
			m.t.Fatalf("counts by score %v are not %d and %d", e.Score, below, upTo)
		}
		if m.sorted[0].Score == m.sorted[n-1].Score && (z.CountByMember(e.Member, false) != rank || z.CountByMember(e.Member, true) != rank+1) {
			m.t.Fatalf("counts by member %q are not %d and one more", e.Member, rank)
		}
	}
}

var scoreStyles = map[string]func(r *rand.Rand, step int) float64{
	"equal":   func(*rand.Rand, int) float64 { return 0 },
	"ties":    func(r *rand.Rand, _ int) float64 { return float64(r.IntN(7) - 3) },
	"rising":  func(_ *rand.Rand, step int) float64 { return float64(step) },
	"falling": func(_ *rand.Rand, step int) float64 { return float64(-step) / 2 },
	"widths": func(r *rand.Rand, _ int) float64 {
		if r.IntN(100) == 0 {
			return []float64{math.Inf(1), math.Inf(-1), 0.1, 1 << 63, -1 << 63, 5e-324}[r.IntN(6)]
		}
		return float64(int64(r.Uint64()) >> r.IntN(64))
	},
}

// memberStyles include long members, which make deep trees out of few entries.
var memberStyles = map[string]func(id int) []byte{
	"short": func(id int) []byte { return []byte(strings.TrimLeft(fmt.Sprint(id), "0")) },
	"long":  func(id int) []byte { return fmt.Append(nil, strings.Repeat("x", 600+id%5*100), id) },
	// Most share a prefix. The others are a part of it, part from it, or are too long to share it.
	"prefixed": func(id int) []byte {
		prefix := strings.Repeat("player:", 9)
		switch {
		case id < len(prefix) && id%5 == 0:
			return []byte(prefix[:id])
		case id%97 == 0:
			return fmt.Append(nil, prefix[:id%len(prefix)], []string{"!", "~"}[id%2], id)
		case id%101 == 0:
			return fmt.Appendf(nil, "%s%0*d", prefix, 8+id%4, id)
		}
		return fmt.Append(nil, prefix, id)
	},
	"mixed": func(id int) []byte {
		if id%499 == 0 {
			return fmt.Append(nil, id, strings.Repeat("y", 70_000))
		}
		return fmt.Append(nil, id, strings.Repeat("z", id%11*id%7*9))
	},
}

func seeded(t *testing.T) *rand.Rand {
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	hashSeed = seed
	return rand.New(rand.NewPCG(seed, 0))
}

func TestSetsAndTheirClonesFollowTheModel(t *testing.T) {
	for scoreName, score := range scoreStyles {
		for memberName, member := range memberStyles {
			t.Run(scoreName+" "+memberName, func(t *testing.T) {
				r := seeded(t)
				for _, size := range []int{20, 300, 3000} {
					growAndDrain(t, r, size, func(step int) Entry { return Entry{score(r, step), member(r.IntN(2 * size))} })
				}
			})
		}
	}
}

func growAndDrain(t *testing.T, r *rand.Rand, size int, entry func(step int) Entry) {
	m := newModelled(t)
	other := m.clone()
	for step := 0; step < 2*size || len(m.sorted) > 0; step++ {
		n := len(m.sorted)
		draining := step >= 2*size
		switch dice := r.IntN(100); {
		case n == 0 || dice < 10 || dice < 85 && !draining:
			m.add(entry(step))
		case dice%8 == 0:
			rank := r.IntN(n)
			m.add(Entry{m.sorted[min(max(rank+r.IntN(41)-20, 0), n-1)].Score, m.sorted[rank].Member})
		case dice < 91:
			m.remove(m.sorted[r.IntN(n)].Member)
		case dice < 97 || !draining:
			m.remove(entry(step).Member)
		default:
			from := r.IntN(n) * r.IntN(2)
			m.removeRanks(from, min(n, from+r.IntN(size/20+2)))
		}
		if r.IntN(size/6) == 0 {
			m.check(r)
			other.check(r)
			other = m.clone()
			if r.IntN(2) == 0 {
				m, other = other, m
			}
		}
	}
	m.check(r)
	other.check(r)
}

func TestRemovingMostRanksKeepsTheRestAndTheKind(t *testing.T) {
	r := seeded(t)
	for _, kept := range [][2]int{{0, 1}, {3, 3}, {200, 0}, {100, 150}} {
		m := newModelled(t)
		for id := range 2000 {
			m.add(Entry{r.Float64(), fmt.Append(nil, id)})
		}
		m.removeRanks(kept[0], 2000-kept[1])
		m.check(r)
		if packed := m.value.Object == nil; m.value.Kind != value.ZSetSkiplist || packed != (len(m.sorted) < 10) {
			t.Errorf("%d members are a %s, packed: %v", len(m.sorted), m.value.Kind.Encoding(), packed)
		}
	}
}
