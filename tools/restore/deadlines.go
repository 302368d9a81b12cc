package restore

import (
	"math"
	"time"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/types"
)

// Deadlines is what becomes of the deadlines of keys and of hash fields.
type Deadlines string

// What had expired by the restored moment stays expired under all of them.
const (
	Keep  Deadlines = "keep"  // the same moments
	Shift Deadlines = "shift" // the time that was left at the restored moment, counted from now
	Drop  Deadlines = "drop"  // none
)

func (d Deadlines) consequence(overdue int64) string {
	switch {
	case d == Shift:
		return "; all deadlines are shifted, so each key has as long left as it had then"
	case d == Drop:
		return "; all deadlines are dropped"
	case overdue > 0:
		return ", and will expire at once unless you restore with --deadlines shift or drop"
	}
	return ""
}

// adjuster counts keys, and changes their deadlines, on their way to the new directory.
type adjuster struct {
	*Result
	thenMs, nowMs int64
}

func newAdjuster(r *Result, now time.Time) *adjuster {
	return &adjuster{Result: r, thenMs: r.Time.UnixMilli(), nowMs: now.UnixMilli()}
}

func (a *adjuster) adjust(item *keyspace.Item) {
	a.Databases = max(a.Databases, item.DB+1)
	if item.Deadline == value.NoDeadline || item.Deadline >= a.thenMs {
		a.Keys++
		if item.Deadline != value.NoDeadline && item.Deadline < a.nowMs {
			a.Overdue++
		}
	}
	if a.Deadlines != Shift && a.Deadlines != Drop {
		return
	}
	item.Deadline = a.move(item.Deadline, math.MaxInt64)
	if item.Value.NextDeadline() != value.NoDeadline {
		parts := types.Of(&item.Value).Parts
		item.Value = parts.Moved(&item.Value, func(deadline int64) int64 { return a.move(deadline, parts.MaxDeadline) })
	}
}

func (a *adjuster) move(deadline, latest int64) int64 {
	switch delay := max(a.nowMs-a.thenMs, 0); {
	case deadline == value.NoDeadline || deadline < a.thenMs:
		return deadline
	case a.Deadlines == Drop:
		return value.NoDeadline
	default:
		return min(deadline, latest-delay) + delay
	}
}
