package lua

import "math"

// node is a key of the hash part. Keys that collide are chained through other nodes of the same
// table. A node keeps its key when its value goes, so that a traversal can go on from it.
type node struct {
	key, value Value
	hash       uint32
	// next is the place of the following node plus one, so that 0 ends a chain.
	next int32
}

const (
	// nowhere is the place of a missing key.
	nowhere = -1
	// maxScanned is the most nodes for which looking at each beats hashing the key.
	maxScanned = 4
)

// hashText reads every byte, as Redis has since 7.0. Lua's own hash skips some in long strings.
func hashText(text string) uint32 {
	hash := uint32(len(text))
	for i := len(text) - 1; i >= 0; i-- {
		hash ^= hash<<5 + uint32(text[i]) + hash>>2
	}
	return hash
}

func hashOf(key Value) uint32 {
	switch key.Kind() {
	case StringKind:
		return hashText(key.Text())
	case NumberKind:
		bits := math.Float64bits(canonical(key).Float())
		return uint32(bits) + uint32(bits>>32)
	case BoolKind:
		return uint32(key.bits)
	default:
		return uint32(uintptr(key.pointer))
	}
}

// canonical gives -0 the bits of 0, which it equals.
func canonical(key Value) Value {
	if key.isNumber() && key.Float() == 0 {
		return Number(0)
	}
	return key
}

// home is the node at which a key's chain starts. Numbers and addresses
// often have zeros for their low bits, so they are divided by an odd number.
func (t *Table) home(key Value, hash uint32) int {
	mask := uint32(len(t.nodes) - 1)
	if key.is(StringKind) || key.is(BoolKind) {
		return int(hash & mask)
	}
	return int(hash % (mask | 1))
}

func (t *Table) valueAt(at int) Value {
	if at == nowhere {
		return Nil
	}
	return t.nodes[at].value
}

// find is the place of a key among the nodes. For nil it may be that of an unused one.
func (t *Table) find(key Value) int {
	if len(t.nodes) > maxScanned {
		return t.search(key, hashOf(key))
	}
	for at := range t.nodes {
		if t.nodes[at].key.RawEqual(key) {
			return at
		}
	}
	return nowhere
}

// search is find for a key whose hash is known.
func (t *Table) search(key Value, hash uint32) int {
	if len(t.nodes) == 0 {
		return nowhere
	}
	if t.crowd == nil {
		at := t.home(key, hash)
		for range maxChained {
			n := &t.nodes[at]
			if n.hash == hash && (n.key == key || n.key.RawEqual(key)) {
				return at
			}
			at = int(n.next) - 1
			if at == nowhere {
				return nowhere
			}
		}
		t.crowd = newCrowd(t.nodes)
	}
	return t.crowd.find(key)
}

// put is Set for a key that lies outside the array part.
func (t *Table) put(key Value, hash uint32, v Value) (steps int) {
	if at := t.search(key, hash); at != nowhere {
		t.nodes[at].value = v
		return 0
	}
	if t.insert(key, hash, v) {
		return 0
	}
	steps = t.rebalance(key)
	t.settle(key, hash, v)
	return steps
}

// settle adds a key to the part that it belongs in, which has room.
func (t *Table) settle(key Value, hash uint32, v Value) {
	if i := arraySlot(key); i < uint(t.size) {
		t.setItem(int(i), v)
	} else {
		t.insert(key, hash, v)
	}
}

// insert gives a missing key a node, if there is one to give. A key has a right to its home:
// one that is there only for want of its own moves out, so that each chain starts at its home.
func (t *Table) insert(key Value, hash uint32, v Value) (fits bool) {
	if len(t.nodes) == 0 {
		return false
	}
	at := t.home(key, hash)
	if occupant := &t.nodes[at]; !occupant.value.IsNil() {
		spare := t.takeUnused()
		if spare == nowhere {
			return false
		}
		t.link(spare, int(occupant.next)-1)
		if itsHome := t.home(occupant.key, occupant.hash); itsHome == at {
			t.link(at, spare)
			at = spare
		} else {
			moved := *occupant
			t.link(t.before(at, itsHome), spare)
			t.fill(at, Nil, 0, Nil)
			t.fill(spare, moved.key, moved.hash, moved.value)
			t.link(at, nowhere)
		}
	}
	t.fill(at, key, hash, v)
	return true
}

// takeUnused finds the last node that has never had a key.
func (t *Table) takeUnused() int {
	for t.free > 0 {
		t.free--
		if t.nodes[t.free].key.IsNil() {
			return int(t.free)
		}
	}
	return nowhere
}

// before is the node that links to another, in the chain from start.
func (t *Table) before(at, start int) int {
	if t.crowd == nil {
		for range maxChained {
			next := int(t.nodes[start].next) - 1
			if next == at {
				return start
			}
			start = next
		}
		t.crowd = newCrowd(t.nodes)
	}
	return int(t.crowd.before[at])
}

func (t *Table) link(from, to int) {
	t.nodes[from].next = int32(to + 1)
	if t.crowd != nil && to != nowhere {
		t.crowd.before[to] = int32(from)
	}
}

func (t *Table) fill(at int, key Value, hash uint32, v Value) {
	n := &t.nodes[at]
	if t.crowd != nil {
		t.crowd.forget(n.key)
		t.crowd.note(key, at)
	}
	n.key = key
	n.value = v
	n.hash = hash
}
