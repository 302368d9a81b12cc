package server

import (
	"runtime"
	"time"
)

const (
	// yieldPeriod is safely below the 10 ms after which Go preempts a goroutine.
	yieldPeriod = 5 * time.Millisecond
	// The clock is read at every yieldCheck-th step, which also spares a server with little to do.
	yieldCheck = 4
)

// yielder is for a goroutine that waits in system calls, and so never passes through
// Go's scheduler. The runtime would take its processor away every 10 ms, and each time
// wake its monitor thread some sixty times, which costs a tenth of a busy core.
type yielder struct {
	steps uint
	last  time.Time
}

func (y *yielder) step() {
	y.steps++
	if y.steps%yieldCheck == 0 && time.Since(y.last) > yieldPeriod {
		runtime.Gosched()
		y.last = time.Now()
	}
}
