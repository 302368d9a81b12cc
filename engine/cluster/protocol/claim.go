package protocol

import "time"

// maxDoublings limits how far patience grows.
const maxDoublings = 8

// claim proposes this node as the next primary. Several may do so at once, and the swap picks one.
func (m *Machine) claim() *Record {
	// A node without company could not serve either, and would only depose a primary that it cannot hear. The company must be
	// recent: to a node that is cut off from all, the primary may time out a moment before the others do.
	if !m.record.IsInSync(m.settings.ID) || !m.isFenced() || !m.hasCompany(m.settings.Timeout/2) || !m.isPrimaryGone() {
		return nil
	}
	return m.record.withPrimary(m.settings.ID)
}

func (m *Machine) isPrimaryGone() bool {
	record := m.record
	switch {
	case record.Primary == m.settings.ID:
		// After a restart the others come first. They have waited out more of the lease than this node can know.
		return record.Epoch <= m.spent && (len(record.InSync) == 1 || m.now-m.started >= 2*m.settings.Beat())
	case m.primary == nil:
		return m.now-m.began >= m.patience()
	}
	return m.primary.Yields || m.now-m.primary.heardAt >= m.settings.Timeout
}

// patience is the time that an epoch gets whose primary has not been heard in it. Two members that cannot hear each other
// would take turns for ever if neither got long enough to catch a third up, so it doubles with each turn that came to nothing.
func (m *Machine) patience() time.Duration {
	return m.settings.Timeout << min(m.failedTerms, maxDoublings)
}

// yields reports whether this node, the record's primary, cannot do that work.
func (m *Machine) yields() bool {
	t := m.term
	switch {
	case m.record.Epoch <= m.spent, m.facts.Fault != "":
		return true
	case !m.isFenced():
		return m.hasLasted(m.began)
	case t != nil && m.hasLasted(t.stuckSince):
		return true
	}
	// A primary that serves has all the company that it needs, and a new group has yet to get any.
	return len(m.record.InSync) > 1 && m.hasLasted(m.began) && !m.hasCompany(m.settings.Timeout)
}

// hasLasted reports whether the timeout has passed since a time, which is zero for what has not begun.
func (m *Machine) hasLasted(since Instant) bool {
	return since != 0 && m.now-since >= m.settings.Timeout
}
