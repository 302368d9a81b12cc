package protocol

// promise is what a node owes the primaries whose heartbeats it has confirmed: not to serve while they may.
type promise struct {
	// epoch is that of the last of them, and quietUntil is when its lease has run out for sure.
	epoch      uint64
	quietUntil Instant
}

// release ends the promise early if it was made to no later primary than one that has surrendered.
func (p *promise) release(surrendered uint64) {
	if p.epoch <= surrendered {
		p.quietUntil = 0
	}
}

func (m *Machine) confirm(stamp, now Instant) {
	m.promise = promise{epoch: m.record.Epoch, quietUntil: now + m.settings.Timeout}
	m.confirms = max(m.confirms, stamp)
}

func (m *Machine) isQuiet() bool { return m.now < m.promise.quietUntil }

// endTerm follows the news of a later epoch.
func (m *Machine) endTerm() {
	if m.term == nil {
		return
	}
	if !m.term.leads {
		m.failedTerms++
	}
	m.ended = m.term.epoch
	m.inherited = m.promise
	m.term = nil
}

// surrender spares a successor the wait for this node's lease. It speaks for the primaries before this one too, so it waits for them.
func (m *Machine) surrender() uint64 {
	if m.now < m.inherited.quietUntil {
		return 0
	}
	return m.ended
}

func (m *Machine) acceptSurrender(epoch uint64) {
	m.promise.release(epoch)
	m.inherited.release(epoch)
}
