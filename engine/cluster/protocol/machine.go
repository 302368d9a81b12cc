package protocol

import (
	"maps"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/config"
)

// Settings are what a machine is made from.
type Settings struct {
	ID      ID
	Timeout time.Duration
	// MinCopies is 0 to go by the size of the group. That of the primary goes into the record.
	MinCopies int
	// Founders must all be heard before a group is founded. If there are none, any node founds it alone.
	Founders []config.Peer
	// Runs are those that the node's directory has had, this one too.
	Runs []string
	// Token names the group, if this node founds it.
	Token string
}

// Beat is the most time between two reports.
func (s Settings) Beat() time.Duration { return s.Timeout / 10 }

// lease is shorter than the timeout, for which a successor waits, by more than any two clocks' rates differ.
func (s Settings) lease() time.Duration { return s.Timeout * 9 / 10 }

// Machine is one node's decisions. It is not safe for concurrent use.
type Machine struct {
	settings Settings
	// record is the newest that has been seen, and began is when its epoch first was.
	record *Record
	began  Instant
	// joined says that the record is of the node's own group. vacant says that etcd was found to have none.
	joined, vacant bool
	peers          map[ID]*peer
	// primary is the last report that the epoch's primary has made in the epoch, or nil. confirms is for the next report.
	primary  *peer
	confirms Instant

	// spent is the last epoch in which the node must not act as the primary, because an earlier run of it may have.
	spent uint64
	// term is nil unless it does act as the primary.
	term *term
	// ended is the last epoch in which it has done so, and no longer does. inherited is the promise that it had then.
	ended     uint64
	inherited promise
	// failedTerms counts its terms that have ended before it led, since it last knew the group to serve.
	failedTerms int
	promise     promise
	request     *request

	// started, now and facts are those of the first step and of the latest. Nothing is proposed before waryUntil.
	started, now, waryUntil Instant
	facts                   Facts
}

// peer is another node, by the last report that has come from it.
type peer struct {
	Report
	heardAt Instant
}

// New returns the machine of a node that starts now, with the record that it has saved, or nil.
func New(settings Settings, saved *Record, now Instant) *Machine {
	m := &Machine{settings: settings, record: saved, peers: map[ID]*peer{}, began: now, started: now, now: now}
	if saved != nil {
		m.joined = true
		m.spent = saved.Epoch
		// The run before may have confirmed a heartbeat a moment ago.
		m.promise = promise{epoch: saved.Epoch, quietUntil: now + settings.Timeout}
	}
	return m
}

// Observe takes what etcd has: a record, or nil for none. One that is older than the node's own, or of another group, is passed over.
func (m *Machine) Observe(record *Record, now Instant) {
	old := m.record
	switch {
	case record == nil:
		m.vacant = true
		return
	case old != nil && (record.Group != old.Group || record.Version <= old.Version || record.Epoch < old.Epoch):
		return
	}
	m.record = record
	if old == nil || record.Epoch != old.Epoch {
		m.began = now
		m.primary = nil
		m.confirms = 0
		m.endTerm()
	} else if m.term != nil {
		m.term.noteVersion()
	}
}

// Hear takes another node's report.
func (m *Machine) Hear(report Report, now Instant) {
	from := report.From.ID
	if from == m.settings.ID || report.Record != nil && m.record != nil && report.Record.Group != m.record.Group {
		return
	}
	m.peers[from] = &peer{report, now}
	if report.Record == nil {
		return
	}
	m.Observe(report.Record, now)
	m.acceptSurrender(report.Surrendered)
	switch {
	case report.epoch() != m.record.Epoch:
	case m.term != nil:
		m.term.hear(&report)
	case from == m.record.Primary:
		m.hearPrimary(m.peers[from])
	}
}

func (m *Machine) hearPrimary(p *peer) {
	m.primary = p
	if p.Serves {
		m.failedTerms = 0
	}
	if p.IsHeartbeat {
		m.confirm(p.Stamp, p.heardAt)
	}
}

// Step decides. It must come after each of the other calls, whenever the facts have changed, and twice in each beat.
func (m *Machine) Step(facts Facts, now Instant) Plan {
	if now-m.now > m.settings.Timeout/2 {
		// The node has been frozen, so the others' silence may be its own.
		m.waryUntil = now + 2*m.settings.Beat()
	}
	m.now = now
	m.facts = facts
	plan := Plan{Refusal: m.join()}
	switch {
	case plan.Refusal != nil:
		m.endTerm()
		m.refuseRequest(plan.Refusal)
		return plan
	case m.joined:
		m.plan(&plan)
	default:
		plan.Swap = m.found()
	}
	if now < m.waryUntil {
		plan.Swap = nil
	}
	plan.Report = m.report(&plan)
	return plan
}

func (m *Machine) plan(plan *Plan) {
	record := m.record
	plan.Record = record
	plan.Stance = Stance{Epoch: m.facts.Saved}
	switch {
	case m.facts.Saved < record.Epoch:
	case record.Primary != m.settings.ID:
		plan.Stance.Role = Following
	case record.Epoch > m.spent:
		m.lead(plan)
	}
	if plan.Swap == nil {
		plan.Swap = m.claim()
	}
	if plan.Swap == nil {
		plan.Swap = m.enrol()
	}
	m.serveRequest(plan)
}

func (m *Machine) report(plan *Plan) Report {
	report := Report{
		From: m.facts.Self, Record: plan.Record, Stamp: m.now, Fault: m.facts.Fault, HasData: m.facts.HasData,
		Offset: m.facts.End, Serves: m.now < plan.Lease, Surrendered: m.surrender(),
		IsHeartbeat: m.term != nil,
	}
	for _, id := range slices.Sorted(maps.Keys(m.peers)) {
		if m.isHeard(id) {
			report.Hears = append(report.Hears, id)
		}
	}
	if m.joined && m.facts.Saved >= m.record.Epoch {
		// Only a saved epoch tells this node's next run to whom it may owe a promise.
		report.Confirms = m.confirms
	}
	if m.joined {
		report.Fenced = m.isFenced()
		report.Yields = m.record.Primary == m.settings.ID && m.yields()
	}
	return report
}

func (m *Machine) isFenced() bool { return m.facts.Stance.Epoch == m.record.Epoch }

// silence is for how long a node has not been heard from, or this one has run without hearing it.
func (m *Machine) silence(id ID) time.Duration {
	if p := m.peers[id]; p != nil {
		return m.now - p.heardAt
	}
	return m.now - m.started
}

func (m *Machine) isHeard(id ID) bool {
	return m.peers[id] != nil && m.silence(id) < m.settings.Timeout
}

// hasCompany reports whether this node is well, and has lately been in touch both ways with enough members that are,
// to keep the minimum of copies.
func (m *Machine) hasCompany(within time.Duration) bool {
	count := 1
	for _, member := range m.record.Members {
		p := m.peers[member.ID]
		if p != nil && m.silence(member.ID) < within && p.Fault == "" && slices.Contains(p.Hears, m.settings.ID) {
			count++
		}
	}
	return m.facts.Fault == "" && count >= m.record.Minimum()
}
