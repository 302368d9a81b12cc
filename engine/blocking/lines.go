package blocking

import (
	"container/list"
	"slices"

	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
)

// The clients that wait for a key stand in lines, one for each thing that they can wait for: a type
// of value or a consumer group. A write then costs what it serves, however many wait:
//
//  1. A key is ready when it comes, goes or is replaced, or when a handler says so. A change to a
//     list or sorted set that was there already can help nobody, as its line is empty, unless
//     somebody waits for several elements.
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

// Waiter is a command that is blocked on keys.
type Waiter interface {
	// Retry runs the command again. Unless that blocks again, it gives its ticket back.
	Retry()
}

// Ticket is one command's places in the lines. The zero Ticket has none.
type Ticket struct {
	waiter Waiter
	db     int
	places []*place
	bytes  int64
}

// Bytes is the memory that the places take.
func (t *Ticket) Bytes() int64 { return t.bytes }

func (t *Ticket) isValid() bool { return t.places != nil }

// Lines is all the commands of a server that are blocked on keys.
type Lines struct {
	databases []database
	// ready is what must be served once the running command, transaction or script has ended.
	ready  []readiness
	alarms map[alarmKey]alarm
	space  *keyspace.Space
	clock  *clock.Clock
}

// database is the lines of one database's keys.
type database struct {
	waiters map[string]*waitedKey
	lines   map[lineName]*line
	// onAnyChange counts the keys with a waiter that even a deletion wakes.
	onAnyChange int
	// onGrowth counts the places that wait for more than one element of a list.
	onGrowth int
}

// NewLines returns empty lines for the keys of so many databases.
func NewLines(databases int, space *keyspace.Space, clock *clock.Clock) Lines {
	return Lines{databases: make([]database, databases), alarms: map[alarmKey]alarm{}, space: space, clock: clock}
}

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
	ticket *Ticket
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

// itemOf returns the item in an element of a list of *T, or nil for the end of the list.
func itemOf[T any](element *list.Element) *T {
	if element == nil {
		return nil
	}
	item, _ := element.Value.(*T)
	return item
}

// Join puts a waiter at the end of the line for one of its interests. All of a ticket's are in one database.
func (all *Lines) Join(t *Ticket, waiter Waiter, db int, interest Interest) {
	t.waiter = waiter
	t.db = db
	l := all.databases[db].lineFor(db, interest)
	if interest.Demand.below(l.least) {
		l.least = interest.Demand
	}
	if last := itemOf[place](l.places.Back()); last != nil && last.ticket == t {
		// The command names the key twice.
		if interest.Demand.below(last.demand) {
			last.demand = interest.Demand
		}
		return
	}
	p := &place{ticket: t, line: l, demand: interest.Demand}
	p.inLine = l.places.PushBack(p)
	all.databases[db].countPlace(p, +1)
	t.places = append(t.places, p)
	t.bytes += int64(len(interest.Key)) + placeOverhead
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

// Leave gives up all of a ticket's places.
func (all *Lines) Leave(t *Ticket) {
	for _, p := range t.places {
		all.databases[t.db].leave(p)
	}
	*t = Ticket{}
}

func (db *database) leave(p *place) {
	l := p.line
	l.places.Remove(p.inLine)
	db.countPlace(p, -1)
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

func (db *database) countPlace(p *place, sign int) {
	if p.line.readyAs == value.List && p.demand != (Demand{}) {
		db.onGrowth += sign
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

// Keys counts the keys that clients wait for, and those of them whose deletion would end a wait.
func (all *Lines) Keys() (keys, onDeletion int) {
	for i := range all.databases {
		keys += len(all.databases[i].waiters)
		onDeletion += all.databases[i].onAnyChange
	}
	return keys, onDeletion
}
