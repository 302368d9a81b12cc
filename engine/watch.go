package engine

import (
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
)

type watchedKey struct {
	client *Client
	db     int
	name   string
	// expired says that the key was past its deadline already, so that its removal is no change.
	expired bool
	// previous and next link the watches of one key.
	previous, next *watchedKey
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
	t := &c.Client.transaction
	db := &c.engine.databases[c.DB()]
	if t.open {
		return spec.Error("ERR WATCH inside MULTI is not allowed")
	}
	if db.watchers == nil {
		db.watchers = map[string]*watchedKey{}
	}
	for _, name := range c.Args[1:] {
		first := db.watchers[string(name)]
		if t.spoiled || c.isWatching(name, first) {
			continue
		}
		k := c.lookUp(c.DB(), name)
		w := &watchedKey{client: c.Client, db: c.DB(), name: string(name), expired: keyspace.IsPast(k.Deadline, c.Now), next: first}
		if first != nil {
			first.previous = w
		}
		db.watchers[w.name] = w
		t.watches = append(t.watches, w)
		t.watchBytes += sizeOfName(w.name)
		c.Done(k)
	}
	c.Out.OK()
	return nil
}

// isWatching walks the client's watches and the key's in step, as a watch would be on both lists and one may be long.
func (c *Call) isWatching(name []byte, ofKey *watchedKey) bool {
	for _, own := range c.Client.transaction.watches {
		if ofKey == nil {
			break
		}
		if ofKey.client == c.Client || own.db == c.DB() && own.name == string(name) {
			return true
		}
		ofKey = ofKey.next
	}
	return false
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
		if w.next != nil {
			w.next.previous = w.previous
		}
		switch {
		case w.previous != nil:
			w.previous.next = w.next
		case w.next != nil:
			watchers[w.name] = w.next
		default:
			delete(watchers, w.name)
		}
	}
	client.transaction.watches = nil
}

func (c *Call) spoilWatches(k *Key) {
	for w := c.engine.databases[k.DB].watchers[string(k.Name)]; w != nil; w = w.next {
		c.mayTakeLong()
		if w.expired && !k.Exists() {
			w.expired = false
			continue
		}
		// The client's watches have done their work, so later writes need not pass them. w keeps its next.
		w.client.transaction.spoiled = true
		w.client.unwatch()
	}
}

// spoilReplacedWatches is for a database whose keys are about to give way to
// those of database incoming, or to none if that is negative.
func (c *Call) spoilReplacedWatches(watched, incoming int) {
	for name, first := range c.engine.databases[watched].watchers {
		old := c.lookUp(watched, []byte(name))
		next := new(Key)
		if incoming >= 0 {
			next = c.lookUp(incoming, []byte(name))
		}
		stale := keyspace.IsPast(next.Deadline, c.Now)
		for w := first; w != nil; w = w.next {
			if old.Exists() && !w.expired || next.Exists() && !stale {
				w.client.transaction.spoiled = true
			}
			w.expired = stale
		}
		c.Done(next)
		c.Done(old)
	}
}
