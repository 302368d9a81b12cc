package blocking

import (
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
)

// Has reports whether anybody waits for a key of a database.
func (all *Lines) Has(db int) bool { return len(all.databases[db].waiters) > 0 }

// AwaitsGrowth reports whether anybody waits for more than one element of a list in a database.
func (all *Lines) AwaitsGrowth(db int) bool { return all.databases[db].onGrowth > 0 }

// Signal makes a key ready, which now has a value of a type or none. It passes
// over a change that can serve nobody, which would give the key an early turn.
func (all *Lines) Signal(db int, name []byte, now value.Type) {
	d := &all.databases[db]
	key := d.waiters[string(name)]
	if key != nil && (key.onAnyChange > 0 || d.lines[lineName{key, now, ""}] != nil) {
		all.signal(key)
	}
}

// SignalTopic is Signal for only those that wait for one topic, whatever the key's type, and demand less than limit.
func (all *Lines) SignalTopic(db int, name, topic []byte, limit Demand) {
	d := &all.databases[db]
	key := d.waiters[string(name)]
	if key == nil || key.ready {
		return
	}
	if l := d.lines[lineName{key, value.None, string(topic)}]; l != nil && !l.ready && l.least.below(limit) {
		l.ready = true
		all.ready = append(all.ready, readiness{key, l})
	}
}

// SignalAll makes every key of a database ready.
func (all *Lines) SignalAll(db int) {
	for _, key := range all.databases[db].waiters {
		all.signal(key)
	}
}

func (all *Lines) signal(key *waitedKey) {
	if !key.ready {
		key.ready = true
		all.ready = append(all.ready, readiness{key: key})
	}
}

// AnyReady is the quick test before Serve.
func (all *Lines) AnyReady() bool { return len(all.ready) > 0 }

// Serve runs the commands that wait for the ready keys, first come first served.
func (all *Lines) Serve() {
	// The command that made the keys ready may have run long enough for them to expire.
	all.clock.Refresh()
	for i := 0; i < len(all.ready); i++ { //nolint:intrange // serving adds to the list
		if next := all.ready[i]; next.line == nil {
			all.serveKey(next.key)
		} else {
			next.line.ready = false
			all.serveLine(next.line)
		}
	}
	clear(all.ready)
	all.ready = all.ready[:0]
}

func (all *Lines) serveKey(key *waitedKey) {
	key.ready = false
	// Lines leave the key as they empty.
	lines := make([]*line, 0, 4)
	for at := key.lines.Front(); at != nil; at = at.Next() {
		lines = append(lines, itemOf[line](at))
	}
	for _, l := range lines {
		all.serveLine(l)
	}
}

func (all *Lines) serveLine(l *line) {
	var (
		name     = []byte(l.key.name)
		refused  bool
		unserved Demand // the least demand that was refused
	)
	for p := itemOf[place](l.places.Front()); p != nil; {
		next := itemOf[place](p.inLine.Next())
		if !refused || p.demand.below(unserved) {
			if l.readyAs != value.None && all.typeOf(l.key.db, name) != l.readyAs {
				return
			}
			p.ticket.waiter.Retry()
			if p.ticket.isValid() {
				refused = true
				unserved = p.demand
			}
		}
		if refused && !l.least.below(unserved) {
			return
		}
		p = next
		if p != nil && !p.ticket.isValid() {
			// The command has cost another client its connection.
			p = itemOf[place](l.places.Front())
		}
	}
}

func (all *Lines) typeOf(db int, name []byte) value.Type {
	entry := keyspace.Entry{Name: name, Hash: all.space.Hash(name)}
	all.space.Table(db).Find(&entry, nil)
	if keyspace.IsPast(entry.Deadline, all.clock.Ms) {
		return value.None
	}
	return entry.Value.Kind.Type()
}
