package engine

import (
	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/expiry"
	"github.com/cairn/cairn/engine/invariants"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/watch"
)

// There are three ways to find a key. Each does what the one before does, and more:
//
//	Peek          nothing: the key is as it is stored, even past its deadline
//	FindOrExpire  removes or hides a key that is past its deadline
//	Use           counts a use of the key, for eviction; and for a read-only command a hit or a miss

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

// Peek finds a key without any effect on it. The reply then waits until the key's last write is safe.
func (c *Call) Peek(db int, name []byte) *Key {
	e := c.engine
	s := &e.stack
	if s.keysInUse == len(s.keys) {
		s.keys = append(s.keys, new(Key))
	}
	k := s.keys[s.keysInUse]
	s.keysInUse++
	k.Name = name
	k.DB = db
	var hint *keyspace.Hint
	if len(c.hints) > 0 && sameMemory(c.hints[0].Name, name) {
		hint = &c.hints[0]
		c.hints = c.hints[1:]
		k.Hash = hint.Hash
	} else {
		k.Hash = e.space.Hash(name)
	}
	e.space.Table(db).Find(&k.Entry, hint)
	if invariants.Enabled {
		s.audit.Found(db, &k.Entry)
	}
	if k.Value.Object != nil && !c.Command.Is(spec.Lookup) || len(k.Value.Packed) > stats.BriefBytes {
		c.mayTakeLong()
	}
	if e.Journal.HasUnsafeWrites() && !c.client.AwaitsAll() {
		c.client.Await(e.Journal.Needs(k.Hash))
	}
	return k
}

func sameMemory(a, b []byte) bool { return len(a) == len(b) && len(a) > 0 && &a[0] == &b[0] }

// FindOrExpire finds a key, which is missing if it is past its deadline.
func (c *Call) FindOrExpire(db int, name []byte) *Key {
	k := c.Peek(db, name)
	if keyspace.IsPast(k.Deadline, c.Now) {
		c.expire(k)
	}
	return k
}

// Use finds a key in the selected database, as most commands do.
func (c *Call) Use(name []byte) *Key {
	k := c.FindOrExpire(c.client.DB, name)
	if c.Command.Is(spec.ReadOnly) {
		c.CountRead(k)
	}
	c.Touch(k)
	return k
}

// UseAs is Use for a key that must be missing or of one type.
func (c *Call) UseAs(name []byte, want value.Type) (*Key, error) {
	k := c.Use(name)
	if k.Type() != want && k.Exists() {
		return k, spec.ErrWrongType
	}
	return k, nil
}

// CountRead counts a hit or a miss.
func (c *Call) CountRead(k *Key) {
	if k.Exists() {
		c.engine.Stats.Hits++
		return
	}
	c.engine.Stats.Misses++
	c.Notify(config.EventKeyMiss, "keymiss", k)
}

// CountSource is CountRead for a key that Use has found and the command only reads, whether or not it writes others.
func (c *Call) CountSource(k *Key) *Key {
	// Use has counted for a read-only command, and so has the first run of one that was offloaded.
	if !c.Command.Is(spec.ReadOnly) && !c.client.hasRun() {
		c.CountRead(k)
	}
	return k
}

// Touch counts a use of a key, unless it is missing or the client has asked not to.
func (c *Call) Touch(k *Key) {
	if k.Exists() && (!c.client.NoTouch || c.Command.Is(spec.Touches)) {
		c.setAccess(k, c.engine.evictor.Used(k.Access))
	}
}

func (c *Call) setAccess(k *Key, access uint32) {
	if k.Access != access {
		k.Access = access
		c.engine.space.Table(k.DB).Touch(&k.Entry)
	}
}

// IdleSeconds is how long ago the key was used, unless the policy is LFU.
func (c *Call) IdleSeconds(k *Key) int64 { return c.engine.evictor.IdleSeconds(k.Access) }

// Frequency is the key's counter, if the policy is LFU.
func (c *Call) Frequency(k *Key) int64 { return c.engine.evictor.Frequency(k.Access) }

// SetRecency gives a stored key an idle time or a frequency, whichever the policy uses, unless that is negative.
func (c *Call) SetRecency(k *Key, idleSeconds, frequency int64) {
	c.setAccess(k, c.engine.evictor.Given(k.Access, idleSeconds, frequency))
}

// Done gives back the key that was found last. A command that goes through
// very many keys calls it for each, so that they need no memory.
func (c *Call) Done(k *Key) {
	if s := &c.engine.stack; s.keys[s.keysInUse-1] == k {
		s.keysInUse--
	}
}

// Keyspace is a database's table, for commands that count or walk its keys.
// They must change keys only through the call.
func (c *Call) Keyspace(db int) *keyspace.Table {
	c.client.SetAwaitsAll(true)
	return c.engine.space.Table(db)
}

// Expiry returns what to do with things that are past their deadline.
func (c *Call) Expiry() expiry.Action {
	switch e := c.engine; {
	case c.Source != spec.FromClient || !e.Journal.Started():
		return expiry.Keep
	case e.Role() == Replica:
		return expiry.Hide
	// For a group, see MustLogMisses.
	case !c.Command.Is(spec.Write) && !e.mayWriteItself() && !e.Config().InGroup():
		return expiry.Hide
	}
	return expiry.Remove
}

// MustLogMisses reports whether something that is past its deadline may be left out of a reply only once it is removed.
// So it is on a group's primary, whose successor's clock may be behind.
func (c *Call) MustLogMisses() bool { return c.Config().InGroup() && c.Expiry() == expiry.Remove }

// HidesBefore is the time that a deadline must precede for a command that removes nothing to leave its key or field out.
func (c *Call) HidesBefore() int64 {
	if c.MustLogMisses() {
		return 0
	}
	return c.Now
}

// AlreadyPast reports whether a deadline that is being set has passed, so that
// the command should delete instead and log that. In a replay none has.
func (c *Call) AlreadyPast(deadline int64) bool {
	return deadline <= c.Now && c.Source == spec.FromClient
}

func (c *Call) expire(k *Key) {
	switch c.Expiry() {
	case expiry.Remove:
		c.engine.Stats.ExpiredKeys++
		c.discard(k, aof.Expired, config.EventExpired, "expired")
	case expiry.Hide:
		k.Value = value.Value{}
		k.Deadline = value.NoDeadline
	case expiry.Keep:
	}
}

// watchedKeys is a call as package watch sees it.
type watchedKeys Call

func (w *watchedKeys) Status(db int, name []byte) watch.Status {
	c := (*Call)(w)
	k := c.Peek(db, name)
	c.Done(k)
	switch {
	case !k.Exists():
		return watch.Missing
	case keyspace.IsPast(k.Deadline, c.Now):
		return watch.Expired
	}
	return watch.Live
}
