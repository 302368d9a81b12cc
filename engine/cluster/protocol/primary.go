package protocol

import (
	"math"
	"slices"
)

// lead plans for the primary of the epoch.
func (m *Machine) lead(plan *Plan) {
	if m.term == nil {
		m.term = &term{epoch: m.record.Epoch, replicas: map[ID]*replica{}}
	}
	t := m.term
	plan.Stance.Role = Gathering
	if !m.isFenced() || m.facts.Stance.Role == Idle {
		return // The log may still be growing.
	}
	m.trackReplicas()
	plan.Swap = m.nextRecord()
	if !t.leads && m.hasGathered() {
		t.leads = true
		t.start = m.facts.End
		m.failedTerms = 0
	}
	m.trackStuck()
	plan.Feeds = m.feeds()
	plan.Required = m.required()
	if t.leads {
		plan.Stance.Role = Leading
		plan.Lease = m.lease(plan.Required)
	}
}

// replicas yields the other members.
func (m *Machine) replicas(yield func(ID, *replica) bool) {
	for _, member := range m.record.Members {
		if member.ID != m.settings.ID && !yield(member.ID, m.term.replicaOf(member.ID)) {
			return
		}
	}
}

func (m *Machine) trackReplicas() {
	for id, r := range m.replicas {
		acked, isFed := m.facts.Acked[id]
		if !isFed {
			acked = -1
		}
		r.track(acked, m.facts.End, m.now)
	}
}

func (m *Machine) trackStuck() {
	t := m.term
	isBlocked := !t.leads || len(m.record.InSync) < m.record.Minimum() ||
		slices.ContainsFunc(m.required(), func(id ID) bool { return m.holdsUp(id, t.replicaOf(id)) })
	isStuck := isBlocked && !m.facts.StoreIsUp || t.leads && !m.facts.Stance.Role.Leads()
	switch {
	case !isStuck:
		t.stuckSince = 0
	case t.stuckSince == 0:
		t.stuckSince = m.now
	}
}

// feeds are the members that may be given the log. Until this node leads, another may have writes that this one has lost
// to damage, and a full sync would take them. So it spares those in the set that are longer, and the rest unless it needs them.
func (m *Machine) feeds() (ids []ID) {
	isOpen := m.isOpen()
	for id, r := range m.replicas {
		mayFeed := isOpen
		if m.record.IsInSync(id) {
			mayFeed = m.term.leads || !r.isLonger(m.facts.End)
		}
		if r.fenced && mayFeed {
			ids = append(ids, id)
		}
	}
	return ids
}

func (m *Machine) required() (ids []ID) {
	for id, r := range m.replicas {
		if m.record.IsInSync(id) || r.joins || r.proposed {
			ids = append(ids, id)
		}
	}
	return ids
}

func (m *Machine) lease(required []ID) Instant {
	if !m.facts.Stance.Role.Leads() || len(m.record.InSync) < m.record.Minimum() {
		return 0
	}
	until := Instant(math.MaxInt64)
	for _, id := range required {
		until = min(until, m.term.replicaOf(id).confirmed+m.settings.lease())
	}
	return until
}

// hasGathered reports whether the primary may begin to write: all who may be in the set have exactly its log, and no other serves.
func (m *Machine) hasGathered() bool {
	lacks := func(id ID) bool {
		r := m.term.replicaOf(id)
		return !r.fenced || r.confirmed == 0 || r.acked < m.facts.End
	}
	return !m.isQuiet() && len(m.record.InSync) >= m.record.Minimum() && !slices.ContainsFunc(m.required(), lacks)
}

// nextRecord is the most pressing change, or nil.
func (m *Machine) nextRecord() *Record {
	if longer := m.longest(); longer != "" {
		return m.record.withPrimary(longer)
	}
	if next := m.nextSet(); next != nil {
		return next
	}
	if m.record.MinCopies != m.settings.MinCopies {
		next := m.record.next()
		next.MinCopies = m.settings.MinCopies
		return next
	}
	return m.prune()
}

// longest is the in-sync member that should be the primary instead, because it has more of the log, or empty.
func (m *Machine) longest() (longest ID) {
	if m.term.leads {
		return ""
	}
	most := m.facts.End
	for id, r := range m.replicas {
		// One that does not hear this node could not feed it, and the epoch would go back and forth.
		if m.record.IsInSync(id) && r.isLonger(most) && m.isPrompt(r) && !m.isUnwell(id) {
			longest = id
			most = r.offset
		}
	}
	return longest
}
