package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// One lock guards the data and all who have an interest in it. The time from taking it to letting go is a section:
//
//  1. It begins by reading the clock and asking the log how it stands, once for all of its commands.
//  2. Its commands change memory, add records to the journal, and write replies and messages.
//  3. It ends by appending its records to the log, and only then wakes the drivers of the clients that it
//     has written to. So no driver ever waits for a record that the log does not have.
//
// Package journal says what appended, safe and synced mean.
//
// Locks are taken in this order, and whoever has a later one never waits for an earlier one:
//
//	the right to the one cut → a driver's lock of its connection → the engine lock →
//	the settings' followers → the locks of listeners, snapshots, the log, the backlog and the link
//
// Nothing under the engine lock waits for the disk or the network, except the commands that must
// do so in the middle of their one step: MIGRATE, CONFIG REWRITE, ACL SAVE and DEBUG, and
// those that read files: ACL LOAD, and CONFIG SET of certificates.
//
// A script that runs past busy-reply-threshold is busy: it lets go of the lock in the middle of its section and its
// record. Lock waits until it has ended. Interject, and attend for clients, come in meanwhile and join the script's
// section. They must change no key, and show nobody what the script has written so far. Three of them do read keys:
// a Cut and WalkNames, which see an earlier instant, and WATCH, which only notes whether its key is past its deadline.
//
// Anticipate takes the mutex without a section, busy script or not. It loads memory, and uses nothing that it finds.

// lock is a mutex whose holder can tell that others wait, and let them go first.
type lock struct {
	sync.Mutex
	waiting atomic.Int32

	// began is when the section did, or when it last ended without a release of the lock.
	began time.Time
	// congested says that the disk or a snapshot was too far behind at the start of the section.
	congested bool
	// access is what the node's group allowed at the start of the section.
	access    Access
	busy      bool
	notBusy   sync.Cond
	observers observers
}

// Lock costs no more than a sync.Mutex's while it is free.
func (m *lock) Lock() {
	if m.TryLock() {
		return
	}
	m.waiting.Add(1)
	m.Mutex.Lock()
	m.waiting.Add(-1)
}

// lend gives those who wait a turn. It is free when there are none.
func (m *lock) lend() {
	if m.waiting.Load() == 0 {
		return
	}
	m.Unlock()
	// Unlock has made a waiter the next goroutine of this thread. Without
	// a yield, the lock would be taken again before that one ran.
	runtime.Gosched()
	m.Lock()
}

// Lock begins a section.
func (e *Engine) Lock() {
	e.mu.Lock()
	for e.mu.busy {
		e.mu.notBusy.Wait()
	}
	e.beginSection()
}

// Unlock ends a section.
func (e *Engine) Unlock() {
	e.endSection()
	e.mu.Unlock()
}

// Locked runs work in a section. The call is the server's own, in database db; whatever it changes, it must LogAs.
func (e *Engine) Locked(db int, work func(c *ServerCall)) {
	e.Lock()
	defer e.Unlock()
	e.asServer(db, work)
}

// Interject runs work under the lock, even while a script is busy.
func (e *Engine) Interject(work func()) {
	e.join()
	work()
	e.Unlock()
}

// attend is the one way in which a client's driver takes the lock. It is Interject, and then collects the client's output.
func (client *Client) attend(work func()) {
	e := client.engine
	e.join()
	work()
	e.endSection()
	client.Collect(e.Journal.Appended())
	e.mu.Unlock()
}

// join begins a section, or enters that of a busy script.
func (e *Engine) join() {
	e.mu.Lock()
	if !e.mu.busy {
		e.beginSection()
	}
}

// IsBusy reports whether the section is that of a busy script.
func (e *Engine) IsBusy() bool { return e.mu.busy }

func (e *Engine) beginSection() {
	e.mu.began = e.Clock.Refresh()
	e.Stats.Interrupt()
	e.Journal.BeginSection()
	e.mu.congested = e.space.SetAside() > maxSetAside || e.Journal.HasUnsafeWrites() && e.logIsBehind()
	if e.Config().InGroup() {
		e.mu.access = e.replication.Access()
	}
}

// endSection may come more than once before the lock is released.
func (e *Engine) endSection() {
	if e.mu.busy {
		return
	}
	if e.Tracking.HasBroadcasts() {
		e.Tracking.Broadcast()
	}
	e.Journal.EndRecord()
	if e.Journal.Feed != nil {
		e.replication.FlushFeed()
	}
	e.Journal.Append()
	e.conns.WakeDrivers(e.Journal.Appended())

	took := e.Clock.Since(e.mu.began)
	e.Stats.LockTime += took
	e.mu.began = e.mu.began.Add(took)
}

// observers is how somebody who only reads the server's counters gets in beside a script that is not busy yet.
//
// A script keeps the lock until busy-reply-threshold, and perhaps for ever. It cannot lend the lock out
// before then, since any client might take it. So an observer leaves its work here, to be done by
// whoever comes first: a goroutine that waits for the lock, or the script when it polls.
type observers struct {
	turn sync.Mutex
	work atomic.Pointer[func(*ServerCall)]
	// queued says that a goroutine is waiting for the lock already.
	queued atomic.Bool
}

// Observe is Interject that does not wait for any script. look must change nothing.
func (e *Engine) Observe(look func(*ServerCall)) {
	o := &e.mu.observers
	o.turn.Lock()
	defer o.turn.Unlock()
	done := make(chan struct{})
	o.work.Store(new(func(c *ServerCall) {
		defer close(done)
		look(c)
	}))
	if !o.queued.Swap(true) {
		go e.Interject(func() {
			o.queued.Store(false)
			e.serveObserver()
		})
	}
	<-done
}

func (e *Engine) serveObserver() {
	if e.mu.observers.work.Load() == nil {
		return
	}
	work := *e.mu.observers.work.Swap(nil)
	work(&ServerCall{Call{engine: e, client: e.clients.own, Command: &ownCommand, Now: e.Clock.Now().UnixMilli()}})
}
