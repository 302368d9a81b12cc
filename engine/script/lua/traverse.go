package lua

// A traversal goes through the array part, and then through the nodes. A place counts the slots of both.

// All visits every key and value. The loop may not add keys.
func (t *Table) All(yield func(key, v Value) bool) {
	for key, v, place := t.from(0); !key.IsNil() && yield(key, v); {
		key, v, place = t.from(place)
	}
}

// from finds the first key at or after a place, and gives the place after it.
func (t *Table) from(place int) (key, v Value, after int) {
	for ; place < len(t.array); place++ {
		if v := t.array[place]; !v.IsNil() {
			return Int(place + 1), v, place + 1
		}
	}
	size := int(t.size)
	for at := max(place-size, 0); at < len(t.nodes); at++ {
		if n := &t.nodes[at]; !n.value.IsNil() {
			return n.key, n.value, size + at + 1
		}
	}
	return Nil, Nil, size + len(t.nodes)
}

// after is the place that follows a key. guess is where that was when the key was last met.
func (t *Table) after(key Value, guess int) (place int, known bool) {
	size := int(t.size)
	if slot := arraySlot(key); slot < uint(size) {
		return int(slot) + 1, true
	}
	if key.IsNil() {
		return 0, true
	}
	if at := guess - size - 1; uint(at) < uint(len(t.nodes)) && t.nodes[at].key == key {
		return guess, true
	}
	at := t.find(key)
	return size + at + 1, at != nowhere
}

// next goes on from a key, and not from its place, since keys move if a loop adds others.
func (s *State) next(t *Table, last Value, guess int, at *site) (key, v Value, after int) {
	place, known := t.after(last, guess)
	if !known {
		panic(s.errorAt(at, String("invalid key to 'next'")))
	}
	key, v, after = t.from(place)
	s.fuel -= (after - place) / slotsPerStep
	return key, v, after
}

// NextOf is next(t, last). The key is nil at the end.
func (s *State) NextOf(t *Table, last Value) (key, v Value) {
	s.read(last)
	key, v, _ = s.next(t, last, 0, nil)
	return key, v
}

// The iterators of pairs and ipairs. A for loop knows them, and does their work without calls.
var (
	Next     = NewNative(next)
	NextItem = NewNative(nextItem)
)

func next(c Call) Value {
	if key, v := c.NextOf(c.Table(1), c.Arg(2)); !key.IsNil() {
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
