package engine

import (
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/keyspace"
)

// turnstile lets snapshots and full syncs have the one cut in turn.
type turnstile struct {
	taken   chan struct{}
	waiting atomic.Int32
}

func (t *turnstile) acquire(cancel <-chan struct{}) bool {
	t.waiting.Add(1)
	defer t.waiting.Add(-1)
	select {
	case t.taken <- struct{}{}:
		return true
	case <-cancel:
		return false
	}
}

func (t *turnstile) release() { <-t.taken }

// Cut is the data at one position of the log. One goroutine walks it, while clients go on.
type Cut struct {
	// Seq is the last record that the cut includes.
	Seq uint64
	// Full says that the cut has every key, and not only those changed since the last published one.
	Full bool
	// Keys is the number of keys in each database.
	Keys      []int64
	Libraries [][]byte
	// Position is where in a primary's stream the log says that the data is, or nil.
	Position *aof.Position
	// Changes counts the writes that the cut includes, for NoteSaved.
	Changes   int64
	LastFlush Flush

	engine *Engine
	walk   *keyspace.Cut
}

// Flush is a write that emptied a database of its keys. The zero Flush is none.
type Flush struct {
	// Seq is its record, or a later one.
	Seq  uint64
	Time time.Time
	// All says that it took every database.
	All bool
}

// Cut starts a cut, which may be full even if that was not asked for. It waits until the one before is closed.
func (e *Engine) Cut(full bool) *Cut {
	e.cutting.acquire(nil)
	e.lock()
	defer e.unlock()
	return e.beginCut(full)
}

func (e *Engine) beginCut(full bool) *Cut {
	walk := e.space.Cut(full)
	return &Cut{
		Seq: e.appended, Full: walk.Full, Keys: walk.Keys, Libraries: e.libraries, Position: e.loggedPosition(),
		Changes: e.changes, LastFlush: e.lastFlush, engine: e, walk: walk,
	}
}

// Next takes a short slice under the lock, and then visits it without. Keys
// come in order of place, but for deletions and old values that writers set
// aside, which come early. Every key before reached has been visited.
func (c *Cut) Next(visit func(*keyspace.Item)) (reached keyspace.Place, more bool) {
	c.deliver(func() { reached, more = c.walk.Advance() }, visit)
	return reached, more
}

// SetAside visits only the old values that writers have set aside, for a walker that is busy with a huge one.
func (c *Cut) SetAside(visit func(*keyspace.Item)) { c.deliver(c.walk.Take, visit) }

func (c *Cut) deliver(take func(), visit func(*keyspace.Item)) {
	e := c.engine
	e.lockEvenIfBusy()
	take()
	if e.congested && !e.busy {
		e.releaseHeld()
	}
	e.unlock()
	c.walk.Visit(visit)
}

// Close ends the cut. Unless it became a published snapshot, the next one is full.
func (c *Cut) Close(published bool) {
	e := c.engine
	e.lockEvenIfBusy()
	if !published {
		c.walk.Abandon()
	}
	e.unlock()
	for more := true; more; {
		_, more = c.Next(func(*keyspace.Item) {})
	}
	e.cutting.release()
}

// Pressed reports whether somebody waits for the walker: for the next cut, or for room to set values aside.
func (c *Cut) Pressed() bool {
	e := c.engine
	e.lockEvenIfBusy()
	defer e.unlock()
	return e.cutting.waiting.Load() > 0 || e.space.SetAside() > maxSetAside/2
}

// NoteSaved says that a save has the writes that a Cut counted as its Changes.
func (e *Engine) NoteSaved(changes int64) {
	e.lockEvenIfBusy()
	defer e.unlock()
	e.savedChanges = changes
}

// CountUnsaved says, before Start, that the last save lacks at least so many writes.
func (e *Engine) CountUnsaved(changes int64) {
	e.lock()
	defer e.unlock()
	e.savedChanges = min(e.savedChanges, e.changes-changes)
}

// Progress is what decides when a snapshot is due.
type Progress struct {
	// Seq is the last record.
	Seq uint64
	// Changes counts the writes since the last save.
	Changes int64
	// ChangedKeys is how many keys the next cut would have, if it were not asked to be full.
	Keys, ChangedKeys int64
	// Bytes is the memory that keys and values take.
	Bytes int64
	// Libraries counts the function libraries.
	Libraries int
	LastFlush Flush
}

// Progress takes the lock and reports.
func (e *Engine) Progress() Progress {
	e.lockEvenIfBusy()
	defer e.unlock()
	usage := e.space.Usage()
	return Progress{e.appended, e.UnsavedChanges(), usage.Keys, usage.ChangedKeys, usage.Bytes, len(e.libraries), e.lastFlush}
}
