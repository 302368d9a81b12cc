package lua

import (
	"math"
	"slices"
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
	nodes []node // none, or a power of two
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

// NewTable makes a table with room for that many keys outside its array part.
func NewTable(fields int) *Table {
	count := ceilPowerOfTwo(fields)
	return &Table{nodes: make([]node, count), free: int32(count)}
}

// NewArray makes the table that results from setting the items one by one. It keeps the slice.
func NewArray(items []Value) *Table {
	t := new(Table)
	if !slices.Contains(items, Nil) {
		t.adopt(items)
		return t
	}
	for i, item := range items {
		t.Set(Int(i+1), item)
	}
	return t
}

// NewArrays is NewArray for items[:split] and items[split:], in one allocation. No item is nil.
func NewArrays(items []Value, split int) (first, second *Table) {
	both := new([2]Table)
	both[0].adopt(items[:split])
	both[1].adopt(items[split:])
	return &both[0], &both[1]
}

func (t *Table) adopt(items []Value) {
	t.array = slices.Clip(items)
	t.size = int32(ceilPowerOfTwo(len(items)))
}

// Record makes a table of one field.
func Record(name string, v Value) Value {
	both := new(struct {
		Table
		room [1]node
	})
	both.room[0] = node{key: String(name), value: v, hash: hashText(name)}
	both.nodes = both.room[:]
	return both.Value()
}

// Len is the # operator: some n for which t[n] is set, or n is 0, and t[n+1] is not.
func (t *Table) Len() int {
	if t.holes == 0 && (len(t.array) < int(t.size) || len(t.nodes) == 0) {
		return len(t.array) // There is only one such n where the search would look.
	}
	return t.searchLen()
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
	if i < uint(len(t.array)) && !v.IsNil() && !t.array[i].IsNil() {
		t.array[i] = v
		return 0
	}
	if i == uint(t.size) && len(t.nodes) == 0 {
		t.extend()
	}
	if i < uint(t.size) {
		t.setItem(int(i), v)
		return 0
	}
	return t.put(key, hashOf(key), v)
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
	c.add(TableBytes + cap(t.array)*ValueBytes + cap(t.nodes)*NodeBytes)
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
