package keyspace

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/value"
)

type content struct {
	text     string
	deadline int64
}

// counter is an Object that changes in place.
type counter struct{ n int }

func (c *counter) Clone() value.Object { return &counter{c.n} }
func (c *counter) Size() int64         { return 8 }

func describe(v *value.Value, deadline int64) content {
	if c, ok := v.Object.(*counter); ok {
		return content{fmt.Sprint("counter ", c.n), deadline}
	}
	return content{string(v.Packed), deadline}
}

// world is one database and a map that must always agree with it.
type world struct {
	*testing.T
	random *rand.Rand
	space  *Space
	model  map[string]content
	// names is how many keys the writes choose from; deletes is their percentage among them.
	names, deletes int
}

func newWorld(t *testing.T, seed uint64) *world {
	t.Logf("seed %d", seed)
	w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0)), space: New(1, seed), model: map[string]content{}, names: 40_000}
	t.Cleanup(func() { w.space.Flush(0) })
	return w
}

func (w *world) find(name string) *Entry {
	e := &Entry{Name: []byte(name), Hash: w.space.Hash([]byte(name))}
	w.space.Table(0).Find(e, nil)
	if want, exists := w.model[name]; e.Exists() != exists || describe(&e.Value, e.Deadline) != want {
		w.Fatalf("%.20q is %.50v, want %.50v", name, describe(&e.Value, e.Deadline), want)
	}
	return e
}

func (w *world) write(count int) {
	for range count {
		id := w.random.IntN(w.names)
		name := fmt.Sprint("key:", id)
		if id%997 == 0 {
			name = strings.Repeat(name, id/20+1)
		}
		e := w.find(name)
		table := w.space.Table(0)
		switch c, isCounter := e.Value.Object.(*counter); {
		case w.random.IntN(100) < w.deletes:
			table.Delete(e)
			delete(w.model, name)
			continue
		case isCounter && w.random.IntN(3) > 0:
			table.Prepare(e)
			c.n++
		case e.Exists() && w.random.IntN(4) == 0:
			e.Deadline = []int64{0, 1 + w.random.Int64N(1000), 1 << 60, narrowEpoch + w.random.Int64N(1<<41)}[w.random.IntN(4)]
		case id%50 == 0:
			e.Value = value.Value{Kind: value.StreamTree, Object: &counter{}}
		default:
			e.Value = value.Value{Kind: value.StringRaw, Packed: []byte(strings.Repeat(fmt.Sprint(w.random.Int()), w.random.IntN(4)*(1+id%7*id%5)))}
		}
		w.model[name] = describe(&e.Value, e.Deadline)
		table.Put(e)
	}
	w.space.Compact()
}

func (w *world) checkAll() {
	for name := range w.model {
		w.find(name)
	}
	if got := w.space.Table(0).Len(); got != int64(len(w.model)) {
		w.Fatalf("%d keys, want %d", got, len(w.model))
	}
}

// snapshot walks a cut under writes, and applies it to what the earlier cuts gave.
func (w *world) snapshot(saved map[string]content, abandon bool) {
	cut := w.space.Cut(false)
	want := maps.Clone(w.model)
	if cut.Full {
		clear(saved)
	}
	values := map[string]bool{}
	passed := uint32(0)
	for more, slice := true, 0; more; slice++ {
		w.write(w.random.IntN(3000))
		if abandon && slice == 0 {
			cut.Abandon()
		}
		if w.random.IntN(60) == 0 {
			w.space.Flush(0)
			clear(w.model)
		}
		var reached Place
		reached, more = cut.Advance()
		cut.Visit(func(item *Item) {
			name := string(item.Key)
			if item.Position < passed || item.Position != Position(w.space.seed, item.Key) || values[name] && !item.Deleted {
				w.Fatalf("%.20q came twice, or at %d after %d", name, item.Position, passed)
			}
			if !item.Deleted {
				saved[name], values[name] = describe(&item.Value, item.Deadline), true
			} else if !values[name] {
				delete(saved, name)
			}
		})
		passed = reached.Position
	}
	if !abandon && (!maps.Equal(saved, want) || cut.Keys[0] != int64(len(want))) {
		w.Fatalf("the cuts give %d keys, which are not the %d at the last one (full: %v)", len(saved), len(want), cut.Full)
	}
}

func TestChainsOfCutsEqualTheModel(t *testing.T) {
	w := newWorld(t, 1027)
	saved := map[string]content{}
	for round := range 16 {
		w.deletes = []int{5, 30, 10, 97}[round%4]
		w.write([]int{60_000, 500, 5000, 90_000}[round%4])
		w.snapshot(saved, round%7 == 5)
		w.checkAll()
	}
}

