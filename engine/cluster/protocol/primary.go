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
	if m.facts.Stance.Epoch != t.epoch || m.facts.Stance.Role == Idle {
		return // The log may still be growing.
	}
	m.trackReplicas()
	plan.Swap = m.nextRecord()
	if !t.leads && m.hasGathered() {
		t.leads = true
		t.start = m.facts.End
	}
	for id, r := range m.replicas {
		// One that is longer may have writes that this node has lost to damage, and a full sync would take them.
		if r.fenced && (t.leads || !m.record.IsInSync(id) || r.offset <= m.facts.End) {
			plan.Feeds = append(plan.Feeds, id)
		}
	}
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
	t := m.term
	if longer := m.longest(); longer != "" {
		return m.record.withPrimary(longer)
	}
	next := m.nextSet()
	switch {
	case next == nil || m.facts.StoreIsUp:
		t.stuckSince = 0
	case t.stuckSince == 0:
		t.stuckSince = m.now
	}
	if next != nil {
		return next
	}
	if m.record.MinCopies != m.settings.MinCopies {
		next = m.record.next()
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
		if m.record.IsInSync(id) && r.fenced && r.offset > most && !m.isUnwell(id) {
			longest = id
			most = r.offset
		}
	}
	return longest
}
