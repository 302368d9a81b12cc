package engine

import (
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/value"
)

// This file is the one door for change: every write, expiry and eviction
// passes through it, and so reaches snapshots, the log, WATCH, tracking,
// blocked clients and notifications.

// editRoom is the spare capacity of a packed value that is being edited.
const editRoom = 4 << 10

// Edit makes the key's value safe to change, and returns it. A packed value
// becomes a copy with room to grow, so nothing changes until Store; an Object
// is changed in place, so a change to it must be followed by Store.
func (c *Call) Edit(k *Key) *value.Value {
	if k.Value.Object != nil {
		return c.EditInPlace(k)
	}
	if size := len(k.Value.Packed) + editRoom; cap(k.scratch) < size {
		k.scratch = make([]byte, 0, 2*size)
	}
	k.Value.Packed = append(k.scratch, k.Value.Packed...)
	return &k.Value
}

// EditInPlace is Edit without the copy, for overwriting a few bytes of a long
// packed value. Any change must be followed by Store.
func (c *Call) EditInPlace(k *Key) *value.Value {
	c.engine.space.Table(k.DB).Prepare(&k.Entry)
	if len(c.engine.drafts.open) > 0 {
		c.engine.drafts.spoil(k.Value.Object)
	}
	return &k.Value
}

// Store writes the key's Value and Deadline back, or deletes the key if its
// value is now empty. event, unless empty, is announced in the class of the
// command's group, and then "del" if the key went.
func (c *Call) Store(k *Key, event string) {
	if !k.Exists() {
		if c.Delete(k) {
			c.notifyGroup(event, k)
			c.Notify(config.EventGeneric, "del", k)
		}
		return
	}
	if c.put(k) == value.Missing {
		c.Wake(k)
	}
	c.notifyGroup(event, k)
}

// Replace gives the key a new value and deadline, whatever it held. v must
// exist; its bytes are copied, and an Object becomes the key's own.
func (c *Call) Replace(k *Key, v value.Value, deadline int64, event string) {
	k.Value = v
	k.Deadline = deadline
	c.Overwrite(k, event)
}

// Overwrite is Replace for a key whose Value and Deadline have been assigned.
func (c *Call) Overwrite(k *Key, event string) {
	was := c.put(k)
	c.Wake(k)
	if was != value.Missing && c.engine.settings.KeyspaceEvents != 0 {
		c.Notify(config.EventOverwritten, "overwritten", k)
		if was.Type() != k.Type() {
			c.Notify(config.EventTypeChanged, "type_changed", k)
		}
	}
	c.notifyGroup(event, k)
}

// StoreResult is how the STORE commands end: it replaces the key with v and
// no deadline or, if v is empty, deletes the key and announces "del".
func (c *Call) StoreResult(k *Key, v value.Value, event string) {
	if v.Exists() {
		c.Replace(k, v, value.NoDeadline, event)
	} else if c.Delete(k) {
		c.Notify(config.EventGeneric, "del", k)
	}
}

// StoreQuietly is Store for a change that WATCH and client tracking do not
// see and that has no event, such as one to a stream's consumer groups.
func (c *Call) StoreQuietly(k *Key) {
	c.engine.space.Table(k.DB).Put(&k.Entry)
	c.noteWrite(k)
}

// Recode writes back a value whose encoding has changed and whose content has
// not. Nobody is told, and nothing is logged.
func (c *Call) Recode(k *Key) { c.engine.space.Table(k.DB).Put(&k.Entry) }

func (c *Call) put(k *Key) (was value.Kind) {
	e := c.engine
	if k.Access == 0 || e.settings.MaxMemoryPolicy.LRM() {
		k.Access = e.firstAccess()
	}
	was = e.space.Table(k.DB).Put(&k.Entry)
	c.noteChange(k)
	if was == value.Missing {
		c.Notify(config.EventNew, "new", k)
	}
	return was
}

// Delete removes the key, and reports whether it was there. It announces nothing.
func (c *Call) Delete(k *Key) bool {
	if !c.engine.space.Table(k.DB).Delete(&k.Entry) {
		return false
	}
	k.Access = 0
	c.noteChange(k)
	c.Wake(k)
	return true
}

func (c *Call) noteWrite(k *Key) {
	e := c.engine
	e.lastWrite.note(k.Hash, e.openSeq())
	e.space.Recount(k.DB)
	if !c.expiring {
		c.changed = true
		e.changes++
	}
}

func (c *Call) noteChange(k *Key) {
	c.noteWrite(k)
	e := c.engine
	if len(e.databases[k.DB].watchers) > 0 {
		c.spoilWatches(k)
	}
	if e.tracking.clients > 0 {
		c.invalidate(k.Name)
	}
}

// LogAs logs args in place of the command, whose result depended on time,
// chance, settings or order. Several calls log several commands.
func (c *Call) LogAs(args ...[]byte) {
	cause := aof.Expired
	if !c.expiring {
		cause = aof.ByClient
		c.logged = true
	}
	if !c.Recovering() {
		c.engine.batch.Add(c.Client.DB, c.Now, cause, args)
	}
}

// MarkChanged has the command logged although it stored no key.
func (c *Call) MarkChanged() {
	c.changed = true
	c.engine.changes++
}

// CountChanges adds to rdb_changes_since_last_save, for which Store counts one.
func (c *Call) CountChanges(more int) { c.engine.changes += int64(more) }

// Flush empties databases.
func (c *Call) Flush(first, count int) {
	e := c.engine
	for db := first; db < first+count; db++ {
		if keys := e.space.Table(db).Len(); keys > 0 {
			e.changes += keys
			e.lastFlush = Flush{Seq: e.openSeq(), Time: time.UnixMilli(c.Now), All: count == len(e.databases)}
		}
		c.spoilReplacedWatches(db, -1)
		e.space.Flush(db)
		e.signalAllReady(db)
	}
	c.invalidateAll()
	c.noteWideWrite()
}

// Swap exchanges two databases.
func (c *Call) Swap(a, b int) {
	if a != b {
		c.spoilReplacedWatches(a, b)
		c.spoilReplacedWatches(b, a)
		c.engine.signalAllReady(a)
		c.engine.signalAllReady(b)
		c.engine.space.Swap(a, b)
		c.invalidateAll()
	}
	c.engine.changes++
	c.noteWideWrite()
}

func (c *Call) noteWideWrite() {
	c.changed, c.engine.lastWideWrite = true, c.engine.openSeq()
}

// Libraries are the sources of the function libraries. The slice is never changed.
func (c *Call) Libraries() [][]byte { return c.engine.libraries }

// UseLibraries makes the reply wait until the libraries that it depends on are safe.
func (c *Call) UseLibraries() { c.Client.awaited = max(c.Client.awaited, c.engine.lastLibraryWrite) }

// SetLibraries replaces what snapshots store of the function libraries, and has
// the command logged. The slice and the sources become the engine's.
func (c *Call) SetLibraries(sources [][]byte) {
	e := c.engine
	e.libraries = sources
	if !c.Recovering() {
		e.lastLibraryWrite = e.openSeq()
	}
	c.MarkChanged()
}
