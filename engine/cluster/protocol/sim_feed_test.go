package protocol_test

import (
	"slices"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// feed is a replica's connection to a primary. Each message has the whole log, so their order does not matter.
type feed struct {
	primary, replica *process
	epoch            uint64
	// isOpen says that the replica's log is the start of the primary's.
	isOpen bool
}

// isUp does not ask whether the primary still plans to feed the replica: only new connections are checked.
func (f *feed) isUp() bool {
	stance := f.primary.stance
	isSource := stance.Epoch == f.epoch && (stance.Role == protocol.Gathering || stance.Role.Leads())
	return f.primary.isAlive() && isSource && f.replica.isAlive() && f.replica.feed == f && f.replica.isLinkedTo(f.primary.node)
}

// keepFeed connects a replica that has no connection.
func (p *process) keepFeed() {
	if p.stance.Role != protocol.Following || p.feed != nil && p.feed.isUp() {
		return
	}
	p.feed = nil
	source := p.w.find(p.source)
	if source == nil || source.process == nil {
		return
	}
	f := &feed{primary: source.process, replica: p, epoch: p.stance.Epoch}
	p.feed = f
	f.primary.after(p.w.latency(), f.accept)
}

func (f *feed) accept() {
	primary, replica := f.primary, f.replica
	switch {
	case replica.feed != f:
	case !f.isUp() || !slices.Contains(primary.plan.Feeds, replica.self.ID):
		replica.feed = nil
		replica.after(beat/10, replica.keepFeed)
	case primary.log.startsWith(replica.log) && (len(replica.log) > 0 || len(primary.log) == 0):
		f.open()
	default:
		f.sendSnapshot()
	}
}

func (f *feed) sendSnapshot() {
	replica := f.replica
	snapshot := slices.Clip(f.primary.log)
	replica.after(replica.w.fullSync, func() {
		replica.through(&replica.disk, func() {
			if f.isUp() {
				replica.w.checkFullSync(replica, snapshot)
				replica.log = snapshot
				replica.synced = len(snapshot)
				f.open()
			}
		})
	})
}

func (f *feed) open() {
	f.isOpen = true
	f.primary.fed = append(f.primary.fed, f)
	f.send()
	f.replica.acknowledge()
}

func (p *process) sendAll() {
	p.fed = slices.DeleteFunc(p.fed, func(f *feed) bool { return !f.replica.isAlive() || f.replica.feed != f })
	for _, f := range p.fed {
		f.send()
	}
}

// send gives the replica writes that the primary may not have synced. They may arrive after its death.
func (f *feed) send() {
	replica := f.replica
	if !f.isUp() {
		f.close()
		return
	}
	sent, committed := slices.Clip(f.primary.log), f.primary.committed
	replica.through(&replica.engine, func() {
		if replica.feed == f && len(sent) >= len(replica.log) {
			replica.log = sent
			replica.shown = max(replica.shown, committed)
			replica.sync()
		}
	})
}

func (f *feed) close() {
	if f.replica.feed == f {
		f.replica.feed = nil
	}
}

func (p *process) acknowledge() {
	f := p.feed
	if f == nil || !f.isOpen {
		return
	}
	if !f.isUp() {
		f.close()
		return
	}
	primary, id, synced := f.primary, p.self.ID, int64(p.synced)
	primary.after(p.w.latency(), func() {
		if primary.stance.Epoch == f.epoch {
			primary.acked[id] = max(primary.acked[id], synced)
			primary.commit()
			primary.wake()
		}
	})
}
