package tracking

import (
	"maps"
	"slices"
)

// broadcast is the clients of one prefix, and the keys with it that have changed in this section.
type broadcast struct {
	trackers []*Tracker
	// changedBy has each key's writer, or nil if there were several.
	changedBy map[string]*Tracker
}

// NoteChange keeps a changed key for the next Broadcast, and reports whether TellReaders has anybody to tell.
// writer is nil if no client made the change.
func (table *Table) NoteChange(name []byte, writer *Tracker) (hasReaders bool) {
	table.prefixes.Each(name, func(b *broadcast) {
		if b.changedBy == nil {
			b.changedBy = map[string]*Tracker{}
			table.changed = append(table.changed, b)
		}
		if earlier, changed := b.changedBy[string(name)]; !changed {
			b.changedBy[string(name)] = writer
		} else if earlier != writer && earlier != nil {
			b.changedBy[string(name)] = nil
		}
	})
	return table.readers[string(name)] != nil
}

// TellReaders invalidates a key for all who have read it, and forgets them.
func (table *Table) TellReaders(name string, writer *Tracker) {
	readers := table.readers[name]
	delete(table.readers, name)
	table.items -= len(readers)
	for id := range readers {
		t := table.trackers[id]
		if t != nil && !t.Broadcast && (t != writer || !t.NoLoop) {
			table.send(t, []string{name})
		}
	}
}

// HasBroadcasts is the quick test before Broadcast.
func (table *Table) HasBroadcasts() bool { return len(table.changed) > 0 }

// Broadcast tells the clients of each prefix, in one message, of the keys that have changed in this section.
func (table *Table) Broadcast() {
	for _, b := range table.changed {
		all := slices.Sorted(maps.Keys(b.changedBy))
		for _, t := range b.trackers {
			names := all
			if t.NoLoop {
				names = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return b.changedBy[name] == t })
			}
			names = t.client.Readable(names)
			if len(names) > 0 {
				table.send(t, names)
			}
		}
		b.changedBy = nil
	}
	table.changed = nil
}

// InvalidateAll tells every client to forget every key.
func (table *Table) InvalidateAll() {
	if !table.InUse() {
		return
	}
	for _, t := range table.trackers {
		table.InvalidateCache(t)
	}
	table.readers = map[string]map[int64]struct{}{}
	table.items = 0
}

// InvalidateCache tells one client to forget every key.
func (table *Table) InvalidateCache(t *Tracker) { table.send(t, nil) }

// send names keys that have changed; nil stands for all.
func (table *Table) send(t *Tracker, names []string) {
	target := t.client
	if t.Redirect != 0 {
		target = table.find(t.Redirect)
	}
	if target == nil {
		t.reportBrokenRedirect()
		return
	}
	if !target.RESP3() && (t.Redirect == 0 || !target.IsSubscriber()) {
		return
	}
	// The client may have lost the right to a key that it has cached, or have redirected to another user. The name
	// must then stay secret, but silence would leave the cache stale, so the whole cache goes.
	if len(t.client.Readable(names)) < len(names) || target != t.client && len(target.Readable(names)) < len(names) {
		names = nil
	}
	w := target.Outbox()
	if w.RESP3 {
		w.Push(2)
		w.BulkString("invalidate")
	} else {
		w.Push(3)
		w.BulkString("message")
		w.BulkString("__redis__:invalidate")
	}
	if names == nil {
		w.Null()
	} else {
		w.Strings(names...)
	}
}

func (t *Tracker) reportBrokenRedirect() {
	t.BrokenRedirect = true
	if t.client.RESP3() {
		w := t.client.Outbox()
		w.Push(2)
		w.BulkString("tracking-redir-broken")
		w.Int(t.Redirect)
	}
}
