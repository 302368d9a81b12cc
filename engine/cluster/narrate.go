package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/command/group"
	"github.com/cairn/cairn/engine/config"
)

// largeSkew is a difference of clocks by which keys visibly expire early or late after a failover.
const largeSkew = time.Second

// describe completes the machine's status with what it does not know. It needs mu.
func (m *Member) describe(plan *protocol.Plan, storeIsUp bool) status.Group {
	settings := &m.engine.Config().Cluster
	store := &m.found.store
	g := m.machine.Status(plan)
	g.Name = settings.Name
	g.Etcd = status.Etcd{Embedded: len(settings.Etcd) == 0, Reachable: storeIsUp}
	if !storeIsUp {
		g.CanLose = 0
		if store.err != nil {
			g.Etcd.Error = store.err.Error()
		}
	}
	votersUp := 0
	for i := range g.Members {
		member := &g.Members[i]
		member.Votes = slices.Contains(store.voters, member.ID)
		if member.Votes && member.Up {
			votersUp++
		}
		if skew := m.found.skews[protocol.ID(member.ID)].Abs(); member.Up && skew >= largeSkew {
			g.Warnings = append(g.Warnings, fmt.Sprintf("the clock of %s differs from this node's by %v, and so would expiry after a failover", member.Address(), skew.Round(time.Second)))
		}
	}
	for peer, err := range m.found.mismatches {
		g.Warnings = append(g.Warnings, fmt.Sprintf("this node cannot connect to %s: %v", peer.Address(), err))
	}
	slices.Sort(g.Warnings)
	if g.Etcd.Embedded {
		g.CanLose = max(min(g.CanLose, votersUp-len(store.voters)/2-1), 0)
	}
	return g
}

// narrate logs what has changed between two decisions.
func (m *Member) narrate(last, next *decision) {
	if record := next.Record; record != last.Record && record != nil {
		var inSync []string
		for _, member := range record.Members {
			if record.IsInSync(member.ID) {
				inSync = append(inSync, member.Address().String())
			}
		}
		m.logger.Info("the group's record", "version", record.Version, "epoch", record.Epoch,
			"primary", primaryOf(record).Address(), "in_sync", inSync, "members", len(record.Members))
	}
	switch was, is := &last.status, &next.status; {
	case is.State == status.OK && was.State != status.OK:
		m.logger.Info("the group serves", "primary", primaryOf(next.Record).Address())
	case is.State != status.OK && is.Reason != was.Reason:
		m.logger.Info("the group does not serve", "reason", is.Reason)
	}
	if len(next.status.Warnings) > len(last.status.Warnings) {
		m.logger.Warn("the group needs attention", "warnings", next.status.Warnings)
	}
}

// announce tells Sentinel clients of a new primary. It needs the engine lock.
func (m *Member) announce(from, to config.Address) {
	group.AnnounceSwitch(m.engine, m.engine.Config().Cluster.Name, from, to)
}
