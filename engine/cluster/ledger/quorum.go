package ledger

import (
	"maps"
	"math"
	"slices"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// quorum is a primary's count of acknowledgements, within one epoch.
type quorum struct {
	epoch            uint64
	required, inSync []protocol.ID
	acked            map[protocol.ID]int64
	onAck            func()
}

// Obey puts into effect whom a plan says to wait for.
func (l *Ledger) Obey(plan *protocol.Plan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if plan.Stance.Epoch != l.epoch {
		l.epoch = plan.Stance.Epoch
		l.acked = map[protocol.ID]int64{}
	}
	leads := plan.Stance.Role.Leads()
	if l.leads.Swap(leads) && !leads {
		l.others = nothing
	}
	l.required = plan.Required
	l.inSync = nil
	if leads {
		l.inSync = plan.Record.InSync
		l.count()
	}
}

// Acknowledge notes that a member which is fed in an epoch has synced the log up to an offset.
func (l *Ledger) Acknowledge(epoch uint64, member protocol.ID, offset int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if epoch != l.epoch {
		return
	}
	l.acked[member] = max(l.acked[member], offset)
	if l.leads.Load() {
		l.count()
	}
	l.onAck()
}

func (l *Ledger) count() {
	l.others = math.MaxInt64
	for _, member := range l.required {
		acked, isFed := l.acked[member]
		if !isFed {
			acked = nothing
		}
		l.others = min(l.others, acked)
	}
	l.advance()
}

// Acked has how far each member that has been fed in an epoch has synced.
func (l *Ledger) Acked(epoch uint64) map[protocol.ID]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if epoch != l.epoch {
		return nil
	}
	return maps.Clone(l.acked)
}

// IsInSync implements primary.Ledger.
func (l *Ledger) IsInSync(member string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(l.inSync, protocol.ID(member))
}
