package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/pebblefs"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/keyspace"
)

func (c *chain) check() {
	c.t.Helper()
	r, err := Open(c.fsys, c.newest.Path)
	must(c.t, err)
	defer r.Close()
	must(c.t, r.Verify())

	whole := map[name]content{}
	parts := map[name]content{}
	single := map[name]content{}
	must(c.t, r.ScanAll(collect(whole)))
	c.expect("ScanAll", whole)
	for db := range testDatabases {
		middle := c.rng.Uint32N(keyspace.Positions)
		must(c.t, r.Scan(Range{db, 0, middle}, collect(parts)))
		must(c.t, r.Scan(Range{db, middle, keyspace.Positions}, collect(parts)))
	}
	c.expect("Scan", parts)
	for range 20 {
		n := c.randomName()
		clear(single)
		found, err := r.Get(n.db, []byte(n.key), collect(single))
		must(c.t, err)
		if want, exists := c.keys[n]; found != exists || single[n] != want {
			c.t.Fatalf("Get of %v: found %v, want %v", n, found, exists)
		}
	}
}

// checkWithPebble makes sure that the directory is a Pebble database, and that Pebble reads the layers as we do.
func (c *chain) checkWithPebble() {
	c.t.Helper()
	db, err := pebble.Open(c.newest.Path, &pebble.Options{FS: pebblefs.New(c.fsys), ReadOnly: true, Logger: quietLogger{}})
	must(c.t, err)
	c.expectIn(db)
}

// expectIn closes db.
func (c *chain) expectIn(db *pebble.DB) {
	c.t.Helper()
	iterator, err := db.NewIter(nil)
	must(c.t, err)
	found := map[name]content{}
	must(c.t, visitEntries(&pebbleRows{Iterator: iterator}, c.newest.Path, collect(found)))
	must(c.t, errors.Join(iterator.Close(), db.Close()))
	c.expect("Pebble", found)
}

type pebbleRows struct {
	*pebble.Iterator
	started bool
}

func (p *pebbleRows) next() (key, value []byte, ok bool) {
	ok = p.started && p.Next() || !p.started && p.First()
	if !ok {
		return nil, nil, false
	}
	p.started = true
	return p.Key(), p.Value(), true
}

func (p *pebbleRows) failure() error { return p.Error() }

func (c *chain) randomName() name {
	return name{c.rng.IntN(testDatabases), strings.Repeat("k", c.rng.IntN(3)) + fmt.Sprint(c.rng.IntN(150))[1:]}
}

func TestChainsHoldWhatWasDelivered(t *testing.T) {
	chains := 10
	if testing.Short() {
		chains = 1
	}
	for range chains {
		seed := rand.Uint64()
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := newChain(t, sim.New(seed), "", seed)
			c.budget = 1 << c.rng.IntN(22)
			for round := range 8 {
				for range c.rng.IntN(500) * c.rng.IntN(3) {
					switch n := c.randomName(); c.rng.IntN(200) {
					case 0:
						c.set(n, content{text: c.noise(largeValueSize + c.rng.IntN(largeValueSize))})
					default:
						c.set(n, content{c.noise(c.rng.IntN(100)), c.rng.Int64() * c.rng.Int64N(2)})
					}
					if c.rng.IntN(3) == 0 {
						c.delete(c.randomName())
					}
				}
				c.snapshot(round == 0 || c.rng.IntN(6) == 0)
				c.check()
			}
			c.checkWithPebble()
		})
	}
}

func TestKeysThatShareAPosition(t *testing.T) {
	c := newChain(t, sim.New(1), "", 1)
	first := map[keyspace.Place]name{}
	for i := 0; len(c.keys) < 10; i++ {
		n := name{0, fmt.Sprint(i)}
		if other, taken := first[n.place()]; taken {
			c.set(n, content{text: n.key})
			c.set(other, content{text: c.noise(pieceSize + 1)})
		}
		first[n.place()] = n
	}
	c.snapshot(true)
	c.check()
}

func TestPiecesOfAnOlderValueStayHidden(t *testing.T) {
	c := newChain(t, sim.New(1), "", 1)
	big := name{1, "k"}
	c.set(name{0, "before"}, content{text: "a"})
	c.set(name{2, "after"}, content{text: "z"})
	for i, size := range []int{4 * pieceSize, pieceSize + 100, -1, 2 * pieceSize, 5, pieceSize - 18} {
		if size < 0 {
			c.delete(big)
		} else {
			c.set(big, content{c.noise(size), 7})
		}
		c.snapshot(i == 0)
		c.check()
	}
}

