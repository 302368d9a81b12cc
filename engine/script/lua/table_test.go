package lua

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Where keys end up is compared with Redis in test/differential. The tests here are about what must hold wherever that is.

// colliding is the nth of some numbers that all have one hash.
func colliding(n int) Value {
	return Number(math.Float64frombits(uint64(1<<30+n)<<32 | uint64(1<<20-n)))
}

func TestATableIsAMap(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := new(Table)
		model := map[string]Value{}
		for step := range 1000 {
			n := random.IntN(1 + int(seed))
			key := []Value{Int(n), Int(n), colliding(n), String(Int(n).String())}[random.IntN(4)]
			name := key.Kind().String() + string(AppendFormatted(nil, key.Float(), 'x', -1)) + key.Text()
			if got := table.Get(key); got != model[name] {
				t.Fatalf("seed %d, step %d: %v is %v, want %v", seed, step, key, got, model[name])
			}
			if random.IntN(3) == 0 {
				table.Set(key, Nil)
				delete(model, name)
			} else {
				table.Set(key, Int(step))
				model[name] = Int(step)
			}
			if n := table.Len(); n > 0 && table.At(n).IsNil() || !table.At(n+1).IsNil() {
				t.Fatalf("seed %d, step %d: %d is no length", seed, step, n)
			}
		}
		visited := 0
		for range table.All {
			visited++
		}
		if visited != len(model) {
			t.Fatalf("seed %d: %d keys visited, of %d", seed, visited, len(model))
		}
	}
}

func TestCollidingKeysAreNotSearchedInTurn(t *testing.T) {
	const keys = 10_000
	table := new(Table)
	for n := range keys {
		table.Set(colliding(n), Int(n))
	}
	// Without their chains, the keys can be found only through the crowd.
	for at := range table.nodes {
		table.nodes[at].next = 0
	}
	for n := range keys {
		if got := table.Get(colliding(n)); got != Int(n) {
			t.Fatalf("key %d has %v", n, got)
		}
	}
}
