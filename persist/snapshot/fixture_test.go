package snapshot

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/str"
)

const (
	testSeed      = 42
	testDatabases = 3
)

type name struct {
	db  int
	key string
}

func (n name) place() keyspace.Place {
	return keyspace.Place{DB: n.db, Position: keyspace.Position(testSeed, []byte(n.key))}
}

func byPlace(a, b name) int {
	return cmp.Or(cmp.Compare(a.db, b.db), cmp.Compare(a.place().Position, b.place().Position))
}

type content struct {
	text     string
	deadline int64
}

// chain is a model of a keyspace of strings, and the snapshots taken of it.
type chain struct {
	t       testing.TB
	fsys    disk.FS
	dir     string
	rng     *rand.Rand
	budget  int
	keys    map[name]content
	changed map[name]bool
	deleted []name
	newest  *Descriptor
}

func newChain(t testing.TB, fsys disk.FS, dir string, seed uint64) *chain {
	return &chain{
		t: t, fsys: fsys, dir: dir, rng: rand.New(rand.NewPCG(seed, 0)),
		keys: map[name]content{}, changed: map[name]bool{},
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func proceed() error { return nil }

// noise does not compress, so that sizes in memory are sizes on the disk.
func (c *chain) noise(size int) string {
	text := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(c.rng.Uint32()), byte(c.rng.Uint32()), byte(c.rng.Uint32())}).Read(text)
	return string(text)
}

func (c *chain) set(n name, to content) { c.keys[n], c.changed[n] = to, true }

func (c *chain) delete(n name) {
	delete(c.keys, n)
	delete(c.changed, n)
	c.deleted = append(c.deleted, n)
}

func (c *chain) item(n name) *keyspace.Item {
	var text str.Builder
	_, _ = text.Write([]byte(c.keys[n].text))
	return &keyspace.Item{DB: n.db, Position: n.place().Position, Key: []byte(n.key), Deadline: c.keys[n].deadline, Value: text.Value()}
}

// walker delivers keys as the engine does: in order, but for deletions and for some that come early.
type walker struct {
	*chain
	names []name
	heard func() // is told of each call
}

func (c *chain) walk(names []name) *walker {
	slices.SortFunc(names, func(a, b name) int { return cmp.Or(byPlace(a, b), cmp.Compare(b.key, a.key)) })
	return &walker{c, names, func() {}}
}

func (w *walker) deliver(i int, visit func(*keyspace.Item)) {
	visit(w.item(w.names[i]))
	w.names = slices.Delete(w.names, i, i+1)
}

func (w *walker) SetAside(visit func(*keyspace.Item)) {
	w.heard()
	for steps := w.rng.IntN(20); steps > 0 && len(w.names) > 0; steps-- {
		w.deliver(w.rng.IntN(len(w.names)), visit)
	}
}

func (w *walker) Next(visit func(*keyspace.Item)) (keyspace.Place, bool) {
	for _, n := range w.deleted {
		visit(&keyspace.Item{DB: n.db, Position: n.place().Position, Key: []byte(n.key), Deleted: true})
	}
	w.deleted = nil
	w.SetAside(visit)
	for steps := w.rng.IntN(20); steps > 0 && len(w.names) > 0; steps-- {
		w.deliver(0, visit)
	}
	if len(w.names) == 0 {
		return keyspace.Place{}, false
	}
	return w.names[0].place(), true
}

func (c *chain) snapshot(full bool) *Descriptor {
	c.t.Helper()
	d := &Descriptor{HashSeed: testSeed, Generation: 1, Keys: make([]int64, testDatabases)}
	for n := range c.keys {
		d.Keys[n.db]++
	}
	b, err := Begin(c.fsys, c.dir+"/building", proceed)
	must(c.t, err)
	b.budget = c.budget
	if c.newest != nil {
		d.Generation += c.newest.Generation
		must(c.t, b.Inherit(c.newest))
	}
	names := slices.Collect(maps.Keys(c.changed))
	if full {
		names = slices.Collect(maps.Keys(c.keys))
	}
	must(c.t, b.Write(d, Content{Walker: c.walk(names), Full: full, Size: 1 << c.rng.IntN(24)}))
	must(c.t, b.Publish(d, fmt.Sprint(c.dir, "/", d.Generation)))
	clear(c.changed)
	c.newest = d
	return d
}

// collect returns a visitor that adds entries to found.
func collect(found map[name]content) func(*Entry) error {
	decoder := codec.NewDecoder(&config.Default().Limits)
	return func(e *Entry) error {
		v, err := e.Decode(decoder)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		_, _ = str.Of(&v).WriteTo(&text)
		n := name{e.DB, string(e.Key)}
		if _, twice := found[n]; twice {
			return fmt.Errorf("%v comes twice", n)
		}
		found[n] = content{text.String(), e.Deadline}
		return nil
	}
}

func (c *chain) expect(how string, found map[name]content) {
	c.t.Helper()
	for n, want := range c.keys {
		if got, ok := found[n]; !ok || got != want {
			c.t.Fatalf("%s: %v is %.40q, %d (found: %v), want %.40q, %d", how, n, got.text, got.deadline, ok, want.text, want.deadline)
		}
	}
	if len(found) != len(c.keys) {
		c.t.Fatalf("%s: %d keys, want %d", how, len(found), len(c.keys))
	}
}
