package engine

import "github.com/cairn/cairn/engine/keyspace"

// fieldsPerStep is about the most fields that one step of active expiry removes.
const fieldsPerStep = 1024

// expireDue removes what is past its deadline, for as long as a tick allows.
func (e *Engine) expireDue() {
	// A tick starts past the database at which the last one stopped, so that a busy one cannot starve the rest.
	e.sweep.db = (e.sweep.db + 1) % len(e.databases)
	left := len(e.databases)
	// The table knows of these too, and comes back to them after the others have had their turn.
	var unfinished keyspace.Names
	e.inSlices(func() bool {
		if e.sweep.off || e.holdsWrites() {
			return false
		}
		due, more := &e.sweep.due, true
		due.Reset()
		if unfinished.Len() > 0 {
			*due, unfinished = unfinished, *due
		} else {
			_, more = e.space.Table(e.sweep.db).Sweep(e.now, due)
		}
		if due.Len() > 0 {
			e.expireKeys(e.sweep.db, due, &unfinished)
		}
		if !more && unfinished.Len() == 0 {
			e.sweep.db = (e.sweep.db + 1) % len(e.databases)
			left--
		}
		return left > 0
	})
}

// expireKeys removes keys, or some of their fields. It adds to unfinished those that have more that are due.
func (e *Engine) expireKeys(db int, due, unfinished *keyspace.Names) {
	started := e.uptime()
	fieldsBefore := e.stats.ExpiredFields
	e.asServer(db, func(c *Call) {
		for name := range due.All {
			k := c.peekIn(db, name)
			if k.Exists() && e.stats.ExpiredFields-fieldsBefore < fieldsPerStep {
				e.commands.ExpireFields(c, k)
			}
			if k.Exists() {
				c.Done(k)
				k = c.lookUp(db, name)
				e.space.Table(db).Reschedule(&k.Entry)
			}
			if keyspace.IsPast(k.Value.NextDeadline(), c.Now) {
				unfinished.Add(name)
			}
			c.Done(k)
			e.batch.EndRecord()
		}
	})
	took := e.uptime() - started
	e.stats.ExpiryTime += took
	e.recordSpike("expire-cycle", took)
}
