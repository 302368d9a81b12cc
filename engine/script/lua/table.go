package lua

import (
	"slices"
	"unsafe"
)

// Table is a Lua table. The keys 1 to Len() live in an array, and all others
// in entries, in the order in which they were first set.
type Table struct {
	array   []Value // may have holes, but never ends in one
	entries []entry // never holds a value for the key Len()+1
	index   *index  // nil while a scan of entries is faster
	// Meta is the metatable, or nil.
	Meta *Table
	// ReadOnly makes scripts' changes fail. The methods here do not look at it.
	ReadOnly bool
}

// entry keeps its key when its value goes, so that a traversal can go on from it.
type entry struct{ key, value Value }

type index struct {
	strings map[string]int
	others  map[Value]int
}

const maxScanned = 8

// NewTable makes a table with room for that many keys outside its array.
func NewTable(fields int) *Table { return &Table{entries: make([]entry, 0, fields)} }

// NewArray makes a table of the items, and keeps the slice.
func NewArray(items []Value) *Table {
	t := &Table{array: items}
	t.trim()
	return t
}

// NewArrays is NewArray for items[:split] and items[split:], in one allocation.
func NewArrays(items []Value, split int) (first, second *Table) {
	both := &[2]Table{{array: items[:split:split]}, {array: items[split:]}}
	both[0].trim()
	both[1].trim()
	return &both[0], &both[1]
}

// Record makes a table of one field.
func Record(name string, v Value) Value {
	both := new(struct {
		Table
		room [1]entry
	})
	both.room[0] = entry{String(name), v}
	both.entries = both.room[:]
	return both.Value()
}

// Len is the # operator.
func (t *Table) Len() int { return len(t.array) }

// Items is the values of the keys 1 to Len(). It is valid until the table changes.
func (t *Table) Items() []Value { return t.array }

// At is t[i].
func (t *Table) At(i int) Value { return t.Get(Int(i)) }

// Field is t[name].
func (t *Table) Field(name string) Value { return t.Get(String(name)) }

// SetField is t[name] = v.
func (t *Table) SetField(name string, v Value) { t.Set(String(name), v) }

// Get is rawget.
func (t *Table) Get(key Value) Value {
	if i := arraySlot(key); i < uint(len(t.array)) {
		return t.array[i]
	}
	if at := t.find(key); at >= 0 {
		return t.entries[at].value
	}
	return Nil
}

// lookup is Get for a string, given where the same expression found it last time.
func (t *Table) lookup(key Value, hint *int) Value {
	at := *hint
	if at >= len(t.entries) || !t.entries[at].key.RawEqual(key) {
		at = t.find(key)
		if at < 0 {
			return Nil
		}
		*hint = at
	}
	return t.entries[at].value
}

// Set is rawset. The key is neither nil nor NaN.
func (t *Table) Set(key, v Value) {
	switch i, n := arraySlot(key), uint(len(t.array)); {
	case i < n:
		t.array[i] = v
		t.trim()
	case i == n:
		t.Append(v)
	default:
		if at := t.find(key); at >= 0 {
			t.entries[at].value = v
		} else if !v.IsNil() {
			t.add(key, v)
		}
	}
}

// Append is t[#t+1] = v.
func (t *Table) Append(v Value) {
	if t.array == nil && !v.IsNil() {
		t.array = make([]Value, 0, 4)
	}
	for ; !v.IsNil(); v = t.take(Int(len(t.array) + 1)) {
		t.array = append(t.array, v)
	}
}

// count adds the table, and what it holds, to a census.
func (t *Table) count(c *census) {
	// The two maps of an index are from 44% to 88% full, in slots of 25 bytes.
	const indexBytes, indexedKeyBytes = 112, 40
	c.add(TableBytes + cap(t.array)*ValueBytes + cap(t.entries)*int(unsafe.Sizeof(entry{})))
	if t.index != nil {
		c.add(indexBytes + len(t.entries)*indexedKeyBytes)
	}
	c.values(t.array)
	for i := range t.entries {
		e := &t.entries[i]
		c.key(e.key)
		c.value(&e.value)
	}
	if t.Meta != nil {
		c.key(t.Meta.Value())
	}
}

// arraySlot is where a key would be in an array that was long enough.
func arraySlot(key Value) uint {
	if key.isNumber() {
		if i := int(key.Float()); float64(i) == key.Float() {
			return uint(i - 1)
		}
	}
	return ^uint(0)
}

func (t *Table) trim() {
	for n := len(t.array); n > 0 && t.array[n-1].IsNil(); n-- {
		t.array = t.array[:n-1]
	}
}

func (t *Table) find(key Value) int {
	if t.index == nil {
		for at := range t.entries {
			if t.entries[at].key.RawEqual(key) {
				return at
			}
		}
		return -1
	}
	// The maps hold positions plus one, so that a missing key gives -1.
	if key.is(StringKind) {
		return t.index.strings[key.Text()] - 1
	}
	return t.index.others[canonical(key)] - 1
}

// canonical gives -0 the bits of 0, which it equals.
func canonical(key Value) Value {
	if key.isNumber() && key.Float() == 0 {
		return Number(0)
	}
	return key
}

// take removes a number from entries without a trace, for it to join the array.
func (t *Table) take(key Value) Value {
	at := t.find(key)
	if at < 0 {
		return Nil
	}
	if t.index != nil {
		delete(t.index.others, key)
	}
	v := t.entries[at].value
	t.entries[at] = entry{}
	return v
}

func (t *Table) add(key, v Value) {
	if len(t.entries) == cap(t.entries) {
		t.makeRoom()
	}
	t.entries = append(t.entries, entry{key, v})
	if t.index != nil {
		t.index.put(key, len(t.entries)-1)
	} else if len(t.entries) > maxScanned {
		t.index = &index{map[string]int{}, map[Value]int{}}
		for at, e := range t.entries {
			t.index.put(e.key, at)
		}
	}
}

// makeRoom drops the keys that have no value, and leaves as much room as is in use.
func (t *Table) makeRoom() {
	live := slices.DeleteFunc(t.entries, func(e entry) bool { return e.value.IsNil() })
	if len(live) < len(t.entries) {
		t.index = nil
	}
	t.entries = append(make([]entry, 0, max(4, 2*len(live))), live...)
}

func (x *index) put(key Value, at int) {
	if key.is(StringKind) {
		x.strings[key.Text()] = at + 1
	} else {
		x.others[canonical(key)] = at + 1
	}
}
