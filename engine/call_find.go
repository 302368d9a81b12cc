package engine

import (
	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// Key is a key that a command has looked up; if it is missing, its Value is zero.
//
// Value.Packed points into the keyspace. It is read-only until Edit, and what
// was read from it is stale once the key is stored, replaced or deleted.
// Two lookups of one name give two Keys that do not see each other's changes.
type Key struct {
	keyspace.Entry
	DB int

	// scratch is where Edit copies a packed value.
	scratch []byte
}

// Type is the key's type, or value.None.
func (k *Key) Type() value.Type { return k.Value.Kind.Type() }

// Find looks a key up in the selected database. It counts as a use of the key
// and, for a read-only command, as a hit or a miss.
func (c *Call) Find(name []byte) *Key { return c.FindIn(c.Client.DB, name) }

// FindAs is Find for a key that must be missing or of one type.
func (c *Call) FindAs(name []byte, want value.Type) (*Key, error) {
	k := c.FindIn(c.Client.DB, name)
	if k.Type() != want && k.Exists() {
		return k, spec.ErrWrongType
	}
	return k, nil
}

// FindSource is Find for a key that even a write command only reads, and so counts as a hit or a miss.
func (c *Call) FindSource(name []byte) *Key {
	k := c.Find(name)
	if !c.Command.Is(spec.ReadOnly) && c.Client.draft == nil { // A draft's first run has counted.
		c.CountRead(k)
	}
	return k
}

// FindIn is Find in any database.
func (c *Call) FindIn(db int, name []byte) *Key {
	k := c.peekIn(db, name)
	if k.Exists() && !c.Client.NoTouch {
		c.Touch(k)
	}
	return k
}

// Peek is Find that does not count as a use.
func (c *Call) Peek(name []byte) *Key { return c.peekIn(c.Client.DB, name) }

func (c *Call) peekIn(db int, name []byte) *Key {
	k := c.Check(db, name)
	if c.Command.Is(spec.ReadOnly) {
		c.CountRead(k)
	}
	return k
}

// Check is Peek that counts as neither a hit nor a miss.
func (c *Call) Check(db int, name []byte) *Key {
	k := c.lookUp(db, name)
	if keyspace.IsPast(k.Deadline, c.Now) {
		c.expire(k)
	}
	return k
}

// CountRead counts a hit or a miss. It is for write commands that also read, such as GETDEL.
func (c *Call) CountRead(k *Key) {
	if k.Exists() {
		c.engine.stats.Hits++
		return
	}
	c.engine.stats.Misses++
	c.Notify(config.EventKeyMiss, "keymiss", k)
}

// Inspect looks a key up as it is stored, even if it is past its deadline.
func (c *Call) Inspect(db int, name []byte) *Key { return c.lookUp(db, name) }

func (c *Call) lookUp(db int, name []byte) *Key {
	e := c.engine
	if e.keysInUse == len(e.keys) {
		e.keys = append(e.keys, new(Key))
	}
	k := e.keys[e.keysInUse]
	hint := (*keyspace.Hint)(nil)
	e.keysInUse++
	k.Name = name
	k.DB = db
	if len(c.hints) > 0 && sameMemory(c.hints[0].Name, name) {
		k.Hash = c.hints[0].Hash
		hint = &c.hints[0]
		c.hints = c.hints[1:]
	} else {
		k.Hash = e.space.Hash(name)
	}
	e.space.Table(db).Find(&k.Entry, hint)
	if k.Value.Object != nil || len(k.Value.Packed) > briefBytes {
		c.mayTakeLong()
	}
	if e.hasUnsafeWrites && !c.Client.awaitsAll {
		c.Client.awaited = max(c.Client.awaited, e.lastWrite.of(k.Hash), e.lastWideWrite)
	}
	return k
}

func sameMemory(a, b []byte) bool { return len(a) == len(b) && len(a) > 0 && &a[0] == &b[0] }

// Done gives back the key that was found last. A command that goes through
// very many keys calls it for each, so that they need no memory.
func (c *Call) Done(k *Key) {
	if e := c.engine; e.keys[e.keysInUse-1] == k {
		e.keysInUse--
	}
}

// Expiry is what happens to something that is past its deadline.
type Expiry uint8

const (
	// Remove it, and log that.
	Remove Expiry = iota
	// Hide it from the reply but leave it: only reads run, on a replica or while the log takes no writes.
	Hide
	// Keep it as if it had no deadline: the log or a primary's stream is being replayed, and says when it went.
	Keep
)

// Expiry returns what to do with things that are past their deadline.
func (c *Call) Expiry() Expiry {
	switch {
	case c.Replaying() || c.engine.log == nil:
		return Keep
	case c.engine.link != nil, !c.Command.Is(spec.Write) && c.engine.holdsWrites():
		return Hide
	}
	return Remove
}

func (c *Call) expire(k *Key) {
	switch c.Expiry() {
	case Remove:
		c.engine.stats.ExpiredKeys++
		c.discard(k, aof.Expired, config.EventExpired, "expired")
	case Hide:
		k.Value = value.Value{}
		k.Deadline = value.NoDeadline
	case Keep:
	}
}

var wordDEL = []byte("DEL")

// discard deletes a key on the server's own account.
func (c *Call) discard(k *Key, cause aof.Cause, class config.Events, event string) {
	c.Expiring(func() { c.Delete(k) })
	c.engine.batch.Add(k.DB, c.Now, cause, [][]byte{wordDEL, k.Name})
	// SCAN and its kin may meet very many, which would be one huge transaction for a replica.
	if !c.nested && c.Command.Is(spec.ReadOnly) && len(c.Command.Keys) == 0 {
		c.engine.batch.EndRecord()
	}
	c.Notify(class, event, k)
}

// Expiring runs remove, which deletes parts of values that are past their
// deadline and must say so with LogAs. That is logged as expiry, ahead of the
// command and apart from whatever the command itself changes.
func (c *Call) Expiring(remove func()) {
	was := c.expiring
	c.expiring = true
	remove()
	c.expiring = was
}

// Keyspace is a database's table, for commands that count or walk its keys.
// They must change keys only through the call.
func (c *Call) Keyspace(db int) *keyspace.Table {
	c.Client.awaitsAll = true
	return c.engine.space.Table(db)
}
