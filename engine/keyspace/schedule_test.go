package keyspace

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cairn/cairn/engine/value"
)

func (w *world) put(name string, deadline int64) {
	e := w.find(name)
	e.Value = value.Value{Kind: value.StringRaw, Packed: []byte("v")}
	e.Deadline = deadline
	w.model[name] = describe(&e.Value, deadline)
	w.space.Table(0).Put(e)
}

func (w *world) remove(name string) {
	w.space.Table(0).Delete(w.find(name))
	delete(w.model, name)
}

// sweep removes all that is due, and checks that against the model.
func (w *world) sweep(now int64) (examined, removed int) {
	for more := true; more; {
		var due Names
		var count int
		count, more = w.space.Table(0).Sweep(now, &due)
		examined += count
		for name := range due.All {
			if !IsPast(w.model[string(name)].deadline, now) {
				w.Fatalf("%q is not due at %d", name, now)
			}
			w.remove(string(name))
			removed++
		}
	}
	for name, h := range w.model {
		if IsPast(h.deadline, now) {
			w.Fatalf("%q was not swept at %d", name, now)
		}
	}
	return examined, removed
}

func TestSweepReadsFewKeysForEachThatIsDue(t *testing.T) {
	const day = 24 * 3600 * 1000
	w := newWorld(t, rand.Uint64())
	for i := range 60_000 {
		w.put(fmt.Sprint("key:", i), 1000*day+w.random.Int64N(1000*day))
	}
	// The clock also leaps ahead and is set back, after which one sweep may read everything.
	for _, now := range []int64{10 * day, 100 * day, 5 * day} {
		for round := range 5 {
			for i := range []int{2000, 30, 30, 30, 30}[round] {
				w.put(fmt.Sprint("key:", 2000*round+i), now+w.random.Int64N(10))
			}
			now += 10
			if examined, removed := w.sweep(now); round > 0 && examined > 100*removed {
				t.Errorf("%d keys were read to remove %d", examined, removed)
			}
		}
	}
	w.sweep(1500 * day)
	w.sweep(2001 * day)
}

func TestTheFirstEarlyDeadlinesCostNoSweepOfAllKeys(t *testing.T) {
	const now, day = 1_800_000_000_000, 24 * 3600 * 1000
	w := newWorld(t, rand.Uint64())
	for i := range 60_000 {
		w.put(fmt.Sprint("key:", i), now+day+w.random.Int64N(100*day))
	}
	for i := range 30 {
		w.put(fmt.Sprint("key:", i), now+w.random.Int64N(10))
	}
	if examined, removed := w.sweep(now + 10); examined > 100*removed {
		t.Errorf("%d keys were read to remove %d", examined, removed)
	}
	for days := int64(2); days < 110; days += 9 {
		w.sweep(now + days*day)
	}
}

func TestSampleFindsRareDeadlinesInTurn(t *testing.T) {
	w := newWorld(t, rand.Uint64())
	table := w.space.Table(0)
	for _, keys := range []int{500, 60_000} {
		for i := range keys {
			w.put(fmt.Sprint("key:", i), value.NoDeadline)
		}
		for _, rare := range []int{1, 3, 25} {
			for i := range rare {
				w.put(fmt.Sprint("key:", 17*i), 1000)
			}
			seen := map[string]bool{}
			for range rare {
				table.Sample(w.random, 1, true, func(key Summary) { seen[string(key.Name)] = key.Deadline == 1000 })
			}
			for i := range rare {
				name := fmt.Sprint("key:", 17*i)
				if !seen[name] || len(seen) != rare {
					t.Fatalf("%d samples of %d keys with deadlines gave %v", rare, rare, seen)
				}
				w.put(name, value.NoDeadline)
			}
		}
	}
	w.put("last", 1000)
	for range 2 {
		table.Sample(w.random, 10, true, func(Summary) {})
	}
	words := 0
	for _, word := range table.sparse.cells {
		words += int(min(word, 1))
	}
	if words != 1 {
		t.Errorf("a search for one key must still look into %d words of cells", words)
	}
}
