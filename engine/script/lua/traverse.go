package lua

// All visits every key and value. The loop may change or remove any of them.
func (t *Table) All(yield func(key, v Value) bool) {
	var place cursor
	for key, v := place.next(t); !key.IsNil() && yield(key, v); {
		key, v = place.next(t)
	}
}

// cursor is a place in a traversal. It counts the array and the entries apart,
// since removing keys can shorten the array on the way.
type cursor struct{ item, entry int }

func (c *cursor) next(t *Table) (key, v Value) {
	for c.entry == 0 && c.item < len(t.array) {
		c.item++
		if v := t.array[c.item-1]; !v.IsNil() {
			return Int(c.item), v
		}
	}
	for c.entry < len(t.entries) {
		c.entry++
		if e := t.entries[c.entry-1]; !e.value.IsNil() {
			return e.key, e.value
		}
	}
	return Nil, Nil
}

// after is the place that follows a key.
func (t *Table) after(key Value) (_ cursor, known bool) {
	if key.IsNil() {
		return cursor{}, true
	}
	if at := t.find(key); at >= 0 {
		return cursor{entry: at + 1}, true
	}
	slot := arraySlot(key)
	return cursor{item: int(slot) + 1}, slot < uint(cap(t.array))
}

// The iterators of pairs and ipairs. A for loop knows them, and does their work without calls.
var (
	Next     = NewNative(next)
	NextItem = NewNative(nextItem)
)

func next(c Call) Value {
	t := c.Table(1)
	place, known := t.after(c.Arg(2))
	if !known {
		c.Raise(String("invalid key to 'next'"))
	}
	if key, v := place.next(t); !key.IsNil() {
		return c.Return(key, v)
	}
	return Nil
}

func nextItem(c Call) Value {
	i := c.Int(2) + 1
	if v := c.Table(1).At(i); !v.IsNil() {
		return c.Return(Int(i), v)
	}
	return c.Return()
}
