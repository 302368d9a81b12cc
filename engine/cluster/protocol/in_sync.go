package protocol

// nextSet proposes a change of the in-sync set, or is nil.
func (m *Machine) nextSet() *Record {
	kept := []ID{m.settings.ID}
	sound := 1
	for id, r := range m.replicas {
		if m.record.IsInSync(id) && !m.holdsUp(id, r) {
			kept = append(kept, id)
			if r.fenced {
				sound++
			}
		}
	}
	minimum := m.record.Minimum()
	added := m.welcome(m.term.leads || len(kept) < minimum)
	switch {
	// Without the minimum of fenced members, the one that is dropped may be the last to have a write that damage took from this node.
	case len(kept) < len(m.record.InSync) && sound >= minimum:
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
func (m *Machine) welcome(isOpen bool) (ready []ID) {
	needed := m.facts.End
	if m.term.leads {
		needed = max(m.facts.Committed, m.term.start)
	}
	near := m.settings.Timeout / 4
	for id, r := range m.replicas {
		// It was waited for when the facts were gathered, so nothing more can have been committed without it.
		wasAwaited := r.joins
		keepsUp := r.fenced && r.acked >= 0 && r.lag < near && m.now-r.owedSince < near && r.confirmed != 0 && m.now-r.confirmed < 2*near
		r.joins = isOpen && m.facts.StoreIsUp && !m.record.IsInSync(id) && !m.isUnwell(id) && keepsUp
		if r.joins && wasAwaited && r.acked >= needed {
			ready = append(ready, id)
		}
	}
	return ready
}
