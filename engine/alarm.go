package engine

import (
	"time"

	"github.com/cairn/cairn/engine/clock"
)

// alarms holds, for each key, the earliest time that RetryAt has asked for.
type alarms map[readyKey]alarm

type alarm struct {
	atMs  int64
	timer clock.Timer
}

// RetryAt has the commands that wait for a key run again at a time or before,
// although the key has not changed. One that must wait longer asks again.
func (c *Call) RetryAt(name []byte, atMs int64) {
	const longestMs = 60_000 // An alarm outlives its waiters by no more.
	e := c.engine
	key := readyKey{c.DB(), string(name)}
	set := *Attachment(c, func() *alarms { return &alarms{} })
	atMs = min(atMs, c.Now+longestMs)
	if earlier, ok := set[key]; ok && (earlier.atMs <= atMs || !earlier.timer.Stop()) {
		return
	}
	set[key] = alarm{atMs, e.afterFunc(time.Duration(atMs-c.Now)*time.Millisecond, func() {
		e.lock()
		defer e.unlock()
		delete(set, key)
		if e.stopping.Load() {
			return
		}
		if e.holdsWrites() {
			e.asServer(key.db, func(c *Call) { c.RetryAt([]byte(key.name), c.Now+holdTime.Milliseconds()) })
			return
		}
		e.signalReady(key.db, []byte(key.name))
		e.serveReady()
	})}
}
