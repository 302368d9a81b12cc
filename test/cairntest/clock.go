package cairntest

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	engineclock "github.com/cairn/cairn/engine/clock"
)

// clock runs as the real one does, ahead of it by the sum of its jumps.
type clock struct {
	offset atomic.Int64
	// ringing is locked while calls are made, so that a jump also waits for those that real time has begun.
	// The calls take the engine lock, under which timers are made and stopped. So mu is never locked around one.
	ringing sync.Mutex

	mu sync.Mutex
	// timers are in the order in which they come due. alarm is set for the first.
	timers []*timer
	alarm  *time.Timer
}

type timer struct {
	clock *clock
	due   time.Time
	call  func()
}

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

func (c *clock) afterFunc(d time.Duration, call func()) engineclock.Timer {
	c.mu.Lock()
	defer c.mu.Unlock()
	added := &timer{clock: c, due: c.now().Add(d), call: call}
	at := sort.Search(len(c.timers), func(i int) bool { return c.timers[i].due.After(added.due) })
	c.timers = slices.Insert(c.timers, at, added)
	c.setAlarm()
	return added
}

// Stop implements the engine's Timer.
func (t *timer) Stop() bool {
	c := t.clock
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.Index(c.timers, t)
	if at < 0 {
		return false
	}
	c.timers = slices.Delete(c.timers, at, at+1)
	c.setAlarm()
	return true
}

// setAlarm needs c.mu.
func (c *clock) setAlarm() {
	if c.alarm != nil {
		c.alarm.Stop()
	}
	if len(c.timers) > 0 {
		c.alarm = time.AfterFunc(c.timers[0].due.Sub(c.now()), func() { c.advance(0, func() {}) })
	}
}

// advance jumps by d, and makes the calls that come due. It halts at the time of each, so that things
// happen in the order in which they would have without a jump. catchUp follows each leg of the way.
func (c *clock) advance(d time.Duration, catchUp func()) {
	c.ringing.Lock()
	defer c.ringing.Unlock()
	for {
		reached, jumped := c.jumpToNext(d)
		d -= jumped
		catchUp()
		if reached == nil {
			return
		}
		reached.call()
	}
}

// jumpToNext jumps to the first timer and takes it, unless that is further away than limit. Then it jumps by limit.
func (c *clock) jumpToNext(limit time.Duration) (reached *timer, jumped time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	jumped = limit
	if len(c.timers) > 0 {
		if distance := c.timers[0].due.Sub(c.now()); distance <= limit {
			reached = c.timers[0]
			jumped = max(distance, 0)
			c.timers = slices.Delete(c.timers, 0, 1)
		}
	}
	c.offset.Add(int64(jumped))
	c.setAlarm()
	return reached, jumped
}

// stop drops the calls that are left.
func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timers = nil
	c.setAlarm()
}
