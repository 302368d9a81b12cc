package engine

import (
	"sync"
	"sync/atomic"
)

// observers is how somebody who only reads the server's counters gets in beside a script.
//
// A script keeps the lock until busy-reply-threshold, and perhaps for ever. It
// cannot lend the lock out before then, since any client might take it. So an
// observer leaves its work here, to be done by whoever comes first: a goroutine
// that waits for the lock, or the script when it polls.
type observers struct {
	turn sync.Mutex
	work atomic.Pointer[func(*Call)]
	// queued says that a goroutine is waiting for the lock already.
	queued atomic.Bool
}

// Observe runs look under the engine lock, even in the middle of a script. look must
// neither change anything nor read a key. It is for a goroutine that has no lock.
func (e *Engine) Observe(look func(*Call)) {
	o := &e.observers
	o.turn.Lock()
	defer o.turn.Unlock()
	done := make(chan struct{})
	o.work.Store(new(func(c *Call) {
		defer close(done)
		look(c)
	}))
	if !o.queued.Swap(true) {
		go func() {
			e.lockEvenIfBusy()
			defer e.unlock()
			o.queued.Store(false)
			e.serveObserver()
		}()
	}
	<-done
}

func (e *Engine) serveObserver() {
	if e.observers.work.Load() == nil {
		return
	}
	work := *e.observers.work.Swap(nil)
	work(&Call{engine: e, Command: &ownCommand, Client: e.internal, Now: e.clock().UnixMilli()})
}

// KeyCounts sums up one database.
type KeyCounts struct {
	Keys, WithDeadline, WithExpiringParts int64
	MeanDeadline                          int64
}

// KeyCounts is for statistics, which unlike Call.Keyspace do not wait until the writes that they count are safe.
func (e *Engine) KeyCounts(db int) KeyCounts {
	table := e.space.Table(db)
	counts := KeyCounts{Keys: table.Len(), WithExpiringParts: table.WithExpiringParts()}
	counts.WithDeadline, counts.MeanDeadline = table.Deadlines()
	return counts
}
