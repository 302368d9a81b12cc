// Package expiry finds the keys and fields that are past their deadline although nobody asks for them.
// The engine lock guards all of it.
package expiry

import (
	"github.com/cairn/cairn/engine/clock"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/stats"
)

// Action is what happens to something that is past its deadline.
type Action uint8

const (
	// Remove it, and log that.
	Remove Action = iota
	// Hide it from the reply but leave it: only reads run, on a replica or while the log takes no writes.
	Hide
	// Keep it as if it had no deadline: a log or a primary's feed is being replayed, and says when it went.
	Keep
)

// partsPerStep is about the most fields that one step removes.
const partsPerStep = 1024

// Host is the engine, through which every change must pass.
type Host interface {
	// MayWrite reports whether the server may make writes of its own accord now.
	MayWrite() bool
	// Expire removes a key that is due or else, with parts, some of its due fields. It reports whether the key remains.
	Expire(db int, name []byte, parts bool) (remains bool)
}

// Sweeper goes through the databases in turn.
type Sweeper struct {
	// Off stops it, for tests.
	Off bool

	host      Host
	space     *keyspace.Space
	databases int
	clock     *clock.Clock
	stats     *stats.Recorder

	// db is being swept, and left counts the databases that this pass has yet to finish.
	db, left int
	// unfinished are the keys with more fields that are due. The table knows of them too, so they may be forgotten.
	due, unfinished keyspace.Names
}

// New returns a sweeper of so many databases.
func New(host Host, space *keyspace.Space, databases int, clock *clock.Clock, stats *stats.Recorder) Sweeper {
	return Sweeper{host: host, space: space, databases: databases, clock: clock, stats: stats}
}

// BeginPass starts past the database at which the last pass stopped, so that a busy one cannot starve the rest.
func (s *Sweeper) BeginPass() {
	s.db = (s.db + 1) % s.databases
	s.left = s.databases
	s.unfinished.Reset()
}

// Step does a little of the pass, and reports whether there is more.
func (s *Sweeper) Step() bool {
	if s.Off || s.left == 0 || !s.host.MayWrite() {
		return false
	}
	more := true
	s.due.Reset()
	if s.unfinished.Len() > 0 {
		s.due, s.unfinished = s.unfinished, s.due
	} else {
		_, more = s.space.Table(s.db).Sweep(s.clock.Ms, &s.due)
	}
	if s.due.Len() > 0 {
		s.expireDue()
	}
	if !more && s.unfinished.Len() == 0 {
		s.db = (s.db + 1) % s.databases
		s.left--
	}
	return s.left > 0
}

func (s *Sweeper) expireDue() {
	started := s.clock.Uptime()
	partsBefore := s.stats.ExpiredFields
	for name := range s.due.All {
		if s.host.Expire(s.db, name, s.stats.ExpiredFields-partsBefore < partsPerStep) {
			s.reschedule(name)
		}
	}
	took := s.clock.Uptime() - started
	s.stats.ExpiryTime += took
	s.stats.RecordSpike("expire-cycle", took)
}

func (s *Sweeper) reschedule(name []byte) {
	table := s.space.Table(s.db)
	entry := keyspace.Entry{Name: name, Hash: s.space.Hash(name)}
	table.Find(&entry, nil)
	if !entry.Exists() {
		return // A blocked client was served in between, and has removed it.
	}
	table.Reschedule(&entry)
	if keyspace.IsPast(entry.Value.NextDeadline(), s.clock.Ms) {
		s.unfinished.Add(name)
	}
}
