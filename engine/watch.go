package engine

import (
	"slices"

	"github.com/cairn/cairn/engine/keyspace"
)

type watchedKey struct {
	client *Client
	db     int
	name   string
	// expired says that the key was past its deadline already, so that its removal is no change.
	expired bool
}

// Watching returns the number of keys that the client watches, and whether one has changed.
func (client *Client) Watching() (keys int, spoiled bool) {
	return len(client.transaction.watches), client.transaction.spoiled
}

// WatchedKeys counts the keys that any client watches.
func (e *Engine) WatchedKeys() (keys int) {
	for i := range e.databases {
		keys += len(e.databases[i].watchers)
	}
	return keys
}

func (c *Call) expiredSinceWatch(w *watchedKey) bool {
	k := c.lookUp(w.db, []byte(w.name))
	c.Done(k)
	return !w.expired && keyspace.IsPast(k.Deadline, c.Now)
}

func watch(c *Call) error {
	t, db := &c.Client.transaction, &c.engine.databases[c.DB()]
	if t.open {
		return Error("ERR WATCH inside MULTI is not allowed")
	}
	if db.watchers == nil {
		db.watchers = map[string][]*watchedKey{}
	}
	isOwn := func(w *watchedKey) bool { return w.client == c.Client }
	for _, name := range c.Args[1:] {
		if t.spoiled || slices.ContainsFunc(db.watchers[string(name)], isOwn) {
			continue
		}
		k := c.lookUp(c.DB(), name)
		w := &watchedKey{c.Client, c.DB(), string(name), keyspace.IsPast(k.Deadline, c.Now)}
		db.watchers[w.name], t.watches = append(db.watchers[w.name], w), append(t.watches, w)
		t.watchBytes += sizeOfName(w.name)
		c.Done(k)
	}
	c.Out.OK()
	return nil
}

func unwatch(c *Call) error {
	c.Client.unwatch()
	c.Client.transaction.spoiled = false
	c.Out.OK()
	return nil
}

func (client *Client) unwatch() {
	client.transaction.watchBytes = 0
	for _, w := range client.transaction.watches {
		watchers := client.engine.databases[w.db].watchers
		if rest := slices.DeleteFunc(watchers[w.name], func(other *watchedKey) bool { return other == w }); len(rest) > 0 {
			watchers[w.name] = rest
		} else {
			delete(watchers, w.name)
		}
	}
	client.transaction.watches = nil
}

func (db *database) spoilWatches(k *Key) {
	for _, w := range db.watchers[string(k.Name)] {
		if w.expired && !k.Exists() {
			w.expired = false
		} else {
			w.client.transaction.spoiled = true
		}
	}
}

// spoilReplacedWatches is for a database whose keys are about to give way to
// those of database incoming, or to none if that is negative.
func (c *Call) spoilReplacedWatches(watched, incoming int) {
	for name, watches := range c.engine.databases[watched].watchers {
		old, next := c.lookUp(watched, []byte(name)), new(Key)
		if incoming >= 0 {
			next = c.lookUp(incoming, []byte(name))
		}
		stale := keyspace.IsPast(next.Deadline, c.Now)
		for _, w := range watches {
			if old.Exists() && !w.expired || next.Exists() && !stale {
				w.client.transaction.spoiled = true
			}
			w.expired = stale
		}
		c.Done(next)
		c.Done(old)
	}
}
