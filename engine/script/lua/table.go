package lua

import (
	"math"
	"unsafe"
)

// Table is a Lua table, laid out slot for slot as Lua 5.1 would lay it out.
//
// The language leaves the order of a traversal undefined, and the length of a table with holes.
// But they follow from the layout, which is the same in every Redis, and they end up in stored
// data: a script finds a member of a set by encoding the same table again. So nothing here may
// differ from Lua in which part a key goes to, which node it takes, or when the parts are resized.
//
// The keys from 1 to size live in the array part, and all others in the nodes of the hash part.
// "The Implementation of Lua 5.0" (Ierusalimschy, de Figueiredo and Celes) describes both.
type Table struct {
	// array is the start of the array part. The rest of that is nil, as is the slice's spare capacity.
	array []Value
	nodes []node // none, or a power of two; the spare capacity is zero
	crowd *crowd // nil while all chains of nodes are short
	// Meta is the metatable, or nil.
	Meta *Table
	// size is the length of the array part, and holes is the number of nils in array.
	size, holes int32
	// No node from free on is unused.
	free int32
	// ReadOnly makes scripts' changes fail. The methods here do not look at it.
	ReadOnly bool
}

// NewTable makes a table that belongs to no script, with room for that many keys outside its array part.
func NewTable(fields int) *Table {
	t := new(Table)
	t.makeNodes(fields)
	return t
}

// makeNodes gives a table that has none a hash part for that many keys.
func (t *Table) makeNodes(fields int) {
	count := ceilPowerOfTwo(fields)
	if count > cap(t.nodes) {
		t.nodes = make([]node, count)
	}
	t.nodes = t.nodes[:count]
	t.free = int32(count)
}

// empty makes a table as new, but for the room of its parts.
func (t *Table) empty() {
	clear(t.array)
	clear(t.nodes)
	*t = Table{array: t.array[:0], nodes: t.nodes[:0]}
}

func (t *Table) partBytes() int { return cap(t.array)*ValueBytes + cap(t.nodes)*NodeBytes }

// Len is the # operator: some n for which t[n] is set, or n is 0, and t[n+1] is not.
func (t *Table) Len() int {
	if t.isSequence() {
		return len(t.array)
	}
	return t.searchLen()
}

// isSequence reports whether the end of array is the only length that a search could find.
func (t *Table) isSequence() bool {
	return t.holes == 0 && (len(t.array) < int(t.size) || len(t.nodes) == 0)
}

func (t *Table) searchLen() int {
	set := int(t.size)
	if set > 0 && t.At(set).IsNil() {
		return t.bisect(0, set)
	}
	unset := set + 1
	for !t.At(unset).IsNil() {
		set = unset
		unset *= 2
		if unset > math.MaxInt32-2 {
			return t.Leading()
		}
	}
	return t.bisect(set, unset)
}

func (t *Table) bisect(set, unset int) int {
	for unset-set > 1 {
		if middle := (set + unset) / 2; t.At(middle).IsNil() {
			unset = middle
		} else {
			set = middle
		}
	}
	return set
}

// Leading is the number of items before the first nil.
func (t *Table) Leading() int {
	n := 0
	if t.holes == 0 {
		n = len(t.array)
	}
	for !t.At(n + 1).IsNil() {
		n++
	}
	return n
}

// Dense is the first n items if they lie side by side and none is nil, and otherwise nil.
// The caller may put them in another order. It is valid until the table changes.
func (t *Table) Dense(n int) []Value {
	if t.holes > 0 || n > len(t.array) {
		return nil
	}
	return t.array[:n]
}

// At is t[i].
func (t *Table) At(i int) Value {
	if uint(i-1) < uint(len(t.array)) {
		return t.array[i-1]
	}
	return t.Get(Int(i))
}

// Field is t[name].
func (t *Table) Field(name string) Value { return t.valueAt(t.find(String(name))) }

// SetField is t[name] = v.
func (t *Table) SetField(name string, v Value) { t.Set(String(name), v) }

// Append is t[#t+1] = v.
func (t *Table) Append(v Value) { t.Set(Int(t.Len()+1), v) }

// Get is rawget.
func (t *Table) Get(key Value) Value {
	switch i := arraySlot(key); {
	case i < uint(len(t.array)):
		return t.array[i]
	case i < uint(t.size):
		return Nil
	}
	return t.valueAt(t.find(key))
}

// Set is rawset, and returns the steps that it spent on resizing. The key is neither nil nor NaN.
// As in Lua, a missing key takes a node even if its value is nil.
func (t *Table) Set(key, v Value) (steps int) {
	i := arraySlot(key)
	if i == uint(t.size) && len(t.nodes) == 0 {
		t.extend()
	}
	if i < uint(t.size) {
		t.setItem(int(i), v)
		return 0
	}
	return t.put(key, hashOf(key), v)
}

// setDense is Set for the commonest cases, in which an item replaces or follows another. It does nothing in others.
func (t *Table) setDense(slot uint, v Value) (done bool) {
	if v == (Value{}) || t.holes > 0 || slot > uint(len(t.array)) || slot >= uint(min(int(t.size), cap(t.array))) {
		return false
	}
	t.array = t.array[:max(int(slot)+1, len(t.array))]
	t.array[slot] = v
	return true
}

// setItem sets a slot of the array part, counted from 0.
func (t *Table) setItem(i int, v Value) {
	length := len(t.array)
	switch {
	case i >= length && v.IsNil():
		return
	case i >= length:
		if i >= cap(t.array) {
			t.growArray(i + 1)
		}
		t.array = t.array[:i+1]
		t.holes += int32(i - length)
	case t.array[i].IsNil() == v.IsNil():
	case !v.IsNil():
		t.holes--
	case i == length-1:
		t.array[i] = Nil
		t.array = t.array[:i]
		return
	default:
		t.holes++
	}
	t.array[i] = v
}

// arraySlot is where a key would be in an array part that was long enough.
func arraySlot(key Value) uint {
	if key.isNumber() {
		if i := int(key.Float()); float64(i) == key.Float() {
			return uint(i - 1)
		}
	}
	return ^uint(0)
}

// count adds the table, and what it holds, to a census.
func (t *Table) count(c *census) {
	c.add(TableBytes + t.partBytes())
	if t.crowd != nil {
		c.add(t.crowd.bytes())
	}
	c.values(t.array)
	for i := range t.nodes {
		n := &t.nodes[i]
		c.key(n.key)
		c.value(&n.value)
	}
	if t.Meta != nil {
		c.key(t.Meta.Value())
	}
}

// NodeBytes is the size of a key and its value outside the array part.
const NodeBytes = int(unsafe.Sizeof(node{}))
