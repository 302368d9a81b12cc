package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// request is an operator's, which lasts until the record shows it done or it is cancelled.
type request struct {
	// isDone looks at the record. plan adds the next step, or returns why there can be none.
	isDone func() bool
	plan   func(*Plan) error
	finish func(error)
}

// A promotion leaps ahead, so that it outranks what an absent member may have seen before etcd was lost or put back.
const (
	epochLeap   = 1_000
	versionLeap = 1_000_000
)

var errForming = errors.New("this node belongs to no group yet")

// Switchover hands the next epoch to an in-sync member, or to any for an empty id, once that has every write.
// Like the other requests, it calls finish once, from this or a later method.
func (m *Machine) Switchover(to ID, finish func(error)) {
	if m.term == nil || !m.term.leads {
		finish(errors.New("this node is not a primary that serves"))
		return
	}
	epoch := m.term.epoch
	step := func(plan *Plan) error {
		successor, err := m.successor(to)
		if err != nil {
			return err
		}
		plan.Stance.Role = Pausing
		plan.Lease = 0
		if m.facts.Stance.Role == Pausing && m.facts.Committed >= m.facts.End {
			plan.Swap = m.record.withPrimary(successor)
		}
		return nil
	}
	m.begin(&request{func() bool { return m.record.Epoch != epoch }, step, finish})
}

func (m *Machine) successor(wanted ID) (ID, error) {
	if !m.facts.StoreIsUp {
		return "", errors.New("etcd cannot be reached")
	}
	for id, r := range m.replicas {
		if id == cmp.Or(wanted, id) && m.record.IsInSync(id) && !m.holdsUp(id, r) {
			return id, nil
		}
	}
	switch wanted {
	case "":
		return "", errors.New("no other member is in sync and well")
	case m.settings.ID:
		return "", errors.New("that member is the primary already")
	}
	return "", errors.New("that member is not in sync and well")
}

// Remove takes a member out of the group for good.
func (m *Machine) Remove(id ID, finish func(error)) {
	step := func(plan *Plan) error {
		next := m.record.withRemoved(id)
		switch {
		case id == m.record.Primary:
			return errors.New("that member is the primary: make a switchover first")
		case m.record.IsInSync(id) && len(next.InSync) < next.Minimum():
			return fmt.Errorf("that would leave fewer than %d copies: add a node first", next.Minimum())
		}
		plan.Swap = cmp.Or(plan.Swap, next)
		return nil
	}
	m.begin(&request{func() bool { return slices.Contains(m.record.Removed, id) }, step, finish})
}

// Promote makes this node the primary and the only copy, in a group of those that it hears, whatever it lacks.
// It takes the place of any record that etcd has, so it also serves when that was lost or put back.
func (m *Machine) Promote(finish func(error)) {
	var proposed *Record
	step := func(plan *Plan) error {
		if m.facts.Fault != "" {
			return errors.New("this node cannot keep a copy: " + m.facts.Fault)
		}
		// It is made once, since every attempt may land, and no two records may share a version.
		if proposed == nil {
			proposed = m.promoted()
		}
		if m.record.Version >= proposed.Version {
			return errors.New("another node has become the primary meanwhile")
		}
		plan.Swap = proposed
		plan.Overwrites = true
		return nil
	}
	isDone := func() bool {
		return proposed != nil && m.record.Version >= proposed.Version && m.record.Primary == m.settings.ID
	}
	m.begin(&request{isDone, step, finish})
}

func (m *Machine) promoted() *Record {
	next := m.record.withPrimary(m.settings.ID)
	next.Epoch += epochLeap
	next.Version += versionLeap
	next.InSync = []ID{m.settings.ID}
	next.Members = slices.DeleteFunc(next.Members, func(other Member) bool { return !m.isHeard(other.ID) })
	next.Members = append(next.Members, m.facts.Self)
	next.Size = next.addresses()
	return next
}

// Cancel gives up the request, if there is one. Its swap may still land.
func (m *Machine) Cancel(reason error) {
	if m.request != nil {
		m.endRequest(reason)
	}
}

func (m *Machine) begin(r *request) {
	switch {
	case !m.joined:
		r.finish(errForming)
	case m.request != nil:
		r.finish(errors.New("another change of the group is under way"))
	default:
		m.request = r
	}
}

func (m *Machine) serveRequest(plan *Plan) {
	switch r := m.request; {
	case r == nil:
	case r.isDone():
		m.endRequest(nil)
	default:
		if err := r.plan(plan); err != nil {
			m.endRequest(err)
		}
	}
}

// refuseRequest ends the request of a node that must stop. It may be the node's own removal.
func (m *Machine) refuseRequest(refusal error) {
	if m.request != nil && m.request.isDone() {
		m.endRequest(nil)
	}
	m.Cancel(refusal)
}

func (m *Machine) endRequest(outcome error) {
	finish := m.request.finish
	m.request = nil
	finish(outcome)
}
