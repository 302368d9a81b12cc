package protocol

import (
	"cmp"
	"fmt"

	"github.com/cairn/cairn/engine/cluster/status"
)

// Status describes the group as of the last step, which gave the plan. It leaves out what concerns etcd.
func (m *Machine) Status(plan *Plan) status.Group {
	g := status.Group{State: status.Forming, Self: string(m.settings.ID), Members: []status.Member{}}
	record := plan.Record
	if record == nil {
		g.Reason = m.whyForming()
		return g
	}
	g.Epoch = record.Epoch
	g.Primary = string(record.Primary)
	g.MinCopies = record.Minimum()
	for _, member := range record.Members {
		described := m.describe(member, plan)
		if described.InSync && described.Up && described.Fault == "" {
			g.Copies++
		}
		g.Members = append(g.Members, described)
	}
	g.State = status.OK
	g.Reason = m.whyDown(&g, plan)
	if g.Reason != "" {
		g.State = status.Down
	} else {
		g.CanLose = max(g.Copies-g.MinCopies, 0)
	}
	return g
}

func (m *Machine) describe(member Member, plan *Plan) status.Member {
	described := status.Member{ID: string(member.ID), Host: member.Host, Port: member.Port, InSync: m.record.IsInSync(member.ID), Up: true}
	report := &plan.Report
	if member.ID != m.settings.ID {
		described.Up = m.isHeard(member.ID)
		described.SilentMs = m.silence(member.ID).Milliseconds()
		report = &cmp.Or(m.peers[member.ID], &peer{}).Report
	}
	described.Fault = report.Fault
	described.Offset = report.Offset
	return described
}

func (m *Machine) whyForming() string {
	if m.facts.Self.Host == "" && len(m.peers) > 0 && m.hasLasted(m.started) {
		return "this node has not found itself in cluster-peers, which must list every founder, itself too"
	}
	if awaited := m.awaitedFounder(); awaited != "" {
		return fmt.Sprintf("the founding peer %s has not been heard from", awaited)
	}
	if other := m.otherWithData(); other != "" && m.facts.HasData {
		return fmt.Sprintf("both this node and %s have data, and only one can found the group: choose which to keep, and give the other an empty directory", other)
	}
	if other := m.otherWithData(); other != "" {
		return fmt.Sprintf("%s has data, and is to found the group: its status says what it waits for", other)
	}
	return cmp.Or(m.facts.Fault, "this node has found no record of the group yet")
}

// whyDown is empty if the primary serves.
func (m *Machine) whyDown(g *status.Group, plan *Plan) string {
	id := m.record.Primary
	p := m.peers[id]
	switch {
	case plan.Report.Serves, m.isHeard(id) && p.Serves && p.epoch() == m.record.Epoch:
		return ""
	case g.Copies < g.MinCopies:
		return fmt.Sprintf("too few copies: %d of the %d that are needed", g.Copies, g.MinCopies)
	case id != m.settings.ID && !m.isHeard(id):
		return "the primary is silent"
	}
	return "the primary waits to hear from every member that is in sync"
}
