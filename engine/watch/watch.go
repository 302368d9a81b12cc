// Package watch serves WATCH: it knows whose next EXEC must fail when a key changes. The engine lock guards all of it.
package watch

import (
	"slices"

	"github.com/cairn/cairn/engine/memory"
)

// Watcher is one client's watches.
type Watcher struct {
	// Spoiled says that a watched key has changed.
	Spoiled bool

	watches []*watch
	bytes   int64
}

type watch struct {
	watcher *Watcher
	db      int
	name    string
	// expired says that the key was past its deadline already, so that its removal is no change.
	expired bool
	// previous and next link the watches of one key.
	previous, next *watch
}

// Len is the number of keys that are watched.
func (w *Watcher) Len() int { return len(w.watches) }

// Bytes is the memory that the watches take.
func (w *Watcher) Bytes() int64 { return w.bytes }

// Status is how a key stands.
type Status uint8

// The statuses. An Expired key is past its deadline, and has not been removed yet.
const (
	Missing Status = iota
	Live
	Expired
)

// Keys tells how any key stands, without changing it.
type Keys interface {
	Status(db int, name []byte) Status
}

// HasExpired reports whether a watched key has passed its deadline since it was watched.
func (w *Watcher) HasExpired(keys Keys) bool {
	return slices.ContainsFunc(w.watches, func(one *watch) bool {
		return keys.Status(one.db, []byte(one.name)) == Expired && !one.expired
	})
}

// Table has the first watch of each key's list, by database.
type Table []map[string]*watch

// Has reports whether any key of a database is watched.
func (t Table) Has(db int) bool { return len(t[db]) > 0 }

// Keys counts the keys that any client watches.
func (t Table) Keys() (keys int) {
	for _, watched := range t {
		keys += len(watched)
	}
	return keys
}

// Add watches a key, unless the watcher does so already.
func (t Table) Add(w *Watcher, db int, name []byte, keys Keys) {
	first := t[db][string(name)]
	if w.Spoiled || w.has(db, name, first) {
		return
	}
	added := &watch{watcher: w, db: db, name: string(name), expired: keys.Status(db, name) == Expired, next: first}
	if first != nil {
		first.previous = added
	}
	if t[db] == nil {
		t[db] = map[string]*watch{}
	}
	t[db][added.name] = added
	w.watches = append(w.watches, added)
	w.bytes += memory.SizeOfName(added.name)
}

// has walks the watcher's list and the key's in step, as a watch would be on both and one may be long.
func (w *Watcher) has(db int, name []byte, ofKey *watch) bool {
	for _, own := range w.watches {
		if ofKey == nil {
			break
		}
		if ofKey.watcher == w || own.db == db && own.name == string(name) {
			return true
		}
		ofKey = ofKey.next
	}
	return false
}

// Reset leaves a watcher as it was before its first watch.
func (t Table) Reset(w *Watcher) {
	for _, one := range w.watches {
		if one.next != nil {
			one.next.previous = one.previous
		}
		switch {
		case one.previous != nil:
			one.previous.next = one.next
		case one.next != nil:
			t[one.db][one.name] = one.next
		default:
			delete(t[one.db], one.name)
		}
	}
	*w = Watcher{}
}

// IsWatched reports whether Spoil has work to do for a key.
func (t Table) IsWatched(db int, name []byte) bool { return t[db][string(name)] != nil }

// Spoil follows a change to a key, which still exists or has been removed.
func (t Table) Spoil(db int, name []byte, exists bool) {
	for one := t[db][string(name)]; one != nil; one = one.next {
		if one.expired && !exists {
			one.expired = false
			continue
		}
		// The watcher's watches have done their work, so later writes need not pass them. This one keeps its next.
		t.Reset(one.watcher)
		one.watcher.Spoiled = true
	}
}

// SpoilReplaced is for a database whose keys are about to give way to those of
// database incoming, or to none if that is negative.
func (t Table) SpoilReplaced(db, incoming int, keys Keys) {
	for name, first := range t[db] {
		old := keys.Status(db, []byte(name))
		next := Missing
		if incoming >= 0 {
			next = keys.Status(incoming, []byte(name))
		}
		for one := first; one != nil; one = one.next {
			if old != Missing && !one.expired || next == Live {
				one.watcher.Spoiled = true
			}
			one.expired = next == Expired
		}
	}
}
