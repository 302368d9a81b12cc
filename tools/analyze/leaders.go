package analyze

import (
	"bytes"
	"cmp"
	"slices"
)

// top keeps the keys with the highest scores; of equal ones, the first.
type top struct {
	limit   int
	floor   int64 // a score must be above it
	kept    []scored
	offered int64
}

type scored struct {
	score int64
	key   key
}

func (t *top) add(k *key, score int64) {
	t.offered++
	if score > t.floor {
		t.keep(k, score)
	}
}

// keep sorts only when the list has doubled, and reuses the names of those that it dropped.
func (t *top) keep(k *key, score int64) {
	t.kept = slices.Grow(t.kept, 1)[:len(t.kept)+1]
	last := &t.kept[len(t.kept)-1]
	name := append(last.key.Name[:0], k.Name...)
	*last = scored{score, *k}
	last.key.Name = name
	if len(t.kept) >= 2*t.limit {
		t.floor = t.sorted()[t.limit-1].score
	}
}

func (t *top) sorted() []scored {
	slices.SortFunc(t.kept, func(a, b scored) int {
		if order := cmp.Compare(b.score, a.score); order != 0 {
			return order
		}
		return bytes.Compare(a.key.Name, b.key.Name)
	})
	t.kept = t.kept[:min(len(t.kept), t.limit)]
	return t.kept
}

func (t *top) keys() []Key {
	keys := []Key{}
	for _, s := range t.sorted() {
		k := &s.key
		keys = append(keys, Key{
			KeyName: k.name(longestName), Type: k.typeName, Encoding: k.encoding, Elements: k.Elements,
			Deadline: k.Deadline, IdleSeconds: k.IdleSeconds, Frequency: k.Frequency,
			SerializedBytes: k.Serialized, CairnBytes: k.Cairn, RedisBytes: k.Redis,
		})
	}
	return keys
}

// leaders are the lists of keys that stand out.
type leaders struct{ biggest, longest, hottest, idlest top }

func newLeaders(limit int) leaders {
	t := top{limit: limit}
	return leaders{t, t, t, t}
}

func (l *leaders) add(k *key) {
	l.biggest.add(k, k.Redis)
	if k.isCollection() {
		l.longest.add(k, k.Elements)
	}
	if k.HasFrequency {
		l.hottest.add(k, int64(k.Frequency))
	}
	if k.HasIdle {
		l.idlest.add(k, int64(k.IdleSeconds))
	}
}

func (l *leaders) report(r *Report) {
	r.Biggest, r.Longest, r.Hottest, r.Idlest = l.biggest.keys(), l.longest.keys(), l.hottest.keys(), l.idlest.keys()
	r.Ranked = Ranked{Biggest: l.biggest.offered, Longest: l.longest.offered, Hottest: l.hottest.offered, Idlest: l.idlest.offered}
}
