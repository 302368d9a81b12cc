package lua

import (
	"math/bits"
	"slices"
	"sync"
)

const (
	// maxArrayBits bounds the keys that count toward the size of an array part.
	maxArrayBits = 26
	// leastRoom is what a part that grows is given at once, which spares it two allocations.
	leastRoom = 4
	// smallNodes is the most nodes that are resized by way of Go's stack.
	smallNodes = 8
	// slotsPerStep is how many slots can be passed over in the time of a step.
	slotsPerStep = 8
)

func ceilPowerOfTwo(n int) int {
	if n == 0 {
		return 0
	}
	return 1 << bits.Len(uint(n-1))
}

// tally counts the keys that could be in an array part. Element b has those above 2^(b-1), up to 2^b.
type tally struct {
	byBits [maxArrayBits + 1]int32
	total  int
}

func (k *tally) add(slot uint) {
	if slot < 1<<maxArrayBits {
		k.byBits[bits.Len(slot)]++
		k.total++
	}
}

// addLeading adds the keys from 1 to n.
func (k *tally) addLeading(n int) {
	n = min(n, 1<<maxArrayBits)
	k.total += n
	for b, below := 0, 0; below < n; b++ {
		upTo := min(1<<b, n)
		k.byBits[b] += int32(upTo - below)
		below = upTo
	}
}

// arraySize is the largest power of two for which an array part would be more than half full.
func (k *tally) arraySize() (size, filled int) {
	sum := 0
	for b := 0; b <= maxArrayBits && 1<<b/2 < k.total; b++ {
		sum += int(k.byBits[b])
		if sum > 1<<b/2 {
			size = 1 << b
			filled = sum
		}
	}
	return size, filled
}

// extend does what rebalance would, if a full array part is all that a table has and the next key is added.
func (t *Table) extend() {
	if t.holes > 0 || len(t.array) < int(t.size) || t.size >= 1<<maxArrayBits {
		return
	}
	t.size = int32(ceilPowerOfTwo(len(t.array) + 1))
	if cap(t.array) == 0 {
		t.array = make([]Value, 0, leastRoom)
	}
}

// rebalance sizes both parts anew for the keys that have values and one more, and returns the steps that it took.
func (t *Table) rebalance(added Value) (steps int) {
	var candidates tally
	candidates.add(arraySlot(added))
	if t.holes == 0 {
		candidates.addLeading(len(t.array))
	} else {
		steps = len(t.array) / slotsPerStep
		for i, item := range t.array {
			if !item.IsNil() {
				candidates.add(uint(i))
			}
		}
	}
	keys := 1 + len(t.array) - int(t.holes)
	for i := range t.nodes {
		if n := &t.nodes[i]; !n.value.IsNil() {
			candidates.add(arraySlot(n.key))
			keys++
		}
	}
	size, filled := candidates.arraySize()
	t.resize(size, ceilPowerOfTwo(keys-filled))
	return steps + len(t.nodes)
}

// resize moves the keys into parts of new sizes: first those that a shorter array
// part leaves out, and then those of the nodes, from the last to the first.
func (t *Table) resize(size, nodes int) {
	switch old := t.nodes; {
	case nodes <= cap(old) && len(old) <= smallNodes:
		var room [smallNodes]node
		t.refill(size, nodes, room[:copy(room[:], old)], old)
	case nodes <= cap(old) && nodes > len(old):
		// Only a borrowed table has that much spare room.
		room := nodeCopies.Get().(*[]node)
		*room = append((*room)[:0], old...)
		t.refill(size, nodes, *room, old)
		clear(*room)
		nodeCopies.Put(room)
	case nodes > 0:
		t.refill(size, nodes, old, make([]node, 0, max(nodes, leastRoom)))
	default:
		t.refill(size, nodes, old, nil)
	}
}

var nodeCopies = sync.Pool{New: func() any { return new([]node) }}

// refill puts the new hash part in room.
func (t *Table) refill(size, nodes int, old, room []node) {
	clear(room)
	t.nodes = room[:nodes]
	t.free = int32(nodes)
	t.crowd = nil
	t.cutArray(size)
	for i := len(old) - 1; i >= 0; i-- {
		if n := &old[i]; !n.value.IsNil() {
			t.settle(n.key, n.hash, n.value)
		}
	}
}

// growArray gives a large array part its memory a quarter at a time, so that a script is not charged for twice what it uses.
func (t *Table) growArray(least int) {
	const atOnce = 4096
	room := min(int(t.size), max(least, atOnce, cap(t.array)*5/4))
	t.array = append(make([]Value, 0, room), t.array...)
}

func (t *Table) cutArray(size int) {
	shrinks := size < int(t.size)
	t.size = int32(size)
	if !shrinks || cap(t.array) <= max(size, leastRoom) && len(t.array) <= size {
		return
	}
	kept := min(size, len(t.array))
	for i, item := range t.array[kept:] {
		if key := Int(kept + i + 1); item.IsNil() {
			t.holes--
		} else {
			t.insert(key, hashOf(key), item)
		}
	}
	t.array = slices.Clip(append([]Value(nil), t.array[:kept]...))
}
