package node

import (
	"sync"
	"time"

	"github.com/cairn/cairn/engine/clock"
)

// timers are the calls that an engine has put off until later.
//
// Go's runtime keeps a timer's function alive until its time has come, often even if the timer was
// stopped. An engine's functions point to all of its memory. So they wait here, where they
// can be dropped, and the runtime gets only the means to look them up.
type timers struct {
	// afterFunc does the waiting.
	afterFunc func(time.Duration, func()) clock.Timer

	mu sync.Mutex
	// calls is nil once the node is closed.
	calls map[*timer]func()
}

type timer struct {
	owner   *timers
	waiting clock.Timer
}

// newTimers takes nil for the system's time.AfterFunc.
func newTimers(afterFunc func(time.Duration, func()) clock.Timer) *timers {
	if afterFunc == nil {
		afterFunc = func(d time.Duration, f func()) clock.Timer { return time.AfterFunc(d, f) }
	}
	return &timers{afterFunc: afterFunc, calls: map[*timer]func(){}}
}

func (all *timers) start(d time.Duration, call func()) clock.Timer {
	t := &timer{owner: all}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.calls != nil {
		all.calls[t] = call
		t.waiting = all.afterFunc(d, t.ring)
	}
	return t
}

// stop cancels all calls, and those that are asked for later.
func (all *timers) stop() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for t := range all.calls {
		t.waiting.Stop()
	}
	all.calls = nil
}

// take returns the call to whoever asks first, and nil from then on.
func (t *timer) take() func() {
	t.owner.mu.Lock()
	defer t.owner.mu.Unlock()
	call := t.owner.calls[t]
	delete(t.owner.calls, t)
	return call
}

func (t *timer) ring() {
	if call := t.take(); call != nil {
		call()
	}
}

// Stop implements clock.Timer.
func (t *timer) Stop() bool {
	if t.take() == nil {
		return false
	}
	t.waiting.Stop()
	return true
}
