package journal

import (
	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/replication/feed"
)

// Effect is the commands that a long write logs, encoded outside the lock. The time that
// it takes to add them to a record does not depend on their length.
type Effect struct {
	log aof.Prepared
	// feed is nil if the journal had none.
	feed *feed.Prepared
}

// NewEffect returns an empty effect, which needs no lock.
func (j *Journal) NewEffect() Effect {
	if j.Feed == nil {
		return Effect{}
	}
	return Effect{feed: new(feed.Prepared)}
}

// LogAs adds a copy of a command.
func (e *Effect) LogAs(args ...[]byte) {
	e.log.Add(args)
	if e.feed != nil {
		e.feed.Add(args)
	}
}

// Replicated reports whether the commands go to replicas too.
func (e *Effect) Replicated() bool { return e.feed != nil }

// Size is about the bytes that the commands take in the log.
func (e *Effect) Size() int { return e.log.Size() }

// Commands decodes the commands, for checks.
func (e *Effect) Commands() []aof.Command {
	var j Journal
	j.AddEffect(0, 0, e)
	return j.Batched()
}

// Accepts reports whether AddEffect can take an effect, which it cannot if a feed has begun meanwhile.
func (j *Journal) Accepts(e *Effect) bool { return j.Feed == nil || e.Replicated() || e.Size() == 0 }

// AddEffect is Add for the last commands of a record.
func (j *Journal) AddEffect(db int, clockMs int64, e *Effect) {
	if e.Size() == 0 {
		return
	}
	j.batch.AddPrepared(db, clockMs, &e.log)
	if j.Feed != nil {
		j.Feed.AddPrepared(db, e.feed)
	}
}
