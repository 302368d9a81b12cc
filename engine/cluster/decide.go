package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/config"
)

// stepsPerBeat bounds how late a timeout is noticed.
const stepsPerBeat = 4

// findings are what the member's other goroutines know.
type findings struct {
	// address has no host until that is known.
	address config.Peer
	// met are the founders that have answered as other nodes.
	met     []config.Peer
	hasData bool
	stance  protocol.Stance
	// saved is the epoch on the disk. savingSince is zero unless a later one is on its way there, and saveErr is why it does not arrive.
	saved       uint64
	savingSince protocol.Instant
	saveErr     error
	store       storeFindings
	// skews has how far each peer's clock is ahead of this node's.
	skews map[protocol.ID]time.Duration
	// mismatches has the peers whose last call failed for a difference in settings.
	mismatches map[config.Peer]error
	retiring   bool
}

// decision is the outcome of one step. It never changes.
type decision struct {
	protocol.Plan
	status status.Group
	limits
	// superseded is closed when there is a later one.
	superseded chan struct{}
}

// decisions yields the latest decision whenever there is a new one, until ctx ends.
func (m *Member) decisions(ctx context.Context) func(yield func(*decision) bool) {
	return func(yield func(*decision) bool) {
		for ctx.Err() == nil {
			d := m.decided.Load()
			if !yield(d) {
				return
			}
			select {
			case <-d.superseded:
			case <-ctx.Done():
			}
		}
	}
}

func (m *Member) decide() {
	ticker := time.NewTicker(m.settings.Beat() / stepsPerBeat)
	defer ticker.Stop()
	var watch patience
	for m.step(&watch) {
		select {
		case <-ticker.C:
		case <-m.stepNow:
		case <-m.life.Done():
			return
		}
	}
}

// step reports whether the node is still a member.
func (m *Member) step(watch *patience) bool {
	fault := m.dataFault()
	m.mu.Lock()
	defer m.mu.Unlock()
	at := now()
	found := &m.found
	progress := m.ledger.Look()
	facts := protocol.Facts{
		Self: protocol.Member{ID: m.options.ID, Peer: found.address, Run: m.run()}, Stance: found.stance, Saved: found.saved,
		HasData: found.hasData, StoreIsUp: found.store.isUp(at, m.settings.Timeout),
		End: progress.End, Committed: progress.Committed, Acked: m.ledger.Acked(found.stance.Epoch),
	}
	if fault := cmp.Or(m.ownFault(at), fault); fault != nil {
		facts.Fault = fault.Error()
	}
	next := &decision{Plan: m.machine.Step(facts, at), superseded: make(chan struct{})}
	m.ledger.Obey(&next.Plan)
	m.eager.Store(next.Stance.Role == protocol.Gathering || next.Stance.Role == protocol.Pausing)
	next.status = m.describe(&next.Plan, facts.StoreIsUp)
	next.limits = watch.limits(next, progress, at, m.settings.Timeout)
	if next.stalled && next.status.Leads() {
		next.status.State = status.Down
		next.status.Reason = "writes are not being committed: a member that is in sync does not take them"
		next.status.CanLose = 0
	}
	last := m.decided.Swap(next)
	close(last.superseded)
	if next.Refusal != nil {
		m.refuse(m.advise(next.Refusal))
		return false
	}
	m.narrate(last, next)
	return true
}

// dataFault is why the engine cannot keep a copy, or nil.
func (m *Member) dataFault() error {
	health := m.engine.Health()
	link := m.node.Link()
	switch {
	case health.Fault != nil:
		return health.Fault
	case health.Disk.Commit >= m.settings.Timeout:
		return errors.New("its disk is stalled")
	case m.isStuck():
		return errors.New("a script or a command keeps it busy")
	case m.engine.Loading():
		return errors.New("it is loading a full sync")
	case link != nil && link.Status().Stopped:
		return errors.New("it cannot apply the primary's writes: " + link.Status().Failure)
	}
	return nil
}

func (m *Member) ownFault(at protocol.Instant) error {
	switch found := &m.found; {
	case found.retiring:
		return errStopping
	case found.saveErr != nil:
		return fmt.Errorf("it cannot save the group's record: %w", found.saveErr)
	case found.savingSince != 0 && at-found.savingSince >= m.settings.Timeout:
		return errors.New("its disk is stalled")
	}
	return nil
}

func (m *Member) advise(refusal error) error {
	ways := "to serve that data alone, run `cairn cluster detach` on it"
	if errors.Is(refusal, protocol.ErrOtherData) {
		ways = "to serve that data alone, leave out cluster-peers and cluster-etcd; to found a new group from it, " +
			"stop all other nodes and give them empty dirs, and under cluster-etcd take a new cluster-name"
	}
	return fmt.Errorf("%w. The data in %s is unchanged. To join without that data, give the node an empty dir; %s", refusal, m.engine.Config().Dir, ways)
}

func (m *Member) refuse(reason error) {
	select {
	case m.refused <- reason:
	default:
	}
}
