package stats

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"math"
	"slices"
)

const (
	// topRoom is how many keys a Top follows, and maxTopName how much it keeps of a name.
	topRoom    = 2048
	maxTopName = 1024
)

// Top finds the keys with the greatest total weight, in bounded memory.
//
// When it is full, it forgets the lighter half. A key that comes later may be one of those, so it is credited
// with the most that any of them can have weighed. The credit only decides which keys stay, and lets one that
// turns hot late displace older ones. The weight that is shown has been counted, and is never too high.
type Top struct {
	keys    []TopKey
	indexOf map[uint64]int
	seed    maphash.Seed
	credit  int64
}

// TopKey is a key and its weight.
type TopKey struct {
	Name   []byte
	Weight int64

	hash   uint64
	credit int64
}

// NewTop returns an empty Top.
func NewTop() *Top { return &Top{indexOf: map[uint64]int{}, seed: maphash.MakeSeed()} }

// Add adds to a key's weight.
func (t *Top) Add(name []byte, weight int64) {
	hash := maphash.Bytes(t.seed, name)
	if at, isKnown := t.indexOf[hash]; isKnown {
		t.keys[at].Weight += weight
		return
	}
	if len(t.keys) == topRoom {
		t.forgetHalf()
	}
	at := len(t.keys)
	t.indexOf[hash] = at
	// A forgotten key leaves its buffer behind.
	t.keys = slices.Grow(t.keys, 1)[:at+1]
	t.keys[at] = TopKey{Name: appendShortened(t.keys[at].Name[:0], name, maxTopName), Weight: weight, hash: hash, credit: t.credit}
}

func (t *Top) forgetHalf() {
	var ranks [topRoom]int64
	for i := range t.keys {
		ranks[i] = t.keys[i].Weight + t.keys[i].credit
	}
	slices.Sort(ranks[:])
	t.credit = ranks[topRoom/2]
	clear(t.indexOf)
	kept := 0
	for i := range t.keys {
		if key := t.keys[i]; key.Weight+key.credit > t.credit {
			t.keys[i] = t.keys[kept]
			t.keys[kept] = key
			t.indexOf[key.hash] = kept
			kept++
		}
	}
	t.keys = t.keys[:kept]
}

// Heaviest returns up to count keys, which is one or more, the heaviest first. Their names hold until the next Add.
func (t *Top) Heaviest(count int) []TopKey {
	heaviest := make([]int, 0, count+1)
	least := int64(math.MinInt64)
	for i := range t.keys {
		weight := t.keys[i].Weight
		if weight <= least {
			continue
		}
		at := len(heaviest)
		for at > 0 && t.keys[heaviest[at-1]].Weight < weight {
			at--
		}
		heaviest = slices.Insert(heaviest, at, i)
		if len(heaviest) >= count {
			heaviest = heaviest[:count]
			least = t.keys[heaviest[count-1]].Weight
		}
	}
	keys := make([]TopKey, len(heaviest))
	for rank, i := range heaviest {
		keys[rank] = t.keys[i]
	}
	slices.SortFunc(keys, func(a, b TopKey) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), bytes.Compare(a.Name, b.Name)) })
	return keys
}