// Writers wait while too much is set aside, so one huge value must not keep the walker away for long.
func TestTheWalkerIsHeardWhileAHugeValueIsWritten(t *testing.T) {
	fsys := sim.New(1)
	c := newChain(t, fsys, "", 1)
	for i := range 900 {
		c.set(name{i % testDatabases, fmt.Sprint(i)}, content{text: "v"})
	}
	for _, key := range []string{"a", "b"} {
		c.set(name{1, key}, content{text: c.noise(5 * pieceSize)})
	}
	w := c.walk(slices.Collect(maps.Keys(c.keys)))
	used := fsys.Used()
	w.heard = func() {
		if written := fsys.Used() - used; written > 3*pieceSize {
			t.Errorf("%d bytes were written without a call of the walker", written)
		}
		used = fsys.Used()
	}
	c.newest = &Descriptor{HashSeed: testSeed, Generation: 1, Keys: []int64{300, 302, 300}}
	b, err := Begin(fsys, "/building", proceed)
	must(t, err)
	b.budget = 100
	must(t, b.Write(c.newest, Content{Walker: w, Full: true, Size: 1 << 20}))
	c.check()
}

func TestAnIncrementalSnapshotTouchesOnlyWhatChanged(t *testing.T) {
	fsys := sim.New(1)
	c := newChain(t, fsys, "", 1)
	for i := range 2000 {
		c.set(name{0, fmt.Sprint(i)}, content{text: c.noise(2000)})
	}
	base := c.snapshot(true)
	used, reads := fsys.Used(), 0
	fsys.Intercept(func(op sim.Op) error {
		if op.Kind == sim.Read {
			reads++
		}
		return nil
	})
	c.set(name{0, "7"}, content{text: "new"})
	c.snapshot(false)
	fsys.Intercept(nil)
	if blocks := int(base.Size() / blockSize); fsys.Used()-used > base.Size()/100 || reads > blocks/2 {
		t.Errorf("one key took %d bytes and %d reads, on a base of %d blocks", fsys.Used()-used, reads, blocks)
	}
	c.check()
}

func TestAReaderOutlivesItsFiles(t *testing.T) {
	c := newChain(t, disk.OS, t.TempDir(), 1)
	c.set(name{0, "k"}, content{text: "v"})
	r, err := Open(c.fsys, c.snapshot(true).Path)
	must(t, err)
	defer r.Close()
	must(t, disk.RemoveAll(c.fsys, r.Path))
	found := map[name]content{}
	must(t, r.ScanAll(collect(found)))
	c.expect("after pruning", found)
}

func TestAPublishedSnapshotSurvivesAPowerCut(t *testing.T) {
	fsys := sim.New(1)
	c := newChain(t, fsys, "", 1)
	c.set(name{0, "a"}, content{text: c.noise(9000)})
	c.snapshot(true)
	c.set(name{1, "b"}, content{text: c.noise(9000)})
	c.snapshot(false)
	for seed := range uint64(20) {
		c.fsys = fsys.AfterPowerCut(seed)
		c.check()
		c.checkWithPebble()
	}
}

func TestEveryFailedOperationFailsOnlyTheSnapshot(t *testing.T) {
	for nth, failed := int64(1), true; failed; nth++ {
		fsys := sim.New(1)
		c := newChain(t, fsys, "", 1)
		c.set(name{0, "old"}, content{text: "v"})
		base := c.snapshot(true)
		names := []name{{0, "a"}, {1, "b"}, {2, "c"}}
		for _, n := range names {
			c.set(n, content{text: c.noise(largeValueSize / 2 * (n.db + 1))})
		}

		fail := sim.FailOnce(nth, syscall.EIO, func(sim.Op) bool { return true })
		failed = false
		fsys.Intercept(func(op sim.Op) error {
			err := fail(op)
			failed = failed || err != nil
			return err
		})
		d := &Descriptor{HashSeed: testSeed, Generation: 2, Keys: []int64{2, 1, 1}}
		b, err := Begin(fsys, "/building", proceed)
		b.budget = 1
		if err == nil {
			err = b.Inherit(base)
		}
		if err == nil {
			err = b.Write(d, Content{Walker: c.walk(names)})
		}
		if err == nil {
			err = b.Publish(d, "/2")
		}
		fsys.Intercept(nil)
		if err == nil {
			c.newest = d
			c.check()
			continue
		}
		must(t, b.Discard())
		if left, _ := fsys.List("/"); !slices.Equal(left, []string{"1"}) {
			t.Fatalf("after %v, the directory holds %v", err, left)
		}
	}
}
