package engine

import (
	"sync/atomic"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/stats"
)

// maxSetAside bounds the old values in memory when a snapshot falls behind. Writers wait above it.
const maxSetAside = 2 << 20

// Snapshots is the engine's view of whatever takes snapshots. Its methods are
// called under the engine lock, so they neither wait nor call the engine.
type Snapshots interface {
	// Request asks for a save that is cut after this call; a snapshot that is
	// running finishes first. done, unless nil, gets the outcome on another goroutine.
	Request(done func(error))
	// Rewrite asks for a snapshot alone, without the RDB file that a save may write.
	Rewrite()
	// Erase asks for a snapshot that leaves nothing on the disk of what has been deleted or overwritten.
	Erase(done func(error))
	// TurnDurable has a memory-only server begin to use its disk, and reports whether it was one.
	// Then done, unless nil, gets the outcome on another goroutine.
	TurnDurable(done func(error)) bool
	// InProgress is true from a Request until that snapshot is published or has failed.
	InProgress() bool
	// LastSave is the Unix time, in seconds, of the last save or else of the start.
	LastSave() int64
	// Info lists the fields of INFO's persistence section that describe the disk.
	Info() []stats.Field
}

// Snapshots is nil until Start.
func (e *Engine) Snapshots() Snapshots { return e.disk.snapshots }

// cuts lets snapshots and full syncs have the one cut in turn, and counts what the next will find.
type cuts struct {
	taken   chan struct{}
	waiting atomic.Int32
	// changes counts writes since the start; savedChanges, those up to the last save.
	changes, savedChanges int64
	lastFlush             Flush
}

// ClaimCut waits, without the lock, for the right to the one cut. It reports false if cancel is closed first.
// The right ends with ReleaseCut, or with the Cut that BeginCut makes.
func (e *Engine) ClaimCut(cancel <-chan struct{}) bool {
	e.cuts.waiting.Add(1)
	defer e.cuts.waiting.Add(-1)
	select {
	case e.cuts.taken <- struct{}{}:
		return true
	case <-cancel:
		return false
	}
}

// ReleaseCut gives up the right to the cut. It needs no lock.
func (e *Engine) ReleaseCut() { <-e.cuts.taken }

// Cut is the data at one position of the log. One goroutine walks it, while clients go on.
type Cut struct {
	// Seq is the last record that the cut includes.
	Seq uint64
	// Full says that the cut has every key, and not only those changed since the last published one.
	Full bool
	// Keys is the number of keys in each database.
	Keys      []int64
	Libraries [][]byte
	// Position is where in a primary's feed the log says that the data is, or nil.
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

// Cut starts a cut, which may be full even if that was not asked for. It waits until the one before is closed, and takes the lock.
func (e *Engine) Cut(full bool) *Cut {
	e.ClaimCut(nil)
	e.Lock()
	defer e.Unlock()
	return e.BeginCut(full)
}

// BeginCut is Cut for one who has both the right to it and the lock.
func (e *Engine) BeginCut(full bool) *Cut {
	walk := e.space.Cut(full)
	return &Cut{
		Seq: e.Journal.Appended(), Full: walk.Full, Keys: walk.Keys, Libraries: e.libraries, Position: e.Journal.Position(),
		Changes: e.cuts.changes, LastFlush: e.cuts.lastFlush, engine: e, walk: walk,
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

// deliver does not wait for a busy script, which sets aside what it changes as any writer does.
func (c *Cut) deliver(take func(), visit func(*keyspace.Item)) {
	e := c.engine
	e.Interject(func() {
		take()
		if e.mu.congested && !e.mu.busy {
			e.Gate.Release()
		}
	})
	c.walk.Visit(visit)
}

// Close ends the cut. Unless it became a published snapshot, the next one is full.
func (c *Cut) Close(published bool) {
	if !published {
		c.engine.Interject(c.walk.Abandon)
	}
	for more := true; more; {
		_, more = c.Next(func(*keyspace.Item) {})
	}
	c.engine.ReleaseCut()
}

// Pressed reports whether somebody waits for the walker: for the next cut, or for room to set values aside.
func (c *Cut) Pressed() (pressed bool) {
	e := c.engine
	e.Interject(func() { pressed = e.cuts.waiting.Load() > 0 || e.space.SetAside() > maxSetAside/2 })
	return pressed
}

// UnsavedChanges counts the writes since the cut of the last save.
func (e *Engine) UnsavedChanges() int64 { return e.cuts.changes - e.cuts.savedChanges }

// NoteSaved says that a save has the writes that a Cut counted as its Changes. It takes the lock.
func (e *Engine) NoteSaved(changes int64) {
	e.Interject(func() { e.cuts.savedChanges = changes })
}

// CountUnsaved says, before Start, that the last save lacks at least so many writes. It takes the lock.
func (e *Engine) CountUnsaved(changes int64) {
	e.Interject(func() { e.cuts.savedChanges = min(e.cuts.savedChanges, e.cuts.changes-changes) })
}

// Space is for reading the sizes and counts of the databases. Unlike Call.Keyspace, it makes no reply wait for the disk.
func (e *Engine) Space() *keyspace.Space { return e.space }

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
func (e *Engine) Progress() (p Progress) {
	e.Interject(func() {
		usage := e.space.Usage()
		p = Progress{e.Journal.Appended(), e.UnsavedChanges(), usage.Keys, usage.ChangedKeys, usage.Bytes, len(e.libraries), e.cuts.lastFlush}
	})
	return p
}
