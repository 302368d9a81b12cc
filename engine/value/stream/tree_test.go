package stream

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func seeded(t *testing.T) *rand.Rand {
	t.Helper()
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

func checkTree(t *testing.T, got *tree[serial, int], want map[serial]int, from serial) {
	t.Helper()
	keys := slices.Sorted(maps.Keys(want))
	var up, down []serial
	got.ascend(from, func(k serial, v *int) bool {
		up = append(up, k)
		return *v == want[k]
	})
	got.descend(from-1, func(k serial, v *int) bool {
		down = append(down, k)
		return v == got.get(k) && *v == want[k]
	})
	slices.Reverse(down)
	if got.len != len(keys) || !slices.Equal(append(down, up...), keys) {
		t.Fatalf("the tree counts %d keys and shows %d and %d around %d, want %d", got.len, len(down), len(up), from, len(keys))
	}
}

func TestTreeAndItsOldCopiesMatchMaps(t *testing.T) {
	const span = 5000
	random := seeded(t)
	var current, old tree[serial, int]
	model := map[serial]int{}
	oldModel := map[serial]int{}
	for round := range generation(24) {
		// Of every six rounds, three fill the tree and three drain it: in order, backwards and at random.
		for step := range span {
			k := serial([...]int{step, span - 1 - step, random.IntN(span)}[(round+round/6)%3] + 1)
			switch _, had := model[k]; {
			case random.IntN(8) == 0 && round%6 != 5:
			case round%6 >= 3:
				if v, found := current.remove(round+1, k); found != had || v != model[k] {
					t.Fatalf("removing %d gave %d, %v", k, v, found)
				}
				delete(model, k)
			case had:
				*current.edit(round+1, k), model[k] = -step, -step
			default:
				current.insert(round+1, k, step)
				model[k] = step
			}
		}
		checkTree(t, &current, model, serial(1+random.IntN(span)))
		checkTree(t, &old, oldModel, serial(1+random.IntN(span)))
		old, oldModel = current, maps.Clone(model)
	}
}
