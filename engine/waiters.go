package engine

import (
	"container/list"
	"slices"

	"github.com/cairn/cairn/engine/value"
)

// The clients that wait for a key stand in lines, one for each thing that they can wait for: a type
// of value or a consumer group. A write then costs what it serves, however many wait:
//
//  1. A key is ready when it comes, goes or is replaced, or when a handler says so. A change to a
//     list or sorted set that was there already can help nobody, as its line is empty.
//  2. A key or a line is on the list of ready ones once, however often it is signalled.
//  3. Once a command in a line has run in vain, those behind it are passed over unless they ask for less.

// Interest is what a blocked command waits for at one key.
type Interest struct {
	Key []byte
	// Type is what the key must hold. A command that asks for value.None is run
	// again whatever the key holds, even nothing, so that it can fail.
	Type value.Type
	// Topic names a part of the value, for WakeTopic.
	Topic string
	// Demand orders the commands of one type and topic: what does not satisfy one satisfies none that demands as much.
	Demand Demand
}

// Demand is a number of 128 bits, the higher half first.
type Demand [2]uint64

func (d Demand) below(other Demand) bool { return slices.Compare(d[:], other[:]) < 0 }

// waitedKey is a key that has waiters.
type waitedKey struct {
	db    int
	name  string
	lines list.List // of *line
	// onAnyChange counts the lines that even a deletion wakes.
	onAnyChange int
	ready       bool
}

type lineName struct {
	key     *waitedKey
	readyAs value.Type
	topic   string
}

// line is the waiters for one thing, in the order in which they came.
type line struct {
	lineName
	places list.List // of *place
	inKey  *list.Element
	// least is no more than any demand in the line.
	least Demand
	ready bool
}

// place is where one waiter stands in one line.
type place struct {
	wait   *Wait
	line   *line
	inLine *list.Element
	demand Demand
}

// readiness is a line to serve or, if that is nil, all the lines of a key.
type readiness struct {
	key  *waitedKey
	line *line
}

// placeOverhead is about what a place takes, with a line and a key of its own.
const placeOverhead = 512

// held returns what an element of a list of *T holds, or nil for the end of the list.
func held[T any](element *list.Element) *T {
	if element == nil {
		return nil
	}
	item, _ := element.Value.(*T)
	return item
}

func (db *database) join(w *Wait, interest Interest) {
	l := db.lineFor(w.db, interest)
	if interest.Demand.below(l.least) {
		l.least = interest.Demand
	}
	if last := held[place](l.places.Back()); last != nil && last.wait == w {
		// The command names the key twice.
		if interest.Demand.below(last.demand) {
			last.demand = interest.Demand
		}
		return
	}
	p := &place{wait: w, line: l, demand: interest.Demand}
	p.inLine = l.places.PushBack(p)
	w.places = append(w.places, p)
	w.bytes += int64(len(interest.Key)) + placeOverhead
}

func (db *database) lineFor(number int, interest Interest) *line {
	if db.waiters == nil {
		db.waiters = map[string]*waitedKey{}
		db.lines = map[lineName]*line{}
	}
	key := db.waiters[string(interest.Key)]
	if key == nil {
		key = &waitedKey{db: number, name: string(interest.Key)}
		db.waiters[key.name] = key
	}
	name := lineName{key, interest.Type, interest.Topic}
	l := db.lines[name]
	if l == nil {
		l = &line{lineName: name, least: interest.Demand}
		l.inKey = key.lines.PushBack(l)
		db.lines[name] = l
		db.countLine(l, +1)
	}
	return l
}

func (db *database) leave(p *place) {
	l := p.line
	l.places.Remove(p.inLine)
	if l.places.Len() > 0 {
		return
	}
	delete(db.lines, l.lineName)
	db.countLine(l, -1)
	l.key.lines.Remove(l.inKey)
	if l.key.lines.Len() == 0 {
		delete(db.waiters, l.key.name)
	}
}

