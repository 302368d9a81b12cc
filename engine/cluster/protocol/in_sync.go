package protocol

// nextSet proposes a change of the in-sync set, or is nil.
func (m *Machine) nextSet() *Record {
	kept, sound := m.kept()
	added := m.welcome()
	switch {
	case len(kept) < len(m.record.InSync) && sound >= m.record.Minimum():
		return m.record.withInSync(kept)
	case len(added) > 0:
		next := m.record.next()
		next.InSync = append(next.InSync, added...)
		for _, id := range added {
			m.term.replicaOf(id).proposed = true
		}
		return next
	}
	for _, r := range m.replicas {
		if r.proposed {
			// A swap that changes nothing makes sure that the proposal cannot land, so that the wait for the member can end.
			return m.record.next()
		}
	}
	return nil
}

// kept is the set without the members that hold it up, and how many of the rest are sound. None is dropped without the minimum of those.
// One that is not fenced says nothing of the writes that damage may have taken from this node. One that has fallen silent
// may be about to go too, and the member that is dropped in its favour may be the last that could take over.
func (m *Machine) kept() (ids []ID, sound int) {
	ids = []ID{m.settings.ID}
	sound = 1
	for id, r := range m.replicas {
		if m.record.IsInSync(id) && !m.holdsUp(id, r) {
			ids = append(ids, id)
			if r.fenced && m.isPrompt(r) {
				sound++
			}
		}
	}
	return ids, sound
}

// isOpen reports whether the set takes new members: once the primary leads, or if it never could without them.
func (m *Machine) isOpen() bool {
	if m.term.leads {
		return true
	}
	kept, _ := m.kept()
	return len(kept) < m.record.Minimum()
}

// isPrompt reports whether a member has confirmed a heartbeat lately.
func (m *Machine) isPrompt(r *replica) bool {
	return r.confirmed != 0 && m.now-r.confirmed < m.settings.Timeout/2
}

func (m *Machine) isUnwell(id ID) bool {
	p := m.peers[id]
	return m.silence(id) >= m.settings.Timeout || p != nil && p.Fault != ""
}

// holdsUp reports whether a member has kept the group waiting for the timeout, or says that it would.
func (m *Machine) holdsUp(id ID, r *replica) bool {
	timeout := m.settings.Timeout
	return m.isUnwell(id) || m.now-max(r.confirmed, m.began) >= timeout || m.now-r.owedSince >= timeout
}

// welcome begins to wait for the members that have nearly caught up, and returns those that are ready for the set.
func (m *Machine) welcome() (ready []ID) {
	isOpen := m.isOpen()
	needed := m.facts.End
	if m.term.leads {
		needed = max(m.facts.Committed, m.term.start)
	}
	near := m.settings.Timeout / 4
	for id, r := range m.replicas {
		// It was waited for when the facts were gathered, so nothing more can have been committed without it.
		wasAwaited := r.joins
		keepsUp := r.fenced && r.acked >= 0 && r.lag < near && m.now-r.owedSince < near && m.isPrompt(r)
		r.joins = isOpen && m.facts.StoreIsUp && !m.record.IsInSync(id) && !m.isUnwell(id) && keepsUp
		if r.joins && wasAwaited && r.acked >= needed {
			ready = append(ready, id)
		}
	}
	return ready
}
