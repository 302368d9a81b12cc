package stream

// Range is the entries from First to Last, both included. If there are more
// than Limit, it is the first so many or, if Reverse, the last.
type Range struct {
	First, Last ID
	Limit       int
	Reverse     bool
}

// After is the range of up to limit entries that follow an ID.
func After(id ID, limit int) Range {
	first, ok := id.Next()
	if !ok {
		limit = 0
	}
	return Range{First: first, Last: MaxID, Limit: limit}
}

// Whole is the range of all entries.
func (s *Stream) Whole() Range { return Range{Last: MaxID, Limit: s.length} }

// Find returns the entry with an ID.
func (s *Stream) Find(id ID) (e Entry, found bool) {
	n := s.nodeFrom(id)
	found = n.seek(id, &e) < len(n.data) && e.ID == id
	return e, found
}

// Has reports whether there is an entry with an ID.
func (s *Stream) Has(id ID) bool {
	_, found := s.Find(id)
	return found
}

// FirstID is that of the first entry, or zero.
func (s *Stream) FirstID() ID {
	var e Entry
	s.nodeFrom(ID{}).seek(ID{}, &e)
	return e.ID
}

// TopID is that of the last entry, or zero. Unlike LastID, it falls when that entry is deleted.
func (s *Stream) TopID() ID {
	var e Entry
	s.tail.seek(MaxID, &e)
	return e.ID
}

// eachNode visits the nodes that may hold a part of a range, in its direction.
func (s *Stream) eachNode(r *Range, visit func(*node) bool) {
	if r.Limit <= 0 || s.length == 0 || r.Last.Before(r.First) || s.tail.last.Before(r.First) {
		return
	}
	inRange := func(_ ID, n *node) bool { return !r.Last.Before(n.base) && !n.last.Before(r.First) && visit(n) }
	if r.Reverse {
		top := s.nodeFrom(r.Last)
		if below, ok := top.base.Previous(); (r.Last.Before(top.base) || visit(top)) && ok {
			s.nodes.descend(below, inRange)
		}
	} else if !r.First.Before(s.tail.base) || s.nodes.ascend(r.First, inRange) {
		inRange(ID{}, &s.tail)
	}
}

// Each visits the entries of a range.
func (s *Stream) Each(r Range, visit func(Entry) bool) {
	counted := func(e Entry) bool {
		r.Limit--
		return visit(e) && r.Limit > 0
	}
	s.eachNode(&r, func(n *node) bool {
		if r.Reverse {
			return n.backward(&r, counted)
		}
		return n.forward(&r, counted)
	})
}

func (n *node) forward(r *Range, visit func(Entry) bool) bool {
	var e Entry
	for at := n.seek(r.First, &e); at < len(n.data); at = e.end {
		n.read(at, &e)
		if r.Last.Before(e.ID) {
			break
		}
		if !visit(e) {
			return false
		}
	}
	return true
}

func (n *node) backward(r *Range, visit func(Entry) bool) bool {
	var e Entry
	offsets := append(make([]int, 0, 128), n.seek(r.First, &e))
	n.forward(r, func(e Entry) bool {
		offsets = append(offsets, e.end)
		return true
	})
	for i := len(offsets) - 2; i >= 0; i-- {
		n.read(offsets[i], &e)
		if !visit(e) {
			return false
		}
	}
	return true
}

// Measure counts the entries of a range, without reading the nodes inside it.
// size is about their bytes, or a little more.
func (s *Stream) Measure(r Range) (count, size int) {
	s.eachNode(&r, func(n *node) bool {
		before := count
		if n.base.Before(r.First) || r.Last.Before(n.last) {
			n.forward(&r, func(Entry) bool {
				count++
				return count < r.Limit
			})
		} else {
			count = min(count+int(n.live), r.Limit)
		}
		size += len(n.data) + (count-before)*n.namesEnd
		return count < r.Limit
	})
	return count, size
}

// Nodes visits the range of each node, in order.
func (s *Stream) Nodes(visit func(Range) bool) {
	whole := s.Whole()
	s.eachNode(&whole, func(n *node) bool { return visit(Range{First: n.base, Last: n.last, Limit: int(n.live)}) })
}