func (db *database) countLine(l *line, sign int) {
	if l.readyAs != value.None {
		return
	}
	db.onAnyChange -= min(l.key.onAnyChange, 1)
	l.key.onAnyChange += sign
	db.onAnyChange += min(l.key.onAnyChange, 1)
}

// BlockingKeys counts the keys that clients wait for, and those of them whose deletion would end a wait.
func (e *Engine) BlockingKeys() (keys, onDeletion int) {
	for i := range e.databases {
		keys += len(e.databases[i].waiters)
		onDeletion += e.databases[i].onAnyChange
	}
	return keys, onDeletion
}

// Wake has the commands that wait for a key run again after this one. The
// engine does so itself when a key comes, goes or is replaced.
func (c *Call) Wake(k *Key) {
	if len(c.engine.databases[k.DB].waiters) > 0 {
		c.engine.signalHolding(k)
	}
}

// signalHolding passes over a change that can serve nobody, which would give the key an early turn.
func (e *Engine) signalHolding(k *Key) {
	db := &e.databases[k.DB]
	key := db.waiters[string(k.Name)]
	if key != nil && (key.onAnyChange > 0 || db.lines[lineName{key, k.Type(), ""}] != nil) {
		e.signal(key)
	}
}

// WakeTopic is Wake for only those that wait for one topic, whatever the key holds, and demand less than limit.
func (c *Call) WakeTopic(k *Key, topic []byte, limit Demand) {
	e := c.engine
	db := &e.databases[k.DB]
	key := db.waiters[string(k.Name)]
	if key == nil || key.ready {
		return
	}
	if l := db.lines[lineName{key, value.None, string(topic)}]; l != nil && !l.ready && l.least.below(limit) {
		l.ready = true
		e.ready = append(e.ready, readiness{key, l})
	}
}

func (e *Engine) signalReady(db int, name []byte) {
	if key := e.databases[db].waiters[string(name)]; key != nil {
		e.signal(key)
	}
}

func (e *Engine) signalAllReady(db int) {
	for _, key := range e.databases[db].waiters {
		e.signal(key)
	}
}

func (e *Engine) signal(key *waitedKey) {
	if !key.ready {
		key.ready = true
		e.ready = append(e.ready, readiness{key: key})
	}
}

// serveReady runs the commands that wait for keys which have changed, first come first served.
func (e *Engine) serveReady() {
	// The command that made the keys ready may have run long enough for them to expire.
	e.now = e.clock().UnixMilli()
	for i := 0; i < len(e.ready); i++ { //nolint:intrange // serving adds to the list
		if next := e.ready[i]; next.line == nil {
			e.serveKey(next.key)
		} else {
			next.line.ready = false
			e.serveLine(next.line)
		}
	}
	clear(e.ready)
	e.ready = e.ready[:0]
}

func (e *Engine) serveKey(key *waitedKey) {
	key.ready = false
	// Lines leave the key as they empty.
	lines := make([]*line, 0, 4)
	for at := key.lines.Front(); at != nil; at = at.Next() {
		lines = append(lines, held[line](at))
	}
	for _, l := range lines {
		e.serveLine(l)
	}
}

func (e *Engine) serveLine(l *line) {
	var (
		name     = []byte(l.key.name)
		refused  bool
		unserved Demand // the least demand that was refused
	)
	for p := held[place](l.places.Front()); p != nil; {
		w := p.wait
		next := held[place](p.inLine.Next())
		if !refused || p.demand.below(unserved) {
			if l.readyAs != value.None && e.typeOf(l.key.db, name) != l.readyAs {
				return
			}
			e.forgetReading()
			w.retry()
			e.forgetReading()
			if w.isOn() {
				refused = true
				unserved = p.demand
			}
		}
		if refused && !l.least.below(unserved) {
			return
		}
		p = next
		if p != nil && !p.wait.isOn() {
			// The command has cost another client its connection.
			p = held[place](l.places.Front())
		}
	}
}
