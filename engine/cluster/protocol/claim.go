package protocol

// claim proposes this node as the next primary. Several may do so at once, and the swap picks one.
func (m *Machine) claim() *Record {
	// A node without company could not serve either, and would only depose a primary that it cannot hear.
	if !m.record.IsInSync(m.settings.ID) || !m.hasCompany() || !m.isPrimaryGone() {
		return nil
	}
	return m.record.withPrimary(m.settings.ID)
}

func (m *Machine) isPrimaryGone() bool {
	record := m.record
	if record.Primary == m.settings.ID {
		return record.Epoch <= m.spent
	}
	if p := m.peers[record.Primary]; m.isHeard(record.Primary) {
		return p.Yields && p.epoch() == record.Epoch
	}
	// Each epoch gets its time, or two members that cannot hear each other would take turns for ever.
	return m.now-m.began >= m.settings.Timeout
}

// yields reports whether this node, the record's primary, cannot do that work.
func (m *Machine) yields() bool {
	timeout := m.settings.Timeout
	t := m.term
	switch {
	case m.record.Epoch <= m.spent, m.facts.Fault != "":
		return true
	case t != nil && t.stuckSince != 0 && m.now-t.stuckSince >= timeout:
		return true
	}
	// A primary that serves has all the company that it needs, and a new group has yet to get any.
	return len(m.record.InSync) > 1 && m.now-m.began >= timeout && !m.hasCompany()
}
