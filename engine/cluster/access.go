package cluster

import (
	"cmp"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/ledger"
	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/spec"
)

// slowestCommit is the bytes in a second at which a large write is still waited for.
const slowestCommit = 20 << 20

const (
	errUnsure      spec.Error = "MASTERDOWN This replica does not know yet which of its writes the group has committed"
	errShort       spec.Error = "CLUSTERDOWN Too few members of the group can keep a copy. See `cairn cluster status`"
	errUncommitted spec.Error = "CLUSTERDOWN The group cannot commit writes: a member that is in sync does not take them, and cannot be done without"
)

// limits are what clients may not do, once waiting has not helped.
type limits struct {
	// down is the reply to commands on the data while the node is the primary and has no lease. If it is nil, they wait.
	down error
	// short, unless nil, is the reply to a write for which too few members have room.
	short error
	// stalled says that nothing has been committed for so long that those who wait for it are closed.
	stalled bool
}

func (l *limits) uncommitted() error {
	if l.stalled {
		return errUncommitted
	}
	return nil
}

// patience measures how long clients have been waiting. They do so for two timeouts: one to notice a loss, and one to make up for it.
type patience struct {
	unservedSince, unmovedSince protocol.Instant
	moves                       uint64
}

func (p *patience) limits(d *decision, progress ledger.Progress, at protocol.Instant, timeout time.Duration) (l limits) {
	isPrimary := d.Record == nil || d.Record.Primary == d.Report.From.ID
	if p.unservedSince == 0 || !isPrimary || at < d.Lease {
		p.unservedSince = at
	}
	if p.unmovedSince == 0 || !progress.Waits || progress.Moves != p.moves {
		p.unmovedSince = at
		p.moves = progress.Moves
	}
	if at-p.unservedSince >= 2*timeout {
		l.down = spec.Errorf("CLUSTERDOWN The group is down: %s", cmp.Or(d.status.Reason, "this node has no lease"))
	}
	if g := &d.status; g.Copies < g.MinCopies {
		l.short = errShort
	}
	var transfer time.Duration
	if d.Stance.Role.Leads() {
		transfer = time.Duration((progress.End-progress.Committed)/slowestCommit) * time.Second
	}
	l.stalled = at-p.unmovedSince >= 2*timeout+transfer
	return l
}

// Access implements replication.Group.
func (m *Member) Access(role engine.Role) engine.Access {
	d := m.decided.Load()
	switch {
	case role == engine.Primary && now() < d.Lease && !m.ledger.Doubts():
		return engine.Access{Writes: d.uncommitted(), Additions: d.short}
	case d.down != nil:
		return engine.Access{Reads: d.down, Writes: d.down}
	case role == engine.Primary || d.Record == nil || d.Record.Primary == m.options.ID:
		return engine.Access{Waits: true}
	case d.stalled || m.ledger.Doubts():
		return engine.Access{Reads: errUnsure}
	}
	return engine.Access{}
}