func TestAnIncrementalCutHoldsOnlyWhatChanged(t *testing.T) {
	w := newWorld(t, 1)
	w.write(50_000)
	count := func() (items int) {
		cut := w.space.Cut(false)
		for more := true; more; {
			_, more = cut.Advance()
			cut.Visit(func(*Item) { items++ })
		}
		return items
	}
	if got := count(); got != len(w.model) {
		t.Fatalf("the first cut has %d of %d keys", got, len(w.model))
	}
	w.names = 3
	w.write(100)
	if changed, untouched := count(), count(); changed != 3 || untouched != 0 {
		t.Errorf("cuts of %d and %d keys, want 3 and 0", changed, untouched)
	}
}

func TestWalksSurviveGrowthAndShrinkage(t *testing.T) {
	w := newWorld(t, 1027)
	for _, w.deletes = range []int{0, 0, 95} {
		w.write(10_000)
		table := w.space.Table(0)
		stayed := maps.Clone(w.model)
		want := slices.Sorted(maps.Keys(w.model))
		walk := table.WalkNames(0)
		seen := map[string]int{}
		var names Names
		for cursor, more := uint32(0), true; cursor < Positions || more; {
			cursor = table.Scan(cursor, 1500, func(key Summary) { seen[string(key.Name)]++ })
			more = more && walk.Next(&names)
			w.write(4000)
			maps.DeleteFunc(stayed, func(name string, _ content) bool { _, exists := w.model[name]; return !exists })
		}
		walk.Close()
		var got []string
		for name := range names.All {
			got = append(got, string(name))
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("the walk gave %d names, which are not the %d at its start", len(got), len(want))
		}
		for name := range stayed {
			// A key that left and came back between two looks at the model may be missed.
			if seen[name] > 1 || seen[name] == 0 && w.deletes == 0 {
				t.Fatalf("the scan met %.20q %d times", name, seen[name])
			}
		}
	}
}

func TestSweepFindsExactlyTheDueKeys(t *testing.T) {
	w := newWorld(t, 1027)
	for now := int64(100); now < 1200; now += 300 {
		w.write(50_000)
		table := w.space.Table(0)
		for more := true; more; {
			var due Names
			_, more = table.Sweep(now, &due)
			for name := range due.All {
				if e := w.find(string(name)); !IsPast(e.Deadline, now) || !table.Delete(e) {
					t.Fatalf("%q is not due", name)
				}
				delete(w.model, string(name))
			}
		}
		withDeadline := int64(0)
		for name, h := range w.model {
			withDeadline += min(h.deadline, 1)
			if IsPast(h.deadline, now) {
				t.Fatalf("%q was not swept", name)
			}
		}
		if got, _ := table.Deadlines(); got != withDeadline {
			t.Fatalf("%d keys have deadlines, want %d", got, withDeadline)
		}
	}
}

func TestLoadedKeysAreFoundAndUnchanged(t *testing.T) {
	source := newWorld(t, 1027)
	source.write(60_000)
	// The count is only an estimate.
	for _, estimate := range []int{len(source.model), 1, 20 * len(source.model)} {
		w := newWorld(t, source.space.seed)
		w.model = maps.Clone(source.model)
		position := func(name string) uint32 { return Position(w.space.seed, []byte(name)) }
		names := slices.SortedFunc(maps.Keys(w.model), func(a, b string) int { return cmp.Compare(position(a), position(b)) })
		loader := w.space.Loader([]int64{int64(estimate)}, 0, func(publish func()) { publish() })
		for _, part := range loader.Parts(3) {
			for ; len(names) > 0 && position(names[0]) < part.To; names = names[1:] {
				e := source.find(names[0])
				v := e.Value.Clone()
				if err := part.Add(e.Name, e.Deadline, &v); err != nil {
					t.Fatal(err)
				}
			}
		}
		loader.Finish()
		w.checkAll()
		if w.space.Usage().ChangedKeys != 0 {
			t.Fatalf("%d keys count as changed", w.space.Usage().ChangedKeys)
		}
		saved := maps.Clone(w.model)
		w.deletes = 20
		w.write(5000)
		w.snapshot(saved, false)
	}
}

func TestDeletingGivesMemoryBack(t *testing.T) {
	w := newWorld(t, 1)
	w.names = 400_000
	table := w.space.Table(0)
	entry := func(id int) *Entry {
		e := &Entry{Name: fmt.Append(nil, id)}
		e.Hash = w.space.Hash(e.Name)
		table.Find(e, nil)
		return e
	}
	for id := range w.names {
		e := entry(id)
		e.Value = value.Value{Kind: value.StringRaw, Packed: make([]byte, 50)}
		table.Put(e)
	}
	full := w.space.Usage().ReservedBytes
	for id := range w.names {
		if id%10 != 0 {
			table.Delete(entry(id))
		}
	}
	for more := true; more; {
		more = w.space.Compact()
	}
	if left := w.space.Usage().ReservedBytes; left > full/5 || !entry(70).Exists() {
		t.Errorf("a tenth of the keys hold %d of %d bytes", left, full)
	}
}
