package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// lendingMutex is a mutex whose holder can tell that others wait, and let them go first.
type lendingMutex struct {
	sync.Mutex
	waiting atomic.Int32
}

// Lock costs no more than a sync.Mutex's while nobody holds it.
func (m *lendingMutex) Lock() {
	if m.TryLock() {
		return
	}
	m.waiting.Add(1)
	m.Mutex.Lock()
	m.waiting.Add(-1)
}

// lend gives those who wait a turn. It is free when there are none.
func (m *lendingMutex) lend() {
	if m.waiting.Load() == 0 {
		return
	}
	m.Unlock()
	// Unlock has made a waiter the next goroutine of this thread. Without
	// a yield, the lock would be taken again before that one ran.
	runtime.Gosched()
	m.Lock()
}
