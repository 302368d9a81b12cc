package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/cluster/status"
)

// Status implements status.Operator.
func (m *Member) Status() status.Group { return m.decided.Load().status }

// Switchover implements status.Operator.
func (m *Member) Switchover(ctx context.Context, to string) (err error) {
	var id protocol.ID
	if to != "" {
		if id, err = m.find(to); err != nil {
			return err
		}
	}
	return m.request(ctx, func(machine *protocol.Machine, finish func(error)) { machine.Switchover(id, finish) })
}

// Remove implements status.Operator.
func (m *Member) Remove(ctx context.Context, member string) error {
	id, err := m.find(member)
	if err != nil {
		return err
	}
	return m.request(ctx, func(machine *protocol.Machine, finish func(error)) { machine.Remove(id, finish) })
}

// Promote implements status.Operator.
func (m *Member) Promote(ctx context.Context) error {
	m.mu.Lock()
	isBehind := errors.Is(m.found.store.err, errStoreBehind)
	m.mu.Unlock()
	switch g := m.Status(); {
	case g.State == status.OK && (!isBehind || g.Primary != g.Self):
		return errors.New("the group has a primary that serves")
	case !g.Etcd.Reachable && !isBehind && g.Etcd.Embedded:
		return errors.New("the nodes' etcd has lost its majority: stop this node, run `cairn cluster detach` on its directory, and found a new group from it")
	}
	return m.request(ctx, (*protocol.Machine).Promote)
}

// find takes an address, an id, or the start of an id. Of two members at one address it takes the earlier, which is gone.
func (m *Member) find(name string) (protocol.ID, error) {
	const shortestPrefix = 8
	if record := m.decided.Load().Record; record != nil {
		for _, member := range record.Members {
			if member.Address().String() == name || len(name) >= shortestPrefix && strings.HasPrefix(string(member.ID), name) {
				return member.ID, nil
			}
		}
	}
	return "", fmt.Errorf("the group has no member %.100q", name)
}

// request waits for an outcome, and no longer than writes may be held up for one.
func (m *Member) request(ctx context.Context, begin func(*protocol.Machine, func(error))) error {
	outcome := make(chan error, 1)
	m.tell(func(machine *protocol.Machine) { begin(machine, func(err error) { outcome <- err }) })
	ctx, cancel := context.WithTimeout(ctx, 3*m.settings.Timeout/2)
	defer cancel()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
	case <-m.life.Done():
	}
	m.tell(func(machine *protocol.Machine) {
		if len(outcome) == 0 {
			machine.Cancel(errors.New("etcd has not confirmed the change in time, and may still make it: look at the status"))
		}
	})
	return <-outcome
}

// Retire comes before a planned stop. It lets the group go on without the node at once, and not after a timeout.
func (m *Member) Retire() {
	if g := m.Status(); g.Primary == g.Self && g.Copies > g.MinCopies {
		if err := m.Switchover(m.life, ""); err != nil {
			m.logger.Warn("stopping without a switchover", "error", err)
		}
	}
	g := m.Status()
	spare := g.Copies > g.MinCopies
	m.note(func(f *findings) { f.retiring = true })
	ctx, cancel := context.WithTimeout(m.life, m.settings.Timeout/2)
	defer cancel()
	for d := range m.decisions(ctx) {
		if !spare || d.Record == nil || !d.Record.IsInSync(m.options.ID) {
			return
		}
	}
}
