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
	// At the real time born, the clock is taken to have shown origin. A sum of jumps might not fit a Duration.
	born   time.Time
	origin atomic.Pointer[time.Time]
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

// jump is the rest of one Advance. The clock's mu guards it.
type jump struct{ left time.Duration }

func newClock() *clock {
	c := &clock{born: time.Now()}
	c.origin.Store(&c.born)
	return c
}

func (c *clock) now() time.Time { return c.origin.Load().Add(time.Since(c.born)) }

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
		c.alarm = time.AfterFunc(c.timers[0].due.Sub(c.now()), func() { c.advance(new(jump), func() {}) })
	}
}

// advance makes a jump, and the calls that come due. It halts at the time of each, so that things
// happen in the order in which they would have without a jump. catchUp follows each leg of the way.
func (c *clock) advance(j *jump, catchUp func()) {
	c.ringing.Lock()
	defer c.ringing.Unlock()
	for {
		reached := c.jumpToNext(j)
		catchUp()
		if reached == nil {
			return
		}
		reached.call()
	}
}

// jumpToNext jumps to the first timer and takes it, unless that lies beyond the jump. Then it goes all the way.
func (c *clock) jumpToNext(j *jump) (reached *timer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	leg := j.left
	if len(c.timers) > 0 {
		if distance := c.timers[0].due.Sub(c.now()); distance <= j.left {
			reached = c.timers[0]
			leg = max(distance, 0)
			c.timers = slices.Delete(c.timers, 0, 1)
		}
	}
	c.move(j, leg)
	return reached
}

// skip goes the rest of the way at once, for an advance that is held up. That makes the calls when it goes on.
func (c *clock) skip(j *jump) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.move(j, j.left)
}

// move needs c.mu.
func (c *clock) move(j *jump, leg time.Duration) {
	j.left -= leg
	c.origin.Store(new(c.origin.Load().Add(leg)))
	c.setAlarm()
}

// stop drops the calls that are left.
func (c *clock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timers = nil
	c.setAlarm()
}
