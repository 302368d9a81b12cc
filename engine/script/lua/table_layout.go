package lua

import "slices"

// maxLaidOut is the most fields of an object whose layout is remembered.
const maxLaidOut = 16

// layout is where the fields of a decoded object, or of a literal, end up.
//
// Redis sets them one by one in an empty table, and each time that grows has a say in the order. That
// is slow to repeat, and the objects that a script decodes mostly have the same names. The outcome
// depends only on their hashes, so it is remembered under those.
type layout struct {
	names
	// places has the node of each field, and next that node's link.
	places, next [maxLaidOut]uint8
	free         int32
}

// names is the hashes of an object's keys, in the order in which they are set.
type names struct {
	hashes [maxLaidOut]uint32
	count  int
}

// layouts has a slot for each remainder of the sum of the hashes.
type layouts [31]layout

// ReleaseAsFields makes a table of what it releases: keys and values in turn.
func (s *State) ReleaseAsFields(mark int) *Table {
	fields := s.Release(mark)
	given, sum, isPlain := namesOf(fields)
	known := &s.layouts[sum%uint32(len(s.layouts))]
	if isPlain && known.names == given {
		return known.apply(s, fields)
	}
	t := s.NewTable(0, 0)
	for i := 0; i < len(fields); i += 2 {
		s.Store(t, fields[i], fields[i+1])
	}
	if isPlain {
		known.learn(given, t)
	}
	return t
}

// namesOf fails unless there are few fields, each with a string for a key and a value.
func namesOf(fields []Value) (n names, sum uint32, ok bool) {
	if len(fields) > 2*maxLaidOut {
		return n, 0, false
	}
	n.count = len(fields) / 2
	for i := range n.count {
		key := fields[2*i]
		if !key.is(StringKind) || fields[2*i+1].IsNil() {
			return n, 0, false
		}
		n.hashes[i] = hashText(key.Text())
		sum += n.hashes[i]
	}
	return n, sum, true
}

// learn passes over an object in which two hashes are equal, since the next one's keys might be.
func (l *layout) learn(given names, t *Table) {
	learnt := layout{names: given, free: t.free}
	for i, hash := range given.hashes[:given.count] {
		if slices.Contains(given.hashes[:i], hash) {
			return
		}
		at := slices.IndexFunc(t.nodes, func(n node) bool { return n.hash == hash && !n.key.IsNil() })
		learnt.places[i] = uint8(at)
		learnt.next[i] = uint8(t.nodes[at].next)
	}
	*l = learnt
}

func (l *layout) apply(s *State, fields []Value) *Table {
	t := s.NewTable(0, l.count)
	t.free = l.free
	for i := range l.count {
		t.nodes[l.places[i]] = node{key: fields[2*i], value: fields[2*i+1], hash: l.hashes[i], next: int32(l.next[i])}
	}
	return t
}
