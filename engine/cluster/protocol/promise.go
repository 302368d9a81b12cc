package protocol

// promise is what a node owes the primaries whose heartbeats it has confirmed: not to serve while they may.
type promise struct {
	// epoch is that of the last of them, and quietUntil is when its lease has run out for sure.
	epoch      uint64
	quietUntil Instant
	// confirms is for the next report.
	confirms Instant
}

func (m *Machine) confirm(stamp, now Instant) {
	m.promise = promise{epoch: m.record.Epoch, quietUntil: now + m.settings.Timeout, confirms: max(m.confirms, stamp)}
}

func (m *Machine) isQuiet() bool { return m.now < m.quietUntil }

// endTerm follows the news of a later epoch.
func (m *Machine) endTerm() {
	// One that was still quiet cannot speak for the primaries before it.
	if m.term != nil && !m.isQuiet() {
		m.ended = m.term.epoch
	}
	m.term = nil
}

// surrender spares a successor the wait for this node's lease.
func (m *Machine) surrender() uint64 { return m.ended }

func (m *Machine) acceptSurrender(epoch uint64) {
	if m.promise.epoch <= epoch {
		m.quietUntil = 0
	}
}
