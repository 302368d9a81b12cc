package paged

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// version is an array of pointers, with the numbers that they should point to.
type version[P Short | Long] struct {
	array Array[*int, int, P]
	want  []int
}

func (v *version[P]) push(number int) {
	v.array.Push(&number)
	v.want = append(v.want, number)
}

func (v *version[P]) remove(i int) {
	v.array.Remove(i)
	last := len(v.want) - 1
	v.want[i] = v.want[last]
	v.want = v.want[:last]
}

// increment writes in place whenever Claim allows it, so a wrong answer shows in another version.
func (v *version[P]) increment(i int) {
	item, shared := v.array.Claim(i)
	if shared {
		*item = new(**item)
	}
	**item++
	v.want[i]++
}

func (v *version[P]) check(t *rapid.T) {
	if v.array.Len != len(v.want) {
		t.Fatalf("%d items, want %d", v.array.Len, len(v.want))
	}
	for i, want := range v.want {
		if got := **v.array.At(i); got != want {
			t.Fatalf("item %d is %d, want %d", i, got, want)
		}
	}
}

func checkClones[P Short | Long](t *rapid.T) {
	var length P
	versions := []*version[P]{{}}
	for range rapid.IntRange(1, 60).Draw(t, "steps") {
		v := rapid.SampledFrom(versions).Draw(t, "version")
		count := rapid.SampledFrom([]int{1, 3, len(length) - 1, len(length) + 1}).Draw(t, "count")
		start := rapid.IntRange(0, 4*len(length)).Draw(t, "start")
		switch rapid.SampledFrom([]string{"push", "remove", "increment", "clone"}).Draw(t, "step") {
		case "push":
			for i := range count {
				v.push(start + i)
			}
		case "remove":
			for i := range min(count, len(v.want)) {
				v.remove((start + i) % len(v.want))
			}
		case "increment":
			for i := range min(count, len(v.want)) {
				v.increment((start + i) % len(v.want))
			}
		case "clone":
			versions = append(versions, &version[P]{v.array.Clone(), slices.Clone(v.want)})
		}
		for _, other := range versions {
			other.check(t)
		}
	}
}

func TestNoChangeReachesAClone(t *testing.T) {
	t.Run("short pages", rapid.MakeCheck(checkClones[Short]))
	t.Run("long pages", rapid.MakeCheck(checkClones[Long]))
}

func TestAnItemIsSharedOnceForEachClone(t *testing.T) {
	var a Array[int, uint32, Short]
	i := a.Push(1)
	if _, shared := a.Claim(i); shared {
		t.Error("a new item is shared")
	}
	a.Clone()
	*a.Edit(i) = 2
	if _, shared := a.Claim(i); !shared {
		t.Error("an item that was only edited since the clone is not shared")
	}
	if _, shared := a.Claim(i); shared {
		t.Error("a claimed item is still shared")
	}
}

func TestRemovingGivesMemoryBack(t *testing.T) {
	var a Array[int, int, Long]
	for i := range 10_000 {
		a.Push(i)
	}
	for a.Len > 4 {
		a.Remove(0)
	}
	if cap(a.pages) > 4 || cap(a.pages[0].items) > 12 {
		t.Errorf("4 items keep room for %d pages and %d items", cap(a.pages), cap(a.pages[0].items))
	}
}
