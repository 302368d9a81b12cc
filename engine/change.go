package engine

import (
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/invariants"
	"github.com/cairn/cairn/engine/pubsub"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// This file is the one path that changes take. Every write, expiry and eviction passes through it, and so
// reaches snapshots, the log, replicas, WATCH, tracking, blocked clients, notifications and the account of memory.
//
// A handler keeps two rules, which a build with the tag `invariants` checks:
//
//  1. It calls Edit before it changes a value, and Store afterwards. Otherwise a snapshot that is being
//     taken gets the new value in place of the old.
//  2. It calls LogAs if running the same arguments again could give another result. Otherwise a replay does.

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
	if invariants.Enabled {
		c.engine.stack.audit.Edits(k.DB, k.Name)
	}
	c.engine.space.Table(k.DB).Prepare(&k.Entry)
	if c.engine.offloads.Any() {
		c.engine.offloads.Spoil(k.Value.Object)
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
	if was != value.Missing && c.Config().KeyspaceEvents != 0 {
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
	c.writeBack(k)
	c.noteWrite(k)
}

// Recode writes back a value whose encoding has changed and whose content has
// not. Nobody is told, and nothing is logged.
func (c *Call) Recode(k *Key) { c.writeBack(k) }

func (c *Call) writeBack(k *Key) (was value.Kind) {
	if invariants.Enabled {
		defer c.engine.stack.audit.Stores(k.DB, k.Name)()
	}
	return c.engine.space.Table(k.DB).Put(&k.Entry)
}

func (c *Call) put(k *Key) (was value.Kind) {
	e := c.engine
	if k.Access == 0 || e.Config().MaxMemoryPolicy.LRM() {
		k.Access = e.evictor.First()
	}
	was = c.writeBack(k)
	c.noteChange(k)
	if was == value.Missing {
		c.Notify(config.EventNew, "new", k)
	}
	return was
}

// Delete removes the key, and reports whether it was there. It announces nothing.
func (c *Call) Delete(k *Key) bool {
	if invariants.Enabled {
		defer c.engine.stack.audit.Stores(k.DB, k.Name)()
	}
	if !c.engine.space.Table(k.DB).Delete(&k.Entry) {
		return false
	}
	k.Access = 0
	c.noteChange(k)
	c.Wake(k)
	return true
}

var wordDEL = []byte("DEL")

// discard deletes a key on the server's own account.
func (c *Call) discard(k *Key, cause aof.Cause, class config.Events, event string) {
	c.Expiring(0, func() { c.Delete(k) })
	c.log(k.DB, cause, [][]byte{wordDEL, k.Name})
	// SCAN and its kin may meet very many, which would be one huge transaction for a replica.
	if !c.nested && c.Command.Is(spec.ReadOnly) && len(c.Command.Keys) == 0 {
		c.engine.Journal.EndRecord()
	}
	c.Notify(class, event, k)
}

// Expiring runs remove, which deletes so many parts of a value that are past their deadline, and must say
// so with LogAs. That is logged as expiry, ahead of the command and apart from whatever the command itself changes.
func (c *Call) Expiring(parts int, remove func()) {
	c.engine.Stats.ExpiredFields += int64(parts)
	was := c.expiring
	c.expiring = true
	remove()
	c.expiring = was
}

func (c *Call) noteWrite(k *Key) {
	e := c.engine
	e.Journal.NoteWrite(k.Hash)
	e.space.Recount(k.DB)
	if !c.expiring {
		c.changed = true
		e.cuts.changes++
	}
}

func (c *Call) noteChange(k *Key) {
	c.noteWrite(k)
	e := c.engine
	if e.Watches.Has(k.DB) && e.Watches.IsWatched(k.DB, k.Name) {
		c.mayTakeLong()
		e.Watches.Spoil(k.DB, k.Name, k.Exists())
	}
	if e.Tracking.InUse() {
		c.invalidate(k.Name)
	}
}

func (c *Call) invalidate(name []byte) {
	writer := &c.client.Tracker
	if c.expiring {
		writer = nil
	}
	if hasReaders := c.engine.Tracking.NoteChange(name, writer); hasReaders {
		c.mayTakeLong()
		c.engine.Tracking.TellReaders(string(name), writer)
	}
}

// MarkChanged has the command logged although it stored no key.
func (c *Call) MarkChanged() {
	c.changed = true
	c.engine.cuts.changes++
}

// CountChanges adds to rdb_changes_since_last_save, for which Store counts one.
func (c *Call) CountChanges(more int) { c.engine.cuts.changes += int64(more) }

// Flush empties databases.
func (c *Call) Flush(first, count int) {
	e := c.engine
	for db := first; db < first+count; db++ {
		if keys := e.space.Table(db).Len(); keys > 0 {
			e.cuts.changes += keys
			e.cuts.lastFlush = Flush{Seq: e.Journal.OpenSeq(), Time: time.UnixMilli(c.Now), All: count == e.Config().Databases}
		}
		e.Watches.SpoilReplaced(db, -1, (*watchedKeys)(c))
		e.space.Flush(db)
		e.Blocked.SignalAll(db)
	}
	e.Tracking.InvalidateAll()
	c.noteWideWrite()
}

// Swap exchanges two databases.
func (c *Call) Swap(a, b int) {
	e := c.engine
	if a != b {
		e.Watches.SpoilReplaced(a, b, (*watchedKeys)(c))
		e.Watches.SpoilReplaced(b, a, (*watchedKeys)(c))
		e.Blocked.SignalAll(a)
		e.Blocked.SignalAll(b)
		e.space.Swap(a, b)
		e.Journal.NoteSwap(a)
		e.Journal.NoteSwap(b)
		e.Tracking.InvalidateAll()
	}
	e.cuts.changes++
	c.noteWideWrite()
}

func (c *Call) noteWideWrite() {
	if invariants.Enabled {
		c.engine.stack.audit.Replaces()
	}
	c.changed = true
	c.engine.Journal.NoteWideWrite()
}

// Libraries are the sources of the function libraries. The slice is never changed.
func (e *Engine) Libraries() [][]byte { return e.libraries }

// UseLibraries makes the reply wait until the libraries that it depends on are safe.
func (c *ServerCall) UseLibraries() { c.client.Await(c.engine.Journal.LibrariesNeed()) }

// SetLibraries replaces what snapshots store of the function libraries, and has
// the command logged. The slice and the sources become the engine's.
func (c *ServerCall) SetLibraries(sources [][]byte) {
	c.engine.libraries = sources
	if !c.Source.IsFile() {
		c.engine.Journal.NoteLibraryWrite()
	}
	c.MarkChanged()
}

// Notify announces a keyspace event, if its class is switched on.
func (c *Call) Notify(class config.Events, event string, k *Key) {
	if c.Config().KeyspaceEvents&class != 0 {
		c.announce(event, k)
	}
}

func (c *Call) notifyGroup(event string, k *Key) {
	if c.Config().KeyspaceEvents != 0 && event != "" {
		c.Notify(c.Command.Group.Events(), event, k)
	}
}

func (c *Call) announce(event string, k *Key) {
	if e := c.engine; !c.Source.IsFile() && e.PubSub.MayHear() {
		c.mayTakeLong()
		e.PubSub.Announce(e.Config().KeyspaceEvents, k.DB, k.Name, event)
	}
}

// NotifyOn announces an event on a channel that only the handler can name, such as that of a field.
func (c *Call) NotifyOn(channel, message []byte) {
	c.mayTakeLong()
	c.engine.PubSub.Publish(pubsub.Channels, channel, message)
}

// Publish serves PUBLISH and SPUBLISH, which go to the replicas although they change no data. It counts the receivers.
func (c *ServerCall) Publish(kind pubsub.Kind, channel, message []byte) int {
	c.mayTakeLong()
	if feed := c.engine.Journal.Feed; feed != nil && c.Source == spec.FromClient {
		feed.Add(c.DB(), [][]byte{Arg(&c.Call, c.Command.Name), channel, message})
	}
	return c.engine.PubSub.Publish(kind, channel, message)
}

// LogAs logs args in place of the command, whose result depended on time,
// chance, settings or order. Several calls log several commands.
func (c *Call) LogAs(args ...[]byte) {
	cause := aof.Expired
	if !c.expiring {
		cause = aof.ByClient
		c.logged = true
	}
	if !c.Source.IsFile() {
		c.log(c.client.DB, cause, args)
	}
}

func (c *Call) log(db int, cause aof.Cause, args [][]byte) {
	if invariants.Enabled {
		c.engine.stack.audit.Logs(db, c.Now, cause, args)
	}
	c.engine.Journal.Add(db, c.Now, cause, args)
}

// logVerbatim logs the command as it came, but under its true name.
func (c *Call) logVerbatim() {
	e := c.engine
	name := c.Args[0]
	if e.names != &e.commands.byName {
		c.Args[0] = Arg(c, c.Command.top().Name)
	}
	c.log(c.client.DB, aof.ByClient, c.Args)
	c.Args[0] = name
}

// Replicated reports whether what the command logs goes to replicas too. They may be Redis
// or Valkey, so what only one of them knows is then worth logging as its effect, even a long one.
func (c *Call) Replicated() bool { return c.engine.Journal.Feed != nil }

// ReserveLog refuses a write that takes about so many bytes in the log, if that has no room for them. It is for
// one that admission could not judge, since its effect is far larger than its arguments. It comes before the first change.
func (c *Call) ReserveLog(bytes int) error {
	if c.Source != spec.FromClient {
		return nil
	}
	if err := c.engine.Journal.ReserveNow(bytes); err != nil {
		return spec.Misconfigured(err)
	}
	return nil
}
