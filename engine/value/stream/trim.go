package stream

// Policy says what removing an entry does about the groups that still need it.
type Policy uint8

const (
	// KeepRef leaves it among their pending entries.
	KeepRef Policy = iota
	// DelRef takes it out of their pending entries.
	DelRef
	// Acked spares the entry until every group has read and acknowledged it.
	Acked
)

// Trimming says which of the oldest entries go: those below MinID if ByID, or else those beyond MaxLen.
type Trimming struct {
	ByID   bool
	MinID  ID
	MaxLen int
	Policy Policy
	// Approximate spares a node that cannot go whole, but only under KeepRef.
	Approximate bool
	// Limit, unless zero, stops before a node that could take the count of removed entries above it.
	Limit int
	// Acked, unless nil, hears of each pending entry that DelRef takes from a group.
	Acked func(group []byte, id ID)
}

// Trim removes old entries, and returns their number and the last one's ID.
func (s *Stream) Trim(t *Trimming) (removed int, last ID) {
	before := s.length
	for from, more := (ID{}), true; more && s.length > 0 && (t.ByID || s.length > t.MaxLen); {
		n := s.nodeFrom(from)
		if t.Limit > 0 && before-s.length+int(n.live) > t.Limit {
			break
		}
		whole := t.ByID && n.last.Before(t.MinID) || !t.ByID && s.length-int(n.live) >= t.MaxLen
		from, _ = n.last.Next()
		more = whole && n != &s.tail
		switch {
		case t.Policy == KeepRef && whole:
			last = n.last
			s.removeNode(n)
		case t.Policy != KeepRef || !t.Approximate:
			more = s.trimInside(n, t, &last) && more
		}
	}
	return before - s.length, last
}

// trimInside goes through a node entry by entry. It reports whether later nodes may have more to give.
func (s *Stream) trimInside(n *node, t *Trimming, last *ID) (more bool) {
	var e Entry
	for left, at := n.live, n.start; left > 0; left-- {
		n.read(at, &e)
		if t.ByID && !e.ID.Before(t.MinID) || !t.ByID && s.length <= t.MaxLen || t.Policy == Acked && s.isUnread(e.ID) {
			return false
		}
		if !s.Release(e.ID, t.Policy, t.Acked) {
			at = e.end
			continue
		}
		*last = e.ID
		skipped := at - n.start
		s.removeEntry(n, at, e.end)
		if left > 1 {
			n = s.nodeFrom(e.ID)
			at = n.start + skipped
		}
	}
	return true
}

// Release applies a policy to an entry that is about to be removed, and reports whether it may be.
// acked is as in Trimming.
func (s *Stream) Release(id ID, policy Policy, acked func(group []byte, id ID)) bool {
	switch policy {
	case Acked:
		return !s.isUnread(id) && !s.IsPending(id)
	case DelRef:
		var pendingIn []name
		for g := range s.Groups {
			if g.pending.get(id) != nil {
				pendingIn = append(pendingIn, g.Name)
			}
		}
		for _, group := range pendingIn {
			s.EditGroup(group).Ack(id)
			if acked != nil {
				acked(group, id)
			}
		}
	case KeepRef:
	}
	return true
}

func (s *Stream) isUnread(id ID) bool {
	return !s.groups.ascend(nil, func(_ name, g *Group) bool { return !g.LastID.Before(id) })
}

// IsPending reports whether any group awaits an acknowledgement of the entry.
func (s *Stream) IsPending(id ID) bool {
	return !s.groups.ascend(nil, func(_ name, g *Group) bool { return g.pending.get(id) == nil })
}
