package cluster

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/engine/spec"
)

// takeStances makes the engine what the decisions say. It skips those that pass while it waits for the lock.
func (m *Member) takeStances() {
	var (
		taken     protocol.Stance
		announced config.Address
		access    engine.Access
	)
	for d := range m.decisions(m.life) {
		if d.Stance != taken {
			m.locked(func() { taken = m.take(taken) })
		}
		if d.stalled {
			m.locked(m.engine.Retract)
		}
		if primary := primaryOf(d.Record).Address(); d.status.State == status.OK && primary != announced {
			if announced != (config.Address{}) {
				m.locked(func() { m.announce(announced, primary) })
			}
			announced = primary
		}
		before := access
		access = m.node.Access()
		if before.Waits && !access.Waits {
			m.locked(m.engine.Gate.Release)
		}
	}
}

func (m *Member) locked(work func()) {
	m.engine.Lock()
	defer m.engine.Unlock()
	if !m.engine.Journal.Stopped() {
		work()
	}
}

// take goes from one stance to that of the latest decision, and returns that.
func (m *Member) take(from protocol.Stance) protocol.Stance {
	d := m.decided.Load()
	to := d.Stance
	switch {
	case to == from:
	case !to.Role.Leads():
		m.follow(d)
		if from.Role.Leads() {
			m.depose()
		}
	case !from.Role.Leads():
		m.node.Lead()
		fallthrough
	default:
		m.node.Pause(to.Role == protocol.Pausing)
	}
	m.note(func(f *findings) { f.stance = to })
	return to
}

func (m *Member) follow(d *decision) {
	primary := primaryOf(d.Record)
	var way replica.Route
	if d.Stance.Role == protocol.Following {
		way = &route{member: m, primary: primary, epoch: d.Stance.Epoch}
	}
	m.node.Follow(primary.Address(), way)
	if d.Stance.Role == protocol.Gathering && !m.node.Backlog().State().Active {
		m.doubt(m.node.InventPosition().Offset)
	}
}

func primaryOf(record *protocol.Record) (primary protocol.Member) {
	if record != nil {
		primary, _ = record.Member(record.Primary)
	}
	return primary
}

// depose closes the clients of a primary that is one no more, so that they look for the new one and read nothing stale here.
// Only those stay that just listen, perhaps for that very news.
func (m *Member) depose() {
	m.doubt(m.node.Backlog().State().Offset)
	// A full sync that waits for a commit may have a write that is now taken back.
	m.node.DropReplicas()
	for _, client := range m.engine.Clients() {
		if client.IsSubscriber() && !client.Tracker.On && client.LastCommand != nil && client.LastCommand.Is(spec.Subscribed) {
			continue
		}
		client.Leave()
		client.Peer().Wake()
	}
}

// doubt says that the log ends at an offset of which it is unknown whether the group has it.
func (m *Member) doubt(end int64) {
	j := &m.engine.Journal
	m.engine.Retract()
	m.ledger.Doubt(j.Appended()+1, j.Closed(), end)
}
