package sim

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
)

const sectorSize = 512

// AfterPowerCut returns a copy of the file system as a power cut could leave it now. The original goes on.
func (s *FS) AfterPowerCut(seed uint64) *FS { return s.image(seed, true, false) }

// AfterKill returns a copy of the file system as the end of the process would
// leave it now: all is still in the kernel's cache, and no more durable than it was.
func (s *FS) AfterKill(seed uint64) *FS { return s.image(seed, false, false) }

// CutPower is AfterPowerCut, but all further operations on the original fail.
func (s *FS) CutPower(seed uint64) *FS { return s.image(seed, true, true) }

// Kill is AfterKill, but all further operations on the original fail.
func (s *FS) Kill(seed uint64) *FS { return s.image(seed, false, true) }

func (s *FS) image(seed uint64, powerCut, crash bool) *FS {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.crashed = s.crashed || crash
	after := New(seed)
	after.capacity = s.capacity
	after.noDirect = s.noDirect
	c := copier{random: after.random, powerCut: powerCut, nodes: map[*node]*node{}, steps: map[*step]*step{}}
	after.root = c.copy(s.root)
	return after
}

// copier makes a crash image. It visits names in order, so that a seed always has the same effect.
type copier struct {
	random   *rand.Rand
	powerCut bool
	nodes    map[*node]*node
	steps    map[*step]*step // in a power cut, the copy says whether the step survives
}

func (c *copier) copy(n *node) *node {
	if n == nil || c.nodes[n] != nil {
		return c.nodes[n]
	}
	to := new(node)
	c.nodes[n] = to
	switch {
	case n.isDir() && c.powerCut:
		to.entries = c.copyEntries(c.survivingEntries(n))
		to.durableEntries = maps.Clone(to.entries)
	case n.isDir():
		to.entries, to.durableEntries = c.copyEntries(n.entries), c.copyEntries(n.durableEntries)
		for _, ch := range n.changes {
			to.changes = append(to.changes, change{ch.name, c.copy(ch.node), c.copyStep(ch.step, false)})
		}
	case c.powerCut:
		n.shared = true
		to.data = survivingBytes(c.random, n)
		to.durable = to.data
		to.shared = true
	default:
		n.shared = true
		to.data, to.durable, to.edits, to.shared = n.data, n.durable, slices.Clone(n.edits), true
	}
	return to
}

func (c *copier) copyEntries(entries map[string]*node) map[string]*node {
	to := make(map[string]*node, len(entries))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		to[name] = c.copy(entries[name])
	}
	return to
}

func (c *copier) copyStep(s *step, lucky bool) *step {
	if c.steps[s] == nil {
		c.steps[s] = &step{synced: s.synced || lucky}
	}
	return c.steps[s]
}

func (c *copier) survivingEntries(n *node) map[string]*node {
	entries := maps.Clone(n.durableEntries)
	luck := drawLuck(c.random)
	for _, ch := range n.changes {
		if c.copyStep(ch.step, c.random.Float64() < luck).synced {
			ch.applyTo(entries)
		}
	}
	return entries
}

// drawLuck returns the chance that an unsynced piece survives. The extremes find other faults than the middle does.
func drawLuck(random *rand.Rand) float64 { return []float64{0, 0.2, 0.5, 0.9, 1}[random.IntN(5)] }

// survivingBytes returns what the disk holds of a file if it stops now. It may return n.durable itself.
func survivingBytes(random *rand.Rand, n *node) []byte {
	if len(n.edits) == 0 {
		return n.durable
	}
	b := bytes.Clone(n.durable)
	luck := drawLuck(random)
	for _, e := range n.edits {
		// A file's size may reach the disk without its contents.
		if end := e.offset + len(e.bytes); (e.bytes == nil || end > len(b)) && random.Float64() < luck {
			b = resized(b, end)
		}
		for rest := e; len(rest.bytes) > 0; {
			size := min(len(rest.bytes), sectorSize-rest.offset%sectorSize)
			if random.Float64() < luck {
				b = edit{rest.offset, rest.bytes[:size]}.applyTo(b)
			} else if luck > 0 && random.IntN(4) == 0 {
				from := random.IntN(size) // a torn sector
				b = edit{rest.offset + from, rest.bytes[from : from+1+random.IntN(size-from)]}.applyTo(b)
			}
			rest = edit{rest.offset + size, rest.bytes[size:]}
		}
	}
	return b
}
