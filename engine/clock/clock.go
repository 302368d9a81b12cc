// Package clock is an engine's sense of time, which a test can replace.
package clock

import "time"

// Timer is a call that is waiting for its time. A *time.Timer is one.
type Timer interface {
	// Stop cancels the call, and reports false if it has been made already.
	Stop() bool
}

// Clock tells the time of day, by which keys expire, waits time out and sections are measured, and
// the uptime, by which commands are timed and work is rationed. Only the time of day can be replaced.
type Clock struct {
	// Ms is the time of the last Refresh, in Unix milliseconds. That comes when a section begins, and within one
	// after a long command and while blocked clients are served. The engine lock guards it. The methods need no lock, except Refresh.
	Ms int64

	now       func() time.Time
	since     func(time.Time) time.Duration
	afterFunc func(time.Duration, func()) Timer
	born      time.Time
}

// New returns a clock. The system's functions stand in for those that are nil.
func New(now func() time.Time, afterFunc func(time.Duration, func()) Timer) Clock {
	c := Clock{now: now, afterFunc: afterFunc, born: time.Now()}
	c.since = func(t time.Time) time.Duration { return now().Sub(t) }
	if now == nil {
		c.now = time.Now
		c.since = time.Since // It reads only the monotonic clock, which is cheaper.
	}
	if afterFunc == nil {
		c.afterFunc = func(d time.Duration, f func()) Timer { return time.AfterFunc(d, f) }
	}
	return c
}

// Now reads the time of day.
func (c *Clock) Now() time.Time { return c.now() }

// Since is the time that has passed since a result of Now.
func (c *Clock) Since(t time.Time) time.Duration { return c.since(t) }

// Refresh reads the time of day, and makes that Ms.
func (c *Clock) Refresh() time.Time {
	now := c.now()
	c.Ms = now.UnixMilli()
	return now
}

// AfterFunc calls f, on another goroutine, once the time of day has moved on by d.
func (c *Clock) AfterFunc(d time.Duration, f func()) Timer { return c.afterFunc(d, f) }

// Uptime is the real time since New.
func (c *Clock) Uptime() time.Duration { return time.Since(c.born) }
